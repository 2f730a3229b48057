package collection_test

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/countersign/countersign/internal/assistant/chat"
	"github.com/countersign/countersign/internal/assistant/chat/chattest"
	"github.com/countersign/countersign/internal/assistant/collection"
	"github.com/countersign/countersign/internal/assistant/form/field"
	"github.com/countersign/countersign/internal/assistant/model"
	"github.com/countersign/countersign/internal/assistant/model/modeltest"
	"github.com/countersign/countersign/internal/assistant/skill"
	"github.com/countersign/countersign/internal/exact"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/identity"
)

const bills = `version: 1
id: bills
type: collection
title: "%title%"
rows:
  key: id
  fields:
    - {name: customer, type: text, label: Customer}
    - {name: amount, type: money, label: Amount, currency: CNY}
    - {name: status, type: text, label: Status}
actions:
  - {id: one, kind: chat, label: Explain, scope: row, prompt: "Explain {{input.bill}}", input: {bill: {from: row}}}
  - id: some
    kind: chat
    label: Chase
    scope: selection
    eligible: {field: status, notEquals: paid}
    prompt: "Chase {{input.ids}}"
    input: {ids: {from: selection.id}, every: {from: all.id}, tone: {value: {firm: 1.50}}, here: {from: context.instanceId}}
  - {id: every, kind: chat, label: Chase all, scope: all, eligible: {field: status, notEquals: paid}, prompt: Chase them}
  - {id: again, kind: chat, label: Reload, scope: data, prompt: Reload}
`

const prices = `version: 1
id: prices
type: editor
title: Prices
fields: [{name: season, type: text, label: Season, required: true}]
rows:
  key: row
  unique: [sku]
  fields:
    - {name: sku, type: text, label: SKU, required: true}
    - {name: price, type: money, label: Price, currency: CNY, required: true}
actions:
  - {id: save, kind: chat, label: Save, scope: data, prompt: Save, input: {head: {from: values}, rows: {from: all}}}
`

const someBills = `{"rows":[{"id":"a","customer":"远山科技","amount":"7.5","serial":1234567890123456789},{"id":"b","customer":"Birch","status":"paid"},{"id":"c"}]}`

func ledger(prompt string) skill.Skill {
	return skill.Skill{Name: "ledger", Prompt: "```amble-ui\n" + prompt + "```\n\n```amble-ui-ref\npath: prices.yaml\n```"}.WithTexts(
		map[string]string{"prices.yaml": prices, "skill.nls.json": `{"title":"Bills"}`, "skill.nls.zh-CN.json": `{"title":"账单"}`})
}

type scene struct {
	chattest.Seat
	*testing.T
	service *collection.Service
}

func newScene(t *testing.T) scene {
	f := chattest.New(t)
	f.SaveSkill(ledger(bills))
	service, caller := collection.New(f.DB, f.Log, f.Keys, f.Assistant), f.Member("zhang", "1")
	f.Assistant.AddTools(service.Tools()...)
	return scene{chattest.Seat{Fixture: f, Caller: caller, Conversation: f.Begin(caller), Tools: service.Tools()}, t, service}
}

func (s scene) present(template, data string, parts ...string) string {
	s.Helper()
	return exact.Text(s.Use("ui_present", `{"key":"skill:ledger:`+template+`","data":`+data+`}`, parts...)["id"])
}

func (s scene) click(id string, revision int, action string, rows ...string) (collection.Outcome, error) {
	return s.service.Send(s.Context(), s.Caller, id, "zh", collection.Click{Revision: revision, Action: action, Rows: rows})
}

func (s scene) edit(id string, revision int, kind, row string, values exact.Object) (collection.Outcome, error) {
	return s.service.Edit(s.Context(), s.Caller, id, "", collection.Edit{Revision: revision, Kind: kind, Row: row, Values: values})
}

