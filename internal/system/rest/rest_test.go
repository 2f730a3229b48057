package rest_test

import (
	"context"
	"errors"
	"net"
	"net/http"
	"net/netip"
	"strconv"
	"strings"
	"testing"

	"github.com/countersign/countersign/adapter"
	"github.com/countersign/countersign/adapter/adaptertest"
	"github.com/countersign/countersign/internal/system/outbound"
	"github.com/countersign/countersign/internal/system/rest"
)

const (
	get  = `{"method":"GET","path":"/x"}`
	post = `{"method":"POST","path":"/x","contentType":"application/json"}`
)

var (
	write  = adapter.Request{Write: true}
	member = adapter.Member{Identity: "1042", Credential: adapter.Credential{Username: "sales", Secret: "s3cret/token"}}
)

func TestAuth(t *testing.T) {
	s := newSystem(t, nil)
	for _, test := range []struct {
		auth         adapter.Auth
		header, want string
	}{
		{adapter.Auth{Type: "none"}, "Authorization", ""},
		{adapter.Auth{Type: "bearer"}, "Authorization", "Bearer s3cret/token"},
		{adapter.Auth{Type: "basic"}, "Authorization", "Basic c2FsZXM6czNjcmV0L3Rva2Vu"},
		{adapter.Auth{Type: "header", Header: "Authorization", Prefix: "token "}, "Authorization", "token s3cret/token"},
		{adapter.Auth{Type: "header", Header: "X-Key"}, "X-Key", "s3cret/token"},
		{adapter.Auth{Type: "bearer", IdentityHeader: "Sudo"}, "Sudo", "1042"},
	} {
		// The connection has the last word on its headers.
		template := `{"method":"GET","path":"/x","parameters":[{"name":"Sudo","in":"header","value":"root"},{"name":"X-Key","in":"header","value":"sample"}]}`
		for _, isWrite := range []bool{false, true} {
			succeed(t, prepare(t, open(t, s.URL, test.auth), template), adapter.Request{Member: member, Write: isWrite})
			if got := strings.Join(s.only(t).Header.Values(test.header), "|"); got != test.want {
				t.Errorf("%+v sent %s: %s, want %s", test.auth, test.header, got, test.want)
			}
		}
	}
}

func TestNoCallRunsAsTheSharedAccount(t *testing.T) {
	s := newSystem(t, nil)
	call := prepare(t, open(t, s.URL, adapter.Auth{Type: "bearer", IdentityHeader: "Sudo"}), get)
	for _, identity := range []string{"", " ", "1042\r\nSudo: root"} {
		refusal := fail(t, call, adapter.Request{Member: adapter.Member{Identity: identity, Credential: member.Credential}})
		if sent := s.take(); !refusal.NotDone || len(sent) > 0 {
			t.Errorf("%q gave %+v and sent %v", identity, refusal, sent)
		}
	}
}

func TestBadEndpoints(t *testing.T) {
	for _, endpoint := range []adapter.Endpoint{
		{BaseURL: "crm.test"}, {BaseURL: "http://crm.test/?key=1"}, {BaseURL: "http://crm.test/#/login"},
		{BaseURL: "http://crm.test", Auth: adapter.Auth{Type: "header"}},
		{BaseURL: "http://crm.test", Auth: adapter.Auth{Type: "bearer", IdentityHeader: "Authorization"}},
		{BaseURL: "http://crm.test", Auth: adapter.Auth{Type: "header", Header: "X-Key", IdentityHeader: "x-key"}},
	} {
		if _, err := adapter.Open(rest.Adapter{}, endpoint); err == nil {
			t.Errorf("%+v was accepted", endpoint)
		}
	}
}

func TestRedirectsStayInTheirOrigin(t *testing.T) {
	other := newSystem(t, nil)
	s := newSystem(t, func(w http.ResponseWriter, r *http.Request) {
		if to := map[string]string{"/near": "/here", "/far": other.URL, "/hop": "/far", "/loop": "/loop"}[r.URL.Path]; to != "" {
			http.Redirect(w, r, to, http.StatusFound)
		}
	})
	client := open(t, s.URL, adapter.Auth{Type: "header", Header: "X-Key"})
	succeed(t, prepare(t, client, `{"method":"GET","path":"/near"}`), adapter.Request{Member: member})
	if sent := s.take(); len(sent) != 2 || sent[1].Header.Get("X-Key") != member.Credential.Secret {
		t.Errorf("within the origin, sent %v", sent)
	}
	for _, path := range []string{"/far", "/hop", "/loop"} {
		if refusal := fail(t, prepare(t, client, `{"method":"GET","path":"`+path+`"}`), adapter.Request{Member: member}); !strings.Contains(refusal.Message, "redirect") {
			t.Errorf("%s gave %q", path, refusal.Message)
		}
	}
	if sent := other.take(); len(sent) > 0 {
		t.Errorf("another origin received %v", sent)
	}
}

