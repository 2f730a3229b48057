package form_test

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/countersign/countersign/adapter"
	"github.com/countersign/countersign/internal/assistant/chat"
	"github.com/countersign/countersign/internal/assistant/form"
	"github.com/countersign/countersign/internal/assistant/model"
	"github.com/countersign/countersign/internal/assistant/model/modeltest"
	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/exact"
	"github.com/countersign/countersign/internal/gate"
	"github.com/countersign/countersign/internal/gate/catalog"
	"github.com/countersign/countersign/internal/gate/policy"
	"github.com/countersign/countersign/internal/system/rest"
)

const (
	lookedUp = "}, recovery: {operation: look_up}"
	trip     = `{"place":"上海"}`
	claim    = `{"amount":"120.00","draftId":9007199254740993}`
)

// toSystem is a form with two writes. The ending closes the last one's input, and gives its recovery.
func toSystem(ending string) string {
	return strings.Replace(steps, "NEXT", `next: {kind: operation, label: Save, operation: save_trip, recovery: {operation: look_up},
      input: {place: {from: steps.trip.place}, km: {from: steps.trip.km}}}`, 1) + `submit: {kind: operation, label: File, operation: claim,
  input: {draftId: {from: results.trip.draftId}, amount: {from: steps.costs.amount}, note: {from: steps.costs.note}, km: {from: steps.trip.km}` + ending + "}"
}

// sweep lets hours pass for the gate.
func (d *desk) sweep(times int) *desk {
	for range times {
		d.Check(d.Gate.Sweep(d.t.Context(), time.Now().Add(4*time.Hour)))
	}
	return d.reload()
}

func TestOneGateAClickWritesWithItsContextAndTheReceiptReachesTheModel(t *testing.T) {
	t.Parallel()
	d := newDesk(t, toSystem(lookedUp)).toReview()
	has(t, string(exact.Encode(d.form.Carried)), `"label":"Trip","value":9007199254740993`)
	d.do("next").want(form.Completed, 2).wantSent("/claims", claim)
	progress, err := d.engine.Progress(t.Context(), d.caller, d.form.ID)
	d.Check(err)
	completing, err := d.Gate.Proposal(t.Context(), d.caller, progress.Proposal)
	d.Check(err)
	has(t, string(completing.Items[0].Result), `{"expenseId":"e1"}`)
	var context adapter.Form
	header := d.sent("/claims")[0].Header
	d.Check(json.Unmarshal([]byte(header.Get(rest.FormHeader)), &context))
	if context.FlowInstanceID != d.form.ID || context.StepID != "review" || context.ConversationID != d.conversation || len(context.TemplateDigest) != 64 ||
		context.SubmissionID != d.form.Submission || header.Get(rest.SubmissionHeader) != d.form.Submission {
		t.Errorf("the system was told %+v", context)
	}
	entries, err := d.Log.List(t.Context(), audit.Filter{Action: "item.apply", Limit: 10})
	if d.Check(err); strings.Count(string(exact.Encode(entries)), `"way":"form"`) != 2 {
		t.Errorf("the log has %s", exact.Encode(entries))
	}
	has(t, d.submission(), `{"isError":true,"code":"NOT_FOUND","message":"no form was sent`)
	d.AddModel(model.Price{})
	d.Ask(d.caller, d.conversation, "好了吗", modeltest.Say("好了"))
	has(t, d.Script.Last().Body, `\"receipt\":{\"expenseId\":\"e1\"}`)
}

func TestOneGateAFormIsRefusedLikeAnyCaller(t *testing.T) {
	t.Parallel()
	d := newDesk(t, toSystem(lookedUp)).toReview()
	d.Settings(func(s *catalog.Settings) { s.WritesStopped = true })
	refused(t, d.try(form.Command{Action: "next"}), policy.ErrWritesStopped)
	d.Review("claim", catalog.Published, func(r *catalog.Review) { r.Risk = adapter.Funds })
	refused(t, d.try(form.Command{Action: "next"}), policy.ErrFunds)
	d.Review("claim", catalog.Withdrawn, nil)
	refused(t, d.try(form.Command{Action: "next"}), policy.ErrNotPublished)
	d.reload().want(form.Editing, 2).wantSent("/claims")
}

