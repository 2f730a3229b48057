package tests

import (
	"crypto/sha256"
	"database/sql"
	"flag"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/countersign/countersign/internal/assistant/model"
	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/db"
	"github.com/countersign/countersign/internal/exact"
	"github.com/countersign/countersign/internal/secret"
)

var (
	installations = flag.String("installations", "", "a folder that keeps the benchmarks' generated installations from run to run")
	largeEntries  = flag.Int("entries", 2_000_000, "the length of the large installation's audit log")
)

// size is that of a generated installation.
type size struct {
	name                           string
	capabilities, members, entries int
}

func large() size { return size{"large", 5000, 5000, *largeEntries} }
func tenth() size { return size{"tenth", 500, 500, *largeEntries / 10} }

const (
	loggedDays = 90
	// entriesPerCommit share their time, and are followed by a checkpoint.
	entriesPerCommit = 500
	// nowhere is the address of a system that is never called.
	nowhere = "https://system.invalid"
)

// installation returns a server of a size that has yet to be started. Its data is generated unless
// it was kept from today and from the same schema. It has the members and the CRM of [serveBundle] too.
func (z size) installation(b *testing.B) *server {
	b.Helper()
	root, postgres := *installations, os.Getenv("COUNTERSIGN_TEST_DATABASE")
	if root == "" {
		root = buildFolder
	}
	folder := must(filepath.Abs(filepath.Join(root, map[bool]string{true: "sqlite", false: "postgres"}[postgres == ""], z.name)))
	s := &server{t: b, Data: folder, Storage: []string{"--data", folder}, URL: "http://127.0.0.1:0"}
	source, schema := filepath.Join(folder, "countersign.db"), fmt.Sprintf("bench_%s_%.4x", z.name, sha256.Sum256([]byte(*installations)))
	if postgres != "" {
		address := must(url.Parse(postgres))
		query := address.Query()
		query.Set("search_path", schema)
		address.RawQuery = query.Encode()
		source = address.String()
		s.Storage = append(s.Storage, "--database", source)
	}
	stamp := filepath.Join(folder, "generated")
	if kept, _ := os.ReadFile(stamp); string(kept) == z.generation() {
		return s
	}
	noError(b, os.RemoveAll(folder))
	maintain := func(string) {}
	if postgres != "" {
		pool := must(sql.Open("pgx", source))
		defer pool.Close()
		maintain = func(statement string) { must(pool.ExecContext(b.Context(), statement)) }
	}
	maintain("DROP SCHEMA IF EXISTS " + schema + " CASCADE; CREATE SCHEMA " + schema)
	z.configure(b, s)
	z.record(b, s, source)
	maintain("VACUUM ANALYZE audit_entries")
	awaitCounted(b, s.Start(), source)
	s.Stop()
	maintain("VACUUM ANALYZE audit_blocks, audit_block_kinds, usage_counts, usage_traces")
	noError(b, os.WriteFile(stamp, []byte(z.generation()), 0o600))
	return s
}

