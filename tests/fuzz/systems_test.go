package fuzz

import (
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/countersign/countersign/adapter"
	"github.com/countersign/countersign/adapter/adaptertest"
	"github.com/countersign/countersign/internal/exact"
	"github.com/countersign/countersign/internal/system/kingdee"
	"github.com/countersign/countersign/internal/system/kingdee/kingdeetest"
	"github.com/countersign/countersign/internal/system/mcp"
	"github.com/countersign/countersign/internal/system/rest"
)

const credential = "made-up-secret"

// system stands in for a business system. It gives every request one reply, and keeps the last.
type system struct {
	*httptest.Server
	mu               sync.Mutex
	reply, mediaType string
	address, body    string
}

// newSystem leaves to own the requests that it has an answer for.
func newSystem(f *testing.F, own func(body string) string) *system {
	s := &system{}
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		s.mu.Lock()
		defer s.mu.Unlock()
		s.address, s.body = r.RequestURI, string(body)
		var request struct{ ID json.RawMessage }
		_ = json.Unmarshal(body, &request)
		reply, mediaType := s.reply, s.mediaType
		if own != nil && own(s.body) != "" {
			reply, mediaType = own(s.body), ""
		}
		w.Header().Set("Content-Type", cmp.Or(mediaType, "application/json"))
		_, _ = io.WriteString(w, strings.ReplaceAll(reply, "#ID", string(request.ID)))
	}))
	f.Cleanup(s.Close)
	return s
}

func prepare(f *testing.F, a adapter.Adapter, endpoint adapter.Endpoint, template string) adapter.Call {
	call, err := adaptertest.Open(f, a, endpoint).Prepare([]byte(template))
	if err != nil {
		f.Fatal(err)
	}
	return call
}