func TestAWriteWithoutARecoveryIsNotOffered(t *testing.T) {
	t.Parallel()
	has(t, newDesk(t, toSystem("}")).tool("forms_list", "", `{}`), `"templates":[]`, "claim is a write, so it needs a recovery", `"line":`)
}

func TestNeverTwiceOnGoingBackAndForward(t *testing.T) {
	t.Parallel()
	d := newDesk(t, toSystem(lookedUp)).toReview()
	d.do("previous", "previous", "next", "previous", `{"mode":"train"}`, "next", "previous", `{"place":"x"}`, trip, "next").wantSent("/trips", trip)
	d.do("previous", `{"place":"北京"}`, "next").wantSent("/trips", trip, `{"place":"北京"}`)
}

func TestWhatWasShownIsWhatRunsOrACardOpens(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		input  string
		review func(*catalog.Review)
	}{
		"a fixed value": {input: ", ref: {value: web}"},
		"a consequence": {review: func(r *catalog.Review) { r.Confirm = "Your manager is told." }},
		"a preview":     {review: func(r *catalog.Review) { r.Preview = &catalog.Preview{Read: "look_up"} }},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d := newDesk(t, toSystem(c.input+lookedUp))
			d.answer("/lookup", `{"name":"上海"}`)
			d.Review("claim", catalog.Published, c.review)
			d.toReview().do("next").want(form.Pending, 2).wantSent("/claims")
			refused(t, d.try(form.Command{Action: "previous"}), form.ErrChanged)
			if _, err := d.Gate.Edit(t.Context(), d.caller, d.form.Proposal, d.item().ID, gate.Edit{Revision: 1, Fields: map[string]json.RawMessage{"amount": []byte(`"9.00"`)}}); err == nil {
				t.Error("the card was edited apart from its form")
			}
			_, err := d.Gate.Discard(t.Context(), d.caller, d.form.Proposal, []string{d.item().ID})
			d.Check(err)
			d.reload().want(form.Editing, 2).do("next").confirmCard().want(form.Completed, 2)
			if sent := d.sent("/claims"); len(sent) != 1 {
				t.Errorf("%d claims were sent", len(sent))
			}
		})
	}
}

func TestACriticalWriteOpensACardWhenThePasswordIsDue(t *testing.T) {
	t.Parallel()
	d := newDesk(t, toSystem(lookedUp))
	d.Review("claim", catalog.Published, func(r *catalog.Review) { r.Impact = catalog.Critical })
	d.caller.Pass.AuthenticatedAt = d.caller.Pass.AuthenticatedAt.Later(-time.Hour)
	d.toReview().do("next").want(form.Pending, 2).wantSent("/claims")
}

func TestDisablingASkillStopsACardThatWaits(t *testing.T) {
	t.Parallel()
	definition := toSystem(", ref: {value: web}" + lookedUp)
	d := newDesk(t, definition).toReview().do("next")
	d.install(definition, true)
	refused(t, d.confirmCard().want(form.Editing, 2).form.Problem, form.ErrUnavailable)
	d.wantSent("/claims")
}

func TestNeverTwiceAnUnknownOutcomeIsLookedUp(t *testing.T) {
	t.Parallel()
	for reply, status := range map[string]form.Status{
		`{"status":"succeeded","result":{"expenseId":"e2"}}`: form.Completed, `{"status":"notExecuted"}`: form.Editing,
		`{"status":"unknown"}`: form.Unknown, `{}`: form.Unknown, "drop": form.Unknown,
	} {
		t.Run(reply, func(t *testing.T) {
			t.Parallel()
			d := newDesk(t, toSystem(lookedUp)).toReview()
			d.answer("/claims", "drop")
			d.answer("/lookup", reply)
			d.do("next").want(form.Unknown, 2)
			refused(t, d.try(form.Command{Action: "next"}), form.ErrChanged)
			d.install(toChat, true) // neither an update nor disabling is in the way
			d.sweep(10).want(status, 2).wantSent("/claims", claim)
			asked := d.sent("/lookup")
			if id := asked[0].URL.Query().Get("submissionId"); id != d.sent("/claims")[0].Header.Get(rest.SubmissionHeader) || asked[0].Header.Get(rest.FormHeader) != "" {
				t.Errorf("the look-up was %s", asked[0].URL)
			}
			if status == form.Completed {
				has(t, string(d.form.Receipt)+string(exact.Encode(d.events(chat.TypeOutcome))), `{"expenseId":"e2"}[`, `"result":{"expenseId":"e2"}`)
			} else if reply == `{}` && len(asked) != 6 {
				t.Errorf("it was looked up %d times", len(asked))
			}
		})
	}
}

