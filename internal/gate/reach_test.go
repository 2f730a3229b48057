package gate_test

import (
	"crypto/tls"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/countersign/countersign/adapter"
	"github.com/countersign/countersign/internal/gate"
	"github.com/countersign/countersign/internal/gate/catalog"
	"github.com/countersign/countersign/internal/gate/proposal"
	"github.com/countersign/countersign/internal/gate/traffic"
)

func noCustomers(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `{"list":[]}`) }

func TestBoundedASystemThatIsDownIsLeftAlone(t *testing.T) {
	s := newScene(t)
	fail := func(status int) {
		s.CRM.Restore()
		s.CRM.Answer("GET /customers", status, `{}`)
		for range traffic.Threshold {
			_, err := s.call(s.token, "crm_list_customers", `{}`)
			s.wantError(err, gate.ErrSystemFailed)
		}
	}
	// One broken operation is not an outage.
	fail(http.StatusInternalServerError)
	s.read("crm_get_customer", `{"id":1}`)

	fail(http.StatusServiceUnavailable)
	s.refused(s.token, "crm_get_customer", `{"id":1}`, gate.ErrSystemFailed)
	s.apply(s.propose("crm_add_note", `{"text":"x"}`), proposal.Failed)
	s.wantWrites(0)
	if _, err := s.Gate.TestConnection(t.Context(), s.browser, "crm"); err != nil {
		t.Fatal(err)
	}
	s.read("crm_get_customer", `{"id":1}`)
}

func TestBoundedCallsAtOneTime(t *testing.T) {
	s := newScene(t)
	s.Connect(catalog.ConnectionSpec{MaxConcurrent: 2}, nil)
	var underWay atomic.Int32
	pair := make(chan struct{})
	s.CRM.Handle("GET /customers", func(w http.ResponseWriter, r *http.Request) {
		if underWay.Add(1) > 2 {
			t.Error("more than two calls were under way")
		}
		select { // each waits for another, so that two are under way at once
		case pair <- struct{}{}:
		case <-pair:
		}
		underWay.Add(-1)
		noCustomers(w, r)
	})
	var reads sync.WaitGroup
	for range 20 {
		reads.Go(func() {
			if _, err := s.call(s.token, "crm_list_customers", `{}`); err != nil {
				t.Error(err)
			}
		})
	}
	reads.Wait()
}

func TestAPrivateCAIsTrustedOnlyWhereItIsGiven(t *testing.T) {
	s := newScene(t)
	secure := httptest.NewUnstartedServer(http.HandlerFunc(noCustomers))
	secure.EnableHTTP2, secure.Config.ErrorLog, secure.TLS = true, log.New(io.Discard, "", 0), &tls.Config{NextProtos: []string{"h2", "http/1.1"}}
	secure.StartTLS()
	t.Cleanup(secure.Close)
	s.Connect(catalog.ConnectionSpec{BaseURL: secure.URL}, nil)
	s.Review("crm_add_note", catalog.Published, nil)
	s.apply(s.propose("crm_add_note", `{"text":"x"}`), proposal.Failed)

	// As Notepad saves it.
	ca := "\ufeff" + strings.ReplaceAll(string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: secure.Certificate().Raw})), "\n", "\r\n")
	s.Connect(catalog.ConnectionSpec{BaseURL: secure.URL, CA: ca}, nil)
	s.Review("crm_list_customers", catalog.Published, nil)
	s.read("crm_list_customers", `{}`)
	s.apply(s.propose("crm_add_note", `{"text":"x"}`), proposal.Applied)
}

