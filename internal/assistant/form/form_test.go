package form_test

import (
	"encoding/json"
	"strings"
	"sync"
	"testing"

	"github.com/countersign/countersign/internal/assistant/chat"
	"github.com/countersign/countersign/internal/assistant/form"
	"github.com/countersign/countersign/internal/assistant/model"
	"github.com/countersign/countersign/internal/assistant/model/modeltest"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/identity"
)

const steps = `steps:
  - id: trip
    title: Trip
    fields:
      - {name: place, type: text, label: Place, required: true}
      - {name: mode, type: select, label: Mode, options: [{label: Own car, value: car}, {label: Train, value: train}]}
      - {name: km, type: number, label: Distance, required: true, visibleWhen: {field: trip.mode, equals: car}}
    NEXT
  - id: costs
    title: Costs
    fields:
      - {name: amount, type: money, label: Amount, currency: CNY, required: true, dependsOn: [trip.place]}
      - {name: note, type: text, label: Note, dependsOn: [costs.amount]}
  - id: review
    title: Review
    fields:
      - {name: sure, type: checkbox, label: Sure, required: true}
`

var toChat = strings.Replace(steps, "NEXT", "", 1) + "submit: {kind: chat, label: Send}"

// toReview fills in the steps before the last.
func (d *desk) toReview() *desk {
	d.t.Helper()
	return d.open().do(`{"place":"上海"}`, "next", `{"amount":"120"}`, "confirmField note", "next", `{"sure":true}`).want(form.Editing, 2)
}

func TestAModelPresentsAFormAndReadsWhatWasSent(t *testing.T) {
	t.Parallel()
	d := newDesk(t, toChat)
	d.AddModel(model.Price{})
	present := modeltest.Use("forms_present", `{"key":"`+key+`","prefill":{"trip":{"place":"上海"},"costs":{"amount":"0120.5"}}}`)
	d.Ask(d.caller, d.conversation, "出差", modeltest.Use("forms_list", `{}`), present, modeltest.Use("forms_present", `{"key":"`+key+`"}`), modeltest.Say("请填写"))
	has(t, d.Script.Requests()[1].Last(), `"key":"`+key, `"instances":[]`, `"errors":[]`)
	presented := d.events(chat.TypePresented)
	if len(presented) != 1 {
		t.Fatalf("one turn presented %d forms of one key", len(presented))
	}
	d.form.ID = presented[0].Instance
	has(t, d.Script.Last().Last(), `{"id":"`+d.form.ID+`","status":"editing"}`)

	d.reload().do("next", `{"note":"机密"}`, "next")
	if listed := d.tool("forms_list", "", `{}`); strings.Contains(listed, "机密") || len(d.events(chat.TypeSubmission)) > 0 {
		t.Errorf("a draft has reached the conversation: %s", listed)
	}
	d.Script.Script(modeltest.Say("收到"))
	d.do("next").want(form.Editing, 2, "sure:required").do(`{"sure":true}`, "next").want(form.Completed, 2)
	has(t, d.submission(), `"values":{"costs":{"amount":"120.50","note":"机密"},"review":{"sure":true},"trip":{"place":"上海"}}`,
		`"initialValues":{"costs":{"amount":"120.50"},"trip":{"place":"上海"}}`, `"touched":{"costs.note":true,"review.sure":true}`,
		`"deliveryStatus":"delivered"`, `"source":"`+key+`"`)
	d.Assistant.Close(t.Context()) // which waits for the answer
	has(t, d.Script.Last().Last(), d.form.Submission, "Note: 机密")
	has(t, d.tool("forms_read_submission", "", `{"submissionId":"\u0000"}`), "NOT_FOUND")
	d.conversation = d.Begin(d.caller)
	has(t, d.submission(), `{"isError":true,"code":"NOT_FOUND","message":"no form was sent`)
}

func TestABadPrefillPresentsNothing(t *testing.T) {
	t.Parallel()
	d := newDesk(t, toChat)
	for prefill, want := range map[string]string{
		`{"trip":{"km":"12"}}`: `"fields":{"trip.km":"must be a number"}`, `{"trip":{"city":"x"}}`: "trip.city is not a field",
		`{"journey":{}}`: `no step \"journey\"`, `{"place":"上海"}`: "grouped by step", `{"costs":{"amount":120}}`: "decimal string",
	} {
		has(t, d.tool("forms_present", "trn_1", `{"key":"`+key+`","prefill":`+prefill+`}`), `{"isError":true,"code":"INVALID_ARGUMENT",`, want)
	}
	has(t, d.tool("forms_list", "", `{}`), `"instances":[]`)
}

