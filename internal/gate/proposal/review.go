package proposal

import (
	"encoding/json"
	"maps"
	"slices"

	"github.com/countersign/countersign/adapter"
	"github.com/countersign/countersign/internal/exact"
	"github.com/countersign/countersign/internal/gate/catalog"
	"github.com/countersign/countersign/internal/gate/sieve"
)

// Mark says whether an item can be applied as it is.
type Mark string

// The marks.
const (
	Ready   Mark = "ready"
	Warning Mark = "warning"
	// Choose marks an item that waits for its member to pick or fill in a value.
	Choose  Mark = "choose"
	Invalid Mark = "invalid"
)

// Review is what helps the owner to judge an item, and what they have made of it.
type Review struct {
	Mark   Mark            `json:"mark" enum:"ready,warning,choose,invalid"`
	Issues []adapter.Issue `json:"issues,omitempty"`
	Card   bool            `json:"card,omitempty" doc:"A create or update that is confirmed like an action."`
	// Confirm is also the last of the consequences.
	Confirm string `json:"confirm,omitempty" doc:"What the owner acknowledges, by applying the item by itself."`
	Partial bool   `json:"partial,omitempty" doc:"The system makes some checks only when the write runs."`
	Ref     string `json:"ref,omitempty" doc:"The system's own reference to the record."`
	Link    string `json:"link,omitempty" doc:"The page that shows the record."`
	Asks    []Ask  `json:"asks,omitempty"`
	// Edited lists the arguments that the member gave or took out. No later proposal changes them.
	Edited    []string                   `json:"edited,omitempty"`
	Suggested map[string]json.RawMessage `json:"suggested,omitempty" doc:"The assistant's values for arguments that are the member's."`
	Looks     map[string]Look            `json:"looks,omitempty" doc:"How to show each field's values."`
}

// Ask is an argument that the member picks or fills in.
type Ask struct {
	Field  string `json:"field"`
	Label  string `json:"label"`
	Choose bool   `json:"choose,omitempty"`
	// Open says that the item waits for it.
	Open       bool                `json:"open,omitempty"`
	Candidates []adapter.Candidate `json:"candidates,omitempty"`
}

// Look says how to show a value. That of a list is that of its elements.
type Look struct {
	Label      string            `json:"label,omitempty" doc:"Of a field within another."`
	Format     string            `json:"format,omitempty" doc:"As in x-format: money is in cents."`
	Unit       string            `json:"unit,omitempty"`
	EmptyMeans string            `json:"emptyMeans,omitempty"`
	Refers     bool              `json:"refers,omitempty" doc:"The values are the ids of records."`
	Names      map[string]string `json:"names,omitempty" doc:"Enum labels and records' names, by the value as text."`
	Fields     map[string]Look   `json:"fields,omitempty"`
}

// Ready reports whether nothing in the input keeps the item from being applied.
func (r Review) Ready() bool { return r.Mark == Ready || r.Mark == Warning }

// Alone reports whether the item must be acknowledged by itself.
func (s Shown) Alone() bool { return s.Impact != catalog.Low || s.Confirm != "" }

// Drafted reports whether the item is reviewed in a draft, and not confirmed on a card.
func (s Shown) Drafted() bool { return s.Kind.Drafted() && !s.Card }

func (r Review) masked(redaction, echoing *sieve.Redaction, mask func(string, json.RawMessage) json.RawMessage) Review {
	r.Issues, r.Asks, r.Suggested = MaskIssues(r.Issues, echoing), slices.Clone(r.Asks), maps.Clone(r.Suggested)
	for i, ask := range r.Asks {
		r.Asks[i].Candidates = maskCandidates(ask.Field, ask.Candidates, redaction)
	}
	for name, value := range r.Suggested {
		r.Suggested[name] = mask(name, value)
	}
	if maskText(r.Ref+" "+r.Link, redaction) == sieve.Mask {
		r.Ref, r.Link = "", ""
	}
	r.Looks = maskLooks(r.Looks, redaction)
	return r
}

// MaskIssues returns issues as anyone but their owner may read them.
func MaskIssues(issues []adapter.Issue, redaction *sieve.Redaction) []adapter.Issue {
	issues = slices.Clone(issues)
	for i, issue := range issues {
		issues[i].Message, issues[i].Candidates = maskText(issue.Message, redaction.InProse()), maskCandidates(issue.Field, issue.Candidates, redaction)
		if redaction.Hides(sieve.Leaf(issue.Field)) {
			issues[i].Message = sieve.Mask
		}
	}
	return issues
}

func maskCandidates(field string, candidates []adapter.Candidate, redaction *sieve.Redaction) (masked []adapter.Candidate) {
	if redaction.Hides(sieve.Leaf(field)) {
		return nil
	}
	for _, candidate := range candidates {
		masked = append(masked, adapter.Candidate{Value: redaction.Apply(candidate.Value), Label: maskText(candidate.Label, redaction)})
	}
	return masked
}

func maskLooks(looks map[string]Look, redaction *sieve.Redaction) map[string]Look {
	looks = maps.Clone(looks)
	for name, look := range looks {
		look.Fields = maskLooks(look.Fields, redaction)
		if looks[name] = look; redaction.Hides(name) {
			delete(looks, name)
		}
	}
	return looks
}

func maskText(text string, redaction *sieve.Redaction) string {
	masked, _ := exact.Decode(redaction.Apply(exact.Encode(text))) // text stays text
	return exact.Text(masked)
}
