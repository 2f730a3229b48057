package gate_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/countersign/countersign/adapter"
	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/db/dbtest"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/gate"
	"github.com/countersign/countersign/internal/gate/catalog"
	"github.com/countersign/countersign/internal/gate/gatetest"
	"github.com/countersign/countersign/internal/gate/policy"
	"github.com/countersign/countersign/internal/gate/proposal"
	"github.com/countersign/countersign/internal/identity"
)

func TestOneGateAppliesTheStrictestRoles(t *testing.T) {
	s := newScene(t)
	sales, both := s.Member("sales", "1042", "sales"), s.Member("both", "1042", "sales", "crm")
	s.Catalog.SetAgentRoles(map[string][]string{"crm_list_customers": {"sales"}, "crm_add_note": {"sales"}})
	s.refused(s.token, "crm_list_customers", `{}`, policy.ErrRole)

	s.Review("crm_add_note", catalog.Published, func(r *catalog.Review) { r.Roles = []string{"member"} })
	s.propose("crm_add_note", `{}`)
	s.refused(sales, "crm_add_note", `{}`, policy.ErrRole)

	s.Connect(catalog.ConnectionSpec{Roles: []string{"crm"}}, nil)
	s.refused(sales, "crm_list_customers", `{}`, policy.ErrRole)
	if _, err := s.call(both, "crm_list_customers", `{}`); err != nil || len(s.Gate.Offered(sales.Member)) > 0 {
		t.Fatalf("got %v, and the offers %v", err, s.Gate.Offered(sales.Member))
	}
}

func TestOneGateRefusesAnAdminTokenAndADisabledMember(t *testing.T) {
	s := newScene(t)
	script, _ := s.Token(s.Member("admin", "1042", "admin"), identity.Admin)
	s.refused(script, "crm_list_customers", `{}`, fault.Forbidden)

	s.Configure(func(tx *audit.Tx) error {
		profile := s.browser.Member.Profile
		profile.Disabled = true
		_, err := s.Members.Update(t.Context(), tx, s.browser.Member.ID, profile)
		return err
	})
	s.refused(s.token, "crm_list_customers", `{}`, policy.ErrRole) // as in a turn that began before
}

func TestReviewedOnlyPublishedCapabilitiesRun(t *testing.T) {
	s := newScene(t)
	s.Define("crm_new", "GET /customers", "")
	s.refused(s.token, "crm_new", `{}`, policy.ErrNotPublished)
	s.refused(s.token, "crm_\x00none", `{}`, fault.NotFound)
	s.Review("crm_list_customers", catalog.Withdrawn, nil)
	s.refused(s.token, "crm_list_customers", `{}`, policy.ErrNotPublished)
	s.Restart()
	s.refused(s.token, "crm_list_customers", `{}`, policy.ErrNotPublished)
}

func TestNoMoneyNoApprovals(t *testing.T) {
	s := newScene(t)
	s.Settings(func(settings *catalog.Settings) { settings.Adoption = catalog.AdoptRules })
	for _, caller := range []identity.Caller{s.token, s.browser, s.Member("admin", "1", "admin")} {
		same(t, s.refused(caller, "crm_refund", `{"amount":"1.00"}`, policy.ErrFunds).Params["link"], "https://crm.example/refunds")
		holds(t, s.refused(caller, "crm_approve", `{"id":1}`, policy.ErrApproval).Message, "https://crm.example/approvals")
	}
}

func TestAsTheMemberTheGateFillsTheScopeParameter(t *testing.T) {
	s := newScene(t)
	lacks(t, s.read("crm_list_customers", `{"owner":"2077","Owner":"2077"}`), "北辰物流", "total")
	same(t, s.CRM.Requests()[0].URI, "/customers?owner=1042")
	compiled, _ := s.Catalog.Now().Capability("crm_list_customers").Compiled()
	lacks(t, compiled.Input.Schema, "owner")

	s.Publish("crm_create", "POST /customers", `"name":{"type":"string"},"owner":{"type":"integer"}`,
		catalog.Review{Risk: adapter.Write, Kind: catalog.Create, Scope: catalog.Scope{Kind: catalog.ScopeSelf, Parameter: "owner"}})
	s.apply(s.propose("crm_create", `{"name":"新客户","owner":2077}`), proposal.Applied)
	same(t, s.CRM.Writes()[0].Body, `{"name":"新客户","owner":1042}`)
}

