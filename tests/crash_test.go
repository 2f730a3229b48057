//go:build unix

package tests

import (
	"context"
	"flag"
	"maps"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"
)

var (
	crashKills    = flag.Int("crash.kills", 12, "how often TestCrashes kills a node")
	crashSeed     = flag.Uint64("crash.seed", 1, "the seed of its load and its faults")
	crashPostgres = flag.Bool("crash.postgres", os.Getenv("COUNTERSIGN_TEST_DATABASE") != "", "run it on two nodes and a PostgreSQL of its own")
)

const (
	// longestLife is how many replies the members may get between two kills.
	longestLife = 24
	// The faults of storage come in these rounds. They begin early, so that the short form has both.
	fullDiskEvery, firstFullDisk = 40, 4
	restartEvery, firstRestart   = 20, 2
)

// TestCrashes kills the product under load, and compares what it kept with what the
// business system and the members saw. docs/proof.md has the method and the long form.
func TestCrashes(t *testing.T) {
	o := newOrdeal(t)
	ctx, stop := context.WithCancel(t.Context())
	var working sync.WaitGroup
	defer working.Wait()
	defer stop()
	working.Go(func() { o.crowd.Work(ctx) })
	eventually(t, "a write has arrived by every way", o.hasEveryWay)

	for round := 1; o.kills.Load() < int64(*crashKills); round++ {
		if o.strike(round); round%100 == 0 {
			t.Logf("%s: %d kills, %d writes", time.Now().Format(time.TimeOnly), o.kills.Load(), len(o.books.Log()))
		}
	}
	stop()
	working.Wait()
	o.settle()

	e := o.gather()
	o.report(e)
	for kind, instances := range e.check() {
		t.Errorf("%s, %d times:\n%s", kind, len(instances), strings.Join(instances[:min(len(instances), 10)], "\n"))
	}
	if !t.Failed() {
		wantForgeriesFound(t, e)
	}
	wantCommand(t, 0, "The chain is whole", append([]string{"audit", "verify"}, o.nodes[0].Storage...)...)
}

// ordeal is an installation at work, and all that can be done to it.
type ordeal struct {
	t     *testing.T
	dice  *rand.Rand
	disk  *disk
	nodes []*server
	// database is nil on SQLite.
	database *cluster
	books    *books
	crowd    *crowd

	kills atomic.Int64
	// faults counts what has been done, by name.
	faults map[string]int
}

func newOrdeal(t *testing.T) *ordeal {
	o := &ordeal{t: t, dice: diceFor(*crashSeed, "faults"), disk: newDisk(t), faults: map[string]int{}}
	o.books = newBooks(t, *crashSeed, &o.kills)
	folder := t.TempDir()
	if err := os.CopyFS(folder, os.DirFS("testdata/crash")); err != nil {
		t.Fatal(err)
	}
	bundle := filepath.Join(folder, "bundle.yaml")
	text, _ := os.ReadFile(bundle)
	write(t, bundle, strings.NewReplacer("BOOKS_URL", o.books.URL, "MODEL_URL", newEagerModel(t).URL).Replace(string(text)))

	first := &server{t: t, Flags: []string{"--bundle", bundle}, Env: []string{"PASSWORD=" + password}, Data: filepath.Join(o.disk.Path, "data")}
	first.Storage, o.nodes = []string{"--data", first.Data}, []*server{first}
	if *crashPostgres {
		o.database = newCluster(t, o.disk)
		first.Storage = append(first.Storage, "--database", o.database.URL)
		o.nodes = append(o.nodes, first.Node())
	}
	o.crowd = &crowd{seed: *crashSeed, addresses: make([]atomic.Pointer[string], len(o.nodes)), seen: newWitnessed()}
	o.startAll()
	for _, login := range []string{"admin", "wei"} {
		browser := first.SignIn(login, password)
		o.crowd.browsers, o.crowd.tokens = append(o.crowd.browsers, browser), append(o.crowd.tokens, browser.Assistant())
		version := browser.Get("/rules/capabilities?q=add_entry").Value("items.0.version")
		for range 1 + *crashKills/200 { // a rule applies 1,000 items a day at most
			browser.Post("/rules", object{"capability": "add_entry", "version": version, "fields": []string{"mark", "amount"}, "dailyCap": 1000, "days": 2,
				"conditions": []object{{"field": "amount", "operator": "atMost", "values": []string{strconv.Itoa(ruleBound)}}}}).Want(http.StatusOK)
		}
	}
	return o
}