func TestAProxyCarriesCallsWithTheirFixedHeaders(t *testing.T) {
	s := newScene(t)
	seen := make(chan []string, 2)
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		seen <- []string{r.Host, r.Header.Get("X-Tenant"), r.Header.Get("Proxy-Authorization")}
		noCustomers(w, r)
	}))
	t.Cleanup(proxy.Close)
	s.Connect(catalog.ConnectionSpec{Proxy: proxy.URL, ProxyUsername: "cs", Secrets: map[string]string{catalog.ProxyPassword: "p@ss"},
		Headers: map[string]string{"x-tenant": "1"}}, nil)
	s.Restart()
	s.read("crm_list_customers", `{}`)
	s.apply(s.propose("crm_add_note", `{"text":"x"}`), proposal.Applied)
	want := []string{strings.TrimPrefix(s.CRM.URL, "http://"), "1", "Basic " + base64.StdEncoding.EncodeToString([]byte("cs:p@ss"))}
	same(t, [][]string{<-seen, <-seen}, [][]string{want, want})
	same(t, len(s.CRM.Requests()), 0)
}

func TestATunnelAndAPrivateCACarryCallsAndTheImport(t *testing.T) {
	s := newScene(t)
	secure := httptest.NewTLSServer(http.HandlerFunc(noCustomers))
	t.Cleanup(secure.Close)
	var tunnels atomic.Int32
	var open atomic.Bool
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if !open.Load() {
			w.WriteHeader(http.StatusBadGateway)
			return
		}
		tunnels.Add(1)
		system, _ := net.Dial("tcp", secure.Listener.Addr().String())
		client, _, _ := http.NewResponseController(w).Hijack()
		fmt.Fprint(client, "HTTP/1.1 200 OK\r\n\r\n")
		go func() { _, _ = io.Copy(system, client); system.Close() }()
		_, _ = io.Copy(client, system)
		client.Close()
	}))
	t.Cleanup(proxy.Close)
	s.Connect(catalog.ConnectionSpec{BaseURL: secure.URL, Proxy: proxy.URL,
		CA: string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: secure.Certificate().Raw}))}, nil)
	s.Review("crm_add_note", catalog.Published, nil)
	s.apply(s.propose("crm_add_note", `{"text":"x"}`), proposal.Failed) // without a tunnel, nothing left

	open.Store(true)
	s.apply(s.propose("crm_add_note", `{"text":"x"}`), proposal.Applied)
	document, err := s.Catalog.Now().Connection("crm").Download(t.Context(), secure.URL+"/openapi.json", 100)
	same(t, []any{string(document), err, tunnels.Load()}, []any{`{"list":[]}`, nil, int32(2)})
}

func TestABadConnectionIsRefusedWithItsCause(t *testing.T) {
	s := newScene(t)
	client := func(name, value string) adapter.Auth {
		return adapter.Auth{Type: "oauth2_client", Settings: map[string]string{"tokenUrl": s.CRM.URL, "clientId": "cs", name: value}}
	}
	secret := map[string]string{"clientSecret": "x"}
	for want, spec := range map[string]catalog.ConnectionSpec{
		"not one of http's":         {Auth: adapter.Auth{Type: "wsse"}},
		"needs clientSecret":        {Auth: client("scopes", "a")},
		"goes under secrets":        {Auth: client("clientSecret", "x")},
		`no setting "scope"`:        {Auth: client("scope", "a"), Secrets: secret},
		"one of basic, post":        {Auth: client("clientAuth", "jwt"), Secrets: secret},
		"tokenUrl: an address":      {Auth: client("tokenUrl", "/token"), Secrets: secret},
		"no use for the secret":     {Secrets: secret},
		"not a PEM certificate":     {CA: "MIIB"},
		"holds a private key":       {CA: "-----BEGIN PRIVATE KEY-----"},
		"holds no user name":        {Proxy: strings.Replace(s.CRM.URL, "//", "//cs:secret@", 1)},
		`"Authorization" cannot be`: {Headers: map[string]string{"Authorization": "x"}},
		`"sudo" cannot be`:          {Auth: adapter.Auth{IdentityHeader: "Sudo"}, Headers: map[string]string{"sudo": "root"}},
		"cannot hold a line break":  {Headers: map[string]string{"X-Tenant": "1\r\nHost: x"}},
		"maxConcurrent must be":     {MaxConcurrent: -1},
	} {
		spec.Adapter, spec.BaseURL = "http", s.CRM.URL
		err := s.TryEdit(func(e *catalog.Editor) error {
			_, err := e.PutConnection("crm", spec, nil)
			return err
		})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
