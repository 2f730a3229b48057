//go:build unix

package tests

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"
)

// breach is a kind of broken promise.
type breach string

const (
	sentTwice     breach = "a write arrived twice"
	undecided     breach = "a write had no decision"
	unaudited     breach = "something is not on record"
	wrongOutcome  breach = "an item's state is not what the business system did"
	unfinished    breach = "something was left under way"
	itemLost      breach = "an item that was shown is lost or went back"
	messageLost   breach = "an acknowledged message or a streamed event is lost"
	formDraftLost breach = "an acknowledged form draft is lost"
)

// breaches has the instances of each kind.
type breaches map[breach][]string

func (b breaches) unless(holds bool, kind breach, instance ...any) {
	if !holds {
		b[kind] = append(b[kind], fmt.Sprintf("%+v", instance))
	}
}

// check compares the three accounts. It is a pure function, so that it can be tested itself.
func (e evidence) check() breaches {
	found := breaches{}
	e.checkWrites(found)
	e.checkItems(found)
	e.checkReads(found)
	e.checkConversations(found)
	e.checkForms(found)
	return found
}

func (a arrival) item() string {
	id, _, _ := strings.Cut(a.Key, ".")
	return id
}

func (e evidence) checkWrites(found breaches) {
	attempts, arrived := map[string]entryKept{}, map[string]bool{}
	for _, entry := range e.Kept.Audit {
		if entry.Action == "item.apply" && entry.Outcome == "executing" {
			attempts[fmt.Sprint(entry.Detail.Item, ".", entry.Detail.Revision)] = entry
		}
	}
	for _, write := range e.Writes {
		found.unless(!arrived[write.Mark] && !arrived[write.item()], sentTwice, write)
		arrived[write.Mark], arrived[write.item()] = true, true

		decision, decided := e.Seen.Decisions[write.Mark]
		found.unless(decided && decision.At.Before(write.At), undecided, write)

		attempt, recorded := attempts[write.Key]
		found.unless(recorded && attempt.At.Before(write.At) && attempt.Detail.Way == decision.Way &&
			e.Kept.Items[write.item()].Input.Mark == write.Mark, unaudited, write, attempt)
	}
}

func isFinal(state string) bool {
	return slices.Contains([]string{"applied", "failed", "discarded", "expired"}, state)
}

func (e evidence) checkItems(found breaches) {
	written, onRecord := map[string]bool{}, map[string]string{}
	for _, write := range e.Writes {
		written[write.item()] = written[write.item()] || write.Fate.tookEffect()
	}
	for _, entry := range e.Kept.Audit {
		onRecord[entry.Detail.Item] = entry.Outcome
	}
	for id, item := range e.Kept.Items {
		found.unless(isFinal(item.State) || item.State == "unknown", unfinished, item)
		found.unless(item.State == "unknown" || written[id] == (item.State == "applied"), wrongOutcome, item)
		found.unless(onRecord[id] == item.State, unaudited, item, onRecord[id])
	}
	for _, shown := range e.Seen.Items {
		item, exists := e.Kept.Items[shown.ID]
		found.unless(exists && item.Revision >= shown.Revision && (!isFinal(shown.State) || item == shown), itemLost, shown, item)
	}
}

func (e evidence) checkReads(found breaches) {
	onRecord := map[string]bool{}
	for _, entry := range e.Kept.Audit {
		if entry.Action == "capability.read" && entry.Outcome == "ok" {
			onRecord[entry.Detail.Arguments.Mark] = true
		}
	}
	for _, mark := range e.Seen.Reads {
		found.unless(onRecord[mark], unaudited, mark)
	}
}

func (e evidence) checkConversations(found breaches) {
	for place, text := range e.Seen.Messages {
		event := e.Kept.Events[place]
		found.unless(event.Type == "message" && event.Text == text, messageLost, place, text, event)
	}
	for place, event := range e.Seen.Streamed {
		found.unless(e.Kept.Events[place] == event, messageLost, place, event, e.Kept.Events[place])
	}
	ends := map[string]int{}
	for _, event := range e.Kept.Events {
		if event.Type == "end" {
			ends[event.Turn]++
		}
	}
	for place, event := range e.Kept.Events {
		found.unless(event.Type != "message" && event.Type != "retry" || ends[event.Turn] == 1, unfinished, place, event)
	}
}

