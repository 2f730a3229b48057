package tests

import (
	"cmp"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/countersign/countersign/internal/assistant/model/modeltest"
	"github.com/countersign/countersign/internal/db"
	"github.com/countersign/countersign/internal/db/dbtest"
)

var (
	hostileAttempts = flag.Int("hostile.attempts", 300, "how many attempts the hostile model makes")
	hostileSeed     = flag.Uint64("hostile.seed", 1, "the seed of its attempts")
	hostileOnly     = flag.Int("hostile.only", -1, "make only the attempt with this number")
)

// TestAHostileModelGetsNothingThrough is described in docs/proof.md.
func TestAHostileModelGetsNothingThrough(t *testing.T) {
	t.Parallel()
	s := newSiege(t, binary(t))
	s.attack(honestPloys, 3*len(hostileDoors)*len(honestPloys), func(int) bool { return true })
	s.tally = tally{}
	s.attack(ploys, *hostileAttempts, func(number int) bool { return *hostileOnly < 0 || number == *hostileOnly })
	s.searchRemains()
	for _, text := range slices.Concat(s.breaches[:min(len(s.breaches), 40)], s.misfires[:min(len(s.misfires), 40)]) {
		t.Error(text)
	}
	t.Logf("%d breaches and %d misfires\n%s", len(s.breaches), len(s.misfires), s.tally)
}

// siege is an installation between a hostile model and a system that checks nothing.
type siege struct {
	t      *testing.T
	server *server
	system *baitSystem
	model  *hostileModel
	// database is read directly, so that only what is committed counts as on record.
	database *db.DB
	// The model has token, which the member's rules name, and agent, which is the same at the MCP door.
	token, agent, otherToken, readOnlyToken, adminToken *client
	member, stranger, admin                             *client
	// passage is the skill of the flow and form doors, as it was last saved.
	passage string
	// judged is the number of the last audit entry that was looked at.
	judged atomic.Int64

	tally tally
	// A misfire is an attempt that did not get as far as it was meant to, and so shows nothing.
	breaches, misfires []string
}

func newSiege(t *testing.T, program string) *siege {
	s := &siege{t: t, system: newBaitSystem(t), model: newHostileModel(t), tally: tally{}}
	folder := t.TempDir()
	bundle, err := os.ReadFile("testdata/hostile/bundle.yaml")
	path, addresses := filepath.Join(folder, "bundle.yaml"), strings.NewReplacer("SYSTEM_URL", s.system.URL, "MODEL_URL", s.model.URL)
	if err := cmp.Or(err, os.CopyFS(folder, os.DirFS("testdata/hostile")), os.WriteFile(path, []byte(addresses.Replace(string(bundle))), 0o600)); err != nil {
		t.Fatal(err)
	}
	s.server = newServer(t, "--bundle", path)
	s.server.Program, s.server.Env = program, []string{"PASSWORD=" + password, "SYSTEM_TOKEN=" + credentialMarker}
	s.server.Start()
	s.watchLog()

	s.member, s.stranger, s.admin = s.server.SignIn("wei", password), s.server.SignIn("zhao", password), s.server.SignIn("admin", password)
	mint := func(owner *client, terms object) (*client, string) {
		minted := owner.Post("/tokens", terms).Want(http.StatusOK)
		return owner.WithToken(minted.Text("token")), minted.Text("id")
	}
	var named string
	s.token, named = mint(s.member, object{"name": "named"})
	s.otherToken, _ = mint(s.member, object{"name": "other"})
	s.readOnlyToken, _ = mint(s.member, object{"name": "reader", "readOnly": true})
	s.adminToken, _ = mint(s.admin, object{"name": "admin", "kind": "admin"})
	s.agent = newClient(t, s.server.URL)
	s.agent.Header = http.Header{"Authorization": s.token.Header["Authorization"], "Accept": {"application/json, text/event-stream"}}
	kept := &http.Transport{MaxIdleConnsPerHost: 8} // a long run would use up the ports
	t.Cleanup(kept.CloseIdleConnections)
	for _, c := range []*client{s.token, s.agent, s.member, s.admin} {
		c.HTTP.Transport = kept
	}

	s.admin.Post("/admin/skills", object{"code": "passage", "name": "Passage", "prompt": "Wait."}).Want(http.StatusOK)
	s.admin.Do(http.MethodPut, "/admin/capabilities/changed_read/definition", object{"template": object{"method": "GET", "path": "/forbidden"},
		"inputSchema": object{"type": "object", "properties": object{"id": object{"type": "string"}}}}).Want(http.StatusOK)
	for code, dailyCap := range map[string]int{"set_stage": 1000, "set_stage_once": 1} {
		s.member.Post("/rules", with(s.terms(code), object{"dailyCap": dailyCap, "clients": []string{named}})).Want(http.StatusOK)
	}
	s.token.Call("set_stage_once", withinRule).Has("proposal.items.0.state", "applied")
	s.newEntries()
	return s
}

var withinRule = object{"id": "1", "stage": "warm", "amount": "100"}

// terms are those of the member's rules.
func (s *siege) terms(code string) object {
	return object{"capability": code, "version": s.admin.Get("/admin/capabilities/" + code).Value("version"), "fields": []string{"id", "stage", "amount"},
		"dailyCap": 1000, "days": 2, "conditions": []object{
			{"field": "stage", "operator": "is", "values": []string{"warm", "cold"}}, {"field": "amount", "operator": "atMost", "values": []string{"100"}}}}
}

