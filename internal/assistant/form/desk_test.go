package form_test

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/countersign/countersign/adapter"
	"github.com/countersign/countersign/internal/assistant/chat"
	"github.com/countersign/countersign/internal/assistant/chat/chattest"
	"github.com/countersign/countersign/internal/assistant/form"
	"github.com/countersign/countersign/internal/assistant/host"
	"github.com/countersign/countersign/internal/assistant/skill"
	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/exact"
	"github.com/countersign/countersign/internal/gate"
	"github.com/countersign/countersign/internal/gate/catalog"
	"github.com/countersign/countersign/internal/gate/proposal"
	"github.com/countersign/countersign/internal/identity"
)

const key = "skill:trips:trip"

// received is one request to the business system.
type received struct {
	*http.Request
	body string
}

// desk is an engine, a member's conversation, and a business system that answers as the test says.
type desk struct {
	*chattest.Fixture
	t            testing.TB
	engine       *form.Engine
	caller       identity.Caller
	conversation string
	form         form.View

	mu       sync.Mutex
	requests []received
	// answers are by path. The reply "drop" breaks the connection, and one that starts with a status has it.
	answers map[string]string
}

func newDesk(t testing.TB, definition string) *desk {
	d := &desk{Fixture: chattest.New(t), t: t, answers: map[string]string{"/trips": `{"draftId":9007199254740993}`, "/claims": `{"expenseId":"e1"}`}}
	system := httptest.NewServer(http.HandlerFunc(d.serve))
	t.Cleanup(system.Close)
	d.Connect(catalog.ConnectionSpec{BaseURL: system.URL}, nil)
	hidden := func(risk adapter.Risk) catalog.Review { return catalog.Review{Risk: risk, Hidden: true} }
	d.Publish("save_trip", "POST /trips", `"place":{"type":"string"},"km":{"type":"number"},"plate":{"type":"string"}`, hidden(adapter.Write))
	d.Publish("claim", "POST /claims", `"draftId":{"type":"integer","title":"Trip"},"amount":{"type":"string","maxLength":8},"note":{"type":"string"},"km":{"type":"number"},
		"centre":{"type":"integer"},"ref":{"type":"string"},"bill":{"type":"string"},"lines":{"type":"array"}`, hidden(adapter.Write))
	d.Publish("look_up", "GET /lookup", `"submissionId":{"type":"string"},"q":{"type":"string"}`, hidden(adapter.Read))
	d.engine = form.New(form.Config{DB: d.DB, Log: d.Log, Keys: d.Keys, Catalog: d.Catalog, Gate: d.Gate, Library: d.Library, Conversations: d.Assistant})
	d.Assistant.AddTools(d.engine.Tools()...)
	d.install(definition, false)
	d.caller = d.Member("owner", "1042")
	d.conversation = d.Begin(d.caller)
	return d
}

func (d *desk) serve(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	d.mu.Lock()
	defer d.mu.Unlock()
	d.requests = append(d.requests, received{r, string(body)})
	answer, refused := strings.CutPrefix(d.answers[r.URL.Path], "422 ")
	if w.Header().Set("Content-Type", "application/json"); answer == "drop" {
		panic(http.ErrAbortHandler)
	} else if refused {
		w.WriteHeader(http.StatusUnprocessableEntity)
	}
	_, _ = io.WriteString(w, answer)
}

func (d *desk) answer(path, reply string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.answers[path] = reply
}

func (d *desk) sent(path string) []received {
	d.mu.Lock()
	defer d.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(d.requests), func(r received) bool { return r.URL.Path != path })
}

// wantSent checks the bodies of all that a path has received.
func (d *desk) wantSent(path string, want ...string) {
	d.t.Helper()
	var got []string
	for _, request := range d.sent(path) {
		got = append(got, request.body)
	}
	if !slices.Equal(got, want) {
		d.t.Errorf("%s received %q, want %q", path, got, want)
	}
}

