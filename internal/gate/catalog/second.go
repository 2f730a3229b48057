package catalog

import (
	"crypto/sha256"
	"fmt"

	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/exact"
)

// Endorsement is the first of the two verdicts that publishing takes under two-person review.
type Endorsement struct {
	MemberID string `json:"memberId"`
	// Terms is a digest of what they saw: any other labels or definition need two verdicts again.
	Terms string `json:"terms"`
}

// terms is a digest of all that publishing a capability decides.
func (s *Snapshot) terms(c *Capability) string {
	review := c.Review
	review.Examples = nil
	return fmt.Sprintf("%x", sha256.Sum256(exact.Encode([]any{c.Connection, s.Pin(c), review})))
}

// Endorser returns the id of the administrator whose verdict on a capability, as it now is, awaits a second.
func (s *Snapshot) Endorser(c *Capability) string {
	if c.Endorsed == nil || c.Endorsed.Terms != s.terms(c) {
		return ""
	}
	return c.Endorsed.MemberID
}

// needsTwo is false for the operator, who holds the installation's key and so could do anything.
func (e *Editor) needsTwo() bool {
	actor := e.tx.Actor
	return e.to.Settings.TwoPersonReview && actor != audit.Bundle && actor != audit.Operator
}

// standsPublished reports whether a capability was published on the same terms before this edit.
func (e *Editor) standsPublished(c *Capability) bool {
	old := e.before.Capability(c.Code)
	return old != nil && old.Status == Published && e.before.terms(old) == e.to.terms(c)
}

// awaitSecond leaves a capability that is about to be published pending, unless someone else has endorsed it.
func (e *Editor) awaitSecond(next *Capability) (first string) {
	first, me := e.to.Endorser(next), e.tx.Actor.MemberID
	switch next.Endorsed = nil; {
	case next.Status != Published:
		return ""
	case !e.needsTwo() || e.standsPublished(next) || first != "" && me != "" && first != me:
		e.cleared[e.to.terms(next)+next.Code] = true
		return first
	case me != "":
		next.Endorsed = &Endorsement{me, e.to.terms(next)}
	}
	next.Status = Pending
	return ""
}

// returnUnseconded catches whatever has changed a published capability without a review.
func (e *Editor) returnUnseconded() {
	if !e.needsTwo() {
		return
	}
	for code, c := range e.to.capabilities {
		if c != e.before.capabilities[code] && c.Status == Published && !e.standsPublished(c) && !e.cleared[e.to.terms(c)+code] {
			returned := *c
			e.returnToReview(&returned, "it changed, and two administrators must review it")
			e.to.put(returned)
		}
	}
}

// keepTwoPersonReview makes switching it off take two administrators as well. Either can
// take the request back, by leaving out who asked.
func (e *Editor) keepTwoPersonReview(next *Settings) {
	asker, me := e.to.Settings.TwoPersonEndAskedBy, e.tx.Actor.MemberID
	switch {
	case next.TwoPersonReview && next.TwoPersonEndAskedBy == asker:
	case next.TwoPersonReview || !e.needsTwo() || asker != "" && me != "" && asker != me:
		next.TwoPersonEndAskedBy = ""
	default:
		next.TwoPersonReview, next.TwoPersonEndAskedBy = true, me
	}
}
