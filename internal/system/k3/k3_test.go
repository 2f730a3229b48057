package k3_test

import (
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/countersign/countersign/adapter"
	"github.com/countersign/countersign/adapter/adaptertest"
	"github.com/countersign/countersign/appkit/k3wire"
	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/db/dbtest"
	"github.com/countersign/countersign/internal/exact"
	"github.com/countersign/countersign/internal/secret"
	"github.com/countersign/countersign/internal/system/k3"
)

const (
	readTemplate = `{"read":"/loans","filters":{"state":"state","state_in":"state[in]"}}`
	opTemplate   = `{"op":"renew","api":"/k3/apps/library"}`
)

var (
	member  = adapter.Member{ID: "mem_1", Name: "张伟", Identity: "zhangwei", Roles: []string{"admin", "sales"}}
	attempt = &adapter.Attempt{Key: "itm_1.2", Proposal: "prp_1", Item: "itm_1", Revision: 2, Way: adapter.ByRule, Rule: "rul_1", RecordVersion: "v7"}
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newIssuer(t testing.TB) *k3.Issuer {
	issuer := must(k3.OpenIssuer(t.Context(), dbtest.Open(t), must(secret.Parse(secret.Generate())), "https://countersign.example"))
	issuer.Permissions = func(string, []string) map[string]k3wire.Scope {
		return map[string]k3wire.Scope{"loan.read": k3wire.Self, "loan.edit": k3wire.All}
	}
	return issuer
}

// scene is an app that gives one answer, and keeps the last request.
type scene struct {
	issuer  *k3.Issuer
	client  adapter.Client
	status  int
	answer  string
	request *http.Request
	body    string
}

func newScene(t testing.TB) *scene {
	s := &scene{issuer: newIssuer(t), answer: `{}`}
	app := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.request, s.body = r, string(must(io.ReadAll(r.Body)))
		w.WriteHeader(cmp.Or(s.status, http.StatusOK))
		_, _ = io.WriteString(w, strings.ReplaceAll(s.answer, "TOKEN", r.Header.Get(k3wire.AppTokenHeader)))
	}))
	t.Cleanup(app.Close)
	s.client = adaptertest.Open(t, k3.Adapter{Issuer: s.issuer}, adapter.Endpoint{Connection: "library", BaseURL: app.URL})
	return s
}

func (s *scene) call(template string) adapter.Call {
	return must(s.client.Prepare(json.RawMessage(template)))
}

func (s *scene) claims(header string, kind k3wire.TokenType) k3wire.Claims {
	return must(s.issuer.KeySet().Verify(s.request.Header.Get(header), kind, time.Now()))
}

func TestTheAdapterKeepsTheContract(t *testing.T) {
	adaptertest.Run(t, adaptertest.Subject{Adapter: k3.Adapter{Issuer: newIssuer(t)}, Member: member,
		Read: adaptertest.Call{Template: readTemplate}, Write: adaptertest.Call{Template: opTemplate},
		IsWrite: func(r *http.Request, _ []byte) bool { return strings.HasSuffix(r.URL.Path, "/execute") },
		System: func(*testing.T) http.Handler {
			return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, `{"applied":true}`) })
		}})
}

func TestAsTheMemberAReadCarriesTheirTokenAndOnlyItsReadingPermissions(t *testing.T) {
	s := newScene(t)
	s.answer = `{"echo":"TOKEN"}`
	result := must(s.call(readTemplate).Do(t.Context(), adapter.Request{Member: member,
		Arguments: map[string]any{"state": "a&b=c", "state_in": []any{"x,y", "z"}, "limit": json.Number("5")}}))
	query, claims := s.request.URL.Query(), s.claims(k3wire.AppTokenHeader, k3wire.AppToken)
	if len(query) != 3 || query.Get("state") != "a&b=c" || !reflect.DeepEqual(query["state[in]"], []string{"x,y", "z"}) || s.request.Header.Get("Accept") != "application/json" {
		t.Errorf("the app got %v, %v", s.request.URL, s.request.Header)
	}
	if claims.Subject != "zhangwei" || claims.Agent != k3wire.Assistant || !claims.Audience.Has("library") || claims.Tenant == "" ||
		strings.Join(claims.Roles, " ") != "admin sales tenant.admin tenant.member" || !reflect.DeepEqual(claims.Permissions, map[string]k3wire.Scope{"loan.read": k3wire.Self}) {
		t.Errorf("the token says %+v", claims)
	}
	if strings.Contains(string(result), s.request.Header.Get(k3wire.AppTokenHeader)) {
		t.Error("the token reached the result")
	}
}

