package policy

import (
	"errors"
	"testing"

	"github.com/countersign/countersign/adapter"
	"github.com/countersign/countersign/internal/gate/catalog"
	"github.com/countersign/countersign/internal/identity"
)

func TestAdoptionLevels(t *testing.T) {
	levels := []catalog.Adoption{catalog.AdoptRead, catalog.AdoptDraft, catalog.AdoptConfirm, catalog.AdoptRules}
	write := func(kind catalog.Kind, impact catalog.Impact) catalog.Review {
		return catalog.Review{Risk: adapter.Write, Kind: kind, Impact: impact}
	}
	const no, yes = false, true
	for _, c := range []struct {
		review  catalog.Review
		allowed [4]bool // at read, draft, confirm and rules
		refusal error
	}{
		{catalog.Review{Risk: adapter.Read}, [4]bool{yes, yes, yes, yes}, nil},
		{write(catalog.Create, catalog.Low), [4]bool{no, yes, yes, yes}, ErrAdoption},
		{write(catalog.Update, catalog.Low), [4]bool{no, yes, yes, yes}, ErrAdoption},
		{write(catalog.Update, catalog.High), [4]bool{no, no, yes, yes}, ErrAdoption},
		{write(catalog.Create, catalog.Critical), [4]bool{no, no, yes, yes}, ErrAdoption},
		{write(catalog.Delete, catalog.Low), [4]bool{no, no, yes, yes}, ErrAdoption},
		{write(catalog.Action, catalog.Low), [4]bool{no, no, yes, yes}, ErrAdoption},
		{catalog.Review{Risk: adapter.Funds}, [4]bool{no, no, no, no}, ErrFunds},
		{catalog.Review{Risk: adapter.Approval}, [4]bool{no, no, no, no}, ErrApproval},
	} {
		c.review.Scope.Kind = catalog.ScopeAll
		for i, level := range levels {
			facts := Facts{Member: &identity.Member{}, Connection: &catalog.Connection{}, Scoped: true, HasCredential: true,
				Capability: &catalog.Capability{Status: catalog.Published, Review: c.review}, Settings: &catalog.Settings{Adoption: level}}
			if err := Decide(facts); (err == nil) != c.allowed[i] || err != nil && !errors.Is(err, c.refusal) {
				t.Errorf("%s %s %s at the level %s: got %v", c.review.Risk, c.review.Kind, c.review.Impact, level, err)
			}
			facts.Settings.WritesStopped = true
			if err := Decide(facts); (err == nil) != (c.review.Risk == adapter.Read) {
				t.Errorf("%s %s with writes stopped: got %v", c.review.Risk, c.review.Kind, err)
			}
		}
	}
}
