package tests

import (
	"bytes"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"math/big"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/countersign/countersign/internal/assistant/model/modeltest"
	"github.com/countersign/countersign/internal/secret"
)

// selfSigned returns a certificate for loopback and its key, both as PEM, and adds it to roots.
func selfSigned(t *testing.T, serial int64, roots *x509.CertPool) (certificate, key string) {
	private, _ := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	template := &x509.Certificate{SerialNumber: big.NewInt(serial), NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}}
	signed, err := x509.CreateCertificate(rand.Reader, template, template, &private.PublicKey, private)
	if err != nil {
		t.Fatal(err)
	}
	encoded, _ := x509.MarshalPKCS8PrivateKey(private)
	certificate = string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: signed}))
	roots.AppendCertsFromPEM([]byte(certificate))
	return certificate, string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: encoded}))
}

func TestTLSWithRenewalStrictHeadersAndADrainThatShows(t *testing.T) {
	t.Parallel()
	folder, roots := t.TempDir(), x509.NewCertPool()
	save := func(name, text string) string {
		path := filepath.Join(folder, name)
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		return path
	}
	certificate, key := selfSigned(t, 1, roots)
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	free.Close()
	base := "https://" + free.Addr().String()
	flags := append([]string{"serve", "--listen", free.Addr().String(), "--public-url", "https://countersign.example", "--drain-delay", "1h",
		"--tls-cert", save("chain", certificate), "--tls-key", save("key", "not yet")}, newServer(t).Storage...)
	wantCommand(t, 1, "both as PEM", flags...)
	save("key", key)
	s := startProcess(t, exec.Command(binary(t), flags...))
	s.Await("ready at")
	browser := &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, DisableKeepAlives: true, ForceAttemptHTTP2: true}}
	wantSerial := func(want int64) {
		t.Helper()
		if got := fetch(t, browser, base+"/healthz"); got.TLS.PeerCertificates[0].SerialNumber.Int64() != want || got.ProtoMajor != 2 {
			t.Fatalf("it serves certificate %v over %s, want %d", got.TLS.PeerCertificates[0].SerialNumber, got.Proto, want)
		}
	}
	wantSerial(1)
	certificate, key = selfSigned(t, 2, roots)
	save("chain", "\ufeff"+strings.ReplaceAll(certificate, "\n", "\r\n"))
	wantSerial(1)
	save("key", key+"\n")
	wantSerial(2)

	for _, path := range []string{"/", "/api/v1/me", "/mcp", "/assets/none.js", "/.well-known/none"} {
		wantParts(t, path, fmt.Sprint(fetch(t, browser, base+path).Header), "Strict-Transport-Security:[max-age", "frame-ancestors 'none'",
			"X-Content-Type-Options:[nosniff]", "Referrer-Policy:[no-referrer]", "Cross-Origin-Resource-Policy:[same-origin]")
	}

	if err := s.command.Process.Signal(syscall.SIGTERM); err != nil {
		t.Fatal(err)
	}
	s.Await("draining")
	if health, work := fetch(t, browser, base+"/healthz"), fetch(t, browser, base+"/api/v1/server"); health.StatusCode != http.StatusServiceUnavailable || work.StatusCode != http.StatusOK {
		t.Errorf("a draining node answers the health check with %s, and a request with %s", health.Status, work.Status)
	}
}

// doctor returns the exit code, and each check as a line.
func (s *server) doctor(flags ...string) (code int, checks string) {
	s.t.Helper()
	output, code := runCommand(s.t, append(append([]string{"doctor", "--json"}, s.Storage...), flags...)...)
	var report struct {
		OK     bool
		Checks []struct{ Name, Subject, Status, Message string }
	}
	if err := json.Unmarshal([]byte(output), &report); err != nil || report.OK != (code == 0) {
		s.t.Fatalf("the doctor exits %d with %s", code, output)
	}
	for _, c := range report.Checks {
		checks += fmt.Sprintf("%s %s %s: %s\n", c.Status, c.Name, c.Subject, c.Message)
	}
	return code, checks
}

// bufferingProxy passes a reply on only when it has all of it.
func bufferingProxy(t *testing.T, to string) string {
	target, _ := url.Parse(to)
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.ModifyResponse = func(response *http.Response) error {
		defer response.Body.Close()
		whole, err := io.ReadAll(response.Body)
		response.Body = io.NopCloser(bytes.NewReader(whole))
		return err
	}
	server := httptest.NewServer(proxy)
	t.Cleanup(server.Close)
	return server.URL
}

func TestTheDoctorPassesASoundInstallationAndNamesEachFault(t *testing.T) {
	s, _ := newScriptedScene(t, modeltest.Use("get_order", `{"id":9007199254740993}`),
		modeltest.Reply{From: func(r modeltest.Request) modeltest.Reply { return modeltest.Say(r.Last()) }},
		modeltest.Reply{Status: http.StatusUnauthorized})
	want := func(wantCode int, flags []string, parts ...string) {
		t.Helper()
		code, checks := s.doctor(flags...)
		if wantParts(t, "the report", checks, parts...); code != wantCode {
			t.Errorf("the doctor exits %d with:\n%s", code, checks)
		}
	}
	want(0, []string{"--url", s.URL}, " database : ", "ok key", "ok clock", "ok model default", "ok connection crm", "ok server", "ok stream", "ok proxy")

	s.crm.Handle("GET /{$}", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) })
	want(1, []string{"--url", bufferingProxy(t, s.URL)}, "failed model default: the model's server does not accept the API key",
		"failed connection crm", "failed stream : an event arrived only when", "--trusted-proxy 127.0.0.1")

	otherKey := filepath.Join(t.TempDir(), "key")
	if err := secret.Create(otherKey); err != nil {
		t.Fatal(err)
	}
	want(1, []string{"--key-file", otherKey, "--url", s.URL + "/wrong"}, "failed key : the end of the audit chain", "skipped model", "check the base path")
	wantCommand(t, 0, "whole", append([]string{"audit", "verify"}, s.Storage...)...)

	empty := t.TempDir()
	wantCommand(t, 1, "there is no SQLite database", "doctor", "--data", empty)
	if made, _ := os.ReadDir(empty); len(made) > 0 {
		t.Errorf("the doctor made %v", made)
	}
}

func TestBehindATrustedProxyTheServerSeesTheClient(t *testing.T) {
	t.Parallel()
	s := newServer(t, "--trusted-proxy", "127.0.0.1").Start()
	proxy := s.Client()
	proxy.Header.Set("X-Forwarded-For", "192.0.2.1, 192.0.2.7")
	id := proxy.Post("/sessions", object{"login": "nobody", "password": password}).Want(http.StatusUnauthorized).Text("traceId")
	s.Await(`status=401 .*from=192\.0\.2\.7:0 trace=` + id)
}

func TestTheDemoJoinsOnlyADemo(t *testing.T) {
	t.Parallel()
	s := newServer(t).Start()
	database := "postgres://" + strings.TrimPrefix(s.URL, "http://") + "/never-asked"
	wantCommand(t, 1, "not the data folder of a demo", "demo", "--listen", "127.0.0.1:0", "--join", s.Data, "--database", database)
	if len(s.Storage) > 2 {
		wantCommand(t, 1, "its key is not at", "demo", "--listen", "127.0.0.1:0", "--data", t.TempDir(), "--database", s.Storage[3])
	}
}