func TestAFilterThatTheAppIgnoresDropsOnlyWhatPlainlyFails(t *testing.T) {
	s := newScene(t)
	for _, c := range []struct {
		key, given, value string
		kept              bool
	}{
		{"a", `"me"`, `"zhangwei"`, true},
		{"a[in]", `["x","y"]`, `"Y"`, true},
		{"a[in]", `["x","y"]`, `"z"`, false},
		{"a[in]", `["x"]`, `null`, false},
		{"a[in]", `["x"]`, `["x","z"]`, true},
		{"a[in]", `["1"]`, `true`, true},
		{"b[in]", `["x"]`, `"z"`, true},
		{"a[ne]", `"x"`, `"x"`, false},
		{"a[contains]", `"maple"`, `"Maple Paper"`, true},
		{"a[contains]", `"12"`, `"3124"`, true},
		{"a[contains]", `"茶"`, `"物流"`, false},
		{"a[gte]", `"1000"`, `"900.00"`, false},
		{"a[gt]", `9007199254740992`, `9007199254740993`, true},
		{"a[lt]", `"李"`, `"陈"`, true},
		{"a[between]", `["2026-03-01","2026-03-31"]`, `"2026-03-31"`, true},
		{"a[between]", `["2026-03-01","2026-03-31"]`, `"2026-04-01"`, false},
		{"a[gte]", `"2026-03-01"`, `"2026-02-28T17:00:00Z"`, true},
		{"a[gte]", `"2026-03-01"`, `"2026-02-20T17:00:00Z"`, false},
	} {
		s.answer = `{"items":[{"id":1,"a":` + c.value + `}],"next":"n","total":1}`
		want := map[bool]string{true: s.answer, false: `{"items":[],"next":"n"}`}[c.kept]
		request := adapter.Request{Member: member, Arguments: map[string]any{"f": must(exact.Decode([]byte(c.given)))}}
		if got := must(s.call(`{"read":"/loans","filters":{"f":"`+c.key+`"}}`).Do(t.Context(), request)); string(got) != want {
			t.Errorf("%+v gives %s", c, got)
		}
	}
}

func TestWhatWasShownIsWhatRunsTheAssertionBindsInputAndVersion(t *testing.T) {
	s := newScene(t)
	request := adapter.Request{Member: member, Arguments: map[string]any{"title": "R&D 周会", "room": "r-12", "hours": json.Number("1.50")}}
	const digest = "sha256:c19d346cac98ee4daa837c342bc3c9df49e8d4568c4e006dded48c37179b0a97"

	s.answer = `{"applied":false,"ref":"k3://library/loan/7","base":{"a":1},"baseVersion":"v7","coverage":"partial","consequences":[{"text":"Tells 2","steps":[{"label":"Mail"}]}]}`
	preview := must(s.call(opTemplate).(adapter.DryRunner).DryRun(t.Context(), request))
	want := &adapter.DryRun{Record: "k3://library/loan/7", Link: "https://countersign.example/apps/library/loan/7", Version: "v7",
		Base: json.RawMessage(`{"a":1}`), Partial: true, Consequences: []string{"Tells 2", "Mail"}}
	if c := s.claims(k3wire.AssertionHeader, k3wire.Assertion); !reflect.DeepEqual(preview, want) || c.Via != k3wire.ViaDryRun || c.InputDigest != digest ||
		c.IdempotencyKey != "" || s.request.URL.Path != "/k3/apps/library/ops/renew/dry-run" {
		t.Errorf("the dry-run at %s gave %+v, with %+v", s.request.URL, preview, c)
	}

	s.answer = `{"applied":true,"summary":"Done","output":{"n":9007199254740993,"door":{"code":"4711"}},"sensitive":["door.code"],
		"changes":[{"field":"phone","before":"13800138001"}],"secrets":[{"name":"key","value":"once"}]}`
	request.Write, request.Attempt = true, attempt
	if receipt := must(s.call(opTemplate).Do(t.Context(), request)); string(receipt) != `{"summary":"Done","output":{"door":{},"n":9007199254740993}}` {
		t.Errorf("the receipt is %s", receipt)
	}
	c := s.claims(k3wire.AssertionHeader, k3wire.Assertion)
	if c.Op != "renew" || c.Via != k3wire.ViaPolicy || c.PolicyID != "rul_1" || c.BaseVersion != "v7" || c.InputDigest != digest || c.IdempotencyKey != "itm_1.2" ||
		c.DraftID != "prp_1" || c.ItemID != "itm_1" || c.Revision != 2 || c.Delegated || c.Agent != "" || c.Expires-c.IssuedAt != 120 {
		t.Errorf("the assertion says %+v", c)
	}
	if s.body != `{"idempotencyKey":"itm_1.2","input":{"hours":1.50,"room":"r-12","title":"R&D 周会"}}` {
		t.Errorf("the app got %s", s.body)
	}

	s.request, request.Attempt = nil, nil
	if _, err := s.call(opTemplate).Do(t.Context(), request); err == nil || s.request != nil {
		t.Errorf("an op without an attempt gave %v, and the app got %v", err, s.request)
	}
}