func TestAsTheMemberOthersRecordsAreNeitherReadNorChanged(t *testing.T) {
	s := newScene(t)
	for _, code := range []string{"crm_get_customer", "crm_update_customer", "crm_delete_customer"} {
		_, err := s.call(s.token, code, `{"id":3}`)
		s.wantError(err, gate.ErrOutOfScope)
	}
	s.wantWrites(0)
	lacks(t, s.Stored("audit_entries"), "北辰物流")
}

func TestAsTheMemberFailsClosed(t *testing.T) {
	s := newScene(t)
	nobody := s.Member("nobody", "")
	s.refused(nobody, "crm_list_customers", `{}`, policy.ErrIdentityMissing)
	s.refused(nobody, "crm_update_customer", `{"id":1}`, policy.ErrIdentityMissing)

	s.CRM.Answer("GET /customers", http.StatusOK, `{"rows":[{"name":"北辰物流"}]}`)
	_, err := s.call(s.token, "crm_list_customers", `{}`)
	s.wantError(err, gate.ErrWithheld)
	s.CRM.Answer("GET /customers/3", http.StatusConflict, `{"message":"locked","title":"北辰物流","record":{"name":"北辰物流"},
		"detail":"Not for you: {\"name\":\"北辰物流\"}"}`)
	_, err = s.call(s.token, "crm_get_customer", `{"id":3}`)
	holds(t, fault.Public(err), "locked")
	lacks(t, fault.Public(err), "北辰物流")

	s.Review("crm_get_customer", catalog.Published, func(r *catalog.Review) { r.Scope = catalog.Scope{Kind: catalog.ScopeAll} })
	s.refused(s.token, "crm_update_customer", `{"id":3}`, policy.ErrUnscoped)
}

func TestAsTheMemberCallsCarryTheirOwnCredentialOrIdentity(t *testing.T) {
	s := newScene(t)
	s.Connect(catalog.ConnectionSpec{Auth: adapter.Auth{Type: "bearer", IdentityHeader: "X-User"}}, &adapter.Credential{Secret: "shared-secret"})
	s.refused(s.Member("nobody", ""), "crm_add_note", `{}`, policy.ErrIdentityMissing)
	s.read("crm_list_customers", `{}`)
	header := s.CRM.Requests()[0].Header
	same(t, header.Get("Authorization")+" "+header.Get("X-User"), "Bearer shared-secret 1042")
	lacks(t, s.Stored("connections", "audit_entries"), "shared-secret")

	perMember := adapter.Auth{Type: "bearer", PerMember: true}
	s.Connect(catalog.ConnectionSpec{Auth: perMember}, nil)
	s.refused(s.token, "crm_list_customers", `{}`, policy.ErrCredentialMissing)
	s.Configure(func(tx *audit.Tx) error {
		return s.Members.SetCredential(t.Context(), tx, s.token.Member.ID, "crm", s.Catalog.Now().Connection("crm").Origin(), adapter.Credential{Secret: "own-secret"})
	})
	s.read("crm_list_customers", `{}`)
	same(t, s.CRM.Requests()[1].Header.Get("Authorization"), "Bearer own-secret")
	lacks(t, s.Stored("members", "audit_entries"), "own-secret")

	s.CRM = gatetest.NewCRM(t)
	s.Connect(catalog.ConnectionSpec{Auth: perMember}, nil)
	s.Review("crm_list_customers", catalog.Published, nil)
	s.refused(s.token, "crm_list_customers", `{}`, policy.ErrCredentialMissing)
}

func TestRedactedFieldsCannotBeFilteredOrSortedBy(t *testing.T) {
	s := newScene(t)
	for _, arguments := range []string{`{"phone":"1380"}`, `{"sort":"-phone"}`, `{"q":"phone:1380"}`} {
		s.refused(s.token, "crm_list_customers", arguments, catalog.ErrRedactedFilter)
	}
	lacks(t, s.Stored("audit_entries"), `"1380"`, ":1380")
	s.read("crm_list_customers", `{"q":"phone cases","sort":"name"}`)
}