func (e evidence) checkForms(found breaches) {
	states := map[string]string{}
	for _, item := range e.Kept.Items {
		states[item.Input.Mark] = item.State
	}
	for path, saved := range e.Seen.Drafts {
		form, exists := e.Kept.Forms[path]
		mark := form.Drafts.Main.Mark
		found.unless(exists && (mark == saved.Mark || mark == saved.Unanswered), formDraftLost, path, saved.Mark, form)
		want, submitted := map[string]string{"applied": "completed", "unknown": "unknown"}[states[mark]]
		found.unless(form.Status == want || !submitted && form.Status == "editing", wrongOutcome, path, form, states[mark])
	}
}

// forgeries each spoil a clean run's evidence in one way. They are given a write that was applied.
var forgeries = []struct {
	name  string
	want  breach
	forge func(e *evidence, write arrival)
}{
	{"a write is doubled", sentTwice, func(e *evidence, write arrival) { e.Writes = append(e.Writes, write) }},
	{"a write comes again as a new item", sentTwice, func(e *evidence, write arrival) {
		write.Key = "itm_other.1"
		e.Writes = append(e.Writes, write)
	}},
	{"nobody decided", undecided, func(e *evidence, write arrival) { delete(e.Seen.Decisions, write.Mark) }},
	{"the decision came afterwards", undecided, func(e *evidence, write arrival) {
		e.Seen.Decisions[write.Mark] = decisionMade{e.Seen.Decisions[write.Mark].Way, write.At.Add(time.Millisecond)}
	}},
	{"an attempt has no entry", unaudited, func(e *evidence, _ arrival) { e.dropEntries("item.apply") }},
	{"an outcome has no entry", unaudited, func(e *evidence, _ arrival) { e.dropEntries("item.outcome") }},
	{"a read has no entry", unaudited, func(e *evidence, _ arrival) { e.dropEntries("capability.read") }},
	{"an applied write never arrived", wrongOutcome, func(e *evidence, write arrival) {
		e.Writes = slices.DeleteFunc(e.Writes, func(other arrival) bool { return other == write })
	}},
	{"a write that took effect has failed", wrongOutcome, func(e *evidence, write arrival) { e.setState(write.item(), "failed") }},
	{"an item is still executing", unfinished, func(e *evidence, write arrival) { e.setState(write.item(), "executing") }},
	{"a turn never ends", unfinished, func(e *evidence, _ arrival) { e.dropEvents("end") }},
	{"an item is gone", itemLost, func(e *evidence, _ arrival) { delete(e.Kept.Items, e.Seen.Items[0].ID) }},
	{"a message is gone", messageLost, func(e *evidence, _ arrival) {
		e.Seen.Streamed = nil
		e.dropEvents("message")
	}},
	{"streamed text is gone", messageLost, func(e *evidence, _ arrival) { e.dropEvents("text") }},
	{"a form has an older draft", formDraftLost, func(e *evidence, _ arrival) {
		for path, form := range e.Kept.Forms {
			form.Drafts.Main.Mark = ""
			e.Kept.Forms[path] = form
		}
	}},
}

func (e *evidence) dropEntries(action string) {
	e.Kept.Audit = slices.DeleteFunc(e.Kept.Audit, func(entry entryKept) bool { return entry.Action == action })
}

func (e *evidence) dropEvents(eventType string) {
	maps.DeleteFunc(e.Kept.Events, func(_ eventPlace, event eventSeen) bool { return event.Type == eventType })
}

func (e *evidence) setState(id, state string) {
	item := e.Kept.Items[id]
	item.State = state
	e.Kept.Items[id] = item
}

// wantForgeriesFound shows that the check can fail, on the very evidence that it has just passed.
func wantForgeriesFound(t *testing.T, clean evidence) {
	applied := slices.IndexFunc(clean.Writes, func(write arrival) bool { return clean.Kept.Items[write.item()].State == "applied" })
	if applied < 0 {
		t.Fatal("no write was applied")
	}
	for _, forgery := range forgeries {
		forged := clean.clone()
		if forgery.forge(&forged, clean.Writes[applied]); forged.check()[forgery.want] == nil {
			t.Errorf("where %s, the check does not say that %s", forgery.name, forgery.want)
		}
	}
}
