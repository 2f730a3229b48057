package gate_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/countersign/countersign/adapter"
	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/exact"
	"github.com/countersign/countersign/internal/gate"
	"github.com/countersign/countersign/internal/gate/catalog"
	"github.com/countersign/countersign/internal/gate/gatetest"
	"github.com/countersign/countersign/internal/gate/proposal"
)

// labelled changes a published capability's labels, given as JSON.
func (s *scene) labelled(code, labels string) error {
	return s.TryEdit(func(e *catalog.Editor) error {
		var review catalog.Review
		for _, text := range [][]byte{exact.Encode(e.Capability(code).Review), []byte(labels)} {
			if err := json.Unmarshal(text, &review); err != nil {
				return err
			}
		}
		_, err := e.Review(code, 0, catalog.Published, review)
		return err
	})
}

func (s *scene) label(code, labels string) {
	s.t.Helper()
	if err := s.labelled(code, labels); err != nil {
		s.t.Fatal(err)
	}
}

func (s *scene) sameJSON(got any, want string) {
	s.t.Helper()
	text, isText := got.(string)
	if !isText {
		text = string(exact.Encode(got))
	}
	a, _ := exact.Canonical([]byte(text))
	if b, err := exact.Canonical([]byte(want)); err != nil || string(a) != string(b) {
		s.t.Fatalf("got  %s\nwant %s", text, want)
	}
}

// supplier is a record that PUT replaces whole, with an ETag that If-Match must meet.
type supplier struct {
	sync.Mutex
	body string
	tag  int
	// meanwhile runs between the gate's last read and its write.
	meanwhile func()
}

const supplierRecord = `{"id":9007199254740993,"name":"北辰","rate":0.10,"note":null,"createdAt":1700000000000,"phone":"` + gatetest.OwnPhone + `",` +
	`"address":{"city":"上海","street":"南京路","phone":"13800004444"},"contacts":[{"id":1,"name":"甲","phone":"13800005555"},{"id":2,"name":"乙"}]}`

func (s *scene) supplier(labels string) *supplier {
	record := &supplier{body: supplierRecord, meanwhile: func() {}}
	s.CRM.Handle("/suppliers/{id}", func(w http.ResponseWriter, r *http.Request) {
		record.Lock()
		defer record.Unlock()
		if r.Method == http.MethodPut {
			record.meanwhile()
			if tag := r.Header.Get("If-Match"); tag != "" && tag != fmt.Sprintf(`"v%d"`, record.tag) {
				w.WriteHeader(http.StatusPreconditionFailed)
				return
			}
			body, _ := io.ReadAll(r.Body)
			record.body, record.tag = string(body), record.tag+1
		}
		w.Header().Set("ETag", fmt.Sprintf(`"v%d"`, record.tag))
		fmt.Fprint(w, record.body)
	})
	s.Publish("get_supplier", "GET /suppliers/{key}", `"key":{"type":"integer"}`, catalog.Review{Risk: adapter.Read, Redact: []string{"phone"}})
	s.Define("put_supplier", "PUT /suppliers/{key}", `"key":{"type":"integer"},"name":{"type":"string"},"phone":{"type":"string"},"note":{"type":"string"},`+
		`"createdAt":{"type":"string"},"contacts":{"type":"array"},"address":{"type":"object","required":["city","street"]}},"required":["key","name","phone"],"$defs":{`)
	s.label("put_supplier", `{"risk":"write","kind":"update","impact":"low","merge":{},"preview":{"read":"get_supplier","arguments":{"key":{"from":"input.key"}}}}`)
	s.label("put_supplier", labels)
	return record
}

func (r *supplier) replace(old, with string) {
	r.Lock()
	defer r.Unlock()
	r.body, r.tag = strings.Replace(r.body, old, with, 1), r.tag+1
}

func TestMergeKeepsOmittedFieldsExactly(t *testing.T) {
	s := newScene(t)
	s.supplier(`{}`)
	draft := s.propose("put_supplier", `{"key":7,"address":{"city":"杭州"},"contacts":[{"id":1,"name":"丙"},{"name":"丁"}]}`)
	shown := s.item(s.browser, draft)
	s.sameJSON(shown.Changes[1].After, `{"city":"杭州","street":"南京路"}`)
	applied := s.apply(draft, proposal.Applied)
	s.sameJSON(s.CRM.Writes()[0].Body, strings.NewReplacer("上海", "杭州", "甲", "丙", `"id":2,"name":"乙"`, `"name":"丁"`).Replace(supplierRecord))

	everything := string(exact.Encode([]any{draft, shown, applied, s.item(s.token, draft), s.Entries(audit.Filter{})}))
	if strings.Contains(everything, "1380000") {
		t.Errorf("a redacted value that was only carried over is in %s", everything)
	}
}

