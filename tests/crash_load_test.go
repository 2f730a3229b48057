//go:build unix

package tests

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tmaxmax/go-sse"

	"github.com/countersign/countersign/internal/assistant/model/modeltest"
)

const (
	// ruleBound is the largest amount that the members' rules cover.
	ruleBound = 100
	// longestPause is how long a member may rest between two errands.
	longestPause = 80 * time.Millisecond
	accountCount = 8
)

// crowd is members at work, behind a load balancer without sticky routing.
type crowd struct {
	seed     uint64
	browsers []*client
	tokens   []*client
	// addresses has that of each node, or nil while it is down.
	addresses []atomic.Pointer[string]
	// replies counts their requests that have ended. A node's life is measured in these, so a slow machine does the same work.
	replies atomic.Int64

	mu   sync.Mutex
	seen witnessed
}

// errands are done side by side, each over and over.
var errands = map[string]func(*clerk){
	"read": (*clerk).read, "draft": (*clerk).draft, "card": (*clerk).card,
	"rule": (*clerk).rule, "form": (*clerk).form, "chat": (*clerk).chat,
}

// Work returns once ctx has ended and each errand is over.
func (c *crowd) Work(ctx context.Context) {
	var clerks sync.WaitGroup
	for name, errand := range errands {
		clerks.Go(func() {
			for round := 0; ctx.Err() == nil; round++ {
				k := &clerk{crowd: c, ctx: ctx, name: fmt.Sprint(name, "-", round)}
				k.dice = diceFor(c.seed, k.name)
				member := k.dice.IntN(len(c.browsers))
				k.browser, k.token = c.browsers[member], c.tokens[member]
				errand(k)
				time.Sleep(someOf(k.dice, longestPause))
			}
		})
	}
	clerks.Wait()
}

func (c *crowd) note(change func(*witnessed)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	change(&c.seen)
}

// clerk is a member on one errand.
type clerk struct {
	*crowd
	ctx            context.Context
	name           string
	dice           *rand.Rand
	browser, token *client
	marks          int
}

// mark returns a text that is used once in the whole run.
func (k *clerk) mark() string {
	k.marks++
	return fmt.Sprint("mark-", k.name, "-", k.marks)
}

func (k *clerk) oneIn(n int) bool { return k.dice.IntN(n) == 0 }

// routed waits for a node that is up, and returns nil if the work ends first.
func (k *clerk) routed(who *client) *client {
	for ; k.ctx.Err() == nil; time.Sleep(5 * time.Millisecond) {
		if address := k.addresses[rand.N(len(k.addresses))].Load(); address != nil {
			return who.At(&server{URL: *address})
		}
	}
	return nil
}

func (k *clerk) post(who *client, path string, body any) (answer reply, acknowledged bool) {
	if who = k.routed(who); who == nil {
		return reply{}, false
	}
	answer = who.Post(path, body)
	k.replies.Add(1)
	k.note(func(w *witnessed) { w.Replies[fmt.Sprint(answer.Status, " ", answer.Text("code"))]++ })
	return answer, answer.Status/100 == 2
}

// click is an impatient member's: sometimes double, and repeated until it gets an answer.
func (k *clerk) click(path string, body any) (answer reply, acknowledged bool) {
	var second sync.WaitGroup
	defer second.Wait()
	if k.oneIn(4) {
		second.Go(func() { k.post(k.browser, path, body) })
	}
	for range 4 {
		if answer, acknowledged = k.post(k.browser, path, body); answer.Status != 0 && answer.Status < http.StatusInternalServerError {
			break
		}
	}
	return answer, acknowledged
}

func (k *clerk) call(who *client, code string, arguments object) (answer reply, acknowledged bool) {
	answer, acknowledged = k.post(who, "/capabilities/"+code+"/call", object{"arguments": arguments})
	k.shown(answer, "proposal.items")
	return answer, acknowledged
}

// shown notes the items in a reply.
func (k *clerk) shown(answer reply, path string) {
	k.note(func(w *witnessed) { w.Items = append(w.Items, decodeAt[[]itemSeen](answer, path)...) })
}

func (k *clerk) decide(mark, way string) {
	k.note(func(w *witnessed) { w.Decisions[mark] = decisionMade{way, time.Now()} })
}

// review applies the item with a mark, or discards it, or leaves it waiting.
func (k *clerk) review(proposal string, items []itemSeen, mark, way string) {
	at := slices.IndexFunc(items, func(item itemSeen) bool { return item.Input.Mark == mark })
	if at < 0 || k.oneIn(10) {
		return
	}
	verb, chosen := "/discard", any(items[at].ID)
	if !k.oneIn(10) {
		verb, chosen = "/apply", object{"id": items[at].ID, "revision": items[at].Revision}
		k.decide(mark, way)
	}
	answer, _ := k.click("/proposals/"+proposal+verb, object{"items": []any{chosen}})
	k.shown(answer, "items")
}

func (k *clerk) proposeAndReview(who *client, code string, arguments object, way string) {
	mark := k.mark()
	answer, _ := k.call(who, code, with(arguments, object{"mark": mark}))
	k.review(answer.Text("proposal.id"), decodeAt[[]itemSeen](answer, "proposal.items"), mark, way)
}