func TestNeverTwiceOnlyTheAppsOwnRefusalIsProof(t *testing.T) {
	s := newScene(t)
	for _, c := range []struct {
		status         int
		answer         string
		notDone, stale bool
	}{
		{409, `{"error":"moved","issues":[{"code":"stale","message":"moved"}]}`, true, true},
		{422, `{"error":"no","issues":[{"code":"invalid","message":"no"}]}`, true, false},
		{403, `{"error":"bad digest"}`, true, false},
		{403, `<html>blocked</html>`, false, false},
		{429, `{"message":"slow down"}`, false, false},
		{408, `{"error":"late"}`, false, false},
		{503, `{"error":"no","issues":[{"code":"stale","message":"no"}]}`, false, false},
		{200, `{"applied":false}`, false, false},
		{200, `{"error":"no"}`, false, false},
		{204, ``, false, false},
	} {
		s.status, s.answer = c.status, c.answer
		_, err := s.call(opTemplate).Do(t.Context(), adapter.Request{Member: member, Write: true, Attempt: attempt, Arguments: map[string]any{}})
		if failure, ok := errors.AsType[*adapter.Error](err); !ok || failure.NotDone != c.notDone || failure.Stale != c.stale {
			t.Errorf("%d %s gives %+v", c.status, c.answer, failure)
		}
	}
}

func TestADryRunThatDoesNotPassStopsItsItem(t *testing.T) {
	s := newScene(t)
	for _, c := range []struct {
		status       int
		answer, want string
	}{
		{422, `{"error":"no","issues":[{"field":"a","code":"invalid","message":"no"}]}`, "error"},
		{422, `{"error":"no","issues":[{"code":"x","message":"no","severity":"warning"}]}`, "error"},
		{200, `{"applied":false,"issues":[{"code":"x","message":"no","severity":"fatal"}]}`, "error"},
		{200, `{"applied":false,"mark":"invalid"}`, "error"},
		{200, `{"applied":false,"mark":"choose","issues":[{"code":"x","message":"pick","severity":"choose"}]}`, "choose"},
		{403, `{"error":"no","issues":[{"code":"forbidden","message":"no"}]}`, "refused"},
		{422, `{"error":"no","issues":[{"field":"id","code":"not_found","message":"no"}]}`, "refused"},
		{200, `{"applied":true}`, "refused"},
		{200, `{}`, "refused"},
	} {
		s.status, s.answer = c.status, c.answer
		got := "refused"
		if preview, err := s.call(opTemplate).(adapter.DryRunner).DryRun(t.Context(), adapter.Request{Member: member}); err == nil {
			got = string(preview.Issues[len(preview.Issues)-1].Severity)
		}
		if got != c.want {
			t.Errorf("%d %s gives %s, want %s", c.status, c.answer, got, c.want)
		}
	}
}

func TestRotationKeepsTheLastKeyUnlessItIsRevoked(t *testing.T) {
	database, keys := dbtest.Open(t), must(secret.Parse(secret.Generate()))
	log := must(audit.Open(t.Context(), database, keys))
	t.Cleanup(log.Close)
	issuer := must(k3.OpenIssuer(t.Context(), database, keys, ""))
	var tokens []string
	for _, step := range []struct {
		revoke bool
		want   string
	}{{false, "++"}, {false, "-++"}, {true, "---+"}} {
		sign := func() string { return issuer.Sign(k3wire.AppToken, issuer.Claims("library", member, time.Minute)) }
		tokens = append(tokens, sign())
		if err := log.Configure(t.Context(), audit.Server, func(tx *audit.Tx) error { return issuer.Rotate(t.Context(), tx, step.revoke) }); err != nil {
			t.Fatal(err)
		}
		set, got := must(k3.OpenIssuer(t.Context(), database, keys, "")).KeySet(), ""
		for _, token := range append(tokens, sign()) {
			_, err := set.Verify(token, k3wire.AppToken, time.Now())
			got += map[bool]string{true: "+", false: "-"}[err == nil]
		}
		if _, err := (k3wire.KeySet{Keys: set.Keys[:1]}).Verify(sign(), k3wire.AppToken, time.Now()); got != step.want || err != nil {
			t.Errorf("got %s, want %s; the first key gives %v", got, step.want, err)
		}
	}
}

// BenchmarkRead shows what signing a token adds to a plain request.
func BenchmarkRead(b *testing.B) {
	s := newScene(b)
	call := s.call(readTemplate)
	b.Run("k3", func(b *testing.B) {
		for b.Loop() {
			must(call.Do(b.Context(), adapter.Request{Member: member}))
		}
	})
	b.Run("baseline", func(b *testing.B) {
		must(call.Do(b.Context(), adapter.Request{Member: member}))
		address := "http://" + s.request.Host + "/loans"
		for b.Loop() {
			must(adapter.ReadBody(must(http.DefaultClient.Do(must(http.NewRequestWithContext(b.Context(), http.MethodGet, address, nil)))))) //nolint:bodyclose // ReadBody does
		}
	})
}
