package tests

import (
	"bytes"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/countersign/countersign/examples/office"
	"github.com/countersign/countersign/internal/assistant/model/modeltest"
)

// busyOffice is the sample office's installation, in which "admin" owns one of every kind of thing that a route takes the id of.
type busyOffice struct {
	*server
	owner *client
	// ids has the values of each path's parameters, by its first part and the parameter's name.
	ids map[string]string
}

// ownWords is in what the owner has written.
const ownWords = "for-my-eyes"

func newBusyOffice(t *testing.T) *busyOffice {
	t.Helper()
	folder := t.TempDir()
	system, err := office.Open(t.Context(), filepath.Join(folder, "office.db"), password)
	if err != nil {
		t.Fatal(err)
	}
	web := httptest.NewServer(system.Handler())
	t.Cleanup(func() {
		web.Close()
		_ = system.Close()
	})
	if err := os.CopyFS(folder, office.Files); err != nil {
		t.Fatal(err)
	}
	bundle := filepath.Join(folder, "countersign", "bundle.yaml")
	text, _ := os.ReadFile(bundle)
	write(t, bundle, string(bytes.ReplaceAll(text, []byte("http://127.0.0.1:9000"), []byte(web.URL))))
	o := &busyOffice{server: newServer(t, "--bundle", bundle)}
	o.Env = []string{"DEMO_PASSWORD=" + password, "OFFICE_TOKEN=" + password}
	o.owner = o.Start().SignIn("admin", password)
	o.fill(t)
	return o
}

func (o *busyOffice) fill(t *testing.T) {
	t.Helper()
	post := func(path string, body object) reply {
		t.Helper()
		answer := o.owner.Post(path, body)
		if answer.Status/100 != 2 {
			answer.Want(http.StatusOK)
		}
		return answer
	}
	model := modeltest.New(t,
		modeltest.Use("office_list_todos", `{}`),
		modeltest.Use("ui_present", `{"key": "skill:receivables:receivables", "data": {"rows": [{"id": "1", "customer": "`+ownWords+`"}]}}`),
		modeltest.Use("input_request", `{"requestKey": "a", "reason": "`+ownWords+`", "source": {"kind": "dynamic", "definition": {"title": "When", "fields": [{"name": "day", "type": "date", "label": "Day"}]}}}`),
		modeltest.Say(ownWords))
	post("/admin/models", object{"code": "default", "protocol": "openai", "baseUrl": model.URL, "model": "scripted"})
	settings := o.owner.Get("/admin/settings").Object()
	o.owner.Do(http.MethodPut, "/admin/settings", with(settings, object{"adoption": "rules"})).Want(http.StatusOK)

	conversation := post("/conversations", object{"agent": "office"}).Text("id")
	path := "/conversations/" + conversation
	events := followEvents(o.owner, path+"/events")
	turn := post(path+"/messages", object{"text": ownWords}).Text("turn")
	collection, question := events.Until("presented"), events.Until("presented")
	events.Until("end")
	model.Script(slices.Repeat([]modeltest.Reply{modeltest.Say("Noted.")}, 10_000)...) // for the turns that a test's own requests begin
	o.owner.Do(http.MethodPut, path+"/turns/"+turn+"/feedback", object{"note": ownWords}).Want(http.StatusOK)

	run := post(path+"/flows", object{"flow": "reminders"})
	proposed := o.owner.Call("office_create_expense", object{"title": ownWords, "category": "meals", "amount": "35.00"}).Want(http.StatusAccepted)
	signable := o.owner.Get("/rules/capabilities?q=office_create_expense").Want(http.StatusOK)
	rule := post("/rules", object{"capability": "office_create_expense", "version": signable.Value("items.0.version"), "fields": []string{"title", "category", "amount"}, "dailyCap": 1, "days": 1})
	o.owner.Call("office_create_expense", object{"title": ownWords, "category": "meals", "amount": "36.00"}).Has("proposal.items.0.state", "applied")
	post("/tokens", object{"name": ownWords})
	withFile, file := o.attach(t)
	o.ids = map[string]string{
		"conversations id": conversation, "conversations turn": turn, "conversations number": "1",
		"collections id": collection.Text("instance"), "questions id": question.Text("instance"),
		"forms id": withFile, "forms file": file, "flow-runs id": run.Text("run"),
		"proposals id": proposed.Text("proposal.id"), "proposals item": proposed.Text("proposal.items.0.id"),
		"rules id": rule.Text("id"), "tokens id": o.owner.Get("/tokens").Text("items.0.id"),
	}
	for name, id := range o.ids {
		if id == "" {
			t.Fatalf("there is no %s, after %s %s %s", name, collection.Body, question.Body, run.Body)
		}
	}
}

// attach opens a form that takes a file at once, and gives it one.
func (o *busyOffice) attach(t *testing.T) (form, file string) {
	t.Helper()
	const markdown = "---\nname: receipts\ndescription: Receipts.\n---\n```amble-form\n" +
		"{version: 1, id: receipts, title: Receipts, fields: [{name: scans, type: attachments, label: Scans}], submit: {kind: chat, label: Send}}\n```\n"
	o.owner.Post("/admin/skill-imports", object{"agent": "office", "files": []object{{"path": "SKILL.md", "content": []byte(markdown)}}}).Want(http.StatusOK)
	conversation := "/conversations/" + o.owner.Post("/conversations", object{"agent": "office"}).Want(http.StatusOK).Text("id")
	form = o.owner.Post(conversation+"/forms", object{"key": "skill:receipts:receipts"}).Want(http.StatusOK).Text("id")
	return form, o.owner.Post("/forms/"+form+"/files", object{"field": "scans", "name": "a.txt", "content": []byte(ownWords)}).Want(http.StatusOK).Text("id")
}

// own fills a path's parameters with the owner's things. It is false if one of them names nothing that is owned.
func (o *busyOffice) own(pattern string) (path string, owned bool) {
	parts := strings.Split(pattern, "/")
	for i, part := range parts {
		if name, isParameter := strings.CutPrefix(part, "{"); isParameter {
			if parts[i], owned = o.ids[parts[1]+" "+strings.TrimSuffix(name, "}")]; !owned {
				return "", false
			}
		}
	}
	return strings.Join(parts, "/"), owned
}

func write(t *testing.T, path, text string) string {
	t.Helper()
	_ = os.MkdirAll(filepath.Dir(path), 0o700)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}