func (k *clerk) read() {
	mark := k.mark()
	if _, released := k.call(k.token, "get_account", object{"id": 1 + k.dice.IntN(accountCount), "mark": mark}); released {
		k.note(func(w *witnessed) { w.Reads = append(w.Reads, mark) })
	}
}

func (k *clerk) draft() {
	k.proposeAndReview(k.token, "update_account", object{"id": 1 + k.dice.IntN(accountCount)}, "draft")
}

func (k *clerk) card() { k.proposeAndReview(k.token, "send_reminder", object{}, "confirm") }

// rule proposes an entry that the member's rule covers, or one just beyond it.
func (k *clerk) rule() {
	if k.oneIn(4) {
		k.proposeAndReview(k.browser, "add_entry", object{"amount": ruleBound + 1}, "draft")
		return
	}
	mark := k.mark()
	k.decide(mark, "rule")
	k.call(k.browser, "add_entry", object{"mark": mark, "amount": ruleBound})
}

func (k *clerk) converse() (path string, acknowledged bool) {
	answer, acknowledged := k.post(k.browser, "/conversations", object{"agent": ""})
	if path = "/conversations/" + answer.Text("id"); acknowledged {
		k.note(func(w *witnessed) { w.Conversations[path] = k.browser })
	}
	return path, acknowledged
}

// form saves a draft twice, and mostly submits it.
func (k *clerk) form() {
	conversation, acknowledged := k.converse()
	if !acknowledged {
		return
	}
	form, acknowledged := k.post(k.browser, conversation+"/forms", object{"key": "skill:claims:claim"})
	path, saved := "/forms/"+form.Text("id"), savedDraft{Owner: k.browser}
	for i := 0; i < 2 && acknowledged; i++ {
		saved.Unanswered = k.mark()
		form, acknowledged = k.post(k.browser, path+"/commands", object{"revision": form.Value("revision"), "action": "save", "values": object{"mark": saved.Unanswered}})
		if acknowledged {
			saved.Mark = saved.Unanswered
		}
		k.note(func(w *witnessed) { w.Drafts[path] = saved })
	}
	if acknowledged && !k.oneIn(5) {
		k.decide(saved.Mark, "form")
		k.click(path+"/commands", object{"revision": form.Value("revision"), "action": "next"})
	}
}

// chat sends messages, follows each turn to its end, and continues one that was cut short.
func (k *clerk) chat() {
	path, acknowledged := k.converse()
	for i := 0; i < 3 && acknowledged; i++ {
		mark := k.mark()
		k.decide(mark, "rule")
		begun, sent := k.post(k.browser, path+"/messages", object{"text": mark})
		if sent {
			k.note(func(w *witnessed) { w.Messages[eventPlace{path, decodeAt[int](begun, "seq")}] = mark })
		}
		for tries := 0; sent && tries < 3 && !k.follow(path, decodeAt[int](begun, "seq")); tries++ {
			begun, sent = k.post(k.browser, path+"/retry", nil)
		}
	}
}

// follow notes the events of a turn as they are streamed, and reports whether it saw the turn finish.
func (k *clerk) follow(path string, first int) (done bool) {
	if browser := k.routed(k.browser); browser != nil {
		readEvents(browser, path, first-1, func(event eventSeen) bool {
			k.note(func(w *witnessed) { w.Streamed[eventPlace{path, event.Seq}] = event })
			done = event.Status == "done"
			return event.Type != "end"
		})
	}
	return done
}

// readEvents gives each event after a number to more, until that is false or the stream breaks.
func readEvents(c *client, conversation string, after int, more func(eventSeen) bool) {
	response, err := c.Open(http.MethodGet, fmt.Sprint(conversation, "/events?after=", after), nil)
	if err != nil {
		return
	}
	defer response.Body.Close()
	for event, err := range sse.Read(response.Body, nil) {
		if seen := decodeAt[eventSeen](reply{Body: []byte(event.Data)}, ""); err != nil || seen.Seq > 0 && !more(seen) {
			return
		}
	}
}

var markPattern = regexp.MustCompile(`^mark-chat-\d+-\d+`)

// newEagerModel answers each message with a read and an entry that has the message's mark, and then says so.
// Like a real one, it tries again if it is told that its call broke off.
func newEagerModel(t *testing.T) *modeltest.Server {
	model := modeltest.New(t)
	var next modeltest.Reply
	next.From = func(request modeltest.Request) modeltest.Reply {
		model.Script(next)
		brokeOff := false
		for _, message := range slices.Backward(request.Messages()) {
			if message.Role == "tool" && !brokeOff {
				if brokeOff = strings.Contains(message.Content, "call_abandoned"); !brokeOff {
					break
				}
			} else if mark := markPattern.FindString(message.Content); mark != "" {
				return modeltest.Reply{Text: "One moment.", Calls: []modeltest.Call{{Name: "get_account", Arguments: `{"id":1}`},
					{Name: "add_entry", Arguments: fmt.Sprintf(`{"mark":%q,"amount":1}`, mark)}}}
			}
		}
		return modeltest.Say("It is entered.")
	}
	model.Script(slices.Repeat([]modeltest.Reply{next}, 100)...) // more than can be asked at once
	return model
}