// read makes a call. Whatever the reply, it gives JSON or an adapter's error.
func (s *system) read(t *testing.T, call adapter.Call, arguments map[string]any, mediaType, reply string) (result json.RawMessage, address, body string) {
	s.mu.Lock()
	s.reply, s.mediaType, s.address, s.body = reply, mediaType, "", ""
	s.mu.Unlock()
	result, err := call.Do(t.Context(), adapter.Request{Arguments: arguments, Member: adapter.Member{Identity: "wei", Credential: adapter.Credential{Secret: credential}}})
	if _, told := errors.AsType[*adapter.Error](err); err != nil && !told || err == nil && !json.Valid(result) {
		t.Fatalf("got %s, %v", result, err)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return result, s.address, s.body
}

func FuzzHTTPReply(f *testing.F) {
	seed(f, `{"code":0,"data":"`+credential+`"}`, "\ufeff"+`{"code":400,"errors":{"a":["bad"]}}`, "<html>")
	s := newSystem(f, nil)
	call := prepare(f, rest.Adapter{}, adapter.Endpoint{BaseURL: s.URL, Auth: adapter.Auth{Type: "bearer"}},
		`{"method":"GET","path":"/a","envelope":{"code":"code","success":[0],"refused":["4??"]}}`)
	f.Fuzz(func(t *testing.T, reply string) {
		result, _, _ := s.read(t, call, nil, "", reply)
		var envelope map[string]json.RawMessage
		if result != nil && (json.Unmarshal(result, &envelope) != nil || envelope["code"] == nil || strings.Contains(string(result), credential)) {
			t.Fatalf("%s counts as a success", result)
		}
	})
}

// Whatever the template, no argument adds a step to the path, or a parameter to the query.
func FuzzCallTemplate(f *testing.F) {
	f.Add(`{"method":"GET","path":"/a/{id}/b","parameters":[{"name":"q","in":"query"}]}`, "../x?y=1&z#")
	f.Add(`{"method":"get","path":"/甲('{id}')","parameters":[{"name":"id","in":"path","style":"matrix","allowSlash":true}]}`, "a/b&c=d")
	s := newSystem(f, nil)
	client := adaptertest.Open(f, rest.Adapter{}, adapter.Endpoint{BaseURL: s.URL, Auth: adapter.Auth{Type: "none"}})
	shape := func(address string) string {
		return strings.Map(func(c rune) rune { return map[bool]rune{true: c, false: -1}[strings.ContainsRune("/?&#", c)] }, address)
	}
	f.Fuzz(func(t *testing.T, template, value string) {
		call, err := client.Prepare([]byte(template))
		if err != nil {
			return
		}
		_, plain, _ := s.read(t, call, map[string]any{"id": "x", "q": "x"}, "", "{}")
		_, got, _ := s.read(t, call, map[string]any{"id": value, "q": value}, "", "{}")
		if plain != "" && got != "" && shape(got) != shape(plain) {
			t.Fatalf("%s becomes %s", plain, got)
		}
	})
}

func FuzzMCPReply(f *testing.F) {
	const answer = `{"jsonrpc":"2.0","id":#ID,"result":{"content":[{"type":"text","text":"{\"id\":9007199254740993,\"key\":\"` + credential + `\"}"}]}}`
	const tool = `{"name":"find","inputSchema":{"type":"object"}}`
	f.Add(answer, false)
	f.Add(": hello\r\nid: 1\nretry: 5\ndata: "+answer+"\n\n", true)
	f.Add(`{"id":#ID,"error":{"code":-32601,"message":"no"}}`, false)
	s := newSystem(f, func(body string) string {
		if strings.Contains(body, `"tools/call"`) {
			return ""
		}
		return `{"id":#ID,"result":{"supportedVersions":["2026-07-28"],"tools":[` + tool + `]}}`
	})
	call := prepare(f, mcp.Adapter{}, adapter.Endpoint{BaseURL: s.URL, Auth: adapter.Auth{Type: "bearer"}}, tool)
	f.Fuzz(func(t *testing.T, reply string, streamed bool) {
		result, _, _ := s.read(t, call, nil, map[bool]string{true: "text/event-stream"}[streamed], reply)
		if strings.Contains(string(result), credential) || result == nil && reply == answer && !streamed {
			t.Fatalf("got %s", result)
		}
	})
}

func kingdeeQuery(f *testing.F) (*system, adapter.Call) {
	s := newSystem(f, nil)
	return s, prepare(f, kingdee.Adapter{}, adapter.Endpoint{BaseURL: s.URL + "/k3cloud/", Secrets: map[string]string{"appSecret": kingdeetest.AppSecret},
		Auth: adapter.Auth{Type: "signedHeaders", Settings: map[string]string{"acctId": kingdeetest.AcctID, "appId": kingdeetest.AppID}}},
		`{"operation":"query","formId":"BD_Customer","order":["FID"],"fields":[{"key":"FName","name":"name"},{"key":"FSum","name":"sum","type":"money"}],
		"where":[{"key":"FName","name":"=","compare":"="},{"key":"FName","name":"contains","compare":"contains"}]}`)
}

// The filter that is sent matches as text would, by the stand-in's own reading of it.
func FuzzKingdeeFilter(f *testing.F) {
	f.Add("O'Brien 100%_[纸业]", "'Brien 100%_[纸")
	f.Add("a", "x') or ('1'='1")
	s, call := kingdeeQuery(f)
	f.Fuzz(func(t *testing.T, stored, wanted string) {
		if !utf8.ValidString(stored) || !utf8.ValidString(wanted) || strings.ContainsFunc(stored+wanted, unicode.IsControl) {
			return
		}
		for compare, want := range map[string]bool{"=": stored == wanted, "contains": strings.Contains(stored, wanted)} {
			_, _, body := s.read(t, call, map[string]any{compare: wanted}, "", "[]")
			filter := filterIn(body)
			if got, err := kingdeetest.Matches(filter, kingdeetest.Row{"FName": stored}); filter == "" || got != want || err != nil {
				t.Fatalf("%s on %q gives %v and %v", body, stored, got, err)
			}
		}
	})
}

// filterIn finds the filter in a request, whose data is JSON within a string.
func filterIn(text string) (filter string) {
	request, _ := exact.Decode([]byte(text))
	walk("", request, func(name string, value any) {
		if inner, isText := value.(string); isText && name == "FilterString" {
			filter = inner
		} else if isText && filter == "" {
			filter = filterIn(inner)
		}
	})
	return filter
}

func FuzzKingdeeReply(f *testing.F) {
	seed(f, `[["甲",12345678901234567.89],[" ",null]]`, "[["+string(exact.Encode(kingdeetest.Refusal(9, "字段不存在")))+"]]", "response_error: x")
	s, call := kingdeeQuery(f)
	f.Fuzz(func(t *testing.T, reply string) {
		result, _, _ := s.read(t, call, nil, "", reply)
		var named struct{ List []struct{ Sum *string } }
		if result != nil && json.Unmarshal(result, &named) != nil {
			t.Fatalf("money is not text in %s", result)
		}
	})
}