func TestMergeSendsOnlyTheChosenFields(t *testing.T) {
	s := newScene(t)
	s.supplier(`{"merge":{"fields":"arguments","omit":["createdAt","contacts","address"]}}`)
	s.apply(s.propose("put_supplier", `{"key":7,"name":"南辰"}`), proposal.Applied)
	s.sameJSON(s.CRM.Writes()[0].Body, `{"name":"南辰","note":null,"phone":"`+gatetest.OwnPhone+`"}`)
}

func TestMergeRefusesWhatWouldLoseData(t *testing.T) {
	for name, c := range map[string]struct{ old, with, arguments, says string }{
		"a value that the system masks":      {gatetest.OwnPhone, "138****1111", `{"key":7,"name":"x"}`, "phone was read back masked"},
		"redacted fields in a list":          {`"id":1,`, ``, `{"key":7,"contacts":[{"name":"甲"}]}`, "contacts holds redacted fields"},
		"a required field that is not there": {`"name":"北辰",`, ``, `{"key":7,"note":"x"}`, "name is required"},
		"an error in place of the record":    {supplierRecord, `{"code":500,"msg":"busy"}`, `{"key":7,"name":"x","phone":"1"}`, "no record to merge"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t)
			s.supplier(`{}`).replace(c.old, c.with)
			if _, err := s.call(s.token, "put_supplier", c.arguments); err == nil || !strings.Contains(err.Error(), c.says) || len(s.CRM.Writes()) > 0 {
				t.Errorf("got %v, want %q and no write", err, c.says)
			}
		})
	}
}

func TestWhatWasShownIsWhatRunsAMergeNeverRevertsAnotherField(t *testing.T) {
	s := newScene(t)
	record := s.supplier(`{"preview":{"version":"$.createdAt"}}`) // a version that misses the edit
	draft := s.propose("put_supplier", `{"key":7,"name":"南辰"}`)
	record.replace("南京路", "淮海路")
	s.apply(draft, proposal.Applied)
	s.sameJSON(s.CRM.Writes()[0].Body, strings.NewReplacer("北辰", "南辰", "南京路", "淮海路").Replace(supplierRecord))
}

func TestWhatWasShownIsWhatRunsIfMatchClosesTheRace(t *testing.T) {
	s := newScene(t)
	record := s.supplier(`{"preview":{"versionHeader":"etag"},"conditional":{"header":"If-Match"},"idempotency":{"header":"Idempotency-Key"}}`)
	record.meanwhile = sync.OnceFunc(func() { record.tag++ })
	draft := s.propose("put_supplier", `{"key":7,"name":"南辰"}`)
	item := s.apply(draft, proposal.Stale)
	s.wantError(item.Problem, gate.ErrRecordChanged)
	if got := s.read("get_supplier", `{"key":7}`); !strings.Contains(got, "北辰") {
		t.Fatalf("the record is %s", got)
	}
	s.apply(draft, proposal.Stale) // nothing is sent again
	again, err := s.Gate.PreviewAgain(t.Context(), s.browser, draft.ID, item.ID)
	if err != nil {
		t.Fatal(err)
	}
	s.apply(again, proposal.Applied)
	var sent []string
	for _, write := range s.CRM.Writes() {
		sent = append(sent, write.Header.Get("If-Match")+" "+strings.TrimPrefix(write.Header.Get("Idempotency-Key"), item.ID))
	}
	s.sameJSON(sent, `["\"v0\" .1","\"v1\" .2"]`)
}

func TestConditionalWriteWithAVersionArgument(t *testing.T) {
	for name, c := range map[string]struct {
		status int
		reply  string
		want   proposal.State
	}{
		"taken":             {200, `{"id":1}`, proposal.Applied},
		"409":               {409, `{"message":"conflict"}`, proposal.Stale},
		"a declared answer": {200, `{"code":1009,"msg":"changed"}`, proposal.Stale},
		"another refusal":   {422, `{}`, proposal.Failed},
		"another error":     {200, `{"code":500,"msg":"oops"}`, proposal.Unknown},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t)
			s.label("crm_update_customer", `{"conditional":{"argument":"credit","stale":{"path":"$.code","equals":{"value":1009}}}}`)
			s.refused(s.token, "crm_update_customer", `{"id":1,"credit":5}`, catalog.ErrArguments)
			s.CRM.Answer("PATCH /customers/1", c.status, c.reply)
			s.apply(s.propose("crm_update_customer", `{"id":1,"level":"A"}`), c.want)
			s.sameJSON(s.CRM.Writes()[0].Body, `{"credit":1,"level":"A"}`)
		})
	}
}

func TestAConflictIsAFailureUnlessTheWriteIsConditional(t *testing.T) {
	s := newScene(t)
	s.CRM.Answer("PATCH /customers/1", http.StatusConflict, `{"message":"that name is taken"}`)
	s.apply(s.propose("crm_update_customer", `{"id":1,"name":"x"}`), proposal.Failed)

	s.label("crm_update_customer", `{"conditional":{"header":"If-Match"}}`)
	item := s.apply(s.propose("crm_update_customer", `{"id":1,"name":"x"}`), proposal.Stale)
	if tag := s.CRM.Writes()[1].Header.Get("If-Match"); tag != `"1"` || item.Problem.Params["reply"] != "that name is taken" {
		t.Errorf("sent If-Match %s, and the problem is %+v", tag, item.Problem)
	}
}

