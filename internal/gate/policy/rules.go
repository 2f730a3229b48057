package policy

import (
	"net/http"

	"github.com/countersign/countersign/adapter"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/gate/catalog"
)

// ErrNeedsReview means that a capability's writes are always reviewed.
var ErrNeedsReview = fault.Define("always_reviewed", http.StatusForbidden)

// DecideRule returns nil if a rule may apply the capability's writes for the member, or else the refusal.
func DecideRule(f Facts) error {
	if err := Decide(f); err != nil {
		return err
	}
	review := &f.Capability.Review
	asksMember := review.Card || review.Confirm != "" || len(review.Choose)+len(review.Ask) > 0
	if review.Risk != adapter.Write || !review.Kind.Drafted() || review.Impact != catalog.Low || review.NoRules || review.Hidden || asksMember {
		return ErrNeedsReview.New("no rule can apply %s: only low-impact creates and updates that ask nothing of you", f.Capability.Code)
	}
	return needs(catalog.AdoptRules, "a rule", f)
}

func needs(level catalog.Adoption, what string, f Facts) error {
	if own := f.Settings.AdoptionFor(f.Member, f.Connection.Code); !own.Includes(level) {
		return ErrAdoption.New("%s needs the adoption level %s, and yours on %s is %s", what, level, f.Connection.Name, own)
	}
	return nil
}
