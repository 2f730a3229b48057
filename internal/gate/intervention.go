package gate

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/countersign/countersign/adapter"
	"github.com/countersign/countersign/internal/exact"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/gate/proposal"
	"github.com/countersign/countersign/internal/gate/sieve"
)

// The refusals of input that the schema allows.
var (
	ErrRejected     = fault.Define("input_rejected", http.StatusUnprocessableEntity)
	ErrMembersField = fault.Define("members_field", http.StatusUnprocessableEntity)
	ErrNotReady     = fault.Define("not_ready", http.StatusUnprocessableEntity)
)

// leaveToMember takes out of a proposed call what the member is to pick, and returns
// it as suggestions. It refuses what only the member fills in. Case is ignored, as many servers do.
func (a *admitted) leaveToMember() (map[string]json.RawMessage, error) {
	suggested := map[string]json.RawMessage{}
	for name, value := range a.arguments {
		same := func(other string) bool { return strings.EqualFold(name, other) }
		if review := &a.capability.Review; slices.ContainsFunc(review.Ask, same) {
			return nil, ErrMembersField.New("only the member fills in %s, when they review this; leave it out", name)
		} else if at := slices.IndexFunc(review.Choose, same); at >= 0 {
			suggested[review.Choose[at]] = exact.Encode(value)
			delete(a.arguments, name)
		}
	}
	return suggested, nil
}

// asks lists the arguments that are the member's to give.
func (a *admitted) asks() (asks []proposal.Ask) {
	review := &a.capability.Review
	for _, name := range a.Input.Names {
		if choose := slices.Contains(review.Choose, name); choose || slices.Contains(review.Ask, name) {
			asks = append(asks, proposal.Ask{Field: name, Label: a.Input.Label(name), Choose: choose, Open: a.awaits(name)})
		}
	}
	// Those that the schema declares in one of its parts have no place in its order.
	for _, name := range a.Members.Required {
		if !slices.Contains(a.Input.Names, name) {
			asks = append(asks, proposal.Ask{Field: name, Label: a.Input.Label(name), Choose: slices.Contains(review.Choose, name), Open: a.awaits(name)})
		}
	}
	return asks
}

func (a *admitted) awaits(name string) bool {
	return slices.Contains(a.Members.Required, name) && strings.TrimSpace(exact.Text(a.arguments[name])) == ""
}

func (p *plan) ask(field string) *proposal.Ask {
	if at := slices.IndexFunc(p.Asks, func(ask proposal.Ask) bool { return ask.Field == field }); at >= 0 {
		return &p.Asks[at]
	}
	return nil
}

// waits reports whether the member has yet to give an argument.
func (p *plan) waits() bool {
	return slices.ContainsFunc(p.Asks, func(ask proposal.Ask) bool { return ask.Open })
}

// grade turns the issues that offer a choice into questions for the member, drops
// the objections to what they have yet to answer, and marks p by the worst that is left.
func (p *plan) grade(call *admitted) {
	issues := slices.Concat(call.unresolved, p.Issues)
	for i, issue := range issues {
		if issue.Severity != adapter.MustChoose {
			continue
		}
		if _, argument := call.Members.Fields[issue.Field]; !argument {
			issues[i].Severity = adapter.Invalid // nothing that the member could pick would mend it
			continue
		}
		if p.ask(issue.Field) == nil {
			p.Asks = append(p.Asks, proposal.Ask{Field: issue.Field, Label: call.Input.Label(issue.Field)})
		}
		ask := p.ask(issue.Field)
		if ask.Choose, ask.Open = true, true; ask.Candidates == nil {
			ask.Candidates = issue.Candidates
		}
	}
	p.Issues, p.Mark = nil, proposal.Ready
	for _, issue := range issues {
		if issue.Severity != adapter.Warning && issue.Severity != adapter.MustChoose {
			// An objection that names no field may well be to the missing answer.
			if ask := p.ask(issue.Field); ask != nil && ask.Open || issue.Field == "" && p.waits() {
				continue
			}
			issue.Severity = adapter.Invalid
		}
		p.Issues = append(p.Issues, issue)
	}
	switch {
	case p.has(adapter.Invalid):
		p.Mark = proposal.Invalid
	case p.waits():
		p.Mark = proposal.Choose
	case p.has(adapter.Warning):
		p.Mark = proposal.Warning
	}
}

func (p *plan) has(severity adapter.Severity) bool {
	return slices.ContainsFunc(p.Issues, func(issue adapter.Issue) bool { return issue.Severity == severity })
}

// rejection returns the system's objections to the input, masked, if it has any.
func (p *plan) rejection() error {
	if p.Mark != proposal.Invalid {
		return nil
	}
	var objections []string
	for _, issue := range proposal.MaskIssues(p.Issues, sieve.ByName(p.Redacted).Knowing(p.secrets).Echoing(p.Input)) {
		if issue.Severity == adapter.Invalid {
			objections = append(objections, strings.TrimPrefix(issue.Field+": "+issue.Message, ": "))
		}
	}
	said := fmt.Sprintf("%.*s", maxSystemsWords, strings.Join(objections, "; "))
	return ErrRejected.New("%s does not accept this: %s", p.Connection, said).With("reply", said).With("connection", p.Connection)
}

func unready(shown proposal.Shown) error {
	return ErrNotReady.New("%s cannot be applied until its input is complete and valid", shown.Title)
}

// sameAs reports whether p shows what an item showed.
func (p *plan) sameAs(item proposal.Item) bool {
	compared := func(s proposal.Shown) string {
		return string(exact.Encode([]any{s.Changes, s.Record, s.Consequences, s.Mark, s.Issues}))
	}
	return p.RecordVersion == item.Private.RecordVersion && compared(p.Shown) == compared(item.Shown)
}
