package tests

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/countersign/countersign/internal/assistant/model/modeltest"
	"github.com/countersign/countersign/internal/db"
)

// Node returns another node of a running installation, with a data folder of its own and the same key.
func (s *server) Node() *server {
	s.t.Helper()
	if len(s.Storage) == 2 {
		s.t.Skip("several nodes need PostgreSQL: set COUNTERSIGN_TEST_DATABASE")
	}
	other := &server{t: s.t, Env: s.Env, Flags: s.Flags, Data: s.t.TempDir(), URL: "http://127.0.0.1:0"}
	other.Storage = []string{"--data", other.Data, "--database", s.Storage[3], "--key-file", filepath.Join(s.Data, "key")}
	return other
}

// At returns the same browser or token at another node. Cookies ignore ports.
func (c *client) At(node *server) *client {
	other := *c
	other.Base = node.URL + "/api/v1"
	return &other
}

// eventually fails the test unless a condition comes to hold.
func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("it never happened that %s", what)
		}
	}
}

func withdraw(admin *client, code string) {
	admin.Post("/admin/reviews", object{"verdicts": []object{{"code": code, "status": "withdrawn"}}}).Want(http.StatusNoContent)
}

func TestNodesSeeEachOthersChangesAndKeepOneChain(t *testing.T) {
	a, _ := newScriptedScene(t)
	b := a.Node().Start()
	newcomer := a.AddMember(a.admin.At(b), "newcomer", map[string]string{"crm": "2077"})
	newcomer.At(b).Call("list_customers", nil).Want(http.StatusOK).Has("result.list.*.id", "[3]")

	// Each node edits the catalog as the other left it.
	var edits sync.WaitGroup
	for i := range 20 {
		edits.Go(func() {
			a.admin.At([]*server{a.server, b}[i%2]).Post("/admin/capabilities", object{"code": fmt.Sprint("extra", i), "connection": "crm",
				"definition": object{"template": object{"method": "GET", "path": "/x"}, "inputSchema": object{"type": "object"}}})
		})
	}
	edits.Wait()
	for _, node := range []*server{a.server, b} {
		a.admin.At(node).Get("/admin/capabilities?q=extra").Has("total", "20")
	}

	minted := a.member.Post("/tokens", object{"name": "agent"}).Want(http.StatusOK)
	agent := a.member.At(b).WithToken(minted.Text("token"))
	stream := followEvents(agent, beginConversation(agent)+"/events")
	agent.Call("list_customers", nil).Want(http.StatusOK)
	withdraw(a.admin, "list_customers")
	a.member.At(b).Call("list_customers", nil).Want(http.StatusForbidden).Has("code", "not_published")
	a.member.Do(http.MethodDelete, "/tokens/"+minted.Text("id"), nil).Want(http.StatusNoContent)
	stream.Ends()
	agent.Call("add_note", nil).Want(http.StatusUnauthorized)
	wantCommand(t, 0, "", append([]string{"audit", "verify"}, b.Storage...)...)
}

func TestATurnIsFollowedStoppedAndContinuedFromAnotherNode(t *testing.T) {
	held := modeltest.Reply{Text: "一半", Hold: make(chan struct{})}
	a, _ := newScriptedScene(t, held, held, modeltest.Say("另一半"))
	b := a.Node().Start()
	path, elsewhere := beginConversation(a.member), a.member.At(b)
	events := followEvents(elsewhere, path+"/events")

	a.member.Post(path+"/messages", object{"text": "说"}).Want(http.StatusAccepted)
	events.Until("text")
	elsewhere.Post(path+"/messages", object{"text": "再说"}).Want(http.StatusConflict).Has("code", "turn_under_way")
	elsewhere.Post(path+"/stop", nil).Want(http.StatusNoContent)
	events.Until("end").Has("status", "stopped")

	a.member.Post(path+"/retry", nil).Want(http.StatusAccepted)
	events.Until("text")
	// A node that starts leaves the others' turns alone.
	b.Stop()
	b.Start()
	last := elsewhere.Get(path)
	if last.Text("turn") == "" {
		t.Fatal("the turn was ended")
	}
	events = followEvents(elsewhere, path+"/events?after="+last.Text("lastSeq"))
	a.Kill()
	events.Until("end").Has("status", "interrupted").Has("canRetry", "true")
	elsewhere.Post(path+"/retry", nil).Want(http.StatusAccepted)
	if events.Until("end").Has("status", "done"); events.text.String() != "另一半" {
		t.Errorf("it went on with %q", &events.text)
	}
}