func TestAnEditAsksAgainForAllThatRestedOnIt(t *testing.T) {
	t.Parallel()
	d := newDesk(t, toChat).toReview()
	d.do("previous", "previous", `{"place":"北京"}`, "next", "next").want(form.Editing, 1, "amount:stale", "note:stale")
	d.do("confirmField amount", "confirmField note", "next", "next").want(form.Editing, 2, "sure:required")
	if d.form.Drafts["costs"]["amount"] != "120" {
		t.Errorf("the stale value is lost: %v", d.form.Drafts)
	}
}

func TestNeverTwiceOfManyClicksOneIsDelivered(t *testing.T) {
	t.Parallel()
	d := newDesk(t, toChat).toReview()
	var clicks sync.WaitGroup
	for range 8 {
		clicks.Go(func() {
			if _, err := d.engine.Do(t.Context(), d.caller, d.form.ID, form.Command{Revision: d.form.Revision, Action: "next", Locale: "zh"}); err != nil {
				refused(t, err, form.ErrChanged)
			}
		})
	}
	clicks.Wait()
	if sent := d.events(chat.TypeSubmission); len(sent) != 1 || sent[0].Text != "Trip\nPlace: 上海\nAmount: 120.00 CNY\nSure: 是" {
		t.Errorf("without a model, the receipts are %+v", sent)
	}
	refused(t, d.reload().try(form.Command{Action: "save", Values: json.RawMessage(`{"sure":false}`)}), form.ErrChanged)
}

func TestOnlyTheOwnerAppliesOrSeesAForm(t *testing.T) {
	t.Parallel()
	d := newDesk(t, toSystem(lookedUp)).open().do(`{"place":"上海"}`)
	owner := d.caller
	d.caller, _ = d.Token(owner, identity.Assistant)
	refused(t, d.try(form.Command{Action: "next"}), identity.ErrBrowserOnly)
	d.caller = d.Member("boss", "1", identity.RoleAdmin)
	refused(t, d.try(form.Command{Action: "next"}), fault.NotFound)
	_, err := d.engine.Form(t.Context(), d.caller, d.form.ID, "")
	refused(t, err, fault.NotFound)
	d.wantSent("/trips")
}

func TestAnUpdateLeavesAFormAsItWasAndDisablingStopsIt(t *testing.T) {
	t.Parallel()
	d := newDesk(t, toChat).toReview()
	const other = "fields: [{name: other, type: text, label: Other}]\nsubmit: {kind: chat, label: Send}"
	d.install(other, true)
	refused(t, d.try(form.Command{Action: "next"}), form.ErrUnavailable)
	has(t, d.tool("forms_list", "", `{}`), `"templates":[]`)

	d.install(other, false)
	d.do("next").want(form.Completed, 2)
	d.install(other, true)
	has(t, d.submission(), `"label":"Distance"`, `"place":"上海"`)
}

func TestACancelledFormTakesNoMoreCommands(t *testing.T) {
	t.Parallel()
	d := newDesk(t, toChat).toReview().do("cancel").want(form.Cancelled, 2)
	refused(t, d.try(form.Command{Action: "next"}), form.ErrChanged)
	has(t, d.tool("forms_list", "", `{}`), `"status":"cancelled"`)
}

func TestBoundedADraftHasOnlyItsFieldsAndALimit(t *testing.T) {
	t.Parallel()
	d := newDesk(t, toChat).open()
	refused(t, d.try(form.Command{Action: "save", Values: json.RawMessage(`{"amount":"1"}`)}), fault.Invalid)
	refused(t, d.try(form.Command{Action: "save", Values: json.RawMessage(`{"place":"` + strings.Repeat("x", 400<<10) + `"}`)}), fault.TooLarge)
	if d.reload(); d.form.Revision != 0 {
		t.Errorf("a refused draft was stored: %v", d.form.Drafts)
	}
}

// BenchmarkSave compares a keystroke's save with the read of the form that it includes twice.
func BenchmarkSave(b *testing.B) {
	d := newDesk(b, toChat).open()
	b.Run("read", func(b *testing.B) {
		for b.Loop() {
			d.reload()
		}
	})
	b.Run("save", func(b *testing.B) {
		for i := 0; b.Loop(); i++ {
			d.do(`{"place":"` + strings.Repeat("x", i%40) + `"}`)
		}
	})
}
