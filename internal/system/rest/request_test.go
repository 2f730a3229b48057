package rest_test

import (
	"io"
	"maps"
	"math/rand/v2"
	"mime"
	"mime/multipart"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/countersign/countersign/adapter"
	"github.com/countersign/countersign/internal/system/rest"
)

func TestStyles(t *testing.T) {
	s := newSystem(t, nil)
	for style, want := range map[string][3]string{
		`"in":"path"`:                                         {"/x/5", "/x/a,b", "/x/k,1,m,2"},
		`"in":"path","explode":true`:                          {"/x/5", "/x/a,b", "/x/k=1,m=2"},
		`"in":"path","style":"label"`:                         {"/x/.5", "/x/.a,b", "/x/.k,1,m,2"},
		`"in":"path","style":"label","explode":true`:          {"/x/.5", "/x/.a.b", "/x/.k=1.m=2"},
		`"in":"path","style":"matrix"`:                        {"/x/;v=5", "/x/;v=a,b", "/x/;v=k,1,m,2"},
		`"in":"path","style":"matrix","explode":true`:         {"/x/;v=5", "/x/;v=a;v=b", "/x/;k=1;m=2"},
		`"in":"query"`:                                        {"/x?v=5", "/x?v=a&v=b", "/x?k=1&m=2"},
		`"in":"query","explode":false`:                        {"/x?v=5", "/x?v=a,b", "/x?v=k,1,m,2"},
		`"in":"query","style":"spaceDelimited"`:               {"/x?v=5", "/x?v=a%20b", "/x?v=k%201%20m%202"},
		`"in":"query","style":"pipeDelimited"`:                {"/x?v=5", "/x?v=a%7Cb", "/x?v=k%7C1%7Cm%7C2"},
		`"in":"query","style":"pipeDelimited","explode":true`: {"/x?v=5", "/x?v=a&v=b", "/x?k=1&m=2"},
		`"in":"query","style":"tabDelimited"`:                 {"/x?v=5", "/x?v=a%09b", "/x?v=k%091%09m%092"},
		`"in":"query","style":"deepObject"`:                   {"/x?v=5", "/x?v%5B%5D=a&v%5B%5D=b", "/x?v%5Bk%5D=1&v%5Bm%5D=2"},
		`"in":"query","style":"json"`:                         {"/x?v=5", "/x?v=%5B%22a%22%2C%22b%22%5D", "/x?v=%7B%22k%22%3A1%2C%22m%22%3A2%7D"},
	} {
		path := "/x"
		if strings.Contains(style, "path") {
			path = "/x/{v}"
		}
		call := s.call(t, `{"method":"GET","path":"`+path+`","parameters":[{"name":"v",`+style+`}]}`)
		for i, value := range []string{`5`, `["a","b"]`, `{"k":1,"m":2}`} {
			succeed(t, call, with(t, `{"v":`+value+`}`))
			if got := s.only(t).URI; got != want[i] {
				t.Errorf("%s with %s sent %s, want %s", style, value, got, want[i])
			}
		}
	}
}

