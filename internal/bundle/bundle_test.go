package bundle_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/countersign/countersign/internal/assistant/knowledge"
	"github.com/countersign/countersign/internal/assistant/model"
	"github.com/countersign/countersign/internal/assistant/skill"
	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/bundle"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/gate"
	"github.com/countersign/countersign/internal/gate/catalog"
	"github.com/countersign/countersign/internal/gate/gatetest"
	"github.com/countersign/countersign/internal/identity"
	"github.com/countersign/countersign/internal/system/outbound"
)

const sample = `version: 1
settings:
  adoption: confirm
  timeZone: Asia/Shanghai
  limits: {callsPerMinute: 0}
members:
  - login: owner
    roles: [member]
    password: {env: PASSWORD}
    identities: {shop: 1042, hr: {id: 007, badge: 1e3}}
models:
  - {code: default, protocol: openai, baseUrl: "http://127.0.0.1:1/v1", model: m, apiKey: {env: KEY}}
connections:
  - code: shop
    adapter: http
    baseUrl: URL
    auth: {type: bearer, token: {file: token.txt}}
    timeout: 10s
    openapi: api.yaml
capabilities:
  - code: shop_rename
    connection: shop
    operation: patch /customers/{customer}
    status: published
    risk: write
    kind: update
    scope: {kind: self}
    preview: {read: shop_mine, arguments: {id: {from: input.id}}}
  - &mine
    code: shop_mine
    connection: shop
    operation: GET /customers/{id}
    status: published
    risk: read
    scope: {kind: self, records: $, ownerField: owner}
    redact: [phone]
  - {<<: *mine, code: shop_any, scope: {kind: all}, roles: [manager]}
  - code: shop_by_hand
    connection: shop
    template: {method: GET, path: /customers}
    inputSchema: {type: object, properties: {since: {const: 9007199254740993}}}
skills:
  - skills\customers
agents:
  - {code: sales, name: 销售助手, skills: [customers], roles: []}
`

const description = `openapi: 3.0.3
info: {title: Shop, version: "1"}
paths:
  /customers/{id}:
    parameters: [{name: id, in: path, required: true, schema: {type: integer}}]
    get: {operationId: get}
    delete: {operationId: mine}
    patch:
      requestBody: {content: {application/json: {schema: {properties: {name: {type: string}}}}}}
`

type scene struct {
	*gatetest.Fixture
	t      *testing.T
	folder string
	env    map[string]string
}

func newScene(t *testing.T) *scene {
	t.Parallel()
	s := &scene{gatetest.New(t), t, t.TempDir(), map[string]string{"PASSWORD": "first password", "KEY": "model-key"}}
	s.write("api.yaml", description)
	s.write("token.txt", "\ufeffshared-token\r\n")
	s.write("skills/customers/SKILL.md", "---\nname: customers\ndescription: d\ncapabilities: shop_mine\n---\nAsk first.")
	return s
}

func (s *scene) write(name, text string) string {
	path := filepath.Join(s.folder, name)
	_ = os.MkdirAll(filepath.Dir(path), 0o700)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		s.t.Fatal(err)
	}
	return path
}

// start restarts on the sample, with each pair of texts replaced.
func (s *scene) start(replacements ...string) ([]string, fault.Problems) {
	return s.startOn(strings.ReplaceAll(strings.NewReplacer(replacements...).Replace(sample), "URL", s.CRM.URL))
}

func (s *scene) startOn(text string) ([]string, fault.Problems) {
	s.t.Helper()
	s.Restart()
	models, err := model.Open(s.t.Context(), s.DB, s.Keys, outbound.Network{})
	if err != nil {
		s.t.Fatal(err)
	}
	skills, err := skill.Open(s.t.Context(), s.DB, s.Catalog, models)
	if err != nil {
		s.t.Fatal(err)
	}
	b := bundle.Read(s.write("bundle.yaml", text), bundle.Options{Getenv: func(name string) string { return s.env[name] }})
	changed, err := b.Apply(s.t.Context(), bundle.Installation{Gate: s.Gate, Log: s.Log, Keys: s.Keys, Members: s.Members, Catalog: s.Catalog, Knowledge: knowledge.New(s.DB, s.Keys),
		Models: models, Skills: skills})
	if (err == nil) != b.Problems.OK() {
		s.t.Fatalf("got %v, with the problems %v", err, b.Problems)
	}
	return changed, b.Problems
}

func (s *scene) wantChanged(want []string, replacements ...string) {
	s.t.Helper()
	if changed, problems := s.start(replacements...); !problems.OK() || !slices.Equal(changed, want) {
		s.t.Fatalf("changed %q with %v, want %q", changed, problems, want)
	}
}

func (s *scene) statuses() string {
	var statuses []string
	for _, c := range s.Catalog.Now().Capabilities() {
		statuses = append(statuses, c.Code+" "+string(c.Status))
	}
	return strings.Join(statuses, ", ")
}