func (s scene) must(out collection.Outcome, err error) collection.Outcome {
	s.Helper()
	s.Check(err)
	return out
}

func (s scene) read(out collection.Outcome, parts ...string) {
	s.Helper()
	s.Use("ui_read_submission", `{"submissionId":"`+out.Sent[len(out.Sent)-1].ID+`"}`, parts...)
}

func failure(_ collection.Outcome, err error) error { return err }

func TestExactAnActionFreezesItsInputAndData(t *testing.T) {
	s := newScene(t)
	s.Use("ui_capabilities", `{}`, `"declarativeUi":1`, `"businessStatus":false`, `"rows":500`)
	id := s.present("bills", someBills, `"kind":"ui"`, `"revision":0`, `"submissions":[]`, `"amount":"7.50"`)
	s.Use("ui_list", `{}`, `"key":"skill:ledger:prices"`, `"title":"Bills"`, `"errors":[]`, `{"id":"`+id+`","key":"skill:ledger:bills","readOnly":false,"revision":0}`)
	s.read(s.must(s.click(id, 0, "some", "c")), `"rowKeys":["c"]`, `"input":{"every":["a","c"],"here":"`+id+`","ids":["c"],"tone":{"firm":1.50}}`)
	s.read(s.must(s.click(id, 0, "one", "a")), `"bill":{"amount":"7.50","customer":"远山科技","id":"a","serial":1234567890123456789}`)
	s.read(s.must(s.click(id, 0, "every")), `"rowKeys":["a","c"]`)
	if sent := s.Events(chat.TypeSubmission); len(sent) != 3 || sent[1].Text != "账单: Explain\n· 远山科技" {
		t.Errorf("got %+v", sent)
	}
	if stored := s.Stored("collections", "collection_submissions"); strings.Contains(stored, "Birch") {
		t.Errorf("rows are stored in the clear: %s", stored)
	}
}

func TestNeverTwiceIsAnActionSent(t *testing.T) {
	s := newScene(t)
	id := s.present("bills", someBills)
	var clicks sync.WaitGroup
	for _, rows := range slices.Repeat([][]string{{"a", "c"}, {"c", "a"}}, 4) {
		clicks.Go(func() {
			if out, err := s.click(id, 0, "some", rows...); err != nil || len(out.Sent) != 1 {
				t.Errorf("got %+v, %v", out.Sent, err)
			}
		})
	}
	if clicks.Wait(); len(s.Events(chat.TypeSubmission)) != 1 {
		t.Errorf("got %+v", s.Events(chat.TypeSubmission))
	}
}

func TestOnlyTheOwnerAppliesAnActionOrAnEdit(t *testing.T) {
	s := newScene(t)
	id, owner := s.present("prices", `{"values":{"season":"Spring"},"rows":[]}`), s.Caller
	s.Caller, _ = s.Token(owner, identity.Assistant)
	s.Refused(failure(s.click(id, 0, "save")), identity.ErrBrowserOnly)
	s.Refused(failure(s.edit(id, 0, "values", "", nil)), identity.ErrBrowserOnly)
	s.Caller = s.Member("li", "2")
	s.Refused(failure(s.click(id, 0, "save")), fault.NotFound)
	s.Refused(failure(s.edit(id, 0, "values", "", nil)), fault.NotFound)
	if s.Caller = owner; len(s.Events(chat.TypeSubmission)) > 0 {
		t.Error("something was delivered")
	}
	out := s.must(s.click(id, 0, "save"))
	s.Conversation = s.Begin(owner)
	s.read(out, `"code":"NOT_FOUND"`)
	s.Use("ui_update", `{"id":"`+id+`","expectedRevision":0,"data":{"rows":[]}}`, `"code":"NOT_FOUND"`)
}