func (z size) generation() string {
	digest := sha256.New()
	for _, migration := range must(filepath.Glob("../internal/db/migrations/*")) {
		digest.Write(must(os.ReadFile(migration)))
	}
	return fmt.Sprintf("%v %s %x\n", z, time.Now().Format(time.DateOnly), digest.Sum(nil))
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func noError(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func loginOf(member int) string    { return fmt.Sprintf("member%04d", member) }
func codeOf(capability int) string { return fmt.Sprintf("operation_%04d", capability) }

// configure applies a bundle, as an administrator would.
func (z size) configure(b *testing.B, s *server) {
	verbs := [][2]string{{"list", "查询"}, {"search", "搜索"}, {"count", "统计"}, {"export", "导出"}, {"review", "核对"}}
	nouns := [][2]string{{"invoices", "发票"}, {"customers", "客户"}, {"orders", "订单"}, {"contracts", "合同"}, {"assets", "资产"}, {"trips", "出差申请"}, {"stock", "库存"}}
	var members, connections, capabilities []object
	const systems = 4
	connectionOf := func(capability int) int { return capability * systems / z.capabilities }
	for i := range z.members {
		identities := object{}
		for system := range systems {
			if (i+system)%50 != 0 {
				identities[fmt.Sprint("system", system)] = fmt.Sprint(i)
			}
		}
		members = append(members, object{"login": loginOf(i), "name": fmt.Sprint("成员", i), "roles": []string{"member", fmt.Sprint("team", i%40)},
			"manager": map[bool]string{true: loginOf(i / 10)}[i > 0], "identities": identities})
	}
	folder, paths := b.TempDir(), object{}
	for i := range z.capabilities {
		verb, noun, connection := verbs[i%len(verbs)], nouns[i%len(nouns)], fmt.Sprint("system", connectionOf(i))
		path := fmt.Sprintf("/module%d/%s/%s", i, noun[0], verb[0])
		var parameters []object
		for _, name := range []string{"owner", "keyword", "status", "from", "until", "sort", "page", "size"} {
			parameters = append(parameters, object{"name": name, "in": "query", "description": noun[1] + "的" + name, "schema": object{"type": "string"}})
		}
		paths[path] = object{"get": object{"summary": fmt.Sprint(verb[1], noun[1], i), "tags": []string{noun[0]}, "parameters": parameters,
			"description": fmt.Sprintf("按条件%s%s。Use it to %s the %s of module %d.", verb[1], noun[1], verb[0], noun[0], i)}}
		capabilities = append(capabilities, object{"code": codeOf(i), "connection": connection, "operation": "GET " + path, "status": "published", "risk": "read",
			"redact": []string{"phone"}, "scope": object{"kind": "self", "parameter": "owner", "records": "$.list[*]", "ownerField": "owner"}})
		if connectionOf(i+1) != connectionOf(i) {
			noError(b, os.WriteFile(filepath.Join(folder, connection+".json"), exact.Encode(object{"openapi": "3.0.3", "paths": paths}), 0o600))
			connections, paths = append(connections, object{"code": connection, "adapter": "http", "baseUrl": nowhere, "openapi": connection + ".json"}), object{}
		}
	}
	bundle := filepath.Join(folder, "bundle.yaml")
	noError(b, os.WriteFile(bundle, exact.Encode(object{"version": 1, "members": members, "connections": connections, "capabilities": capabilities}), 0o600))
	s.Flags = []string{"--bundle", bundle}
	s.Start().Client().Get("/server").Want(http.StatusOK)
	s.Stop()
	withCRM(s, nowhere).Start().Client().Get("/server").Want(http.StatusOK)
	s.Stop()
	s.Flags = nil
}

// record fills the log through the product's own writer, with turns that are spread evenly over the
// last days. Some members and capabilities are far busier than others, as in any company.
func (z size) record(b *testing.B, s *server, source string) {
	ctx, random := b.Context(), rand.New(rand.NewPCG(1, 2))
	database := must(db.Open(ctx, source))
	defer database.Close()
	log := must(audit.Open(ctx, database, must(secret.Load(filepath.Join(s.Data, "key")))))
	defer log.Close()
	members := must(db.List(ctx, database, db.Text, `SELECT id FROM members WHERE login LIKE 'member%' ORDER BY login`))
	member, capability := rand.NewZipf(random, 1.1, 30, uint64(z.members-1)), rand.NewZipf(random, 1.1, 5, uint64(z.capabilities-1))
	turn := func(tx *audit.Tx) (entries int) {
		tx.Actor = audit.Actor{MemberID: members[member.Uint64()], Door: "chat"}
		conversation, id, agent := db.NewID("con"), db.NewID("trn"), fmt.Sprint("agent", random.IntN(10))
		add := func(action, subject, outcome, reference string, detail object) {
			detail["conversation"], detail["turn"], detail["agent"], detail["microseconds"] = conversation, id, agent, random.IntN(1e6)
			tx.Record(audit.Entry{Action: action, Subject: subject, Outcome: outcome, Reference: reference, Detail: detail})
			entries++
		}
		code := codeOf(int(capability.Uint64()))
		for range 1 + random.IntN(10) {
			if random.IntN(2) == 0 {
				code = codeOf(int(capability.Uint64()))
			}
			add("capability.read", code, map[bool]string{true: "system_failed"}[random.IntN(200) == 0], "", object{"version": 1,
				"arguments": object{"keyword": "远山科技", "page": "1"}, "resultBytes": random.IntN(9000), "resultSha256": fmt.Sprintf("%064x", random.Uint64())})
		}
		if proposal := db.NewID("prp"); random.IntN(10) == 0 {
			add("item.propose", code, "pending", proposal, object{})
			add("item.apply", code, "executing", proposal, object{})
			add("item.outcome", code, "applied", proposal, object{})
		}
		add("conversation.turn", agent, "", "", object{"requests": []model.Spent{{At: tx.Now, Model: "default", InputTokens: random.IntN(9000), OutputTokens: random.IntN(500)}}})
		return entries
	}
	for now, written := time.Now(), 0; written < z.entries; {
		noError(b, log.Write(ctx, audit.Server, func(tx *audit.Tx) error {
			tx.Now = db.At(now.Add(-loggedDays * 24 * time.Hour / time.Duration(z.entries) * time.Duration(z.entries-written)))
			for until := written + entriesPerCommit; written < until; {
				written += turn(tx)
			}
			return nil
		}))
		must(log.Checkpoint(ctx))
	}
}

// awaitCounted returns once the server's background work has caught up with the log.
func awaitCounted(b *testing.B, s *server, source string) {
	database := must(db.Open(b.Context(), source))
	defer database.Close()
	for done := false; !done; time.Sleep(time.Second) {
		select {
		case <-s.ended:
			b.Fatal("the server has ended")
		default:
		}
		noError(b, database.QueryRowContext(b.Context(), `SELECT (SELECT counted FROM usage_cursor) = seq AND COALESCE((SELECT MAX(block) FROM audit_blocks), 0) > seq - 2048
			AND (SELECT COUNT(DISTINCT dimension) FROM usage_counts WHERE unit = 'past 365') = 2 FROM audit_head`).Scan(&done))
	}
}
