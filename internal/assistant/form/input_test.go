package form_test

import (
	"testing"

	"github.com/countersign/countersign/adapter"
	"github.com/countersign/countersign/internal/assistant/form"
	"github.com/countersign/countersign/internal/gate/catalog"
)

func TestExactAnAnswerIsSentAsTheSchemaTakesIt(t *testing.T) {
	t.Parallel()
	d := newDesk(t, `fields:
  - {name: total, type: money, label: Total, currency: CNY}
  - {name: level, type: select, label: Level, options: [{label: Second, value: "2"}]}
  - {name: lines, type: line-items, label: Lines, fields: [{name: unit-price, type: money, label: Price, currency: CNY}, {name: tax-code, type: number, label: Tax}]}
submit: {kind: operation, label: File, operation: claim, recovery: manual, input: {cents: {from: steps.main.total}, whole: {from: steps.main.total},
  optional: {from: steps.main.total}, either: {from: steps.main.total}, level: {from: steps.main.level}, lines: {from: steps.main.lines}}}`)
	const cents = `{"type":"integer","x-format":"money"}`
	d.Publish("claim", "POST /claims", `"cents":`+cents+`,"whole":{"type":"integer"},"optional":{"type":["number","null"]},
		"either":{"anyOf":[{"type":"number"},{"type":"string"}]},"level":{"enum":[1,2]},
		"lines":{"type":"array","items":{"type":"object","properties":{"unitPrice":`+cents+`,"tax_code":{"type":"string"}}}}`, catalog.Review{Risk: adapter.Write})
	d.answer("/claims", `422 {"errors":{"Lines[0].UnitPrice":["太贵"]}}`)
	d.open().do(`{"total":"120","level":"2","lines":[{"unit-price":"0.5","tax-code":13}]}`, "next")
	d.wantSent("/claims", `{"cents":12000,"either":"120.00","level":2,"lines":[{"tax_code":"13","unitPrice":50}],"optional":120.00,"whole":120}`)
	d.want(form.Editing, 0, "lines.0.unit-price:refused")
}

func TestNeverTwiceAReadThatAWriteRestsOnIsNotMadeAgain(t *testing.T) {
	t.Parallel()
	d := newDesk(t, `steps:
  - {id: ask, title: Ask, fields: [{name: q, type: text, label: Q}],
     next: {kind: operation, label: Ask, operation: look_up, input: {q: {from: steps.ask.q}}}}
  - {id: save, title: Save, fields: [{name: note, type: text, label: Note}],
     next: {kind: operation, label: Save, operation: save_trip, recovery: manual, input: {place: {from: results.ask.quote}}}}
  - {id: end, title: End, fields: [{name: note, type: text, label: Note}]}
submit: {kind: chat, label: Send}`).open()
	quoted := func(quote string, actions ...string) {
		d.answer("/lookup", `{"quote":"`+quote+`"}`)
		d.do(actions...).want(form.Editing, 2)
	}
	d.answer("/lookup", `{"quote":"expired"}`)
	d.do("next", "previous")
	quoted("first", "next", "next")
	quoted("second", "previous", "previous", "next", "next")
	quoted("third", "previous", "previous", `{"q":"other"}`, "next", "next")
	d.wantSent("/trips", `{"place":"first"}`, `{"place":"third"}`)
}

func TestNeverTwiceAFormThatRepeatsAnUnknownOneOpensACard(t *testing.T) {
	t.Parallel()
	d := newDesk(t, `fields: [{name: note, type: text, label: Note}]
submit: {kind: operation, label: File, operation: claim, recovery: manual, input: {note: {from: steps.main.note}, ref: {from: context.submissionId}}}`)
	d.answer("/claims", "drop")
	d.open().do(`{"note":"出租车"}`, "next").want(form.Unknown, 0)
	d.answer("/claims", `{"id":1}`)
	if d.open().do(`{"note":"出租车"}`, "next").want(form.Pending, 0); !d.item().Duplicate || len(d.sent("/claims")) != 1 {
		t.Fatalf("the repeat was not flagged, and %d claims were sent", len(d.sent("/claims")))
	}
	d.confirmCard().want(form.Completed, 0)
	d.open().do(`{"note":"酒店"}`, "next").want(form.Completed, 0)
}

func TestAWriteIsNotSentWithoutTheResultThatItTakes(t *testing.T) {
	t.Parallel()
	d := newDesk(t, toSystem(lookedUp))
	d.answer("/trips", "drop")
	d.open().do(trip, "next").want(form.Unknown, 0)
	d.Check(d.Gate.Settle(t.Context(), d.caller, d.form.Proposal, d.item().ID, true, "The trip is there."))
	d.reload().do(`{"amount":"120"}`, "confirmField note", "next", `{"sure":true}`)
	refused(t, d.try(form.Command{Action: "next"}), form.ErrNoResult)
	d.wantSent("/claims")
}

func TestAWriteIsNotSentWithoutWhatAnExtensionPromisedOfAnEarlierOne(t *testing.T) {
	t.Parallel()
	d := newDesk(t, toSystem(lookedUp))
	d.Edit(func(e *catalog.Editor) error {
		return e.Declare("save_trip", "Save", "", catalog.Declared{OutputSchema: []byte(`{"type":"object","required":["draftId"]}`)})
	})
	d.Review("save_trip", catalog.Published, nil)
	d.answer("/trips", `{"id":7}`)
	refused(t, d.toReview().try(form.Command{Action: "next"}), form.ErrNoResult)
	d.wantSent("/claims")
	d.answer("/trips", `{"draftId":7,"more":true}`)
	d.open().toReview().do("next").want(form.Completed, 2)
}