func TestAnActionNeedsEligibleRowsOfAFinishedResult(t *testing.T) {
	s := newScene(t)
	id := s.present("bills", someBills)
	for _, rows := range [][]string{nil, {"b"}, {"a", "z"}, {"a", "a"}} {
		s.Refused(failure(s.click(id, 0, "some", rows...)), fault.Invalid)
	}
	s.Refused(failure(s.click(id, 0, "one", "a", "c")), fault.Invalid)
	s.Refused(failure(s.edit(id, 0, "delete", "a", nil)), fault.Forbidden)
	id = s.present("bills", `{"state":"incomplete","rows":[{"id":"a"}]}`)
	s.Refused(failure(s.click(id, 0, "every")), fault.Conflict)
	if s.must(s.click(id, 0, "again")); len(s.Events(chat.TypeSubmission)) != 1 {
		t.Errorf("got %+v", s.Events(chat.TypeSubmission))
	}
}

func TestBadDataIsRefusedByName(t *testing.T) {
	s := newScene(t)
	for data, cause := range map[string]string{
		`{}`:                                  "needs rows",
		`{"rows":[],"colour":1}`:              "no argument /data/colour",
		`{"rows":[7]}`:                        "/data/rows/0",
		`{"rows":[{"id":7}]}`:                 "row 0 needs its key, id",
		`{"rows":[{"id":"a"},{"id":"a"}]}`:    `"rows.1.id":"is the same`,
		`{"rows":[{"id":"a","amount":7.5}]}`:  `"rows.0.amount":"must be an amount`,
		`{"rows":[],"state":"nearly"}`:        "state is one of",
		`{"rows":[` + manyRows(501, 1) + `]}`: "more than 500 rows",
	} {
		s.present("bills", data, `"isError":true`, `"code":"INVALID_ARGUMENT"`, cause)
	}
	s.present("gone", someBills, `"code":"NOT_FOUND"`)
	if shown := s.Events(chat.TypePresented); len(shown) > 0 {
		t.Errorf("got %+v", shown)
	}
}

func manyRows(count, width int) string {
	rows := make([]string, count)
	for i := range rows {
		rows[i] = fmt.Sprintf(`{"id":"%d","more":"%s"}`, i, strings.Repeat("x", width))
	}
	return strings.Join(rows, ",")
}

func TestBoundedAreDataPromptsAndSubmissions(t *testing.T) {
	s := newScene(t)
	s.present("bills", `{"rows":[`+manyRows(200, 1000)+`]}`, `"code":"QUOTA_EXCEEDED"`)
	s.Refused(failure(s.click(s.present("bills", `{"rows":[`+manyRows(1, 12_000)+`]}`), 0, "one", "0")), fault.TooLarge)
	id := s.present("bills", `{"rows":[`+manyRows(65, 1)+`]}`)
	for i := range 64 {
		s.must(s.click(id, 0, "one", fmt.Sprint(i)))
	}
	s.Refused(failure(s.click(id, 0, "one", "64")), fault.TooLarge)
}

func TestAnEditorChecksRevisionsAndKeepsWhatItDoesNotDeclare(t *testing.T) {
	s := newScene(t)
	id := s.present("prices", `{"values":{"owner":"x"},"rows":[{"row":"1","sku":"A","cost":0.10},{"row":"2","sku":"B","price":"2"}]}`)
	wants := func(out collection.Outcome, row, name string, code field.Code) {
		t.Helper()
		if out.Row != row || len(out.Issues) != 1 || out.Issues[name].Code != code {
			t.Errorf("got %+v in the row %q, want %s %s", out.Issues, out.Row, name, code)
		}
	}
	wants(s.must(s.click(id, 0, "save")), "", "season", field.Required)
	s.must(s.edit(id, 0, "values", "", exact.Object{"season": "Spring"}))
	wants(s.must(s.click(id, 1, "save")), "1", "price", field.Required)
	wants(s.must(s.edit(id, 1, "change", "1", exact.Object{"sku": "B", "price": "1"})), "", "sku", field.Duplicate)
	s.must(s.edit(id, 1, "change", "1", exact.Object{"sku": "A", "price": "1", "cost": "forged", "row": "9"}))
	s.Refused(failure(s.edit(id, 1, "delete", "2", nil)), fault.Conflict)
	s.Refused(failure(s.click(id, 1, "save")), fault.Conflict)
	s.read(s.must(s.click(id, 2, "save")), `"head":{"owner":"x","season":"Spring"}`, `{"cost":0.10,"price":"1.00","row":"1","sku":"A"}`)
	s.must(s.edit(id, 2, "delete", "2", nil))
	if out := s.must(s.edit(id, 3, "add", "", exact.Object{"sku": "B", "price": "3"})); len(out.Sent) > 0 || len(out.Data.Rows) != 2 {
		t.Errorf("got %+v", out)
	}
	s.read(s.must(s.click(id, 4, "save")), `{"price":"3.00","row":"row_`)
}