func TestBoundedNodesShareTheLimits(t *testing.T) {
	a, _ := newScriptedScene(t)
	nodes := []*server{a.server, a.Node().Start()}
	limits := a.admin.Get("/admin/settings").Value("limits").(object)
	a.admin.Do(http.MethodPut, "/admin/settings", object{"adoption": "confirm", "writesStopped": false, "timeZone": "UTC",
		"limits": with(limits, object{"callsPerMinute": 2})}).Want(http.StatusOK)
	var calls, guesses []int
	for i := range 4 {
		calls = append(calls, a.member.At(nodes[i%2]).Call("list_customers", nil).Status)
	}
	for i := range 7 {
		guesses = append(guesses, nodes[i%2].Client().Post("/sessions", object{"login": "owner", "password": "a guess"}).Status)
	}
	if !slices.Equal(calls, []int{200, 200, 429, 429}) || !slices.Equal(guesses, []int{401, 401, 401, 401, 401, 429, 429}) {
		t.Errorf("the calls gave %v, and the guesses %v", calls, guesses)
	}
}

func TestAppliesToOneRecordAreSerialisedAcrossNodes(t *testing.T) {
	a, crm := serveCRM(t)
	nodes, browser := []*server{a, a.Node().Start()}, a.SignIn("owner", password)
	for round := range 10 {
		var drafts []reply
		for i := range 2 {
			drafts = append(drafts, browser.Call("crm_update_customer", object{"id": 1, "name": fmt.Sprint("name ", round, i)}).Want(http.StatusAccepted))
		}
		var applies sync.WaitGroup
		for i := range 4 { // each item on each node
			applies.Go(func() { browser.At(nodes[i/2]).Apply(drafts[(i+i/2)%2]) })
		}
		applies.Wait()
		wantWrites(t, crm, round+1)
	}
}

func TestNeverTwiceADeadNodesAttemptBecomesUnknown(t *testing.T) {
	a, crm := serveCRM(t)
	b, browser, arrived := a.Node().Start(), a.SignIn("owner", password), make(chan struct{})
	crm.Handle("PATCH /customers/1", func(_ http.ResponseWriter, r *http.Request) {
		close(arrived)
		<-r.Context().Done()
	})
	draft := browser.Call("crm_update_customer", object{"id": 1, "name": "x"}).Want(http.StatusAccepted)
	go browser.Apply(draft)
	<-arrived
	state := func() string {
		return browser.At(b).Get("/proposals/" + draft.Text("proposal.id")).Text("items.0.state")
	}
	b.Stop()
	if b.Start(); state() != "executing" {
		t.Fatalf("a node that started made the item %s", state())
	}
	a.Kill()
	eventually(t, "the item is unknown", func() bool { return state() == "unknown" })
	browser.At(b).Apply(draft)
	wantWrites(t, crm, 1)
}

// cable passes bytes on to an address until it is cut. It then says nothing, as a broken network does.
type cable struct {
	net.Listener
	whole sync.RWMutex
}

func newCable(t *testing.T, to string) *cable {
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	c := &cable{Listener: listener}
	go func() {
		for near, err := listener.Accept(); err == nil; near, err = listener.Accept() {
			if far, err := new(net.Dialer).DialContext(t.Context(), "tcp", to); err == nil {
				go c.pass(near, far)
				go c.pass(far, near)
			}
		}
	}()
	return c
}

func (c *cable) pass(from io.Reader, to net.Conn) {
	defer to.Close()
	for buffer := make([]byte, 32<<10); ; {
		n, err := from.Read(buffer)
		c.whole.RLock()
		_, _ = to.Write(buffer[:n])
		if c.whole.RUnlock(); err != nil {
			return
		}
	}
}

func TestANodeThatIsCutOffFailsClosed(t *testing.T) {
	a, _ := newScriptedScene(t)
	b := a.Node()
	database, _ := url.Parse(b.Storage[3])
	link := newCable(t, database.Host)
	database.Host = link.Addr().String()
	b.Storage[3] = database.String()
	agent := a.member.Assistant().At(b.Start())
	agent.Call("list_customers", nil).Want(http.StatusOK)

	link.whole.Lock()
	withdraw(a.admin, "list_customers")
	time.Sleep(db.Lease) // the promise is about this very time
	sent := len(a.crm.Requests())
	refusal := agent.Call("list_customers", nil)
	link.whole.Unlock()
	refusal.Want(http.StatusServiceUnavailable).Has("code", "cut_off")

	eventually(t, "the node is back", func() bool { return agent.Call("list_customers", nil).Text("code") == "not_published" })
	if late := a.crm.Requests()[sent:]; len(late) > 0 {
		t.Fatalf("the system received %v", late)
	}
}
