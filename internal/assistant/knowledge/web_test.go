package knowledge_test

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/countersign/countersign/internal/assistant/knowledge"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/gate"
	"github.com/countersign/countersign/internal/gate/policy"
)

const webResults = `{"query":"q","number_of_results":0,"answers":[],"infoboxes":[],"suggestions":[],"unresponsive_engines":[["b","timeout"]],"results":[
	{"url":"javascript:alert(1)","title":"script"},
	{"url":"https://rates.example/cny","title":"汇率","content":"7.1234","engine":"a","score":1.5,"img_src":"https://rates.example/a.png","publishedDate":null}]}`

// searchServer follows SearXNG's search API, and sends each query that it gets to a channel.
func searchServer(t *testing.T, status int, reply string) (address string, queries chan string) {
	queries = make(chan string, 10)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if queries <- r.FormValue("q"); r.URL.Path != "/search" || r.FormValue("format") != "json" {
			http.NotFound(w, r)
			return
		}
		w.WriteHeader(status)
		fmt.Fprint(w, reply)
	}))
	t.Cleanup(server.Close)
	return server.URL, queries
}

func TestReviewedWebSearchRunsOnlyWhileItIsSwitchedOn(t *testing.T) {
	s := newScene(t)
	address, queries := searchServer(t, http.StatusOK, webResults)
	s.Edit(knowledge.WebSearch{}.Apply)
	if _, err := s.call(s.member, knowledge.SearchWeb, "汇率"); !errors.Is(err, fault.NotFound) || len(s.Catalog.Now().Connections()) != 1 {
		t.Errorf("by default, got %v", err)
	}

	s.Edit(knowledge.WebSearch{Enabled: true, URL: address + "/search/"}.Apply)
	result, err := s.call(s.member, knowledge.SearchWeb, "!!g :fr 汇率&format=csv")
	s.check(err)
	if string(result) != `{"results":[{"title":"汇率","url":"https://rates.example/cny","snippet":"7.1234"}]}` {
		t.Errorf("got %s", result)
	}
	if query := <-queries; query != "g fr 汇率&format=csv" || !s.Catalog.Now().Connection("web").External {
		t.Errorf("the server was asked %q, or is not marked external", query)
	}

	s.Edit(knowledge.WebSearch{}.Apply)
	s.restart()
	if _, err := s.call(s.member, knowledge.SearchWeb, "汇率"); !errors.Is(err, policy.ErrNotPublished) || len(queries) > 0 {
		t.Errorf("switched off, got %v and %d requests", err, len(queries))
	}
	if got := knowledge.WebSearchIn(s.Catalog.Now()); got != (knowledge.WebSearch{URL: address + "/search/"}) {
		t.Errorf("the switch stands at %+v", got)
	}
}

func TestAFailedWebSearchNamesTheCause(t *testing.T) {
	s := newScene(t)
	for _, test := range []struct {
		status      int
		reply, want string
	}{
		{http.StatusForbidden, "", "search.formats"},
		{http.StatusTooManyRequests, "", "429"},
		{http.StatusOK, "<html>", "not SearXNG's JSON"},
		{http.StatusOK, `{"results":[],"unresponsive_engines":[["a","timeout"]]}`, "did not answer"},
	} {
		address, _ := searchServer(t, test.status, test.reply)
		s.Edit(knowledge.WebSearch{Enabled: true, URL: address}.Apply)
		if _, err := s.call(s.member, knowledge.SearchWeb, "q"); !errors.Is(err, gate.ErrSystemFailed) || !strings.Contains(err.Error(), test.want) {
			t.Errorf("got %v, want %q", err, test.want)
		}
	}
}
