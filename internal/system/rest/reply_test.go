package rest_test

import (
	"compress/gzip"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/countersign/countersign/adapter"
	"github.com/countersign/countersign/internal/system/rest"
)

func TestReplies(t *testing.T) {
	const gbk = "\"\xbf\xcd\xbb\xa7\""
	for _, test := range []struct{ contentType, body, want, refusal string }{
		{rest.JSON, `{"id":9007199254740993,"sum":0.10}`, `{"id":9007199254740993,"sum":0.10}`, ""},
		{rest.JSON, "\ufeff[1]\r\n", `[1]`, ""},
		{rest.JSON, "", `null`, ""},
		{"text/html", `{"a":1}`, `{"a":1}`, ""},
		{"application/json;charset=GBK", gbk, `"客户"`, ""},
		{"application/json; charset=gb2312", gbk, `"客户"`, ""},
		{"text/plain; charset=iso-8859-1", "caf\xe9", `"café"`, ""},
		{"text/csv", "a,b\n1,2", `"a,b\n1,2"`, ""},
		{rest.JSON, gbk, "", "not UTF-8"},
		{"image/png", "\x89PNG", "", "a file"},
		{rest.JSON, `{"a":`, "", "not valid"},
		{"text/html", "<html>", "", "sign-in page"},
	} {
		result, err := newSystem(t, answer(200, test.contentType, test.body)).call(t, get).Do(t.Context(), adapter.Request{})
		if string(result) != test.want || (err != nil) != (test.refusal != "") || err != nil && !strings.Contains(err.Error(), test.refusal) {
			t.Errorf("%s %q gave %s and %v", test.contentType, test.body, result, err)
		}
	}
}

func TestAWriteMayExpectText(t *testing.T) {
	const template = `{"method":"POST","path":"/x","textReply":true}`
	for _, contentType := range []string{"text/plain", rest.JSON, "text/html"} {
		if got := succeed(t, newSystem(t, answer(200, contentType, "已保存")).call(t, template), write); got != `"已保存"` {
			t.Errorf("%s gave %s", contentType, got)
		}
	}
	if outcome := fail(t, newSystem(t, answer(200, "text/html", "<p>sign in")).call(t, template), write); outcome.NotDone {
		t.Errorf("a page gave %+v", outcome)
	}
}

func TestRepliesAreBounded(t *testing.T) {
	sized := func(size int) adapter.Call {
		return newSystem(t, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Encoding", "gzip")
			packer, _ := gzip.NewWriterLevel(w, gzip.BestSpeed)
			_, _ = io.WriteString(packer, `"`+strings.Repeat("a", size-2)+`"`)
			_ = packer.Close()
		}).call(t, get)
	}
	if got := succeed(t, sized(rest.MaxReplyBytes), adapter.Request{}); len(got) != rest.MaxReplyBytes {
		t.Errorf("a reply at the limit gave %d bytes", len(got))
	}
	if refusal := fail(t, sized(rest.MaxReplyBytes+1), write); refusal.NotDone || !strings.Contains(refusal.Message, "16 MiB") {
		t.Errorf("a reply past the limit gave %+v", refusal)
	}
}

func TestCredentialsAreScrubbed(t *testing.T) {
	for _, test := range []struct{ secret, body, want string }{
		{"s3cret/token", `["s3cret/token","s3cret\/token","k=s3cret%2Ftoken","Basic c2FsZXM6czNjcmV0L3Rva2Vu"]`,
			`["[credential]","[credential]","k=[credential]","Basic [credential]"]`},
		{`pass"word`, `["pass\"word"]`, `["[credential]"]`},
		{"12345678", `{"password":"12345678","phone":13812345678}`, `{"password":"[credential]","phone":13812345678}`},
	} {
		request := adapter.Request{Member: adapter.Member{Credential: adapter.Credential{Username: "sales", Secret: test.secret}}}
		result := succeed(t, newSystem(t, answer(200, rest.JSON, test.body)).call(t, get), request)
		refusal := fail(t, newSystem(t, answer(401, rest.JSON, test.body)).call(t, get), request)
		if result != test.want || string(refusal.Reply) != test.want {
			t.Errorf("%s gave %s, and in an error %s", test.body, result, refusal.Reply)
		}
	}
}
