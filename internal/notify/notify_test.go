package notify

import (
	"crypto/hmac"
	"crypto/sha256"
	"crypto/tls"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"mime/quotedprintable"
	"net"
	"net/http"
	"net/http/httptest"
	"net/textproto"
	"strings"
	"testing"
	"time"

	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/db"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/gate"
	"github.com/countersign/countersign/internal/gate/gatetest"
	"github.com/countersign/countersign/internal/identity"
)

const webhookSecret = "sixteen characters or more"

type scene struct {
	*gatetest.Fixture
	notifier *Notifier
	t        *testing.T
	// got has each message that was taken.
	got chan string
}

func newScene(t *testing.T) *scene {
	f := gatetest.New(t)
	f.PublishCRM()
	return &scene{f, &Notifier{f.DB, f.Log, f.Keys, f.Members, f.PublicURL}, t, make(chan string, 100)}
}

func (s *scene) want(got, want error) {
	s.t.Helper()
	if !errors.Is(got, want) {
		s.t.Fatalf("got %v, want %v", got, want)
	}
}

func (s *scene) set(spec Spec, secrets Secrets) error {
	return s.Log.Configure(s.t.Context(), audit.Bundle, func(tx *audit.Tx) error { return s.notifier.Set(s.t.Context(), tx, spec, secrets) })
}

func (s *scene) member(login string) identity.Caller {
	caller := s.Member(login, login)
	s.Configure(func(tx *audit.Tx) (err error) {
		profile := caller.Member.Profile
		profile.Email = login + "@example.com"
		caller.Member, err = s.Members.Update(s.t.Context(), tx, caller.Member.ID, profile)
		return err
	})
	return caller
}

// propose leaves an item that last changed some time from now, and returns it.
func (s *scene) propose(caller identity.Caller, in time.Duration) gate.Answer {
	answer, err := s.Gate.Call(s.t.Context(), caller, gate.Request{Capability: "crm_add_note", Arguments: json.RawMessage(`{"text":"takeover of Yuanshan"}`)})
	s.want(err, nil)
	s.exec(`UPDATE items SET updated_at = $1 WHERE id = $2`, db.At(time.Now().Add(in)), answer.ItemID)
	return answer
}

func (s *scene) exec(query string, args ...any) {
	s.want(s.DB.Write(s.t.Context(), func(tx *db.Tx) error { _, err := tx.Exec(s.t.Context(), query, args...); return err }), nil)
}

// sweep wants one message with each of some texts in it, or none without any.
func (s *scene) sweep(in time.Duration, texts ...string) (err error) {
	s.t.Helper()
	if err = s.notifier.Sweep(s.t.Context(), time.Now().Add(in)); len(s.got) != min(len(texts), 1) {
		s.t.Fatalf("after %s there are %d messages; %v", in, len(s.got), err)
	} else if texts == nil {
		return err
	}
	message := <-s.got
	for _, text := range texts {
		if !strings.Contains(message, text) || strings.Contains(message, "Yuanshan") || strings.Contains(message, "crm_") {
			s.t.Errorf("want %q and no business data in %s", text, message)
		}
	}
	return err
}

// mailServer offers no TLS.
func (s *scene) mailServer() *Mail {
	return &Mail{URL: "smtp://" + s.listen(func(socket net.Conn) { s.speakSMTP(socket, nil) }), From: "countersign@example.com", Unencrypted: true}
}

func (s *scene) listen(serve func(net.Conn)) (address string) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	s.want(err, nil)
	s.t.Cleanup(func() { listener.Close() })
	go func() {
		for socket, err := listener.Accept(); err == nil; socket, err = listener.Accept() {
			go serve(socket)
		}
	}()
	return listener.Addr().String()
}

// speakSMTP offers STARTTLS if it has a certificate, and knows no mailbox that starts with "gone".
func (s *scene) speakSMTP(socket net.Conn, certificate *tls.Config) {
	defer socket.Close()
	conn := textproto.NewConn(socket)
	for answer := "220 ready"; conn.PrintfLine("%s", answer) == nil && answer != "221 bye"; {
		line, err := conn.ReadLine()
		switch answer = "250 ok"; {
		case err != nil || line == "QUIT":
			answer = "221 bye"
		case strings.HasPrefix(line, "EHLO") && certificate != nil:
			answer = "250-hello\r\n250 STARTTLS"
		case strings.HasPrefix(line, "EHLO"):
			answer = "250-hello\r\n250 AUTH PLAIN"
		case line == "STARTTLS":
			_ = conn.PrintfLine("220 go on")
			conn, certificate = textproto.NewConn(tls.Server(socket, certificate)), nil
			_, _ = conn.ReadLine()
			answer = "250-hello\r\n250 AUTH PLAIN"
		case line == "AUTH PLAIN "+base64.StdEncoding.EncodeToString([]byte("\x00countersign\x00right")):
			answer = "235 welcome"
		case strings.HasPrefix(line, "AUTH"):
			answer = "535 wrong"
		case strings.HasPrefix(line, "RCPT TO:<gone"):
			answer = "550 no such mailbox"
		case line == "DATA":
			_ = conn.PrintfLine("354 go on")
			raw, _ := conn.ReadDotBytes()
			head, body, _ := strings.Cut(string(raw), "\n\n")
			text, _ := io.ReadAll(quotedprintable.NewReader(strings.NewReader(body)))
			s.got <- head + string(text)
		}
	}
}

