package chat

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/countersign/countersign/internal/assistant/model"
	"github.com/countersign/countersign/internal/exact"
	"github.com/countersign/countersign/internal/gate/proposal"
)

// noticeMark begins what Countersign itself tells the model between messages.
const noticeMark = "[Countersign notice]"

// passage is one message of the model's transcript.
type passage struct {
	full model.Message
	// short is the message without its results, if it has any.
	short *model.Message
	// opens marks a member's message, which is where a transcript may begin.
	opens   bool
	partial bool
}

// transcriber derives the model's transcript from a history.
type transcriber struct {
	*history
	today time.Time
	// current reports whether what a call read may still be told to a model.
	current func(call *entry) bool

	passages []passage
	// outcomes wait until the first step that knew of them, so that none comes between a call and its answer.
	outcomes []*entry
	gathered []batchOutcome
}

func (t *transcriber) transcribe() []passage {
	for _, e := range t.entries {
		switch {
		case e.Type == TypeOutcome, e.Type == TypeSubmission, e.Report != nil && e.Call == "":
			t.outcomes = append(t.outcomes, e)
		case e.Type == TypeMessage:
			t.message(e)
		case e.Type == TypeAttachment:
			t.attachment(e)
		case e.Type == TypeRetry && len(t.passages) > 0 && t.passages[len(t.passages)-1].partial:
			t.passages = t.passages[:len(t.passages)-1]
		case e.Type == TypeStep:
			t.tellOutcomes(e.Step.Seen)
			t.step(e.Step)
		case e.Direct:
			t.tellOutcomes(e.Seq)
			t.directCall(e)
		}
	}
	t.tellOutcomes(t.seq)
	return t.passages
}

func (t *transcriber) message(e *entry) {
	t.tellOutcomes(e.Seq)
	text := e.Text
	// "Tomorrow" means something else in an older message.
	if day := e.At.In(t.today.Location()).Format(time.DateOnly); day != t.today.Format(time.DateOnly) {
		text = "(Written on " + day + ".) " + text
	}
	t.passages = append(t.passages, passage{full: model.Message{Text: t.sight(e.Sight) + text}, opens: true})
}

func (t *transcriber) step(s *step) {
	p, short := passage{full: s.Message, partial: s.Partial}, s.Message
	p.full.Calls, short.Calls = slices.Clone(s.Message.Calls), slices.Clone(s.Message.Calls)
	for i, call := range s.Calls {
		told := t.answer(call)
		p.full.Calls[i].Answer, short.Calls[i].Answer = told.full, told.short
		p.full.Calls[i].Failed, short.Calls[i].Failed = told.failed, told.failed
		if told.short != told.full {
			p.short = &short
		}
	}
	t.passages = append(t.passages, p)
}

// directCall is a notice, and no tool call, because providers refuse calls that lack their model's signature.
func (t *transcriber) directCall(e *entry) {
	told := t.answer(stepCall{ID: e.Call})
	lead := fmt.Sprintf("%s The member ran %s themselves, with the arguments %s. It gave: ", noticeMark, exact.Encode(e.Capability), exact.Encode(e.Arguments))
	p := passage{full: model.Message{Text: lead + told.full}, opens: true}
	if told.short != told.full {
		p.short = &model.Message{Text: lead + told.short}
	}
	t.passages = append(t.passages, p)
}

// toldAnswer is a call's answer as the model is told it, with and without its result.
type toldAnswer struct {
	full, short string
	failed      bool
}

func plainAnswer(value any, failed bool) toldAnswer {
	text := string(exact.Encode(value))
	return toldAnswer{full: text, short: text, failed: failed}
}

func (t *transcriber) answer(call stepCall) toldAnswer {
	e := t.answers[call.ID]
	switch {
	case call.Source > 0:
		return t.quote(call.Source, call.Answer)
	case call.ID == "":
		return toldAnswer{full: call.Answer, short: call.Answer}
	case e.Type == TypeFlow:
		return t.report(e)
	case e.Type == TypeRefusal:
		return plainAnswer(map[string]any{"error": e.Problem}, true)
	case e.Ruled && len(e.Each) <= 1:
		return plainAnswer(map[string]string{"item": e.Item, "meaning": "Sent without review, under a rule that the member signed. The next notice says what came of it."}, false)
	case e.Type == TypeProposal:
		return t.proposed(e)
	}
	return t.result(e)
}

func (t *transcriber) result(e *entry) toldAnswer {
	if e.worded == "" {
		e.worded = cmp.Or(e.Told, &page{JSON: e.Result}).told(e.Source)
	}
	return t.quote(e.Source, e.worded)
}

// quote withholds a read whose capability has changed, since it may redact more by now.
func (t *transcriber) quote(source int, text string) toldAnswer {
	if !t.current(t.origin(source)) {
		return plainAnswer(map[string]any{"source": source, "omitted": outdated}, false)
	}
	told := toldAnswer{full: text, short: fmt.Sprintf(`{"source":%d,"omitted":"Left out to save room; %s gives it again."}`, source, readMoreTool)}
	if len(told.short) > len(text) {
		told.short = text
	}
	return told
}

const outdated = "The capability has changed or been withdrawn since this was read."

var meanings = map[proposal.State]string{
	proposal.Pending:   "Proposed, and NOT done. The member sees a card and must confirm it themselves. Tell them so, and do not propose it again.",
	proposal.Applied:   "The member confirmed it, or their rule did, and it is done.",
	proposal.Failed:    "It was confirmed, but it failed, and nothing was changed.",
	proposal.Unknown:   "It was sent, but whether it took effect is unknown. Do not propose it again; the member must check.",
	proposal.Stale:     "Not done: something changed after it was proposed. The member can preview it again.",
	proposal.Discarded: "Not done: it was discarded.",
	proposal.Expired:   "Not done: it waited too long.",
}

// maxToldReceipt keeps a receipt, which cannot be paged, from crowding the window.
const maxToldReceipt = 2 << 10

func (t *transcriber) tellOutcomes(upTo int64) {
	defer t.tellGathered()
	for ; len(t.outcomes) > 0 && t.outcomes[0].Seq <= upTo; t.outcomes = t.outcomes[1:] {
		e := t.outcomes[0]
		if t.gather(e) {
			continue
		}
		if e.Report != nil {
			t.tellReport(e)
			continue
		} else if e.Type == TypeSubmission {
			t.tellSubmission(e)
			continue
		}
		told := map[string]any{"item": e.Item, "capability": e.Capability, "state": e.State, "meaning": meaningOf(e)}
		if e.Undoes != "" {
			told["undoes"] = e.Undoes
		}
		if e.Instance != "" {
			told["form"] = e.Instance
		}
		if e.Problem != nil {
			told["error"] = e.Problem
		}
		if receipt, err := exact.Plain(e.Result); err == nil && len(receipt) <= maxToldReceipt && t.current(cmp.Or(t.proposers[e.Item], e)) {
			told["receipt"] = receipt
		}
		t.passages = append(t.passages, passage{full: model.Message{Text: noticeMark + " " + string(exact.Encode(told))}})
	}
}
