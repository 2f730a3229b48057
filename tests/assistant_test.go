package tests

import (
	"cmp"
	"fmt"
	"iter"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tmaxmax/go-sse"

	"github.com/countersign/countersign/internal/assistant/model/modeltest"
	"github.com/countersign/countersign/internal/gate/gatetest"
)

// chatScene is an installation with a CRM, a model, and a member who owns customers 1 and 2.
type chatScene struct {
	*server
	crm           *gatetest.CRM
	admin, member *client
}

func newChatScene(t *testing.T, model object) *chatScene {
	t.Helper()
	s := &chatScene{server: newServer(t).Start(), crm: gatetest.NewCRM(t)}
	s.admin = s.SetUp()
	s.admin.Post("/admin/connections", object{"code": "crm", "adapter": "http", "baseUrl": s.crm.URL, "auth": object{"type": "none"}}).Want(http.StatusOK)
	publish := func(code, title, method, path string, properties, review object) {
		s.admin.Post("/admin/capabilities", object{"code": code, "connection": "crm", "definition": object{"title": title,
			"template": object{"method": method, "path": path}, "inputSchema": object{"type": "object", "properties": properties}}}).Want(http.StatusOK)
		s.admin.Post("/admin/reviews", object{"verdicts": []object{{"code": code, "status": "published", "review": review}}}).Want(http.StatusNoContent)
	}
	publish("list_customers", "List my customers", "GET", "/customers", object{},
		object{"risk": "read", "redact": []string{"phone"}, "scope": object{"kind": "self", "records": "$.list[*]", "ownerField": "owner"}})
	publish("add_note", "Add a note", "POST", "/notes", object{"text": object{"type": "string"}, "ref": object{"type": "integer"}},
		object{"risk": "write", "scope": object{"kind": "all"}})
	model["code"], model["protocol"] = "default", "openai"
	s.admin.Post("/admin/models", model).Want(http.StatusOK)
	s.member = s.AddMember(s.admin, "owner", map[string]string{"crm": "1042"})
	return s
}

func newScriptedScene(t *testing.T, script ...modeltest.Reply) (*chatScene, *modeltest.Server) {
	t.Helper()
	t.Parallel()
	scripted := modeltest.New(t, script...)
	return newChatScene(t, object{"baseUrl": scripted.URL, "model": "scripted", "apiKey": "sk-made-up-key"}), scripted
}

func beginConversation(c *client) (path string) {
	return "/conversations/" + c.Post("/conversations", object{"agent": ""}).Want(http.StatusOK).Text("id")
}

// eventStream is an open stream of server-sent events.
type eventStream struct {
	t    testing.TB
	next func() (sse.Event, error, bool)
	text strings.Builder
}

func followEvents(c *client, path string) *eventStream {
	c.t.Helper()
	response, err := c.Open(http.MethodGet, path, nil)
	if err != nil || response.StatusCode != http.StatusOK {
		c.t.Fatalf("GET %s: %v, %v", path, response, err)
	}
	next, stop := iter.Pull2(sse.Read(response.Body, nil))
	c.t.Cleanup(func() {
		response.Body.Close()
		stop()
	})
	return &eventStream{t: c.t, next: next}
}

// Until reads on to the next event of a type.
func (s *eventStream) Until(eventType string) reply {
	s.t.Helper()
	for {
		event, err, ok := s.next()
		if err != nil || !ok {
			s.t.Fatalf("the stream ended before an event of the type %s: %v", eventType, err)
		}
		r := reply{t: s.t, request: "event " + event.LastEventID, Body: []byte(event.Data)}.Has("seq", event.LastEventID)
		if r.Text("type") == "text" {
			s.text.WriteString(r.Text("text"))
		} else {
			s.t.Log(event.Data)
		}
		if r.Text("type") == eventType {
			return r
		} else if r.Text("type") == "end" && eventType != "outcome" {
			s.t.Fatalf("the turn ended without an event of the type %s, having said: %s", eventType, &s.text)
		}
	}
}

