package tests

import (
	"bufio"
	"bytes"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

var conversations = flag.Int("conversations", 1000, "how many conversations stream at once")

// serveModel starts an installation with the CRM, and a model that a handler plays. It returns the model's address too.
func serveModel(b *testing.B, crmURL string, play http.HandlerFunc) (s *server, admin *client, modelURL string) {
	played := httptest.NewServer(play)
	b.Cleanup(played.Close)
	s = serveBundle(b, crmURL)
	admin = s.SignIn("admin", password)
	admin.Post("/admin/models", object{"code": "default", "protocol": "openai", "baseUrl": played.URL, "model": "scripted", "contextWindow": 400_000}).Want(http.StatusOK)
	return s, admin, played.URL
}

// sendDelta frames a piece of a reply as providers do.
func sendDelta(w http.ResponseWriter, delta string) {
	fmt.Fprintf(w, `data: {"id":"chatcmpl-0123456789abcdef","object":"chat.completion.chunk","created":1800000000,"model":"scripted",`+
		`"choices":[{"index":0,"delta":%s,"finish_reason":null}]}`+"\n\n", delta)
	w.(http.Flusher).Flush()
}

func sendDone(w http.ResponseWriter) {
	fmt.Fprint(w, `data: {"usage":{"prompt_tokens":1,"completion_tokens":1}}`+"\n\ndata: [DONE]\n\n")
}

const listDelta = `{"tool_calls":[{"index":0,"id":"call_1","function":{"name":"crm_list_customers","arguments":"{}"}}]}`

// lines is a stream that is searched, not parsed, so that the client takes little from the server's cores.
type lines struct{ *bufio.Scanner }

func openLines(c *client, method, path string, body any) lines {
	response := must(c.Open(method, path, body)) //nolint:bodyclose // it ends with the benchmark
	c.t.Cleanup(func() { response.Body.Close() })
	scanner := bufio.NewScanner(response.Body)
	scanner.Buffer(nil, 1<<20)
	return lines{scanner}
}

func (l lines) until(b *testing.B, part string) {
	for l.Scan() {
		if bytes.Contains(l.Bytes(), []byte(part)) {
			return
		} else if bytes.Contains(l.Bytes(), []byte(`"type":"end"`)) {
			break
		}
	}
	b.Fatalf("a stream came to %q without %s: %v", l.Text(), part, l.Err())
}

const turnDone = `"status":"done"`

// BenchmarkFirstToken times a message until its first text is on the member's stream, beside sending the
// model the same request directly. Each earlier turn has read ten records and has 200 characters of answer.
func BenchmarkFirstToken(b *testing.B) {
	var mustRead atomic.Bool
	var asked atomic.Pointer[[]byte]
	s, _, modelURL := serveModel(b, startUpstream(b), func(w http.ResponseWriter, r *http.Request) {
		body := bytes.NewBuffer(make([]byte, 0, r.ContentLength+bytes.MinRead))
		must(body.ReadFrom(r.Body))
		if asked.Store(new(body.Bytes())); mustRead.Swap(false) {
			sendDelta(w, listDelta)
		} else {
			sendDelta(w, `{"content":"`+strings.Repeat("回答", 100)+`"}`)
		}
		sendDone(w)
	})
	member := pooled(s.SignIn("owner", password))
	for _, turn := range []int{1, 100} {
		b.Run(fmt.Sprint("turn=", turn), func(b *testing.B) {
			const repeats = 15
			var through, direct []time.Duration
			var path string
			var events lines
			ask := func() {
				member.Post(path+"/messages", object{"text": "我有哪些客户？"}).Want(http.StatusAccepted)
				events.until(b, `"type":"text"`)
			}
			for range repeats {
				if path == "" || turn == 1 {
					path = beginConversation(member)
					events = openLines(member, http.MethodGet, path+"/events", nil)
					for range turn - 1 {
						mustRead.Store(true)
						ask()
						events.until(b, turnDone)
					}
				}
				through = append(through, timed(ask))
				events.until(b, turnDone)
				direct = append(direct, timed(func() {
					response, err := http.Post(modelURL, "application/json", bytes.NewReader(*asked.Load()))
					noError(b, err)
					defer response.Body.Close()
					must(io.ReadAll(response.Body))
				}))
			}
			reportBeside(b, "ms", milliseconds(median(through)), "direct", milliseconds(median(direct)))
			b.ReportMetric(milliseconds(median(through)-median(direct)), "added-ms")
			b.ReportMetric(float64(len(*asked.Load()))/1000, "request-KB")
		})
	}
}

// eachToken gives hear the time that each token stands for, up to a line that holds end.
func (l lines) eachToken(b *testing.B, end string, hear func(sent time.Duration)) {
	for l.Scan() && !bytes.Contains(l.Bytes(), []byte(end)) {
		for _, token := range bytes.Split(l.Bytes(), []byte("~"))[1:] {
			hear(time.Duration(must(strconv.Atoi(string(token[:bytes.IndexByte(token, ';')])))) * time.Microsecond)
		}
	}
	if line := l.Text(); line == "" || strings.Contains(line, "problem") {
		b.Errorf("a stream ended with %q: %v", line, l.Err())
	}
}

// BenchmarkStreams has many conversations stream at once, through the product and then through the bare proxy.
// Each token is the time at which the model sent it. Those count that were sent while all were streaming.
func BenchmarkStreams(b *testing.B) {
	const (
		tokenInterval   = 50 * time.Millisecond
		ramp, measuring = 5 * time.Second, 8 * time.Second
		turnsPerMember  = 16
	)
	epoch := time.Now()
	var streaming atomic.Int64
	var over atomic.Bool
	s, admin, modelURL := serveModel(b, nowhere, func(w http.ResponseWriter, r *http.Request) {
		must(io.Copy(io.Discard, r.Body))
		time.Sleep(rand.N(tokenInterval))
		pace := time.NewTicker(tokenInterval)
		defer pace.Stop()
		for streaming.Add(1); !over.Load() && r.Context().Err() == nil; <-pace.C {
			sendDelta(w, fmt.Sprintf(`{"content":"~%d;"}`, time.Since(epoch).Microseconds()))
		}
		sendDone(w)
	})
	// listen returns the tokens' delays, and the servers' share of a core. Each begin opens one stream, which must come to its end.
	listen := func(server *process, end string, begin func(n int) lines) (delays []time.Duration, cores float64) {
		streaming.Store(0)
		over.Store(false)
		var from atomic.Int64
		var listening sync.WaitGroup
		each := make([][]time.Duration, *conversations)
		for n := range *conversations {
			time.Sleep(ramp / time.Duration(*conversations))
			listening.Go(func() {
				begin(n).eachToken(b, end, func(sent time.Duration) {
					if since := from.Load(); since > 0 && int64(sent) >= since {
						each[n] = append(each[n], time.Since(epoch)-sent)
					}
				})
			})
		}
		for streaming.Load() < int64(*conversations) && !b.Failed() {
			time.Sleep(tokenInterval)
		}
		from.Store(int64(time.Since(epoch)))
		before := cpuTime(server)
		time.Sleep(measuring)
		cores = (cpuTime(server) - before).Seconds() / measuring.Seconds()
		over.Store(true)
		listening.Wait()
		return slices.Concat(each...), cores
	}

	var members []*client
	var paths []string
	for n := range *conversations {
		if n%turnsPerMember == 0 {
			members = append(members, pooled(s.AddMember(admin, loginOf(n), map[string]string{})))
		}
		paths = append(paths, beginConversation(members[n/turnsPerMember]))
	}
	delays, cores := listen(s.process, `"type":"end"`, func(n int) lines {
		member := members[n/turnsPerMember]
		events := openLines(member, http.MethodGet, paths[n]+"/events", nil)
		member.Post(paths[n]+"/messages", object{"text": "讲个长故事"}).Want(http.StatusAccepted)
		return events
	})
	bare, proxy := startBareProxy(b, modelURL)
	bareDelays, bareCores := listen(bare, "[DONE]", func(int) lines { return openLines(proxy, http.MethodPost, "/", object{}) })

	reportBeside(b, "p99-ms", milliseconds(percentile(delays, 99)), "proxy", milliseconds(percentile(bareDelays, 99)))
	reportBeside(b, "peak-MB", megabytes(s.process, "VmHWM"), "proxy", megabytes(bare, "VmHWM"))
	reportBeside(b, "cores", cores, "proxy", bareCores)
	b.ReportMetric(milliseconds(percentile(delays, 99)-percentile(bareDelays, 99)), "added-p99-ms")
	b.ReportMetric(milliseconds(median(delays)), "p50-ms")
	b.ReportMetric(float64(len(delays))/measuring.Seconds(), "tokens/s")
}