func (o *ordeal) hasEveryWay() bool {
	arrived := map[string]bool{}
	for _, write := range o.books.Log() {
		arrived[strings.Split(write.Mark, "-")[1]] = true
	}
	return len(arrived) == len(errands)-1 // all but reading
}

// strike lets the nodes work, and then kills one, with any fault that is due.
func (o *ordeal) strike(round int) {
	o.live()
	switch {
	case round%fullDiskEvery == firstFullDisk && o.disk.CanFill:
		o.fillDisk()
	case round%restartEvery == firstRestart && o.database != nil:
		o.restartDatabase()
	}
	victim := o.dice.IntN(len(o.nodes))
	o.kill(victim)
	// The last kill takes every node. One that could not record an outcome would keep the test waiting for the attempt's deadline.
	if last := o.kills.Load() >= int64(*crashKills-1); len(o.nodes) > 1 && (o.dice.IntN(10) == 0 || last) {
		o.faults["kills of both nodes"]++
		o.kill(1 - victim)
	} else if o.dice.IntN(10) == 0 && !last {
		o.faults["kills during start-up"]++
		o.launch(victim)
		time.Sleep(someOf(o.dice, 100*time.Millisecond))
		o.kill(victim)
	}
	o.startAll()
}

func (o *ordeal) live() {
	until := o.crowd.replies.Load() + o.dice.Int64N(longestLife)
	eventually(o.t, "the members got their replies", func() bool { return o.crowd.replies.Load() >= until })
	longest := 20 * time.Millisecond
	if o.dice.IntN(25) == 0 {
		longest = 3 * time.Second // time for sweeps and look-ups, which begin after a second
	}
	time.Sleep(someOf(o.dice, longest))
}

var (
	panicked = regexp.MustCompile(`(?i)panic|fatal error`)
	noSpace  = regexp.MustCompile(`disk is full|No space left on device|I/O error \(4874\)`) // the last when SQLite cannot grow its log's index
)

func (o *ordeal) kill(i int) {
	node := o.nodes[i]
	if node.Ended() {
		o.t.Fatalf("a node ended by itself:\n%s", node.Output())
	}
	o.crowd.addresses[i].Store(nil)
	o.kills.Add(1)
	if node.Kill(); panicked.MatchString(strings.ReplaceAll(node.Output(), "PANIC:", "")) { // that one is PostgreSQL's
		o.t.Errorf("a node panicked:\n%s", node.Output())
	}
}

// launch takes a new port each time, since another program may have the last one by now.
func (o *ordeal) launch(i int) {
	o.nodes[i].URL = "http://127.0.0.1:0"
	o.nodes[i].Launch()
}

func (o *ordeal) start(i int) (ready bool) {
	o.launch(i)
	address, ready := o.nodes[i].Prints(readyLine)
	if ready {
		o.nodes[i].URL = address
		o.crowd.addresses[i].Store(&address)
	}
	return ready
}

// startAll starts the nodes that are down, which must need no repair.
func (o *ordeal) startAll() {
	for i, node := range o.nodes {
		if o.crowd.addresses[i].Load() == nil && !o.start(i) {
			o.t.Fatalf("a node did not start:\n%s", node.Output())
		}
	}
}

// fillDisk keeps the disk full until the database has run into that, and for a while longer.
// Half of the time a node is killed and started meanwhile. Otherwise the nodes must get over it by themselves.
func (o *ordeal) fillDisk() {
	storage := o.nodes[0].process
	if o.database != nil {
		storage = o.database.process
	}
	before, makeRoom := len(storage.Output()), o.disk.Fill()
	eventually(o.t, "the database ran out of space", func() bool { return noSpace.MatchString(storage.Output()[before:]) })
	o.faults["full disks"]++
	if o.live(); o.dice.IntN(2) == 0 {
		o.faults["kills on a full disk"]++
		if o.kill(0); !o.start(0) {
			o.faults["starts that a full disk prevented"]++
			o.nodes[0].Kill()
		}
	}
	makeRoom()
	if o.database != nil && strings.Contains(storage.Output()[before:], "PANIC") {
		o.faults["database crashes on a full disk"]++
		o.database.End(syscall.SIGQUIT)
		o.database.Start()
	}
	o.startAll()
	o.awaitRecovery()
}

