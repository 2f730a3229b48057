package chat

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/countersign/countersign/internal/assistant/model"
	"github.com/countersign/countersign/internal/exact"
	"github.com/countersign/countersign/internal/gate"
	"github.com/countersign/countersign/internal/gate/catalog"
	"github.com/countersign/countersign/internal/gate/proposal"
)

const (
	proposeManyTool = "_propose_many"
	// maxToldEntries limits the entries of one call that the model is told of singly.
	maxToldEntries = 30
)

var proposeMany = model.Tool{Name: proposeManyTool,
	Description: fmt.Sprintf("Propose one create or update tool for up to %d records at once. Each entry's arguments are laid over the common ones.", gate.MaxEach),
	Schema: json.RawMessage(`{"type":"object","properties":{"tool":{"type":"string"},"common":{"type":"object"},` +
		`"each":{"type":"array","items":{"type":"object"}}},"required":["tool","each"]}`)}

// draftTools returns the tool that proposes many writes, if the agent has any that go into a draft.
func (t *turn) draftTools(now standing) []model.Tool {
	snapshot := t.config.Catalog.Now()
	offers := t.offers(snapshot, now)
	if slices.ContainsFunc(snapshot.Capabilities(), func(c *catalog.Capability) bool { return c.Review.Drafted() && offers(c) }) {
		return []model.Tool{proposeMany}
	}
	return nil
}

func (t *turn) modelsManyCall(asked model.Call, position int) *call {
	var arguments struct {
		Tool   string
		Common json.RawMessage
		Each   []json.RawMessage
	}
	_ = json.Unmarshal(asked.Input(), &arguments) // what cannot be read names no tool or has no entries, and is refused
	c := t.capabilityCall(arguments.Tool, arguments.Common, position)
	c.request.Each = append([]json.RawMessage{}, arguments.Each...)
	return c
}

// batchPlace is where an item stood among those of one call.
type batchPlace struct {
	call  string
	entry int
}

func (h *history) hearProposal(e *entry) {
	h.proposers[e.Item] = h.calls[e.Call]
	for i, write := range e.Each {
		if delete(h.batched, write.Item); len(e.Each) > 1 && write.Item != "" {
			h.batched[write.Item] = batchPlace{e.Call, i}
		}
	}
}

// proposed tells what became of a call's writes. What the system said of them
// is withheld once the capability has changed, since it may redact more by now.
func (t *transcriber) proposed(e *entry) toldAnswer {
	told := map[string]any{"state": proposal.Pending, "meaning": meanings[proposal.Pending]}
	remarks, items := map[int]gate.Proposed{}, 0
	for i, write := range e.Each {
		if write.Item != "" {
			items++
		}
		if write.Item = ""; write.Mark == proposal.Ready {
			write.Mark = ""
		}
		if write.Mark == proposal.Choose {
			told["choose"] = "The member must first pick or fill in a value on the card."
		}
		if len(remarks) < maxToldEntries && string(exact.Encode(write)) != "{}" && t.current(t.calls[e.Call]) {
			remarks[i] = write
		}
	}
	if len(e.Each) > 1 {
		told["proposed"], told["refused"], told["remarksByEntry"] = items, len(e.Each)-items, remarks
	} else if told["item"] = e.Item; len(remarks) > 0 {
		told["remarks"] = remarks[0]
	}
	return plainAnswer(told, false)
}

// batchOutcome is the entries of one call that have come to the same.
type batchOutcome struct {
	call       string
	Capability string         `json:"capability"`
	State      proposal.State `json:"state"`
	Meaning    string         `json:"meaning"`
	Error      string         `json:"error,omitempty"`
	Count      int            `json:"count"`
	Entries    []int          `json:"entries"`
}

// gather takes the outcome of an item that was proposed among many, so that a
// large draft costs a few notices and not one for each item.
func (t *transcriber) gather(e *entry) bool {
	place, batched := t.batched[e.Item]
	if !batched || e.Type != TypeOutcome {
		return false
	}
	var code string
	if e.Problem != nil {
		code = e.Problem.Code
	}
	at := slices.IndexFunc(t.gathered, func(o batchOutcome) bool { return o.call == place.call && o.State == e.State && o.Error == code })
	if at < 0 {
		at, t.gathered = len(t.gathered), append(t.gathered, batchOutcome{call: place.call, Capability: e.Capability, State: e.State, Meaning: meaningOf(e), Error: code})
	}
	t.gathered[at].Count, t.gathered[at].Entries = t.gathered[at].Count+1, append(t.gathered[at].Entries, place.entry)
	return true
}

func (t *transcriber) tellGathered() {
	for _, outcome := range t.gathered {
		slices.Sort(outcome.Entries)
		t.passages = append(t.passages, passage{full: model.Message{Text: noticeMark + " Of " + proposeManyTool + ": " + string(exact.Encode(outcome))}})
	}
	t.gathered = nil
}

// meaningOf says what an outcome means. An item that has moved to pending was edited, merged into or previewed again.
func meaningOf(e *entry) string {
	revised := map[proposal.State]string{proposal.Pending: "Revised, and still NOT done. It waits for the member, whose own edits stand."}
	return cmp.Or(revised[e.State], meanings[e.State])
}