func TestNeverTwiceALookUpFindsTheAttemptByItsKey(t *testing.T) {
	s := newScene(t)
	s.Publish("find_notes", "GET /notes", `"ref":{"type":"string"}`, catalog.Review{Risk: adapter.Read})
	s.label("crm_add_note", `{"idempotency":{"argument":"ref"},"recovery":{"read":"find_notes","arguments":{"ref":{"from":"attempt.key"}},`+
		`"succeeded":{"path":"$[*].ref","equals":{"from":"attempt.key"}}}}`)
	s.CRM.Answer("POST /notes", http.StatusBadGateway, `{}`)
	card := s.propose("crm_add_note", `{"text":"hello"}`)
	item := s.apply(card, proposal.Unknown)
	sent := s.CRM.Writes()[0].Body
	s.sameJSON(sent, `{"ref":"`+item.ID+`.1","text":"hello"}`)

	for _, step := range []struct {
		notes string
		want  proposal.State
	}{{`{"ref":"older","text":"hello"}`, proposal.Unknown}, {sent, proposal.Applied}} {
		s.CRM.Restore()
		s.CRM.Answer("GET /notes", http.StatusOK, "["+step.notes+"]")
		if p, err := s.Gate.LookUp(t.Context(), s.browser, card.ID, item.ID); err != nil || p.Items[0].State != step.want {
			t.Fatalf("with %s the look-up gave %+v and %v", step.notes, p, err)
		}
	}
	if requests := s.CRM.Requests(); requests[len(requests)-1].URI != "/notes?ref="+item.ID+".1" || len(s.CRM.Writes()) != 1 {
		t.Errorf("the system received %v", requests)
	}
}

func TestNeverTwiceAnEnvelopeSaysWhatIsProof(t *testing.T) {
	for reply, want := range map[string]proposal.State{
		`{"code":1,"msg":"ok"}`:          proposal.Applied,
		`{"code":"1","data":7}`:          proposal.Applied,
		`{"code":1002000003,"msg":"no"}`: proposal.Failed,
		`{"code":404}`:                   proposal.Failed,
		`{"code":500,"data":{"id":1}}`:   proposal.Unknown,
		`{"id":1}`:                       proposal.Unknown,
	} {
		t.Run(reply, func(t *testing.T) {
			s := newScene(t)
			s.Connect(catalog.ConnectionSpec{Options: json.RawMessage(`{"envelope":{"code":"code","success":[1],"refused":["1?????????"],"missing":[404]}}`)}, nil)
			s.CRM.Answer("/", http.StatusOK, reply)
			s.apply(s.propose("crm_add_note", `{}`), want)
			s.Publish("ping", "GET /ping", ``, catalog.Review{Risk: adapter.Read})
			if _, err := s.call(s.token, "ping", `{}`); (err == nil) != (want == proposal.Applied) {
				t.Errorf("the read gave %v", err)
			}
		})
	}
}

func TestLabelsThatCannotHoldAreRefused(t *testing.T) {
	s := newScene(t)
	for _, c := range []struct{ code, labels, says string }{
		{"crm_add_note", `{"conditional":{"header":"If-Match"}}`, "needs a preview with a version"},
		{"crm_add_note", `{"merge":{}}`, "merge needs an update"},
		{"crm_add_note", `{"undo":{}}`, "name the write"},
		{"crm_add_note", `{"idempotency":{}}`, "either header or argument"},
		{"crm_add_note", `{"idempotency":{"header":"Authorization"}}`, "cannot send the header"},
		{"crm_add_note", `{"idempotency":{"argument":"key"}}`, `no argument "key"`},
		{"crm_add_note", `{"undo":{"write":"crm_refund"}}`, "not a published write"},
		{"crm_update_customer", `{"undo":{"write":"crm_add_note"}}`, "has no preview"},
		{"crm_add_note", `{"undo":{"write":"crm_delete_customer","arguments":{"id":{"from":"before.id"}}}}`, "no preview to read"},
		{"crm_update_customer", `{"preview":{"versionHeader":"ETag"}}`, "either version or versionHeader"},
		{"crm_list_customers", `{"paging":{"page":"q"}}`, "needs a result with a list"},
		{"crm_list_customers", `{"result":{"list":"$.list"},"paging":{"page":"p"}}`, `no argument "p"`},
		{"crm_list_customers", `{"result":{"list":"$..list"}}`, "one place"},
		{"crm_list_customers", `{"result":{"fields":[{"path":"a","label":"x"},{"path":"b","label":"x"}]}}`, "no other has"},
	} {
		if err := s.labelled(c.code, c.labels); err == nil || !strings.Contains(err.Error(), c.says) {
			t.Errorf("%s: got %v, want %q", c.labels, err, c.says)
		}
	}
}
