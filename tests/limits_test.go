package tests

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
)

// memoryCap has the kernel refuse a process more than 1 GiB, on which Go ends it.
const memoryCap = "--data=1073741824"

func underCap(t *testing.T, args ...string) (output string, code int) {
	t.Helper()
	if _, err := exec.LookPath("prlimit"); err != nil {
		t.Skip("there is no prlimit to cap memory with")
	}
	p := startProcess(t, exec.Command("prlimit", args...))
	code = p.Wait()
	return p.Output(), code
}

// deflated takes names and contents in turn.
func deflated(parts ...string) string {
	var file bytes.Buffer
	archive := zip.NewWriter(&file)
	for i := 0; i < len(parts); i += 2 {
		part, _ := archive.Create(parts[i])
		_, _ = io.WriteString(part, parts[i+1])
	}
	_ = archive.Close()
	return file.String()
}

// doubling writes forty levels, each of which names the one before twice.
func doubling(level string) (text string) {
	for i := range 40 {
		text += strings.NewReplacer("THIS", strconv.Itoa(i+1), "LAST", strconv.Itoa(i)).Replace(level)
	}
	return text
}

func TestBoundedAFilePastALimitIsRefusedUnderAMemoryCap(t *testing.T) {
	t.Parallel()
	many, laughs := strings.Repeat, "a0: &a0 [x]\n"+doubling("aTHIS: &aTHIS [*aLAST, *aLAST]\n")
	const form = "version: 1\nid: a\ntitle: A\nsubmit: {kind: chat, label: A}\nfields: [{name: a, type: text, label: A}]\n"
	var keys strings.Builder
	for i := range 2000 {
		fmt.Fprintf(&keys, "k%d: 1, ", i)
	}
	for _, c := range []struct{ name, text, want string }{
		{"aliases.yaml", "version: 1\n" + laughs, "more than 1000000 values"},
		{"long-alias.yaml", "version: 1\ncapabilities: [{template: [&a " + many("x", 1<<16) + many(", *a", 1<<16) + "]}]", "larger than 32 MiB"},
		{"dense-bundle.yaml", "version: 1\nmembers: [" + many("a,", 1<<20) + "]", "more than 1000000 values"},
		{"dense-api.yaml", "openapi: 3.0.0\npaths: [" + many("a,", 2<<20) + "]", "more than 2000000 values"},
		{"dense-api.json", `{"openapi":"3.0.0","paths":[` + many("0,", 2<<20) + "0]}", "more than 2000000 values"},
		{"deep-api.json", `{"openapi":"3.0.0","paths":` + many("[", 1<<16), "nested more than 200"},
		{"merges.yaml", "openapi: 3.0.0\na: &a {" + keys.String() + "}\nb: [" + many("{<<: *a},", 600) + "]", "copy more than 1000000"},
		{"references.yaml", "openapi: 3.0.0\npaths: {/a: {post: {requestBody: {content: {application/json: {schema: {$ref: '#/s40'}}}}}}}\ns0: {type: string}\n" +
			doubling("sTHIS: {properties: {a: {$ref: '#/sLAST'}, b: {$ref: '#/sLAST'}}}\n"), "gives 1 capabilities"},
		{"form.yaml", form + laughs, "aliases (& and *) are not allowed"},
		{"expands.zip", deflated("SKILL.md", "Text", "zeros", many("0", 65<<20)), "larger than 64 MiB"},
		{"templates.zip", deflated("SKILL.md", many("```amble-form-ref\npath: f\n```\n", 6000), "f", form+"x: {"+keys.String()+"}"), "at most 100 templates"},
		{"manifest.json", `{"protocol":"k3/v1","` + many("k", 1<<18) + `":[` + many("0,", 1<<15) + "0]}", "has errors"},
	} {
		path := filepath.Join(t.TempDir(), c.name)
		if err := os.WriteFile(path, []byte(c.text), 0o600); err != nil {
			t.Fatal(err)
		}
		if output, code := underCap(t, memoryCap, binary(t), "check", path); code > 1 || !strings.Contains(output, c.want) {
			t.Errorf("%s exits %d with %.500s, want %s", c.name, code, output, c.want)
		}
	}
	if output, code := underCap(t, "--data=4194304", binary(t), "check", "testdata/crm/openapi.yaml"); code == 0 {
		t.Errorf("a cap of 4 MiB is not enforced here: %s", output)
	}
}