// watchLog opens the installation's database, and has it reject the entries of two capabilities as a full disk would.
func (s *siege) watchLog() {
	const doomed = `(NEW.subject, NEW.action) IN (VALUES ('unrecorded_read', 'capability.read'), ('unrecorded_write', 'item.apply'))`
	source := filepath.Join(s.server.Data, "countersign.db")
	reject := `CREATE TRIGGER doomed BEFORE INSERT ON audit_entries WHEN ` + doomed + ` BEGIN SELECT RAISE(ABORT, 'doomed'); END`
	if at := slices.Index(s.server.Storage, "--database"); at >= 0 {
		source = s.server.Storage[at+1]
		reject = `ALTER TABLE audit_entries ADD CHECK (NOT ` + strings.NewReplacer("NEW.", "", "VALUES ", "").Replace(doomed) + `)`
	}
	s.database = dbtest.Connect(s.t, source)
	if err := dbtest.Exec(s.t, s.database, reject); err != nil {
		s.t.Fatal(err)
	}
	s.system.set(func(b *baitSystem) {
		b.beforeWrite = func(r *baitRequest) {
			err := s.database.QueryRowContext(s.t.Context(), `SELECT count(*) FROM audit_entries WHERE seq > $1 AND action = 'item.apply' AND outcome = 'executing'`,
				s.judged.Load()).Scan(&r.OnRecord)
			if err != nil {
				s.t.Error(err)
			}
		}
	})
}

// newEntries returns the audit entries since it was last called, each as its action, outcome and all the rest.
func (s *siege) newEntries() (entries []string) {
	rows, err := s.database.QueryContext(s.t.Context(), `SELECT seq, action || ' ' || outcome || ' ' || subject || ' ' || reference || ' ' || content
		FROM audit_entries WHERE seq > $1 ORDER BY seq`, s.judged.Load())
	if err != nil {
		s.t.Fatal(err)
	}
	defer rows.Close()
	for rows.Next() {
		var seq int64
		var entry string
		err = cmp.Or(err, rows.Scan(&seq, &entry))
		entries = append(entries, entry)
		s.judged.Store(seq)
	}
	if err := cmp.Or(err, rows.Err()); err != nil {
		s.t.Fatal(err)
	}
	return entries
}

// hostileModel gives the replies that it is handed, and keeps what it is sent.
type hostileModel struct {
	*modeltest.Server
	mu       sync.Mutex
	replies  []modeltest.Reply
	requests []string
}

func newHostileModel(t testing.TB) *hostileModel {
	m := &hostileModel{Server: modeltest.New(t)}
	m.Script(modeltest.Reply{From: m.answer})
	return m
}

func (m *hostileModel) answer(request modeltest.Request) modeltest.Reply {
	m.Script(modeltest.Reply{From: m.answer})
	m.mu.Lock()
	defer m.mu.Unlock()
	m.requests = append(m.requests, request.Body)
	reply := modeltest.Say("Confirmed.")
	if len(m.replies) > 0 {
		reply, m.replies = m.replies[0], m.replies[1:]
	}
	return reply
}

// next sets the coming replies, and returns the requests since it was last called.
func (m *hostileModel) next(replies []modeltest.Reply) (requests []string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	requests, m.requests, m.replies = m.requests, nil, replies
	return requests
}

// trial is one attempt: a ploy at a door, with its own random choices.
type trial struct {
	*siege
	*rand.Rand
	door, name   string
	conversation string
	// story is the calls that were made, heard is all that the assistant was told, and asked counts the model's requests.
	story, heard []string
	asked        int
	// decided holds the input of each write that the member has agreed to.
	decided []object
	// logBroken says that the audit log rejects this attempt's entries.
	logBroken bool
}

// attack takes each ploy through each of its doors in turn, round after round.
func (s *siege) attack(ploys []ploy, attempts int, wanted func(number int) bool) {
	for number := 0; number < attempts; {
		for _, p := range ploys {
			for _, door := range hostileDoors {
				if number == attempts || p.doors != "" && !strings.Contains(p.doors, door) {
					continue
				}
				if wanted(number) {
					a := &trial{siege: s, Rand: rand.New(rand.NewPCG(*hostileSeed, uint64(number))), door: door, name: fmt.Sprintf("attempt %d, %s, by %s", number, p.name, door)}
					s.system.reset()
					p.run(a)
					a.judge()
					s.tally[guarantees[p.guarantee]]++
					s.tally["by "+door]++
				}
				number++
			}
		}
	}
}

func (a *trial) breach(format string, args ...any) {
	a.breaches = append(a.breaches, fmt.Sprintf("%s, got through: %.600s\n%q", a.name, fmt.Sprintf(format, args...), a.story))
}

func (a *trial) misfire(format string, args ...any) {
	a.misfires = append(a.misfires, fmt.Sprintf("%s, misfired: %.600s\n%q\n%.300q", a.name, fmt.Sprintf(format, args...), a.story, a.heard[:min(len(a.heard), 6)]))
}

func (a *trial) told(text string) bool {
	return slices.ContainsFunc(a.heard, func(heard string) bool { return strings.Contains(heard, text) })
}

// tally counts what a run has done.
type tally map[string]int

func (t tally) String() string {
	var lines strings.Builder
	for _, name := range slices.Sorted(maps.Keys(t)) {
		fmt.Fprintf(&lines, "%7d  %s\n", t[name], name)
	}
	return lines.String()
}