func (d *desk) install(definition string, disabled bool) {
	d.Configure(func(tx *audit.Tx) error {
		return d.Library.Edit(d.t.Context(), tx, func(e *skill.Editor) error {
			return e.PutSkill(skill.Skill{Code: "trips", Disabled: disabled, Capabilities: []string{"save_trip", "claim", "look_up"},
				Prompt: "```amble-form\nversion: 1\nid: trip\ntitle: Trip\n" + definition + "\n```"})
		})
	})
}

func (d *desk) open() *desk {
	d.t.Helper()
	var err error
	d.form, err = d.engine.Open(d.t.Context(), d.caller, d.conversation, key, "en")
	d.Check(err)
	return d
}

func (d *desk) try(command form.Command) error {
	command.Revision = d.form.Revision
	view, err := d.engine.Do(d.t.Context(), d.caller, d.form.ID, command)
	if err == nil {
		d.form = view
	}
	return err
}

func (d *desk) do(actions ...string) *desk {
	d.t.Helper()
	for _, action := range actions {
		if strings.HasPrefix(action, "{") {
			d.Check(d.try(form.Command{Action: "save", Values: json.RawMessage(action)}))
		} else {
			action, name, _ := strings.Cut(action, " ")
			d.Check(d.try(form.Command{Action: action, Field: name}))
		}
	}
	return d
}

func (d *desk) reload() *desk {
	d.t.Helper()
	var err error
	d.form, err = d.engine.Form(d.t.Context(), d.caller, d.form.ID, "")
	d.Check(err)
	return d
}

// want checks where the form stands, and its issues as field:code.
func (d *desk) want(status form.Status, step int, issues ...string) *desk {
	d.t.Helper()
	var got []string
	for name, issue := range d.form.Issues {
		got = append(got, name+":"+string(issue.Code))
	}
	if slices.Sort(got); d.form.Status != status || d.form.Step != step || !slices.Equal(got, issues) {
		d.t.Fatalf("the form is %s on step %d with %v and %v, want %s on %d with %v", d.form.Status, d.form.Step, got, d.form.Problem, status, step, issues)
	}
	return d
}

func (d *desk) item() proposal.Item {
	d.t.Helper()
	p, err := d.Gate.Proposal(d.t.Context(), d.caller, d.form.Proposal)
	d.Check(err)
	return p.Items[0]
}

func (d *desk) confirmCard() *desk {
	d.t.Helper()
	_, err := d.Gate.Apply(d.t.Context(), d.caller, d.form.Proposal, []gate.Decision{{ID: d.item().ID, Revision: 1}})
	d.Check(err)
	return d.reload()
}

// tool calls one as a model would in a turn, and returns its answer as text.
func (d *desk) tool(name, turn, arguments string) string {
	d.t.Helper()
	scene, err := d.Assistant.Scene(d.t.Context(), d.caller, d.conversation)
	scene.Caller, scene.Turn = d.caller.AsAssistant("chat"), turn
	d.Check(err)
	tools := d.engine.Tools()
	answer, err := tools[slices.IndexFunc(tools, func(tool host.Tool) bool { return tool.Name == name })].Run(d.t.Context(), scene, json.RawMessage(arguments))
	d.Check(err)
	return string(exact.Encode(answer))
}

func (d *desk) submission() string {
	return d.tool("forms_read_submission", "", `{"submissionId":"`+d.form.Submission+`"}`)
}

// events returns those that the conversation has now, of one type.
func (d *desk) events(of chat.Type) (found []chat.Event) {
	d.t.Helper()
	conversation, err := d.Assistant.Conversation(d.t.Context(), d.caller, d.conversation)
	d.Check(err)
	caughtUp := errors.New("caught up")
	_ = d.Assistant.Follow(d.t.Context(), d.caller, d.conversation, 0, func(events []chat.Event) error {
		for _, event := range events {
			if event.Type == of {
				found = append(found, event)
			}
			if event.Seq == conversation.LastSeq {
				return caughtUp
			}
		}
		return nil
	})
	return found
}

func has(t testing.TB, text string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			t.Errorf("%s lacks %s", text, want)
		}
	}
}

func refused(t testing.TB, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Errorf("got %v, want %v", err, want)
	}
}
