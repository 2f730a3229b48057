package catalog

import (
	"errors"
	"fmt"
	"net/http"

	"github.com/countersign/countersign/adapter"
	"github.com/countersign/countersign/internal/fault"
)

// The kinds of scope.
const (
	ScopeAll  = "all"
	ScopeSelf = "self"
	// ScopeTeam is the member and all who report to them.
	ScopeTeam = "team"
)

// maxOwnersInParameter keeps a request within what servers accept.
const maxOwnersInParameter = 200

// ErrTeamTooLarge means that a team does not fit a scope parameter, and nothing else keeps the scope.
var ErrTeamTooLarge = fault.Define("team_too_large", http.StatusUnprocessableEntity)

// Scope limits a capability to the records of the member, or of their team.
type Scope struct {
	Kind       string `json:"kind" enum:"all,self,team"`
	Parameter  string `json:"parameter,omitempty" doc:"The argument that the gate fills with the member's identity, or the team's."`
	Records    string `json:"records,omitempty" doc:"The path to a reply's records."`
	OwnerField string `json:"ownerField,omitempty" doc:"Where a record names its owner."`
	Attribute  string `json:"attribute,omitempty" doc:"Which of the member's named attributes to use; the default is their id."`
}

func (r Review) checkScope() error {
	switch scope := r.Scope; {
	case scope.Kind != ScopeAll && scope.Kind != ScopeSelf && scope.Kind != ScopeTeam:
		return fmt.Errorf("the scope %q is not all, self or team", scope.Kind)
	case scope == Scope{Kind: ScopeAll}:
	case scope.Kind == ScopeAll:
		return errors.New("a scope of all takes no parameter, records or ownerField; did you mean self?")
	case (scope.Records == "") != (scope.OwnerField == ""):
		return errors.New("a scope's records and ownerField go together")
	case r.Risk == adapter.Read && scope.Parameter == "" && scope.Records == "":
		return errors.New("a scoped read needs a scope parameter, or records and an ownerField")
	case r.Risk == adapter.Write && scope.Kind == ScopeTeam && scope.Parameter != "":
		return errors.New("a write for a team takes no scope parameter, which would change the record's owner; give it a scoped preview")
	case r.Risk == adapter.Write && scope.Parameter == "" && r.Preview == nil:
		return errors.New("a scoped write needs a scope parameter or a scoped preview")
	}
	return nil
}

// Scoped reports whether something keeps a write to the scope that it declares.
func (s *Snapshot) Scoped(write *Capability) bool {
	review := &write.Review
	if review.Scope.Kind == ScopeAll || review.Scope.Parameter != "" {
		return true
	}
	if review.Preview == nil {
		return false
	}
	read := s.Capability(review.Preview.Read)
	return read != nil && (read.Review.Scope.Kind == ScopeSelf || read.Review.Scope.Kind == review.Scope.Kind)
}

// takesList reports whether several owners can be put wherever the scope parameter goes.
func (in *Input) takesList() bool {
	for _, property := range in.scoped {
		if !allowsType(property, "array") {
			return false
		}
	}
	return in.scopedInBody == nil || allowsType(in.scopedInBody, "array")
}

// ownersToSend returns what to put into the scope parameter. For a team that does
// not fit it, that is nothing: the reply's records are then sieved all the same.
func (in *Input) ownersToSend(owners []string) ([]string, error) {
	switch {
	case len(owners) <= 1 || in.takesList() && len(owners) <= maxOwnersInParameter:
		return owners, nil
	case in.scopeOptional:
		return nil, nil
	}
	return nil, ErrTeamTooLarge.New("your team has %d identities, and this capability takes at most %d", len(owners), maxOwnersInParameter)
}

// Tells reports whether a call names its owners to the system.
func (in *Input) Tells(owners []string) bool {
	sent, _ := in.ownersToSend(owners) // a refusal sends none
	return in.scopeParameter != "" && len(sent) > 0
}
