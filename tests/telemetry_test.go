package tests

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/countersign/countersign/internal/assistant/model/modeltest"
	"github.com/countersign/countersign/internal/gate/gatetest"
)

// collector keeps the OTLP requests that it is sent.
type collector struct {
	*httptest.Server
	mu   sync.Mutex
	sent []string
}

func newCollector(t *testing.T) *collector {
	c := &collector{}
	c.Server = httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if r.URL.Path != "/v1/traces" || r.Header.Get("Authorization") != "Basic made-up=" {
			t.Errorf("the collector was asked for %s with %v", r.URL, r.Header)
		}
		c.mu.Lock()
		defer c.mu.Unlock()
		c.sent = append(c.sent, string(body))
	}))
	t.Cleanup(c.Close)
	return c
}

// tree lists a trace's spans as "parent > child".
func (c *collector) tree(t *testing.T, traceID string) (edges []string) {
	type span struct{ TraceID, SpanID, ParentSpanID, Name string }
	spans := map[string]span{}
	for _, body := range c.sent {
		var sent struct {
			ResourceSpans []struct{ ScopeSpans []struct{ Spans []span } }
		}
		if err := json.Unmarshal([]byte(body), &sent); err != nil {
			t.Fatal(err)
		}
		for _, s := range sent.ResourceSpans[0].ScopeSpans[0].Spans {
			if s.TraceID == traceID {
				spans[s.SpanID] = s
			}
		}
	}
	for _, s := range spans {
		edges = append(edges, spans[s.ParentSpanID].Name+" > "+s.Name)
	}
	slices.Sort(edges)
	return edges
}

func wantParts(t *testing.T, what, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%s lacks %s:\n%s", what, part, text)
		}
	}
}

// fetched is a whole reply.
type fetched struct {
	*http.Response
	Text string
}

func fetch(t *testing.T, client *http.Client, address string) fetched {
	t.Helper()
	response, err := client.Get(address)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	return fetched{response, string(body)}
}