func TestNeverTwice(t *testing.T) {
	hangUp := func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }
	handlers := map[string]http.HandlerFunc{"a broken connection": hangUp}
	for _, status := range []int{301, 302, 303, 307, 308} {
		handlers[strconv.Itoa(status)] = http.RedirectHandler("/again", status).ServeHTTP
	}
	for name, handler := range handlers {
		// net/http thinks that the last two can safely be repeated.
		for _, template := range []string{post, get, `{"method":"POST","path":"/x","parameters":[{"name":"Idempotency-Key","in":"header","value":"1"}]}`} {
			s := newSystem(t, func(w http.ResponseWriter, r *http.Request) {
				if r.URL.Path == "/x" {
					handler(w, r)
				}
			})
			// It repeats them only on a connection that was used before.
			client := open(t, s.URL, adapter.Auth{})
			for _, warming := range []adapter.Request{{}, write} {
				succeed(t, prepare(t, client, `{"method":"GET","path":"/warm"}`), warming)
			}
			s.take()
			if outcome, sent := fail(t, prepare(t, client, template), write), s.take(); outcome.NotDone || len(sent) != 1 {
				t.Errorf("after %s, %s gave %+v and was sent %d times", name, template, outcome, len(sent))
			}
		}
	}
}

func TestNotDoneNeedsProof(t *testing.T) {
	for status, refused := range map[int]bool{400: true, 401: true, 404: true, 409: true, 422: true, 429: true, 408: false, 499: false, 500: false, 502: false, 503: false, 504: false} {
		outcome := fail(t, newSystem(t, answer(status, rest.JSON, `{"why":"no"}`)).call(t, post), write)
		if outcome.NotDone != refused || outcome.Missing != (status == 404) || string(outcome.Reply) != `{"why":"no"}` {
			t.Errorf("%d gave %+v", status, outcome)
		}
	}
	for name, handler := range map[string]http.HandlerFunc{
		"a page":      answer(200, "text/html", "<html>sign in</html>"),
		"broken JSON": answer(200, rest.JSON, `{"id":`),
		"text":        answer(200, "text/plain", "ok"),
		"half a reply": func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Length", "100")
			answer(200, rest.JSON, `{}`)(w, r)
		},
	} {
		if outcome := fail(t, newSystem(t, handler).call(t, post), write); outcome.NotDone {
			t.Errorf("%s gave %+v", name, outcome)
		}
	}

	ctx, giveUp := context.WithCancel(t.Context())
	slow := newSystem(t, func(_ http.ResponseWriter, r *http.Request) {
		giveUp()
		<-r.Context().Done()
	})
	result, err := slow.call(t, post).Do(ctx, write)
	if outcome := failure(t, result, err); outcome.NotDone {
		t.Errorf("giving up on a write that had arrived gave %+v", outcome)
	}
	slow.take()
	result, err = slow.call(t, post).Do(ctx, write)
	if outcome := failure(t, result, err); !outcome.NotDone || len(slow.take()) > 0 {
		t.Errorf("giving up before sending gave %+v", outcome)
	}
}

func TestAnUnreachableSystemDidNothing(t *testing.T) {
	for address, want := range map[string]string{"192.0.2.1": "could not be reached", "169.254.169.254": "link-local"} {
		network := outbound.Network{
			Resolve: func(context.Context, string) ([]netip.Addr, error) {
				return []netip.Addr{netip.MustParseAddr(address)}, nil
			},
			Dial: func(context.Context, netip.AddrPort) (net.Conn, error) {
				return nil, errors.New("no route to " + address)
			},
		}
		client, err := rest.Adapter{}.Open(adapter.Endpoint{BaseURL: "http://crm.test", HTTP: adapter.NewHTTP(network.Transport(), "", nil)})
		if err != nil {
			t.Fatal(err)
		}
		for _, request := range []adapter.Request{{}, write} {
			if outcome := fail(t, prepare(t, client, post), request); !outcome.NotDone || !strings.Contains(outcome.Message, want) || strings.Contains(outcome.Message, address) {
				t.Errorf("%s gave %+v", address, outcome)
			}
		}
	}
}

func TestConnectionTest(t *testing.T) {
	for status, works := range map[int]bool{200: true, 404: true, 401: false, 502: false} {
		s := newSystem(t, answer(status, rest.JSON, "{}"))
		if _, err := open(t, s.URL+"/api", adapter.Auth{Type: "bearer"}).Test(t.Context(), member); (err == nil) != works || s.only(t).URI != "/api/" {
			t.Errorf("%d gave %v", status, err)
		}
	}
}

func TestContract(t *testing.T) {
	adaptertest.Run(t, adaptertest.Subject{Adapter: rest.Adapter{}, Endpoint: adapter.Endpoint{Auth: adapter.Auth{Type: "bearer"}}, Member: member,
		System:  func(*testing.T) http.Handler { return answer(200, rest.JSON, `{"id":1}`) },
		Read:    adaptertest.Call{Template: get},
		Write:   adaptertest.Call{Template: post, Arguments: `{"name":"华东"}`},
		IsWrite: func(r *http.Request, _ []byte) bool { return r.Method == http.MethodPost }})
}