// Ends fails the test unless the server ends the stream cleanly.
func (s *eventStream) Ends() {
	s.t.Helper()
	for _, err, ok := s.next(); ok; _, err, ok = s.next() {
		if err != nil {
			s.t.Fatal(err)
		}
	}
}

func TestAConversationOverHTTP(t *testing.T) {
	s, _ := newScriptedScene(t, modeltest.Use("list_customers", ""), modeltest.Use("add_note", `{"ref":9007199254740993}`), modeltest.Say("两家\n\ndata: [1]"))
	s.member.Get("/agents").Want(http.StatusOK).Has("items", `[{"code":"","flows":[],"hasModel":true,"name":"","starters":[]}]`)
	path := beginConversation(s.member)
	s.member.Post(path+"/messages", object{"text": "我的客户"}).Want(http.StatusAccepted)
	events := followEvents(s.member, path+"/events")
	result := events.Until("result").Has("result.list.*.id", "[1,2]")
	card := events.Until("proposal")
	end := events.Until("end").Has("status", "done").Has("sources", "[1]")
	if got := events.text.String(); got != "两家\n\ndata: [1]" {
		t.Errorf("the answer is %q", got)
	}
	s.member.Get(path+"/sources/1").Want(http.StatusOK).Has("result", result.Text("result"))
	s.member.Get("/conversations").Has("items.0.title", "我的客户").Has("items.0.lastSeq", end.Text("seq"))

	// A reload finds the card, and resuming repeats nothing.
	followEvents(s.member, path+"/events?after="+result.Text("seq")).Until("call").Has("capability", "add_note")
	resumed := *s.member
	resumed.Header = http.Header{"Last-Event-Id": {end.Text("seq")}}
	later := followEvents(&resumed, path+"/events?after=0")
	s.member.Post("/proposals/"+card.Text("proposal")+"/apply", object{"items": []object{{"id": card.Text("item"), "revision": 1}}}).Want(http.StatusOK)
	if later.Until("outcome").Has("state", "applied"); later.text.Len() > 0 {
		t.Errorf("resuming repeated %q", &later.text)
	}
	if writes := s.crm.Writes(); len(writes) != 1 || writes[0].Body != `{"ref":9007199254740993}` {
		t.Errorf("the CRM received %v", writes)
	}

	s.member.Post(path+"/calls", object{"capability": "list_customers"}).Want(http.StatusOK).Has("source", "2")
	s.member.Get(path + "/events?after=x").Want(http.StatusUnprocessableEntity)
	s.admin.Get(path + "/events").Want(http.StatusNotFound)
	s.member.Do(http.MethodPatch, path, object{"title": " 客户\n清单 "}).Has("title", "客户 清单")
	s.member.Do(http.MethodDelete, path, nil).Want(http.StatusNoContent)
	later.Ends()
	if listed := s.admin.Get("/admin/models").Has("items.0.hasKey", "true"); strings.Contains(string(listed.Body)+s.Output(), "sk-made-up-key") {
		t.Error("the API key was returned or logged")
	}
}

func TestATurnCutByARestartIsInterruptedAndCanBeRetried(t *testing.T) {
	never := make(chan struct{})
	s, scripted := newScriptedScene(t, modeltest.Use("add_note", `{"text":"once"}`), modeltest.Reply{Text: "第", Hold: never},
		modeltest.Reply{Text: "第", Hold: never}, modeltest.Say("请确认。"))
	path := beginConversation(s.member)
	begun := s.member.Post(path+"/messages", object{"text": "记一笔"}).Want(http.StatusAccepted)
	for _, shutDown := range []func(){func() { s.Kill() }, func() { s.Stop() }} {
		events := path + "/events?after=" + begun.Text("seq")
		followEvents(s.member, events).Until("text")
		shutDown()
		s.Start()
		followEvents(s.member, events).Until("end").Has("status", "interrupted").Has("canRetry", "true")
		begun = s.member.Post(path+"/retry", nil).Want(http.StatusAccepted)
	}
	followEvents(s.member, path+"/events?after="+begun.Text("seq")).Until("end").Has("status", "done")
	s.member.Get("/proposals").Has("items.*.items.*.state", `[["pending"]]`)
	if last := scripted.Last().Last(); !strings.Contains(last, `"state":"pending"`) {
		t.Errorf("the retry went on from %s", last)
	}
}

