package kingdee

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/http/cookiejar"
	"strings"
	"sync"
	"time"

	"github.com/countersign/countersign/adapter"
	"github.com/countersign/countersign/internal/exact"
	"github.com/countersign/countersign/internal/system/outbound"
)

const (
	maxSessions   = 10_000
	sessionCookie = "kdservice-sessionid"
	// freshEnough is how lately a session must have answered to be trusted with a
	// write, which cannot be sent again if the session turns out to be lost.
	freshEnough = 30 * time.Second
)

// user is whom a session belongs to. The password is part of it, so that a wrong
// one never finds the session of the right one.
type user struct {
	name, password string
}

// session is one user's cookies. Sharing them would run one member's call as another.
type session struct {
	mu sync.Mutex
	// jar is nil until the user has logged in.
	jar      http.CookieJar
	answered time.Time
}

func (c *client) userOf(member adapter.Member) (user, error) {
	who := user{name: member.Identity}
	if c.mode == byPassword {
		who = user{member.Credential.Username, member.Credential.Secret}
	}
	// Signed headers join the name to the language and the organisation with commas.
	if strings.TrimSpace(who.name) == "" || c.mode == byHeaders && strings.Contains(who.name, ",") {
		return who, &adapter.Error{Message: "your Kingdee user name is missing, or has a comma", NotDone: true}
	}
	return who, nil
}

// call runs a method of DynamicFormService as a user. When the session is lost, a
// read logs in and is sent once more; a write is not.
func (c *client) call(ctx context.Context, who user, write bool, method string, parameters ...any) (json.RawMessage, error) {
	c.sessions.ContainsOrAdd(who, &session{})
	s, kept := c.sessions.Get(who)
	if !kept {
		s = &session{}
	}
	for again := !write; ; again = false {
		jar, err := c.enter(ctx, s, who, write)
		if err != nil {
			return nil, err
		}
		reply, err := c.post(ctx, jar, who, write, "DynamicFormService."+method, parameters...)
		if err == nil {
			err = failureIn(reply)
		}
		refusal, told := errors.AsType[*status](err)
		lost := told && refusal.sessionLost()
		if s.note(jar, lost, err == nil); !lost || !again {
			return reply, err
		}
	}
}

// enter returns the user's cookies. Calls that find none wait for one login.
func (c *client) enter(ctx context.Context, s *session, who user, write bool) (http.CookieJar, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.jar != nil && (!write || time.Since(s.answered) < freshEnough) {
		return s.jar, nil
	}
	jar, _ := cookiejar.New(nil) // it fails only on options
	if err := c.login(ctx, jar, who); err != nil {
		// Whatever became of the login, the call itself never left.
		if failure, ok := errors.AsType[*adapter.Error](err); ok {
			failure.NotDone, failure.Missing = true, false
		}
		return nil, err
	}
	s.jar, s.answered = jar, time.Now()
	return jar, nil
}

func (s *session) note(jar http.CookieJar, lost, answered bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.jar != jar: // another call has logged in since
	case lost:
		s.jar = nil
	case answered:
		s.answered = time.Now()
	}
}

func (c *client) login(ctx context.Context, jar http.CookieJar, who user) error {
	a, now := c.app, time.Now()
	var method string
	var parameters []any
	switch c.mode {
	case byPassword:
		method, parameters = "ValidateUser", []any{a.acctID, who.name, who.password, a.lcid}
	case byAppSecret:
		method, parameters = "LoginByAppSecret", []any{a.acctID, who.name, a.id, a.secret, a.lcid}
	case bySign:
		method, parameters = "LoginBySign", []any{a.acctID, who.name, a.id, now.Unix(), a.loginSign(who.name, now), a.lcid}
	default:
		return nil
	}
	reply, err := c.post(ctx, jar, who, false, "AuthService."+method, parameters...)
	if err != nil {
		return err
	}
	var result struct {
		LoginResultType int
		Message         string
		SessionID       string `json:"KDSVCSessionId"`
	}
	_ = json.Unmarshal(reply, &result) // any other reply is no success
	// A message beside a success is a warning, such as of a password that will expire.
	// Some sites answer -5, a notice, and open the session all the same.
	if result.LoginResultType != 1 && (result.LoginResultType != -5 || result.SessionID == "") {
		return &adapter.Error{Message: "Kingdee refused the login", Reply: exact.Encode(result.Message)}
	}
	if result.SessionID != "" {
		jar.SetCookies(c.base, []*http.Cookie{{Name: sessionCookie, Value: result.SessionID, Path: "/"}}) //nolint:gosec // it is kept, not served
	}
	return nil
}

// post sends one request, and returns the reply as JSON: text becomes a string.
func (c *client) post(ctx context.Context, jar http.CookieJar, who user, write bool, method string, parameters ...any) (json.RawMessage, error) {
	address := c.base.JoinPath("Kingdee.BOS.WebApi.ServicesStub." + method + ".common.kdsvc")
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address.String(), bytes.NewReader(exact.Encode(map[string]any{"parameters": parameters})))
	if err != nil {
		return nil, badArguments(err)
	}
	request.Header.Set("Content-Type", "application/json; charset=utf-8")
	secrets := []string{who.password, c.app.secret}
	for _, cookie := range jar.Cookies(address) {
		if request.AddCookie(cookie); cookie.Name == sessionCookie {
			secrets = append(secrets, cookie.Value)
		}
	}
	if c.mode == byHeaders {
		c.app.signHeaders(request, who.name, time.Now())
		secrets = append(secrets, request.Header.Get("X-Kd-Signature")) // it never changes
	}
	response, err := c.http.Do(request, write)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	jar.SetCookies(address, response.Cookies())
	body, err := adapter.ReadBody(response)
	for _, secret := range secrets {
		body = outbound.Scrub(body, adapter.Credential{Secret: secret})
	}
	if text, isError := bytes.CutPrefix(body, []byte("response_error:")); isError {
		body = exact.Encode(string(bytes.TrimSpace(text)))
	} else if !json.Valid(body) {
		body = nil
	}
	switch {
	case response.StatusCode >= http.StatusMultipleChoices:
		failure := adapter.StatusError(response.StatusCode, body)
		failure.Missing = false // a 404 is a wrong address
		return nil, failure
	case err != nil:
		return nil, err
	case body == nil:
		return nil, errUnreadable()
	}
	return body, nil
}