func TestABundleSetsUpAWorkingInstallation(t *testing.T) {
	s := newScene(t)
	if _, problems := s.start(); len(problems) > 0 {
		t.Fatal(problems)
	}
	if got, want := s.statuses(), "shop_any published, shop_by_hand pending, shop_mine published, shop_mine_2 pending, shop_rename published"; got != want {
		t.Errorf("got %s", got)
	}
	session, err := s.Members.SignIn(t.Context(), "api", "", "owner", "first password")
	if err != nil {
		t.Fatal(err)
	}
	if m := session.Member; m.Identity("hr", "") != "007" || m.Identity("hr", "badge") != "1e3" {
		t.Errorf("the identities are %v", m.Identities)
	}
	caller, _ := s.Members.Authenticate(t.Context(), "api", session.Secret, identity.Browser)
	answer, err := s.Gate.Call(t.Context(), caller, gate.Request{Capability: "shop_rename", Arguments: json.RawMessage(`{"id":1,"name":"x"}`)})
	if err != nil || string(answer.Proposal.Items[0].Changes[0].Before) != `"远山科技"` || s.CRM.Requests()[0].Header.Get("Authorization") != "Bearer shared-token" {
		t.Fatalf("got %v, after %v", err, s.CRM.Requests())
	}
	now := s.Catalog.Now()
	if schema := string(now.Capability("shop_by_hand").Definition.InputSchema); !strings.Contains(schema, "9007199254740993") ||
		now.Zone.String() != "Asia/Shanghai" || now.Settings.Limits.CallsPerMinute != 0 || now.Settings.Limits.StepsPerTurn == 0 {
		t.Errorf("got %s and %+v", schema, now.Settings)
	}
	stored := s.Stored("audit_entries", "bundle_entries", "members", "models", "connections")
	for _, secret := range []string{"first password", "model-key", "shared-token"} {
		if strings.Contains(stored, secret) {
			t.Errorf("%q is stored in the clear", secret)
		}
	}
}

func TestReviewedARestartUndoesNothing(t *testing.T) {
	s := newScene(t)
	s.start()
	s.Review("shop_rename", catalog.Withdrawn, nil)
	s.Settings(func(settings *catalog.Settings) { settings.Adoption = catalog.AdoptRead })
	s.Configure(func(tx *audit.Tx) error {
		return s.Members.ResetPassword(t.Context(), tx, s.Members.ByLogin("owner").ID, identity.HashPassword("chosen since"))
	})
	entries := len(s.Entries(audit.Filter{}))
	s.wantChanged(nil, "version: 1\n", "# A comment moves every line.\nversion: 1\n")
	if len(s.Entries(audit.Filter{})) != entries {
		t.Error("an unchanged bundle is recorded again")
	}
	s.wantChanged([]string{"member owner", "settings.timeZone"}, "Asia/Shanghai", "UTC", "[member]", "[member, manager]")
	if _, err := s.Members.SignIn(t.Context(), "api", "", "owner", "chosen since"); err != nil ||
		s.Catalog.Now().Settings.Adoption != catalog.AdoptRead || !strings.Contains(s.statuses(), "shop_rename withdrawn") {
		t.Fatalf("got %v, %+v, %s", err, s.Catalog.Now().Settings, s.statuses())
	}
}

func TestOneGateANewTokenKeepsTheRolesFromTheConsole(t *testing.T) {
	s := newScene(t)
	s.start()
	s.Edit(func(e *catalog.Editor) error {
		spec := e.Connection("shop").ConnectionSpec
		spec.Roles = []string{"manager"}
		_, err := e.PutConnection("shop", spec, nil)
		return err
	})
	s.write("token.txt", "rotated-token")
	s.wantChanged([]string{"connection shop credential"})
	shop := s.Catalog.Now().Connection("shop")
	if as, _ := shop.As(s.Members.ByLogin("owner")); as.Credential.Secret != "rotated-token" || !slices.Equal(shop.Roles, []string{"manager"}) {
		t.Fatalf("got the token %q and the roles %v", as.Credential.Secret, shop.Roles)
	}
}

func TestReviewedARestartApprovesNoChangedDefinition(t *testing.T) {
	s := newScene(t)
	s.start()
	s.write("api.yaml", strings.Replace(description, "name: {type: string}", "name: {type: string}, owner: {type: string}", 1))
	_, problems := s.start()
	if !strings.Contains(s.statuses(), "shop_mine published, shop_mine_2 pending, shop_rename pending") || len(problems) != 1 || problems[0].Line != 21 {
		t.Fatalf("got %s, with %v", s.statuses(), problems)
	}
	s.wantChanged([]string{"connection shop"}, "URL", "URL/v2")
	if strings.Contains(s.statuses(), "published") {
		t.Fatalf("after a new address: %s", s.statuses())
	}
}