func TestAnUpdateSupersedes(t *testing.T) {
	s := newScene(t)
	id := s.present("bills", someBills)
	sent := s.must(s.click(id, 0, "again"))
	s.Use("ui_update", `{"id":"`+id+`","expectedRevision":3,"data":{"rows":[]}}`, `"code":"CONFLICT"`)
	s.Use("ui_update", `{"id":"`+id+`","expectedRevision":0,"data":{"rows":[{}]}}`, `"code":"INVALID_ARGUMENT"`)
	next := exact.Text(s.Use("ui_update", `{"id":"`+id+`","expectedRevision":0,"data":{"rows":[]}}`, `"status":"active"`)["id"])
	s.Use("ui_list", `{}`, `"readOnly":true,"replacedBy":"`+next+`"`)
	s.read(sent, `"code":"NOT_FOUND"`)
	s.Refused(failure(s.click(id, 1, "every")), fault.Conflict)
	if view, err := s.service.Get(t.Context(), s.Caller, id, ""); err != nil || view.Closed != "superseded" || len(view.Data.Rows) != 3 {
		t.Errorf("got %+v, %v", view, err)
	}
}

func TestAnInstanceOutlivesAnUpdateOfItsSkillButNotItsDisabling(t *testing.T) {
	s := newScene(t)
	id := s.present("bills", someBills)
	changed := ledger(strings.ReplaceAll(bills, "Reload", "Other"))
	s.SaveSkill(changed)
	sent := s.must(s.click(id, 0, "again"))
	if label := sent.Template.Actions[3].Label; label != "Reload" {
		t.Errorf("got %s", label)
	}
	changed.Disabled = true
	s.SaveSkill(changed)
	s.Refused(failure(s.click(id, 0, "every")), fault.NotFound)
	s.read(sent, `"rowKeys":[]`)
}

func TestTheModelIsOfferedTheToolsOnlyWithATemplateAndHearsOfAnAction(t *testing.T) {
	s := newScene(t)
	id := s.present("bills", someBills)
	s.AddModel(model.Price{})
	heard := make(chan string, 1)
	s.Script.Script(modeltest.Reply{From: func(r modeltest.Request) modeltest.Reply {
		heard <- fmt.Sprint(r.Last(), r.Tools())
		return modeltest.Say("好")
	}})
	sent := s.must(s.click(id, 0, "some", "a", "c"))
	if told := <-heard; !strings.Contains(told, `Chase ["a","c"]`+"\nsubmissionId: "+sent.Sent[0].ID) || !strings.Contains(told, "ui_update") {
		t.Errorf("got %s", told)
	}
	s.SaveSkill(skill.Skill{Name: "ledger", Prompt: "Plain."})
	if s.Ask(s.Caller, s.Begin(s.Caller), "你好", modeltest.Say("你好")); slices.Contains(s.Script.Last().Tools(), "ui_list") {
		t.Errorf("got %v", s.Script.Last().Tools())
	}
}
