package gate_test

import (
	"testing"

	"github.com/countersign/countersign/adapter"
	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/gate"
	"github.com/countersign/countersign/internal/gate/catalog"
	"github.com/countersign/countersign/internal/gate/proposal"
)

func (s *scene) reportsTo(login, manager string) {
	s.Configure(func(tx *audit.Tx) error {
		member := s.Members.ByLogin(login)
		profile := member.Profile
		profile.Manager = manager
		_, err := s.Members.Update(s.t.Context(), tx, member.ID, profile)
		return err
	})
}

// newTeamScene has the owner lead someone without an identity, who leads the owner of customer 3.
func newTeamScene(t *testing.T) *scene {
	s := newScene(t)
	s.Member("deputy", "")
	s.Member("junior", "2077")
	s.reportsTo("deputy", "Owner")
	s.reportsTo("junior", "deputy")
	for _, code := range []string{"crm_list_customers", "crm_get_customer", "crm_update_customer", "crm_delete_customer"} {
		s.Review(code, catalog.Pending, nil)
	}
	for _, code := range []string{"crm_list_customers", "crm_get_customer", "crm_update_customer"} {
		s.Review(code, catalog.Published, func(r *catalog.Review) { r.Scope.Kind = catalog.ScopeTeam })
	}
	return s
}

func TestAsTheMemberATeamReachesDownAndNeverUp(t *testing.T) {
	s := newTeamScene(t)
	holds(t, s.read("crm_list_customers", `{"owner":"9"}`), "远山科技", "北辰物流")
	same(t, s.CRM.Requests()[0].URI, "/customers")
	s.apply(s.propose("crm_update_customer", `{"id":3,"level":"B"}`), proposal.Applied)

	junior := s.browser
	junior.Member = s.Members.ByLogin("junior")
	answer, err := s.call(junior, "crm_list_customers", `{}`)
	same(t, err, nil)
	lacks(t, answer.Result, "远山科技", "total")
	_, err = s.call(junior, "crm_update_customer", `{"id":1,"level":"A"}`)
	s.wantError(err, gate.ErrOutOfScope)
	s.wantWrites(1)
}

func TestAsTheMemberAListParameterGetsTheWholeTeam(t *testing.T) {
	s := newTeamScene(t)
	s.Publish("crm_by_owners", "GET /customers", `"owners":{"type":"array","items":{"type":"integer"}}`,
		catalog.Review{Risk: adapter.Read, Scope: catalog.Scope{Kind: catalog.ScopeTeam, Parameter: "owners"}})
	s.read("crm_by_owners", `{"owners":[9]}`)
	same(t, s.CRM.Requests()[0].URI, "/customers?owners=1042&owners=2077")
}

func TestAsTheMemberAPendingItemEndsWhenItsRecordLeavesTheTeam(t *testing.T) {
	s := newTeamScene(t)
	p := s.propose("crm_update_customer", `{"id":3,"level":"B"}`)
	s.reportsTo("junior", "")
	s.apply(p, proposal.Stale)
	s.wantWrites(0)
}

func TestAsTheMemberACircleOfManagersGivesNoTeam(t *testing.T) {
	s := newTeamScene(t)
	s.reportsTo("owner", "junior")
	lacks(t, s.read("crm_list_customers", `{}`), "北辰物流")
}

func TestAsTheMemberATestMemberLeadsNoRealOne(t *testing.T) {
	s := newTeamScene(t)
	tester := s.TestMember("tester", "t1")
	s.reportsTo("junior", "tester")
	same(t, len(s.Members.Team(tester)), 1)
}

func TestReviewedATeamScopeMustBeKeepable(t *testing.T) {
	s := newTeamScene(t)
	s.Define("crm_x", "GET /customers", `"owner":{"type":"string"}`)
	team := catalog.Scope{Kind: catalog.ScopeTeam, Parameter: "owner"}
	for _, c := range []struct {
		code   string
		review catalog.Review
		want   string
	}{
		{"crm_x", catalog.Review{Risk: adapter.Read, Scope: team}, "must take a list"},
		{"crm_x", catalog.Review{Risk: adapter.Write, Scope: team}, "takes no scope parameter"},
		{"crm_delete_customer", s.Catalog.Now().Capability("crm_delete_customer").Review, "not scoped as narrowly"},
	} {
		err := s.TryEdit(func(e *catalog.Editor) error {
			_, err := e.Review(c.code, 0, catalog.Published, c.review)
			return err
		})
		if err == nil {
			t.Fatalf("%s was published; want %q", c.code, c.want)
		}
		holds(t, err.Error(), c.want)
	}
}