func TestMailGoesByTLSWithAPassword(t *testing.T) {
	s, lender := newScene(t), httptest.NewTLSServer(nil) // of a certificate for 127.0.0.1
	lender.Close()
	zhang, ca := s.member("zhang"), string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: lender.Certificate().Raw}))
	for _, address := range []string{
		"smtp://" + s.listen(func(socket net.Conn) { s.speakSMTP(socket, lender.TLS) }),
		"smtps://" + s.listen(func(socket net.Conn) { s.speakSMTP(tls.Server(socket, lender.TLS), nil) }),
	} {
		// A new address does not get the stored password.
		for _, c := range []struct {
			ca, password string
			want         error
		}{{ca, "", ErrNotSent}, {"", "right", ErrNotSent}, {ca, "", nil}} {
			s.want(s.set(Spec{Mail: &Mail{URL: address, From: "a@example.com", Username: "countersign", CA: c.ca}}, Secrets{MailPassword: c.password}), nil)
			s.want(s.notifier.Test(t.Context(), zhang, ByMail), c.want)
		}
	}
	if len(s.got) != 2 {
		t.Errorf("%d messages arrived", len(s.got))
	}
}

func TestMailIsADigestThatAMemberCanTurnOff(t *testing.T) {
	s := newScene(t)
	s.want(s.set(Spec{Mail: s.mailServer()}, Secrets{}), nil)
	zhang := s.member("zhang")
	s.propose(s.Member("without-address", "1"), 0)
	s.propose(zhang, 0)
	s.exec(`UPDATE items SET state = 'unknown' WHERE id = $1`, s.propose(zhang, 0).ItemID)
	s.want(s.sweep(0), nil) // they may be at the screen
	s.want(s.sweep(3*time.Minute, "<zhang@example.com>", "Waiting for you: 1", "to be checked: 1", "http://countersign.test/inbox"), nil)
	s.propose(zhang, 5*time.Minute)
	s.want(s.sweep(30*time.Minute), nil)
	s.want(s.sweep(64*time.Minute, "待你确认：2"), nil)
	s.want(s.sweep(5*time.Hour), nil) // nothing is new

	s.propose(zhang, 5*time.Hour)
	s.want(s.notifier.Prefer(t.Context(), zhang, Preference{}), nil)
	s.want(s.sweep(6*time.Hour), nil)
	s.want(s.notifier.Prefer(t.Context(), zhang, Preference{Mail: true}), nil)
	s.want(s.sweep(6*time.Hour, "Waiting for you: 3"), nil)
}

func TestABadAddressHoldsUpNobodyAndTLSIsRequired(t *testing.T) {
	s := newScene(t)
	server, gone := s.mailServer(), s.member("gone")
	s.want(s.set(Spec{Mail: server}, Secrets{}), nil)
	s.propose(gone, 0)
	s.propose(s.member("lina"), 0)
	if err := s.sweep(3*time.Minute, "<lina@example.com>"); err == nil {
		t.Error("the refusal was not reported")
	}
	s.want(s.sweep(4*time.Minute), nil)
	s.want(s.notifier.Test(t.Context(), gone, ByMail), ErrNotSent)

	server.Username = "countersign"
	s.want(s.set(Spec{Mail: server}, Secrets{MailPassword: "x"}), fault.Invalid)
	server.Username, server.Unencrypted = "", false
	s.want(s.set(Spec{Mail: server}, Secrets{}), nil)
	s.want(s.notifier.Test(t.Context(), s.member("wang"), ByMail), ErrNotSent)
}

func TestAWebhookIsSignedAndTriedAgain(t *testing.T) {
	s := newScene(t)
	down := make(chan bool, 1)
	hook := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		at, signature, _ := strings.Cut(strings.TrimPrefix(r.Header.Get("Countersign-Signature"), "t="), ",v1=")
		mac := hmac.New(sha256.New, []byte(webhookSecret))
		mac.Write([]byte(at + "." + string(body)))
		if len(down) > 0 && <-down || signature != fmt.Sprintf("%x", mac.Sum(nil)) {
			w.WriteHeader(http.StatusServiceUnavailable)
		} else {
			s.got <- string(body)
		}
	}))
	defer hook.Close()
	spec := Spec{Webhook: &Webhook{URL: hook.URL + "/key-in-the-path"}}
	s.want(s.set(spec, Secrets{WebhookSecret: "short"}), fault.Invalid)
	s.want(s.set(spec, Secrets{WebhookSecret: webhookSecret}), nil)
	s.want(s.set(spec, Secrets{}), nil) // keeps the secret
	zhang := s.member("zhang")
	s.propose(zhang, 0)
	if down <- true; s.sweep(3*time.Minute) == nil {
		t.Error("the failure was not reported")
	}
	s.want(s.sweep(5*time.Minute), nil)
	s.want(s.sweep(14*time.Minute, `"login":"zhang"`, `"waiting":1`, `"type":"items"`), nil)
	s.want(s.notifier.Test(t.Context(), zhang, ByWebhook), nil)
	if message := <-s.got; !strings.Contains(message, `"type":"test"`) {
		t.Errorf("the test sent %s", message)
	}
	if log := s.Stored("audit_entries"); strings.Contains(log, "key-in-the-path") || strings.Contains(log+s.Stored("notifier"), webhookSecret) {
		t.Error("a secret is stored in the clear")
	}
}
