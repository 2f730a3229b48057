package tests

import (
	"cmp"
	"encoding/json"
	"flag"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/countersign/countersign/internal/db"
)

var (
	peerURL   = flag.String("peer", "", "the MCP address of another gateway, which leads to -upstream")
	peerToken = flag.String("peer-token", "", "the bearer token that it takes")
)

// gateways are the product and the bare proxy, before one business system.
type gateways struct {
	bare     *process
	proxy    *client
	servers  []*process
	browsers []*client
	tokens   []*client
}

// startGateways starts some nodes of one installation. More than one need PostgreSQL.
func startGateways(b *testing.B, nodes int) gateways {
	upstream := startUpstream(b)
	first := serveBundle(b, upstream)
	if nodes > 1 && !slices.ContainsFunc(first.Storage, db.IsURL) {
		b.Skip("several nodes need COUNTERSIGN_TEST_DATABASE")
	}
	var g gateways
	g.bare, g.proxy = startBareProxy(b, upstream)
	for node := range nodes {
		s := first
		if node > 0 {
			s = (&server{t: b, Env: first.Env, Storage: first.Storage, URL: "http://127.0.0.1:0"}).Start()
		}
		browser := s.SignIn("owner", password)
		g.servers, g.tokens = append(g.servers, s.process), append(g.tokens, pooled(browser.Assistant()))
		g.browsers = append(g.browsers, pooled(browser))
	}
	return g
}

// eachSize runs a benchmark on one node and on two.
func eachSize(b *testing.B, run func(*testing.B, gateways)) {
	for _, nodes := range []int{1, 2} {
		b.Run(fmt.Sprint("nodes=", nodes), func(b *testing.B) { run(b, startGateways(b, nodes)) })
	}
}

func inTurn(list []*client, n int64) *client { return list[n%int64(len(list))] }

func (g gateways) restReads() []contender {
	proxy := pooled(g.proxy.WithToken("unchecked"))
	return []contender{
		{"proxy", func(int64) error { return proxy.Call("crm_list_customers", nil).holding("010-5550") }, []*process{g.bare}},
		{"countersign", func(n int64) error { return inTurn(g.tokens, n).Call("crm_list_customers", nil).holding("[redacted]") }, g.servers},
	}
}

func (g gateways) mcpReads(b *testing.B) []contender {
	var sessions []*client
	for _, token := range g.tokens {
		sessions = append(sessions, mcpSession(b, strings.TrimSuffix(token.Base, "/api/v1")+"/mcp", token.Header.Get("Authorization")))
	}
	calling := func(tool, wanted string, sessions ...*client) func(int64) error {
		return func(n int64) error {
			return inTurn(sessions, n).Post("", json.RawMessage(fmt.Sprintf(
				`{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{"name":%q,"arguments":{}}}`, n, tool))).holding(wanted)
		}
	}
	contenders := []contender{
		{"proxy", calling("list_customers", "010-5550", mcpSession(b, g.proxy.Base+"/mcp", "")), []*process{g.bare}},
		{"countersign", calling("crm_list_customers", "[redacted]", sessions...), g.servers},
	}
	if *peerURL != "" {
		contenders = append(contenders, contender{name: "peer", call: calling("list_customers", "010-5550", mcpSession(b, *peerURL, "Bearer "+*peerToken))})
	}
	return contenders
}

// mcpSession waits for a gateway to answer, since a peer may only start once the business system is there.
func mcpSession(b *testing.B, address, authorization string) *client {
	const revision = "2025-06-18"
	c := pooled(newClient(b, address))
	c.Header = http.Header{"Accept": {"application/json, text/event-stream"}, "Authorization": {authorization}}
	for began := time.Now(); ; time.Sleep(100 * time.Millisecond) {
		opened := c.Post("", object{"jsonrpc": "2.0", "id": 0, "method": "initialize",
			"params": object{"protocolVersion": revision, "capabilities": object{}, "clientInfo": object{"name": "benchmark", "version": "1"}}})
		if opened.Status == http.StatusOK || time.Since(began) > patience {
			if id := opened.Want(http.StatusOK).Header.Get("Mcp-Session-Id"); id != "" {
				c.Header.Set("Mcp-Session-Id", id)
			}
			c.Header.Set("Mcp-Protocol-Version", revision)
			c.Post("", object{"jsonrpc": "2.0", "method": "notifications/initialized"})
			return c
		}
	}
}

// BenchmarkRead checks the token and the arguments, scopes and redacts ten records, and commits an audit entry.
func BenchmarkRead(b *testing.B) {
	eachSize(b, func(b *testing.B, g gateways) {
		b.Run("rest", func(b *testing.B) { contest(b, clients, g.restReads()...) })
		b.Run("mcp", func(b *testing.B) { contest(b, clients, g.mcpReads(b)...) })
	})
}

// BenchmarkOneClient reports the median time of a read as a share of twice the proxy's plus one flush.
func BenchmarkOneClient(b *testing.B) {
	g := startGateways(b, 1)
	run := func(b *testing.B, contenders []contender) {
		results, flush := contest(b, 1, contenders...), flushTime(b)
		b.ReportMetric(milliseconds(flush), "ms/flush")
		b.ReportMetric(float64(results[1].p50)/float64(2*results[0].p50+flush), "p50/allowed")
	}
	b.Run("rest", func(b *testing.B) { run(b, g.restReads()) })
	b.Run("mcp", func(b *testing.B) { run(b, g.mcpReads(b)) })
}

// flushTime is the median time that this disk takes to make one page durable.
func flushTime(b *testing.B) time.Duration {
	file, err := os.Create(filepath.Join(b.TempDir(), "page"))
	if err != nil {
		b.Fatal(err)
	}
	defer file.Close()
	return contender{name: "flush", call: func(n int64) error {
		_, err := file.WriteAt(fmt.Appendf(nil, "%4096d", n), 0)
		return cmp.Or(err, file.Sync())
	}}.drive(b, 1, *roundLength/3).p50
}

// BenchmarkWrite proposes and applies a previewed update, for which the business system sees two reads and a write.
func BenchmarkWrite(b *testing.B) {
	eachSize(b, func(b *testing.B, g gateways) {
		contest(b, clients, contender{"proxy", func(n int64) error {
			path := fmt.Sprint("/customers/", n)
			return cmp.Or(g.proxy.Get(path).holding("010-5550"), g.proxy.Get(path).holding("010-5550"),
				g.proxy.Do(http.MethodPatch, path, object{"name": "x"}).holding("010-5550"))
		}, []*process{g.bare}}, contender{"countersign", func(n int64) error {
			proposed := inTurn(g.tokens, n).Call("crm_update_customer", object{"id": n, "name": "x"})
			var answer struct {
				Proposal struct {
					ID    string
					Items []struct {
						ID       string `json:"id"`
						Revision int    `json:"revision"`
					}
				}
			}
			if err := cmp.Or(proposed.holding(`"state":"pending"`), json.Unmarshal(proposed.Body, &answer)); err != nil {
				return err
			}
			return inTurn(g.browsers, n+1).Post("/proposals/"+answer.Proposal.ID+"/apply", object{"items": answer.Proposal.Items}).holding(`"state":"applied"`)
		}, g.servers})
	})
}