func TestRedactedValuesStayOutOfErrors(t *testing.T) {
	s := newScene(t)
	s.Publish("crm_all", "GET /all", "", catalog.Review{Risk: adapter.Read, Redact: []string{"$.list[*].phone"}})
	for _, reply := range []struct {
		status int
		body   string
	}{
		{500, `{"context":{"phone":"` + gatetest.OthersPhone + `"}}`},
		{400, `{"message":"phone ` + gatetest.OthersPhone + ` is taken"}`},
		{400, `{"message":"{\"phone\":\"` + gatetest.OthersPhone + `\"}"}`},
		{500, `row 3: ` + gatetest.OthersPhone},
		{200, `name,tel` + "\n北辰," + gatetest.OthersPhone},
		{200, `{"list":[{"phone":"` + gatetest.OthersPhone},
	} {
		s.CRM.Restore()
		s.CRM.Handle("GET /all", func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(reply.status)
			fmt.Fprint(w, reply.body)
		})
		answer, err := s.call(s.token, "crm_all", `{}`)
		if err == nil {
			t.Fatalf("%s was released as %s", reply.body, answer.Result)
		}
		lacks(t, fault.Public(err), gatetest.OthersPhone)
	}
	lacks(t, s.refused(s.token, "crm_update_customer", `{"id":1,"phone":"137-0000"}`, catalog.ErrArguments), "137-0000")
	lacks(t, s.Stored("audit_entries"), gatetest.OthersPhone, "137-0000")
}

func TestOnRecordFirstNothingIsReleasedOrSentWithoutAnEntry(t *testing.T) {
	s := newScene(t)
	draft := s.propose("crm_add_note", `{"text":"x"}`)
	if err := dbtest.Exec(t, s.DB, `UPDATE audit_head SET seal = 'broken'`); err != nil {
		t.Fatal(err)
	}
	if answer, err := s.call(s.token, "crm_list_customers", `{}`); err == nil || answer.Result != nil {
		t.Fatalf("got %s, %v", answer.Result, err)
	}
	if _, err := s.tryApply(s.browser, draft); err == nil {
		t.Fatal("an apply that could not be recorded succeeded")
	}
	s.wantWrites(0)
	same(t, s.item(s.browser, draft).State, proposal.Pending)
}

func TestTextStaysTextInAPathAndAQuery(t *testing.T) {
	s := newScene(t)
	s.Publish("crm_by_name", "GET /customers/{name}", `"name":{"type":"string"},"q":{"type":"string"}`, catalog.Review{Risk: adapter.Read})
	s.Publish("crm_rename", "PATCH /customers/{name}", `"name":{"type":"string"}`, catalog.Review{Risk: adapter.Write})
	for _, name := range []string{"..", "../refunds", ""} {
		s.refused(s.token, "crm_by_name", fmt.Sprintf(`{"name":%q}`, name), catalog.ErrArguments)
		s.refused(s.token, "crm_rename", fmt.Sprintf(`{"name":%q}`, name), catalog.ErrArguments)
	}
	_, err := s.call(s.token, "crm_by_name", `{"name":"a?b#c","q":"x&owner=2077"}`)
	s.wantError(err, gate.ErrNoRecord)
	same(t, s.CRM.Requests()[0].URI, "/customers/a%3Fb%23c?q=x%26owner%3D2077")
}

func TestBoundedArguments(t *testing.T) {
	s := newScene(t)
	for _, arguments := range []string{`[]`, `"{}"`, `{"id":1}{"id":2}`, `{"id":1,"id":3}`, `{"id":`, `{"id":"1"}`, `{"id":1,"admin":true}`,
		`{"id":1e999999999}`, `{"id":` + strings.Repeat("[", 500) + strings.Repeat("]", 500) + `}`} {
		s.refused(s.token, "crm_update_customer", arguments, catalog.ErrArguments)
	}
	large, _ := json.Marshal(map[string]string{"text": strings.Repeat("x", 300<<10)})
	holds(t, s.refused(s.token, "crm_add_note", string(large), fault.TooLarge).Message, "inputBytes")

	s.Settings(func(settings *catalog.Settings) { settings.Limits.PendingItems = 1 })
	s.propose("crm_add_note", `{}`)
	s.refused(s.token, "crm_add_note", `{}`, gate.ErrTooManyPending)
}

func TestBoundedRateSparesPreviewsAndAppliesAndSharesOneEntry(t *testing.T) {
	s := newScene(t)
	s.Settings(func(settings *catalog.Settings) { settings.Limits.CallsPerMinute = 2 })
	s.read("crm_list_customers", `{}`)
	draft := s.propose("crm_update_customer", `{"id":1,"level":"A"}`)
	for range 5 {
		s.refused(s.browser, "crm_list_customers", `{}`, gate.ErrRate)
	}
	same(t, len(s.Entries(audit.Filter{Outcome: "rate_limited"})), 1)
	s.apply(draft, proposal.Applied)
	if _, err := s.call(s.Member("other", "2077"), "crm_list_customers", `{}`); err != nil {
		t.Fatal(err)
	}
}