func (o *ordeal) restartDatabase() {
	if o.dice.IntN(3) == 0 {
		o.faults["database restarts, fast"]++
		o.database.End(syscall.SIGINT)
	} else {
		o.faults["database restarts, immediate"]++
		o.database.End(syscall.SIGQUIT)
	}
	o.database.Start()
	o.awaitRecovery()
}

// awaitRecovery shows that each node can commit again, without having been restarted for it.
func (o *ordeal) awaitRecovery() {
	for _, node := range o.nodes {
		eventually(o.t, "a node got over the fault", func() bool {
			return o.crowd.tokens[0].At(node).Call("get_account", object{"id": 1}).Status == http.StatusOK
		})
	}
	o.live()
}

// settle waits for the nodes to end what the dead ones began, and then has the members discard what still waits for them.
// What is still under way after that is the check's to report.
func (o *ordeal) settle() {
	for _, browser := range o.crowd.browsers {
		browser = browser.At(o.nodes[0])
		for deadline := time.Now().Add(patience); time.Now().Before(deadline); time.Sleep(100 * time.Millisecond) {
			if everyPage[proposalSeen](browser, "/proposals?state=executing&") == nil &&
				!slices.ContainsFunc(everyPage[struct{ Turn string }](browser, "/conversations?"), func(c struct{ Turn string }) bool { return c.Turn != "" }) {
				break
			}
		}
		for _, proposal := range everyPage[proposalSeen](browser, "/proposals?state=pending,stale&") {
			var ids []string
			for _, item := range proposal.Items {
				ids = append(ids, item.ID)
			}
			browser.Post("/proposals/"+proposal.ID+"/discard", object{"items": ids}).Want(http.StatusOK)
		}
	}
}

// gather reads again if a look-up has settled an item meanwhile. The books help no more of them, so that ends.
func (o *ordeal) gather() evidence {
	o.books.Closed.Store(true)
	lastSettled := func() string {
		return o.crowd.browsers[0].At(o.nodes[0]).Get("/admin/audit?action=item.settle&limit=1").Want(http.StatusOK).Text("items.0.seq")
	}
	for {
		before, kept := lastSettled(), gatherKept(o.nodes[0], o.crowd.browsers, o.crowd.seen)
		if lastSettled() == before {
			return evidence{o.books.Log(), o.crowd.seen, kept}
		}
	}
}

func (o *ordeal) report(e evidence) {
	cutting, cut := map[int64]bool{}, 0
	for _, write := range e.Writes {
		if write.CutBy > 0 {
			cutting[write.CutBy] = true
			cut++
		}
	}
	logf := o.t.Logf
	logf("seed %d, %d nodes: %d kills, of which %d caught %d writes in flight; %v", *crashSeed, len(o.nodes), o.kills.Load(), len(cutting), cut, o.faults)
	logf("%d writes, by way %s, by fate %s", len(e.Writes), countsBy(e.Writes, func(a arrival) string { return e.Seen.Decisions[a.Mark].Way }),
		countsBy(e.Writes, func(a arrival) string { return string(a.Fate) }))
	logf("%d items: %s", len(e.Kept.Items), countsBy(slices.Collect(maps.Values(e.Kept.Items)), func(item itemSeen) string { return item.State }))
	logf("acknowledged: %d reads, %d messages, %d streamed events, %d forms", len(e.Seen.Reads), len(e.Seen.Messages), len(e.Seen.Streamed), len(e.Seen.Drafts))
	logf("events: %s", countsBy(slices.Collect(maps.Values(e.Kept.Events)), func(event eventSeen) string { return strings.TrimSpace(event.Type + " " + event.Status) }))
	logf("%d audit entries: %s", len(e.Kept.Audit), countsBy(e.Kept.Audit, func(entry entryKept) string { return entry.Action }))
	logf("replies, with 0 for none: %v", e.Seen.Replies)
}