func TestRequests(t *testing.T) {
	s := newSystem(t, nil)
	const whole = `"parameters":[{"name":"body","in":"wholeBody"}]`
	for _, test := range []struct{ name, template, arguments, uri, contentType, body string }{
		{"digits", `"method":"PUT","path":"/x/{id}"`, `{"id":9007199254740993,"sum":0.10,"note":"<甲&乙>","gone":null}`,
			"/x/9007199254740993", rest.JSON, `{"gone":null,"note":"<甲&乙>","sum":0.10}`},
		{"the query by default", `"method":"DELETE","path":"/x"`, `{"a":"1+1 = 2","b":null,"c":false}`, "/x?a=1%2B1%20%3D%202&c=false", "", ""},
		{"no fields, no body", `"method":"POST","path":"/x"`, `{}`, "/x", "", ""},
		{"an empty object", `"method":"POST","path":"/x","contentType":"application/json"`, `{}`, "/x", rest.JSON, `{}`},
		{"renamed", `"method":"PUT","path":"/x/{id}","parameters":[{"name":"id","argument":"path_id","in":"path"},{"name":"id","argument":"body_id","in":"body"}]`,
			`{"path_id":1,"body_id":2}`, "/x/1", rest.JSON, `{"id":2}`},
		{"a fixed value wins", `"method":"GET","path":"/x","parameters":[{"name":"mode","in":"query","value":"own"}]`, `{"mode":"all"}`, "/x?mode=own", "", ""},
		{"a list as the body", `"method":"PATCH","path":"/x","contentType":"application/json-patch+json",` + whole, `{"body":[1]}`, "/x", "application/json-patch+json", `[1]`},
		{"an absent whole body", `"method":"POST","path":"/x","contentType":"application/json",` + whole, `{}`, "/x", "", ""},
		{"text", `"method":"POST","path":"/x","contentType":"text/plain",` + whole, `{"body":"# \"标题\""}`, "/x", "text/plain", `# "标题"`},
		{"a form", `"method":"POST","path":"/x","contentType":"` + rest.Form + `"`, `{"a":"x&y=z","b":[1,2]}`, "/x", rest.Form, "a=x%26y%3Dz&b=1&b=2"},
		{"a form's list of objects", `"method":"POST","path":"/x","contentType":"` + rest.Form + `","parameters":[{"name":"l","in":"body","style":"deepObject"}]`,
			`{"l":[{"a":1},{"b":2}]}`, "/x", rest.Form, "l%5B0%5D%5Ba%5D=1&l%5B1%5D%5Bb%5D=2"},
		{"a path that needs escaping itself", `"method":"GET","path":"/客户 a%2Bb/{名}","parameters":[{"name":"名","in":"path","allowSlash":true}]`,
			`{"名":"a/b;c"}`, "/%E5%AE%A2%E6%88%B7%20a%2Bb/a%2Fb%3Bc", "", ""},
		{"a custom verb", `"method":"POST","path":"/jobs/{id}"`, `{"id":"7:cancel"}`, "/jobs/7%3Acancel", "", ""},
		{"an OData key", `"method":"GET","path":"/People('{id}')"`, `{"id":"O'Neil"}`, "/People('O%27%27Neil')", "", ""},
	} {
		t.Run(test.name, func(t *testing.T) {
			succeed(t, s.call(t, "{"+test.template+"}"), with(t, test.arguments))
			got := s.only(t)
			if diff := cmp.Diff([]string{test.uri, test.contentType, test.body}, []string{got.URI, got.Header.Get("Content-Type"), got.Body}); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestMultipart(t *testing.T) {
	s := newSystem(t, nil)
	succeed(t, s.call(t, `{"method":"POST","path":"/x","contentType":"multipart/form-data"}`),
		with(t, `{"a":"甲\r\n--乙","b":[1,2],"c":{"n":0.10},"d\"\r\nX: y":"z"}`))
	got := s.only(t)
	_, parameters, _ := mime.ParseMediaType(got.Header.Get("Content-Type"))
	var parts []string
	reader := multipart.NewReader(strings.NewReader(got.Body), parameters["boundary"])
	for part, err := reader.NextPart(); err == nil; part, err = reader.NextPart() {
		content, _ := io.ReadAll(part)
		parts = append(parts, part.FormName()+"|"+part.Header.Get("Content-Type")+"|"+string(content))
	}
	if diff := cmp.Diff([]string{"a||甲\r\n--乙", "b||1", "b||2", `c|application/json|{"n":0.10}`, "d%22%0D%0AX: y||z"}, parts); diff != "" {
		t.Error(diff)
	}
}

func TestBasePath(t *testing.T) {
	s := newSystem(t, nil)
	for address, want := range map[string]string{
		"": "/api/v1/x", "/": "/api/v1/x", "?": "/api/v1/x", "/api/v1": "/api/v1/x", "/api/v1/": "/api/v1/x", "/git/api/v1": "/git/api/v1/x", "/.": "/x",
	} {
		succeed(t, prepare(t, open(t, s.URL+address, adapter.Auth{}), `{"method":"GET","basePath":"/api/v1","path":"/x"}`), adapter.Request{})
		if got := s.only(t).URI; got != want {
			t.Errorf("the address host%s gave %s, want %s", address, got, want)
		}
	}
}

func TestArgumentsThatCannotBeSent(t *testing.T) {
	s := newSystem(t, nil)
	call := s.call(t, `{"method":"GET","path":"/x/{id}/y","parameters":[{"name":"owner_id","in":"query"},{"name":"filter","in":"query"},
		{"name":"tags","in":"query","explode":false}]}`)
	for _, arguments := range []string{
		`{}`, `{"id":null}`, `{"id":""}`, `{"id":[]}`, `{"id":"."}`, `{"id":".."}`, `{"id":"..;"}`, `{"id":"a/b"}`, `{"id":"a\\b"}`,
		`{"id":"%2e%2e"}`, `{"id":"a%2Fb"}`, `{"id":"%%2F..%2Fb"}`, `{"id":"a\u0000"}`, `{"id":["a",".."]}`, `{"id":1,"tags":["a,b"]}`,
		`{"id":1,"owner_id":1,"filter":{"owner_id":2}}`, `{"id":1,"owner_id":1,"filter":{"OWNER_ID":2}}`, `{"id":1,"owner_id":1,"owner.id":2}`,
		`{"id":1,"owner_id":1,"owner_id[]":2}`, `{"id":1,"owner_id":1,"filter":{"owner_id[0]":2}}`,
	} {
		request := with(t, arguments)
		if refusal := fail(t, call, request); !refusal.BadArguments || !refusal.NotDone || call.Check(request.Arguments) == nil {
			t.Errorf("%s gave %+v, want a refusal from both Check and Do", arguments, refusal)
		}
	}
	if sent := s.take(); len(sent) > 0 {
		t.Errorf("the system received %v", sent)
	}
}

func TestTextStaysText(t *testing.T) {
	s := newSystem(t, nil)
	call := s.call(t, `{"method":"GET","path":"/客户/{id}/notes","parameters":[{"name":"q","in":"query"},{"name":"X-Mode","in":"header","value":"own"}]}`)
	pieces := strings.Split("a|7|甲|.|..|/|\\|?|#|&|=|;|:|@|%|%2F|+| |\r\n|{id}|{q}|'|\"|//other.test|X-Mode: all", "|")
	random, sent := rand.New(rand.NewPCG(1, 2)), 0
	text := func() (value string) {
		for range 1 + random.IntN(4) {
			value += pieces[random.IntN(len(pieces))]
		}
		return value
	}
	for range 500 {
		id, q := text(), text()
		arguments := map[string]any{"id": id, "q": q, "X-Mode": "all"}
		if call.Check(arguments) != nil {
			continue
		}
		sent++
		succeed(t, call, adapter.Request{Arguments: arguments})
		got := s.only(t)
		address, err := url.ParseRequestURI(got.URI)
		if err != nil || "http://"+got.Host != s.URL || got.Header.Get("X-Mode") != "own" ||
			!slices.Equal(strings.Split(address.Path, "/"), []string{"", "客户", id, "notes"}) || !cmp.Equal(address.Query(), url.Values{"q": {q}}) ||
			!slices.Equal(slices.Sorted(maps.Keys(got.Header)), []string{"Accept", "Accept-Encoding", "User-Agent", "X-Mode"}) {
			t.Fatalf("%q and %q gave %+v", id, q, got)
		}
	}
	if sent < 150 {
		t.Errorf("only %d of 500 calls could be sent", sent)
	}
}

func TestBadTemplates(t *testing.T) {
	for template, want := range map[string]string{
		`"method":"TRACE","path":"/x"`:                                                               "method",
		`"method":"GET","path":"@other.test/x"`:                                                      "must start with /",
		`"method":"GET","path":"/x","basePath":".other.test"`:                                        "must start with /",
		`"method":"GET","path":"/x?a={a}"`:                                                           "hold no ?",
		`"method":"GET","path":"/x/{id"`:                                                             "close its braces",
		`"method":"GET","path":"/x","url":"/y"`:                                                      "unknown field",
		`"method":"GET","path":"/x","others":"header"`:                                               "others",
		`"method":"PUT","path":"/x","contentType":"text/plain; charset=gbk"`:                         "always UTF-8",
		`"method":"GET","path":"/x","parameters":[{"name":"X-A","in":"header"}]`:                     "no argument",
		`"method":"GET","path":"/x","parameters":[{"name":"host","in":"header","value":"a"}]`:        "not a header that",
		`"method":"GET","path":"/x","parameters":[{"name":"X-A","in":"header","value":"a\r\nB: c"}]`: "not a header that",
		`"method":"GET","path":"/x","parameters":[{"name":"a","in":"cookie"}]`:                       "not path, query",
		`"method":"GET","path":"/x","parameters":[{"name":"a","in":"path"}]`:                         "not in the path",
		`"method":"GET","path":"/x","parameters":[{"name":"a","in":"query","style":"matrix"}]`:       "style",
	} {
		if _, err := rest.ParseTemplate([]byte("{" + template + "}")); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v, want %q", template, err, want)
		}
	}
}