func TestASystemThatKnowsNothingOfSubmissionsIsSearched(t *testing.T) {
	t.Parallel()
	d := newDesk(t, toSystem(`, ref: {from: context.submissionId}}, recovery: {operation: look_up, input: {q: {from: context.submissionId}}, records: $.list, field: ref}`)).toReview()
	d.answer("/claims", "drop")
	d.answer("/lookup", `{"list":[{"id":1,"ref":"sub_other"}]}`)
	d.do("next").sweep(1).want(form.Unknown, 2)
	id := d.sent("/lookup")[0].URL.Query().Get("q")
	has(t, d.sent("/claims")[0].body, `"ref":"`+id+`"`)
	d.answer("/lookup", `{"list":[{"id":1,"ref":"sub_other"},{"id":2,"ref":"`+id+`"}]}`)
	has(t, string(d.sweep(1).want(form.Completed, 2).form.Receipt), `"id":2`)
}

func TestAManualRecoveryGoesToTheQueue(t *testing.T) {
	t.Parallel()
	d := newDesk(t, toSystem("}, recovery: manual")).toReview()
	d.answer("/claims", "drop")
	d.do("next").sweep(2).want(form.Unknown, 2).wantSent("/lookup")
	admin := d.Member("admin", "1", "admin")
	queue, err := d.Gate.Unknowns(t.Context(), admin, "", 10)
	d.Check(err)
	d.Check(d.Gate.Settle(t.Context(), admin, queue[0].ID, queue[0].Items[0].ID, true, "It is in the ledger."))
	d.reload().want(form.Completed, 2).wantSent("/claims", claim)
}

func TestARefusalReturnsToTheFieldAtFault(t *testing.T) {
	t.Parallel()
	d := newDesk(t, toSystem(lookedUp)).toReview()
	d.answer("/claims", `422 {"errors":{"amount":["超出预算"]}}`)
	has(t, d.do("next").want(form.Editing, 1, "amount:refused").form.Issues["amount"].Message, "超出预算")
	// The capability's own schema refuses this one, before anything is sent.
	d.do(`{"amount":"1234567"}`).want(form.Editing, 1).do("confirmField note", "next", `{"sure":true}`, "next").want(form.Editing, 1, "amount:refused")
	d.wantSent("/claims", claim)
	d.wantSent("/trips", trip)
}

const withExtras = `fields:
  - {name: centre, type: select, label: Centre, optionsFrom: {capability: look_up, search: q, records: list, value: id, label: name, detail: phone}}
  - {name: bill, type: attachments, label: Bill, maxItems: 1, accept: ["image/*"]}
submit: {kind: operation, label: File, operation: claim, recovery: manual, input: {centre: {from: steps.main.centre}, bill: {from: steps.main.bill}}}`

func TestAsTheMemberOptionsAreSearchedWithinScope(t *testing.T) {
	t.Parallel()
	d := newDesk(t, withExtras)
	d.Review("look_up", catalog.Published, func(r *catalog.Review) {
		r.Scope, r.Redact = catalog.Scope{Kind: catalog.ScopeSelf, Records: "$.list[*]", OwnerField: "owner"}, []string{"phone"}
	})
	d.answer("/lookup", `{"list":[{"id":7,"name":"Sales","owner":"1042","phone":"13800138000"},{"id":8,"name":"Theirs","owner":"2"}]}`)
	options, err := d.engine.Options(t.Context(), d.caller, d.open().form.ID, "centre", "sal")
	if d.Check(err); len(options) != 1 || options[0].Label != "Sales" || strings.Contains(options[0].Detail, "138") || d.sent("/lookup")[0].URL.RawQuery != "q=sal" {
		t.Errorf("got %+v", options)
	}
	d.do(`{"centre":{"value":"7","label":"Sales"}}`, "next").wantSent("/claims", `{"centre":7}`)
}