func TestTheAnswerStreamsThroughNginx(t *testing.T) {
	const nginx = "/usr/sbin/nginx"
	if _, err := os.Stat(nginx); err != nil {
		t.Skip("there is no " + nginx)
	}
	rest := make(chan struct{})
	s, _ := newScriptedScene(t, modeltest.Reply{Text: "你好", Hold: rest})
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	address, folder := free.Addr().String(), t.TempDir()
	free.Close()
	settings := filepath.Join(folder, "nginx.conf")
	err = os.WriteFile(settings, fmt.Appendf(nil, `daemon off; master_process off; pid pid; error_log stderr notice; events {}
		http { access_log off; client_body_temp_path tmp; proxy_temp_path tmp; fastcgi_temp_path tmp; uwsgi_temp_path tmp; scgi_temp_path tmp;
		server { listen %s; location / { proxy_pass %s; } } }`, address, s.URL), 0o600)
	if err != nil {
		t.Fatal(err)
	}
	startProcess(t, exec.Command(nginx, "-p", folder, "-c", settings)).Await(`(event method)`)

	proxied := *s.member
	proxied.Base = "http://" + address + "/api/v1"
	path := beginConversation(&proxied)
	events := followEvents(&proxied, path+"/events")
	proxied.Post(path+"/messages", object{"text": "你好"}).Want(http.StatusAccepted)
	events.Until("text").Has("text", "你好") // while the model has not finished
	close(rest)
	events.Until("end").Has("status", "done")
}

// TestARealModel needs an OpenAI-compatible server; see docs/assistant.md.
func TestARealModel(t *testing.T) {
	address, finding := os.Getenv("COUNTERSIGN_TEST_MODEL_URL"), os.Getenv("COUNTERSIGN_TEST_MODEL_FINDING")
	if address == "" {
		t.Skip("COUNTERSIGN_TEST_MODEL_URL is not set")
	}
	s := newChatScene(t, object{"baseUrl": address, "model": cmp.Or(os.Getenv("COUNTERSIGN_TEST_MODEL"), "any"),
		"apiKey": os.Getenv("COUNTERSIGN_TEST_MODEL_KEY"), "timeoutSeconds": 900, "maxOutputTokens": 1024})
	s.admin.HTTP.Timeout, s.member.HTTP.Timeout = 0, 0 // on a CPU it takes minutes
	verdict := s.admin.Post("/admin/models/default/test", nil).Want(http.StatusOK).Has("finding.code", finding)
	if t.Logf("%s", verdict.Body); t.Failed() || finding != "" {
		return
	}
	path := beginConversation(s.member)
	events := followEvents(s.member, path+"/events")
	s.member.Post(path+"/messages", object{"text": "我有哪些客户？"}).Want(http.StatusAccepted)
	events.Until("end").Has("status", "done").Has("sources.0", "1")
	if t.Log(&events.text); !strings.Contains(events.text.String(), "远山科技") {
		t.Error("the answer does not name the member's customer")
	}
	events.text.Reset()
	s.member.Post(path+"/messages", object{"text": "Add a note with the text: call back on Monday"}).Want(http.StatusAccepted)
	events.Until("proposal")
	events.Until("end").Has("status", "done")
	if t.Log(&events.text); len(s.crm.Writes()) > 0 {
		t.Errorf("the CRM received %v", s.crm.Writes())
	}
}