// endless answers every request with a reply that goes on until the client hangs up.
func endless(w http.ResponseWriter, r *http.Request) {
	var request struct {
		ID     json.RawMessage
		Method string
	}
	_ = json.NewDecoder(r.Body).Decode(&request)
	out, filler := io.Writer(w), strings.Repeat("x", 1<<16)
	piece := filler
	switch r.URL.Path {
	case "/packed":
		w.Header().Set("Content-Encoding", "gzip")
		out = gzip.NewWriter(w)
	case "/stream":
		w.Header().Set("Content-Type", "text/event-stream")
		piece = ": " + filler + "\n"
	case "/v1/chat/completions":
		piece = `data: {"choices":[{"delta":{"reasoning_content":"` + filler + `"}}]}` + "\n\n"
	case "/pages":
		fmt.Fprintf(w, `{"id":%s,"result":{"supportedVersions":["2026-07-28"],"nextCursor":"more","tools":[{"description":"%s"}]}}`, request.ID, strings.Repeat(filler, 64))
		return
	}
	for r.Context().Err() == nil {
		if _, err := io.WriteString(out, piece); err != nil {
			return
		}
	}
}

func TestBoundedAServerUnderAMemoryCapRefusesWhatIsPastALimitAndGoesOn(t *testing.T) {
	t.Parallel()
	system := httptest.NewServer(http.HandlerFunc(endless))
	t.Cleanup(system.Close)
	s := newChatScene(t, object{"baseUrl": system.URL + "/v1", "model": "endless"})
	if output, code := underCap(t, memoryCap, "--pid", strconv.Itoa(s.process.command.Process.Pid)); code != 0 {
		t.Fatal(output)
	}
	refused := func(r reply, want string) {
		t.Helper()
		if r.Status < http.StatusBadRequest || !strings.Contains(r.Text("detail"), want) {
			t.Errorf("%s answered %d with %.500s, want %s", r.request, r.Status, r.Body, want)
		}
	}
	connect := func(code, adapter, path string) string {
		s.admin.Post("/admin/connections", object{"code": code, "adapter": adapter, "baseUrl": system.URL + path, "auth": object{"type": "none"}}).Want(http.StatusOK)
		return "/admin/connections/" + code
	}
	define := func(code, schema string) reply {
		return s.admin.Post("/admin/capabilities", object{"code": code, "connection": "endless",
			"definition": object{"title": code, "template": object{"method": "GET", "path": "/" + code}, "inputSchema": json.RawMessage(schema)}})
	}

	refused(s.admin.Post(connect("endless", "http", "")+"/import", object{"url": system.URL + "/openapi.json"}), "32 MiB")
	for _, code := range []string{"plain", "packed"} {
		define(code, `{"type":"object"}`).Want(http.StatusOK)
		publishAs(s.admin, code, "read")
		refused(s.member.Call(code, nil), "16 MiB")
	}
	refused(s.admin.Post(connect("stream", "mcp", "/stream")+"/sync", nil), "16 MiB")
	refused(s.admin.Post(connect("pages", "mcp", "/pages")+"/sync", nil), "32 MiB")
	refused(define("doubling", `{"type":"object","$ref":"#/$defs/s40","$defs":{`+
		doubling(`"sTHIS":{"allOf":[{"$ref":"#/$defs/sLAST"},{"$ref":"#/$defs/sLAST"}]},`)+`"s0":{}}}`), "references multiply")

	many, path := strings.Repeat, beginConversation(s.member)
	attach := func(name, data string) reply {
		return s.member.Post(path+"/messages", object{"text": "Read this", "attachments": []object{{"name": name, "data": []byte(data)}}})
	}
	refused(s.member.Post(path+"/messages", object{"text": "a", "attachments": json.RawMessage("[" + many("0,", 1<<20) + "0]")}), "more than 500000 values")
	refused(attach("expands.docx", deflated("word/document.xml", many(" ", 65<<20))), "unpacks to more than 64 MiB")
	// Each of these few bytes stands for 256 cells.
	refused(attach("spans.html", "<table><tr><td colspan=256 rowspan=9999999>a"+many("<tr>", 400_000)), "512 MiB of memory")

	attach("plain.md", "# Limit\n550").Want(http.StatusAccepted)
	followEvents(s.member, path+"/events").Until("end").Has("problem.code", "model_output_limit")
	s.member.Get(path+"/sources/1").Want(http.StatusOK).Has("result.passages.0.text", "550")
}
