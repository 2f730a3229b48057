package catalog

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/countersign/countersign/adapter"
	"github.com/countersign/countersign/internal/gate/sieve"
	"github.com/countersign/countersign/internal/identity"
	"github.com/countersign/countersign/internal/system/outbound"
)

// withDefaults makes a write a high-impact action unless its reviewer says otherwise.
func (r Review) withDefaults() Review {
	r.Examples = slices.DeleteFunc(slices.Clone(r.Examples), func(example string) bool { return strings.TrimSpace(example) == "" })
	if r.Risk == adapter.Write {
		r.Kind, r.Impact = cmp.Or(r.Kind, Action), cmp.Or(r.Impact, High)
	} else {
		r.Kind, r.Impact, r.Preview, r.Recovery, r.Success = "", "", nil, nil, nil
		r.Conditional, r.Idempotency, r.Merge, r.Undo = nil, nil, nil, nil
	}
	if r.Risk != adapter.Read {
		r.Result, r.Paging = nil, nil
	}
	// Naming a scope parameter or an owner can only mean self.
	if r.Scope.Kind == "" {
		if r.Scope.Kind = ScopeSelf; r.Scope == (Scope{Kind: ScopeSelf}) {
			r.Scope.Kind = ScopeAll
		}
	}
	return r
}

const (
	maxExamples      = 50
	maxExampleLength = 300
)

func (r Review) check() error {
	switch {
	case !slices.Contains([]adapter.Risk{adapter.Read, adapter.Write, adapter.Funds, adapter.Approval}, r.Risk):
		return fmt.Errorf("the risk %q is not read, write, funds or approval", r.Risk)
	case !slices.Contains([]Kind{"", Create, Update, Delete, Action}, r.Kind):
		return fmt.Errorf("the kind %q is not create, update, delete or action", r.Kind)
	case !slices.Contains([]Impact{"", Low, High, Critical}, r.Impact):
		return fmt.Errorf("the impact %q is not low, high or critical", r.Impact)
	case len(r.Examples) > maxExamples || slices.ContainsFunc(r.Examples, func(example string) bool { return utf8.RuneCountInString(example) > maxExampleLength }):
		return fmt.Errorf("there can be %d examples, of %d characters each", maxExamples, maxExampleLength)
	}
	if err := r.checkScope(); err != nil {
		return err
	}
	if _, err := sieve.NewRedaction(r.Redact); err != nil {
		return fmt.Errorf("redact: %w", err)
	}
	if _, err := outbound.ParseURL(r.Link); r.Link != "" && err != nil {
		return fmt.Errorf("link: %w", err)
	}
	return cmp.Or(r.checkSafeguards(), r.checkShape(), identity.CheckRoles(r.Roles))
}

// Drafted reports whether the write goes into a draft, and not onto a card.
func (r Review) Drafted() bool { return r.Kind.Drafted() && !r.Card }