func TestAsTheMemberAValueThatTheirSearchDoesNotGiveIsNotSubmitted(t *testing.T) {
	t.Parallel()
	const centre = `{name: centre, type: select, label: Centre, optionsFrom: {capability: look_up, search: q, records: list, value: id, label: name}}`
	d := newDesk(t, `fields: [`+centre+`, {name: lines, type: line-items, label: Lines, fields: [`+centre+`]}]
submit: {kind: operation, label: File, operation: claim, recovery: manual, input: {centre: {from: steps.main.centre}, lines: {from: steps.main.lines}}}`)
	d.Review("look_up", catalog.Published, func(r *catalog.Review) {
		r.Scope = catalog.Scope{Kind: catalog.ScopeSelf, Records: "$.list[*]", OwnerField: "owner"}
	})
	d.answer("/lookup", `{"list":[{"id":7,"name":"Sales","owner":"1042"},{"id":8,"name":"Theirs","owner":"2"}]}`)
	d.open().do(`{"centre":"9"}`, "next").want(form.Editing, 0, "centre:not_option")
	d.do(`{"centre":{"value":"8","label":"Sales"}}`, "check").want(form.Editing, 0, "centre:not_option")
	d.do(`{"centre":"7","lines":[{"centre":"7"},{"centre":"8"}]}`, "next").want(form.Editing, 0, "lines.1.centre:not_option")
	d.answer("/lookup", `422 {}`)
	if d.do(`{"lines":null}`).try(form.Command{Action: "next"}) == nil {
		t.Error("a value passed that could not be checked")
	}
	d.wantSent("/claims")

	d.answer("/lookup", `{"list":[{"id":7,"name":"Sales","owner":"1042"}]}`)
	before := len(d.sent("/lookup"))
	d.do(`{"lines":[{"centre":{"value":"7","label":"Sales","query":"xs"}},{"centre":"7"}],"centre":null}`, "next").want(form.Completed, 0)
	if searches := d.sent("/lookup")[before:]; len(searches) != 1 || searches[0].URL.RawQuery != "q=xs" {
		t.Errorf("the lines took %d searches, want only the one that found the value", len(searches))
	}
}

func TestWhatWasShownIsWhatRunsAnAttachmentIsBoundByItsDigest(t *testing.T) {
	t.Parallel()
	d := newDesk(t, withExtras)
	d.Edit(func(e *catalog.Editor) error {
		definition := e.Capability("claim").Definition
		definition.Template = exact.Encode(rest.Template{Method: "POST", Path: "/claims", ContentType: rest.Multipart})
		_, err := e.Define("claim", "crm", definition)
		return err
	})
	d.Review("claim", catalog.Published, func(r *catalog.Review) { r.Confirm = "It is filed." })
	upload := form.Upload{Field: "bill", Name: `C:\photos\发"票.jpg`, MediaType: "image/jpeg", Content: []byte("\xff\xd8 a photograph")}
	file, err := d.engine.Attach(t.Context(), d.caller, d.open().form.ID, upload)
	d.Check(err)
	if _, err := d.engine.Attach(t.Context(), d.caller, d.form.ID, form.Upload{Field: "bill", Name: "a.txt", Content: []byte("text")}); err == nil {
		t.Error("a text was taken for a picture")
	}
	save := `{"bill":[` + string(exact.Encode(file)) + `]}`
	d.do(strings.Replace(save, file.Digest, "00", 1), "next").want(form.Editing, 0, "bill:not_file")
	has(t, string(d.do(save, "next").item().Input), fmt.Sprintf("sha256:%x", sha256.Sum256(upload.Content)))
	d.confirmCard().want(form.Completed, 0)
	has(t, d.sent("/claims")[0].body, `name="bill"; filename="发%22票.jpg"`, "Content-Type: image/jpeg\r\n\r\n\xff\xd8 a photograph\r\n")
	d.open().do(save, "next").want(form.Editing, 0, "bill:not_file") // it is another form's
}