func TestRedactedLogsMetricsAndTracesFollowARequestWithoutItsData(t *testing.T) {
	const planted = "planted-0451"
	s, _ := newScriptedScene(t, modeltest.Reply{Calls: []modeltest.Call{{Name: "list_customers", Arguments: `{}`}}},
		modeltest.Reply{Status: http.StatusBadRequest, Body: `{"error":{"message":"cannot take ` + planted + `"}}`})
	traces := newCollector(t)
	s.Stop()
	s.Flags = []string{"--log-format", "json", "--log-level", "debug", "--metrics-listen", "127.0.0.1:0", "--traces-url", traces.URL}
	s.Env = []string{"OTEL_EXPORTER_OTLP_HEADERS=Authorization=Basic%20made-up="}
	s.Start()

	path := beginConversation(s.member)
	events := followEvents(s.member, path+"/events")
	turn := s.member.Post(path+"/messages", object{"text": planted}).Want(http.StatusAccepted).Header.Get("X-Trace-Id")
	events.Until("end").Has("problem.params.traceId", turn)
	s.member.Call("add_note", object{"text": planted}).Want(http.StatusAccepted)
	s.crm.Handle("GET /customers", func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	failed := s.member.Call("list_customers", nil).Want(http.StatusBadGateway).Text("traceId")
	for _, refused := range []reply{s.member.Get("/proposals/" + planted + "?q=" + planted), s.member.Post("/tokens", object{"name": []string{planted}})} {
		if id := refused.Text("traceId"); len(id) != 32 || id != refused.Header.Get("X-Trace-Id") {
			t.Errorf("%s has the header %q", refused.Body, refused.Header.Get("X-Trace-Id"))
		}
	}
	if strings.Contains(fetch(t, s.member.HTTP, s.URL+"/metrics").Text, "countersign_") {
		t.Error("the metrics are public")
	}
	metrics := fetch(t, s.member.HTTP, s.Await(`"url":"(http[^"]+/metrics)"`)).Text
	s.Stop()

	wantParts(t, "the metrics", metrics, `countersign_items{state="pending"} 1`, "countersign_database_up 1", "countersign_nodes 1", "go_goroutines",
		`countersign_call_seconds_count{connection="crm",kind="read",outcome="ok"} 1`,
		`countersign_call_seconds_count{connection="crm",kind="read",outcome="unavailable"} 1`,
		`countersign_model_request_seconds_count{model="default",outcome="model_refused"} 1`,
		`countersign_model_tokens_total{model="default",direction="output"} 1`,
		`countersign_http_request_seconds_count{route="GET /api/v1/proposals/{id}",status="404"} 1`)
	s.Await(`"msg":"call failed".*"trace":"` + failed + `"`)
	s.Await(`"msg":"a turn met a fault".*HTTP 400.*"trace":"` + turn + `"`)
	const message = "POST /api/v1/conversations/{id}/messages"
	want := []string{" > " + message, message + " > turn", "turn > call crm", "turn > model_request default", "turn > model_request default"}
	if got := traces.tree(t, turn); !slices.Equal(got, want) {
		t.Errorf("the turn's spans are %q, want %q", got, want)
	}
	for what, text := range map[string]string{"log": s.Output(), "metrics": metrics, "traces": strings.Join(traces.sent, "")} {
		for _, private := range []string{planted, gatetest.OwnPhone, "made-up", "owner", password} {
			if strings.Contains(text, private) {
				t.Errorf("%q is in the %s:\n%s", private, what, text)
			}
		}
	}
}

// The kernel's record of every address that the process turns to, name servers included.
func TestTheProductAsksOnlyTheHostsThatWereConfigured(t *testing.T) {
	if _, err := exec.LookPath("strace"); err != nil {
		t.Skip("there is no strace")
	}
	s, model := newScriptedScene(t, modeltest.Reply{Calls: []modeltest.Call{{Name: "list_customers", Arguments: `{}`}}}, modeltest.Reply{Text: "Two."})
	s.Stop()
	folder, unasked := t.TempDir(), httptest.NewServer(http.NotFoundHandler())
	defer unasked.Close()
	record := filepath.Join(folder, "record")
	s.Program = filepath.Join(folder, "watched")
	script := fmt.Sprintf("#!/bin/sh\nexec strace -D -f -qq --seccomp-bpf -e trace=connect,sendto,sendmsg,sendmmsg -o '%s' '%s' \"$@\"\n", record, binary(t))
	if err := os.WriteFile(s.Program, []byte(script), 0o700); err != nil {
		t.Fatal(err)
	}
	// Libraries look for these by themselves.
	for _, name := range []string{"HTTP_PROXY", "HTTPS_PROXY", "OTEL_EXPORTER_OTLP_ENDPOINT", "OPENAI_BASE_URL"} {
		s.Env = append(s.Env, name+"="+unasked.URL)
	}
	s.Start()

	path := beginConversation(s.member)
	events := followEvents(s.member, path+"/events")
	s.member.Post(path+"/messages", object{"text": "See " + unasked.URL}).Want(http.StatusAccepted)
	events.Until("end").Has("status", "done")
	s.member.Apply(s.member.Call("add_note", object{"text": unasked.URL})).Want(http.StatusOK).Has("items.0.state", "applied")
	s.admin.Post("/admin/capabilities", object{"code": "remote", "connection": "crm", "definition": object{"title": "Remote",
		"template": object{"method": "GET", "path": "/customers"}, "inputSchema": object{"type": "object", "properties": object{"a": object{"$ref": unasked.URL}}}}})
	s.admin.Get("/openapi.json").Want(http.StatusOK)
	s.Stop()

	text, err := os.ReadFile(record)
	if err != nil {
		t.Fatal(err)
	}
	asked, configured := map[string]bool{}, map[string]bool{}
	for _, match := range regexp.MustCompile(`sin6?_port=htons\((\d+)\)[^"]*"([^"]+)"`).FindAllStringSubmatch(string(text), -1) {
		asked[match[2]+":"+match[1]] = true
	}
	for _, address := range append([]string{s.crm.URL, model.URL}, s.Storage...) {
		if parsed, err := url.Parse(address); err == nil && parsed.Host != "" {
			configured[parsed.Host] = true
		}
	}
	if !maps.Equal(asked, configured) {
		t.Errorf("the product asked %v, and was given %v", asked, configured)
	}
}
