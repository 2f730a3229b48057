package tests

import (
	"encoding/json"
	"flag"
	"fmt"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/countersign/countersign/internal/exact"
)

// partVariable makes the test binary one part of a benchmark, so that each part is a process of its own.
const partVariable = "COUNTERSIGN_TEST_PART"

var upstreamAddress = flag.String("upstream", "127.0.0.1:0", "where the benchmarks' business system listens, for a peer to reach it")

// startUpstream starts a business system that does as little as it can.
func startUpstream(b *testing.B) (address string) {
	_, address = startPart(b, *upstreamAddress, "")
	return address
}

// startBareProxy starts the baseline: one hop that does no work.
func startBareProxy(b *testing.B, upstream string) (*process, *client) {
	p, address := startPart(b, "127.0.0.1:0", upstream)
	return p, pooled(newClient(b, address))
}

func startPart(b *testing.B, listen, forwardTo string) (p *process, address string) {
	command := exec.Command(os.Args[0])
	command.Env = append(os.Environ(), partVariable+"="+listen+" "+forwardTo)
	p = startProcess(b, command)
	return p, p.Await(`ready at (\S+)/\n`)
}

func servePart(part string) error {
	listen, forwardTo, _ := strings.Cut(part, " ")
	listener, err := net.Listen("tcp", listen)
	if err != nil {
		return err
	}
	fmt.Printf("ready at http://%s/\n", listener.Addr())
	if forwardTo == "" {
		return http.Serve(listener, customers())
	}
	target, _ := url.Parse(forwardTo)
	return http.Serve(listener, &httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) { r.SetURL(target) },
		Transport: &http.Transport{MaxIdleConnsPerHost: 2 * clients}, BufferPool: &copyBuffers{}})
}

type copyBuffers struct{ pool sync.Pool }

func (b *copyBuffers) Put(buffer []byte) { b.pool.Put((*[32 << 10]byte)(buffer)) }

func (b *copyBuffers) Get() []byte {
	if buffer, ok := b.pool.Get().(*[32 << 10]byte); ok {
		return buffer[:]
	}
	return make([]byte, 32<<10)
}

// customers serves ten records, 2 KB in all, over REST and as the MCP tool list_customers.
func customers() http.Handler {
	const customer = `{"id":1,"owner":"1042","name":"远山科技有限公司","email":"office@example.com","phone":"010-5550-0101",` +
		`"plan":"enterprise","balance":"12345.00","updatedAt":"2027-01-02T09:30:00Z","note":"下周再跟进"}`
	list := `{"total":10,"list":[` + strings.Repeat(customer+",", 9) + customer + `]}`
	answer := func(w http.ResponseWriter, text string) {
		w.Header().Set("Content-Type", "application/json")
		w.Header().Set("Content-Length", strconv.Itoa(len(text)))
		fmt.Fprint(w, text)
	}
	results := map[string]string{
		"initialize": `{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"crm","version":"1"}}`,
		"tools/list": `{"tools":[{"name":"list_customers","inputSchema":{"type":"object"}}]}`,
		"tools/call": `{"content":[{"type":"text","text":` + string(exact.Encode(list)) + `}]}`,
		"ping":       `{}`,
	}
	mux := http.NewServeMux()
	mux.HandleFunc("/customers", func(w http.ResponseWriter, _ *http.Request) { answer(w, list) })
	mux.HandleFunc("/capabilities/", func(w http.ResponseWriter, _ *http.Request) { answer(w, list) }) // for the proxy, which rewrites nothing
	mux.HandleFunc("/customers/{id}", func(w http.ResponseWriter, _ *http.Request) { answer(w, customer) })
	mux.HandleFunc("POST /mcp", func(w http.ResponseWriter, r *http.Request) {
		var request struct {
			ID     json.RawMessage
			Method string
		}
		if json.NewDecoder(r.Body).Decode(&request) != nil || request.ID == nil {
			w.WriteHeader(http.StatusAccepted)
		} else if result, ok := results[request.Method]; ok {
			answer(w, `{"jsonrpc":"2.0","id":`+string(request.ID)+`,"result":`+result+`}`)
		} else {
			answer(w, `{"jsonrpc":"2.0","id":`+string(request.ID)+`,"error":{"code":-32601,"message":"no such method"}}`)
		}
	})
	return mux
}