func TestAFaultyBundleChangesNothingAndNamesItsLine(t *testing.T) {
	for _, c := range []struct{ old, new, want string }{
		{"version: 1", "version: 2", "1: a bundle starts with version: 1"},
		{"redact:", "redacts:", `36: an entry of capabilities has no key "redacts"`},
		{"redact: [phone]", "redact: phone", "36: redact must be a list"},
		{"redact: [phone]", "redact: [phone]\n    redact: []", `37: the key "redact" is given twice`},
		{"redact: [phone]", "redact: [phone，email]", `29: shop_mine: redact: "phone，email" is not one field's name`},
		{"{env: PASSWORD}", "hunter2hunter2", "9: password is a secret"},
		{"{env: PASSWORD}", "{env: UNSET}", "9: the environment variable UNSET"},
		{"callsPerMinute: 0", "callsPerMinute: 1.5", "5: callsPerMinute must be a whole number"},
		{"Asia/Shanghai", "Shanghai", "3: the time zone"},
		{"timeout: 10s", "timeout: 10", "14: the timeout"},
		{"type: bearer, ", "", "14: shop has a shared secret"},
		{"adapter: http", "adapter: soap", `14: there is no adapter "soap"`},
		{"api.yaml", "missing.yaml", "14: openapi:"},
		{"patch /customers/{customer}", "PUT /customers", "21: shop_rename: the connection shop has no operation"},
		{"    risk: write\n", "", "21: shop_rename: the risk"},
		{"read: shop_mine", "read: shop_any", "21: shop_rename: a scoped write needs"},
		{"code: shop_any", "code: shop_rename", "37: the capability shop_rename is given twice"},
		{"skills: [customers]", "skills: [clients]", `names the skill "clients"`},
		{"  adoption", "\tadoption", "3: this is not valid YAML"},
		{"agents:", "---\nagents:", "44: a bundle is one YAML document"},
		{"{since: {const: 9007199254740993}}", "&loop {a: *loop}", "nested more than"},
	} {
		t.Run(c.want, func(t *testing.T) {
			s := newScene(t)
			entries := len(s.Entries(audit.Filter{}))
			_, problems := s.start(c.old, c.new)
			if problems.OK() || !strings.Contains(fmt.Sprintf("%d: %s", problems[0].Line, problems[0].Message), c.want) || strings.Contains(fmt.Sprint(problems), "hunter2") {
				t.Errorf("got %v", problems)
			}
			if s.statuses() != "" || len(s.Members.Members()) > 0 || len(s.Entries(audit.Filter{})) != entries || s.Stored("bundle_entries", "capabilities", "members") != "" {
				t.Error("a part of it was applied")
			}
		})
	}
}

func TestABundleSavedOnWindowsIsTheSameBundle(t *testing.T) {
	s := newScene(t)
	s.start()
	text := "---\r\n" + strings.ReplaceAll(strings.ReplaceAll(sample, "URL", s.CRM.URL), "\n", "  \r\n")
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	for _, saved := range []string{"\ufeff" + text, utf16} {
		if changed, problems := s.startOn(saved); changed != nil || len(problems) > 0 {
			t.Errorf("changed %v, with %v", changed, problems)
		}
	}
}

func TestAMembersCredentialComesFromTheBundle(t *testing.T) {
	s := newScene(t)
	_, problems := s.start("token: {file: token.txt}", "perMember: true", "    identities:", "    credentials: {shop: {token: {file: token.txt}}}\n    identities:")
	if as, ok := s.Catalog.Now().Connection("shop").As(s.Members.ByLogin("owner")); !ok || as.Credential.Secret != "shared-token" {
		t.Fatalf("got %+v, with %v", as, problems)
	}
}

func TestABundleLowersTheAdoptionLevelAndNamesManagers(t *testing.T) {
	s := newScene(t)
	s.start()
	lowered := func(list string) []string { return []string{"  timeZone:", "  lowered: " + list + "\n  timeZone:"} }
	want := func(want ...catalog.Lowering) {
		t.Helper()
		if got := s.Catalog.Now().Settings.Lowered; !slices.Equal(got, want) {
			t.Fatalf("got %+v", got)
		}
	}
	s.wantChanged([]string{"settings.lowered"}, lowered("[{role: intern, adoption: read}]")...)
	s.wantChanged([]string{"member owner"}, append(lowered("[{role: intern, adoption: read}]"), "    roles: [member]", "    manager: Boss\n    roles: [member]")...)
	if want(catalog.Lowering{Role: "intern", Adoption: catalog.AdoptRead}); s.Members.ByLogin("owner").Manager != "boss" {
		t.Errorf("got %+v", s.Members.ByLogin("owner"))
	}
	s.start(lowered("[{connection: shop, adoption: draft}]")...)
	want(catalog.Lowering{Connection: "shop", Adoption: catalog.AdoptDraft})
	s.start(lowered("[]")...)
	want()
}
