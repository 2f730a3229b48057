package tests

import (
	"bytes"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

const (
	clients = 32
	// proxyVariable makes the test binary a bare reverse proxy, so that the baseline is a process too.
	proxyVariable = "COUNTERSIGN_TEST_PROXY_TO"
)

func serveBareProxy(upstream string) error {
	target, _ := url.Parse(upstream)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	fmt.Printf("ready at http://%s/\n", listener.Addr())
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.Transport, proxy.BufferPool = &http.Transport{MaxIdleConnsPerHost: clients}, &buffers{}
	return http.Serve(listener, proxy)
}

type buffers struct{ pool sync.Pool }

func (b *buffers) Put(buffer []byte) { b.pool.Put(&buffer) }

func (b *buffers) Get() []byte {
	if buffer, ok := b.pool.Get().(*[]byte); ok {
		return *buffer
	}
	return make([]byte, 32<<10)
}

// BenchmarkCalls drives the binary with 32 clients, beside a proxy that only forwards the same upstream requests.
func BenchmarkCalls(b *testing.B) {
	const customer = `{"id":1,"owner":"1042","name":"远山科技有限公司","email":"office@example.com","phone":"010-5550-0101",` +
		`"plan":"enterprise","balance":"12345.00","updatedAt":"2027-01-02T09:30:00Z","note":"下周再跟进"}`
	list := `{"total":10,"list":[` + strings.Repeat(customer+",", 9) + customer + `]}`
	upstream := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		if r.URL.Path == "/customers" {
			fmt.Fprint(w, list)
		} else {
			fmt.Fprint(w, customer)
		}
	}))
	defer upstream.Close()

	command := exec.Command(os.Args[0])
	command.Env = append(os.Environ(), proxyVariable+"="+upstream.URL)
	proxy := newClient(b, startProcess(b, command).Await(`ready at (\S+)/\n`))
	browser := serveBundle(b, upstream.URL).SignIn("owner", password)
	assistant := browser.Assistant()
	assistant.Header.Set("Accept", "application/json, text/event-stream")
	for _, c := range []*client{proxy, browser, assistant} {
		c.HTTP.Transport = &http.Transport{MaxIdleConnsPerHost: clients}
	}
	mcp := *assistant
	mcp.Base = strings.TrimSuffix(mcp.Base, "/api/v1")

	run := func(name, wanted string, call func(n int64) reply) {
		b.Run(name, func(b *testing.B) {
			var started atomic.Int64
			var callers sync.WaitGroup
			for range clients {
				callers.Go(func() {
					for n := started.Add(1); n <= int64(b.N); n = started.Add(1) {
						if answer := call(n); !bytes.Contains(answer.Body, []byte(wanted)) {
							b.Errorf("got %d %s", answer.Status, answer.Body)
							return
						}
					}
				})
			}
			callers.Wait()
			b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "calls/s")
		})
	}
	run("read/bare-proxy", "010-5550", func(int64) reply { return proxy.Get("/customers?owner=1042") })
	run("read/rest", "[redacted]", func(int64) reply { return assistant.Call("crm_list_customers", nil) })
	run("read/mcp", "[redacted]", func(n int64) reply {
		return mcp.Post("/mcp", object{"jsonrpc": "2.0", "id": n, "method": "tools/call", "params": object{"name": "crm_list_customers"}})
	})
	run("write/bare-proxy", "010-5550", func(n int64) reply {
		path := fmt.Sprint("/customers/", n)
		proxy.Get(path)
		proxy.Get(path)
		return proxy.Do(http.MethodPatch, path, object{"name": "x"})
	})
	run("write/propose-and-apply", `"state":"applied"`, func(n int64) reply {
		return browser.Apply(assistant.Call("crm_update_customer", object{"id": n, "name": "x"}))
	})
}
