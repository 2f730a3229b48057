package tests

import (
	"encoding/pem"
	"io/fs"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// operator is the command line, with an administrator's token for one server.
type operator struct {
	t   *testing.T
	Env []string
}

func newOperator(t *testing.T, s *server, admin *client) *operator {
	t.Helper()
	token := admin.Post("/tokens", object{"name": "cli", "kind": "admin"}).Want(http.StatusOK).Text("token")
	return &operator{t, []string{"COUNTERSIGN_URL=" + s.URL, "COUNTERSIGN_TOKEN=" + token}}
}

// Run wants an exit status, and a part of the output.
func (o *operator) Run(status int, part string, args ...string) reply {
	o.t.Helper()
	command := exec.Command(binary(o.t), args...)
	command.Env = append(os.Environ(), o.Env...)
	var result, said strings.Builder
	command.Stdout, command.Stderr = &result, &said
	if _ = command.Run(); command.ProcessState.ExitCode() != status || !strings.Contains(result.String()+said.String(), part) {
		o.t.Fatalf("%v exits with %d, want %d and %q in:\n%.6000s%s", args, command.ProcessState.ExitCode(), status, part, &result, &said)
	}
	return reply{t: o.t, request: strings.Join(args, " "), Body: []byte(result.String())}
}

func (o *operator) Export() (folder string, files map[string]string) {
	o.t.Helper()
	folder, files = o.t.TempDir(), map[string]string{}
	o.Run(0, "Wrote", "bundle", "export", folder)
	_ = fs.WalkDir(os.DirFS(folder), ".", func(name string, _ fs.DirEntry, _ error) error {
		text, _ := os.ReadFile(filepath.Join(folder, name))
		files[name] = string(text)
		return nil
	})
	return folder, files
}

// planted is in every secret of these tests.
const planted = "s3cr3t"

// addTheRest gives the demo one of everything that it lacks, at an address where nothing is found.
func addTheRest(t *testing.T, admin *client, cli *operator) {
	t.Helper()
	nothing, secure := httptest.NewServer(http.NotFoundHandler()), httptest.NewTLSServer(http.NotFoundHandler())
	t.Cleanup(nothing.Close)
	t.Cleanup(secure.Close)
	set := func(method, path string, body object) {
		t.Helper()
		if answer := admin.Do(method, path, body); answer.Status/100 != 2 {
			answer.Want(http.StatusOK)
		}
	}
	set("PUT", "/admin/settings", with(admin.Get("/admin/settings").Object(), object{"timeZone": "Asia/Shanghai", "lowered": []object{{"role": "export", "adoption": "read"}}}))
	set("POST", "/admin/models", object{"code": "main", "protocol": "openai", "baseUrl": nothing.URL, "model": "m", "apiKey": planted + "-model", "timeoutSeconds": 1.5,
		"price": object{"currency": "CNY", "input": "0.10", "output": "2"}})
	set("PUT", "/admin/embeddings", object{"baseUrl": nothing.URL, "model": "e", "apiKey": planted + "-embeddings", "queryPrefix": "query: "})
	set("PUT", "/admin/web-search", object{"enabled": true, "url": nothing.URL})
	set("POST", "/admin/connections", object{"code": "hr", "adapter": "http", "baseUrl": secure.URL, "auth": object{"type": "basic"}, "roles": []string{"sales"},
		"credential": object{"username": "countersign", "secret": planted + "-hr"}, "proxy": nothing.URL, "proxyUsername": "p", "secrets": object{"proxyPassword": planted + "-proxy"},
		"headers": object{"X-Tenant": "007", "X-Api-Key": planted + "-header"}, "ca": string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: secure.Certificate().Raw}))})
	set("POST", "/admin/connections", object{"code": "erp", "adapter": "http", "baseUrl": nothing.URL, "secrets": object{"clientSecret": planted + "-client"},
		"auth": object{"type": "oauth2_client", "settings": object{"tokenUrl": nothing.URL, "clientId": "c"}}})
	set("POST", "/admin/connections", object{"code": "maps", "adapter": "mcp", "baseUrl": nothing.URL + "/mcp?key=" + planted, "auth": object{"type": "none"}})
	set("POST", "/admin/capabilities", object{"code": "hr_leave", "connection": "hr", "definition": object{"title": "Leave", "template": object{"method": "GET", "path": "/leave"},
		"inputSchema": object{"type": "object", "properties": object{"id": object{"const": 9007199254740993}}}}})
	set("PUT", "/admin/capabilities/crm_get_staff/definition", with(admin.Get("/admin/capabilities/crm_get_staff").Value("definition").(object), object{"title": "A colleague"}))
	set("PATCH", "/admin/apps/crm/access", object{"roles": []string{"sales", "admin"}, "grants": object{"account.edit": object{"sales": "self"}, "account.credit": object{}}})
	set("POST", "/admin/documents", object{"name": "a/b: 价格?.md", "data": []byte("# Prices\n\nTen."), "roles": []string{"sales"}})
	set("PUT", "/admin/sign-in/providers/staff", object{"kind": "oidc", "name": "Staff", "url": nothing.URL, "client": "c", "secret": planted + "-provider"})
	set("PUT", "/admin/notifications", object{"webhook": object{"url": nothing.URL + "/?key=" + planted}, "webhookSecret": planted + "-of-the-webhook"})
	cli.Run(0, "Imported acme.trips", "skill", "import", "testdata/extension")
	set("PUT", "/admin/capabilities/acme_trips_save/binding", object{"connection": "office", "operation": "POST /trips"})
	set("POST", "/admin/skills", object{"code": "手写/1", "name": "By hand", "description": "d", "prompt": "  Ask: first\n\n\tthen", "disabled": true})
	cli.Run(0, "is withdrawn", "capability", "review", "office_approve_todo", "--status", "withdrawn")
}

func TestAnExportMovesEverythingToAnEmptyInstallationAndHoldsNoSecret(t *testing.T) {
	t.Parallel()
	demo := &server{t: t, process: startProcess(t, exec.Command(binary(t), "demo", "--listen", "127.0.0.1:0", "--data", t.TempDir()))}
	demo.URL = demo.Await(`ready at (http://[^/\s]+)/`)
	demoPassword := demo.Await(`password: (\S+)\s`)
	demoAdmin := demo.SignIn("admin", demoPassword)
	from := newOperator(t, demo, demoAdmin)
	addTheRest(t, demoAdmin, from)
	folder, first := from.Export()
	from.Run(0, "No differences.", "bundle", "diff", folder)
	wantCommand(t, 0, "", "check", filepath.Join(folder, "bundle.yaml"))

	// A new top-level key fails here until an export has it. The two left are shorter ways to say what others hold.
	_, keys, _ := strings.Cut(from.Run(1, "", "bundle", "diff", folder, "--skip", "?", "--json").Text("problems.0.message"), "a bundle has ")
	for key := range strings.SplitSeq(keys, ", ") {
		if key == "" || strings.Contains(first["bundle.yaml"], "\n"+key+":") == (key == "extensions" || key == "webSearch") {
			t.Errorf("is the key %q exported?", key)
		}
	}
	for name, text := range first {
		if strings.Contains(text, planted) || strings.Contains(text, demoPassword) || strings.Contains(text, "argon2") {
			t.Errorf("%s holds a secret:\n%s", name, text)
		}
	}

	empty := newServer(t).Start()
	to := newOperator(t, empty, empty.SetUp())
	to.Run(1, "set COUNTERSIGN_SECRET_OFFICE_TOKEN", "bundle", "apply", folder, "--local", "replace")
	for _, match := range regexp.MustCompile(`env: (\w+)`).FindAllStringSubmatch(first["bundle.yaml"], -1) {
		to.Env = append(to.Env, match[1]+"="+planted+"-in-production")
	}
	to.Env = append(to.Env, "COUNTERSIGN_SECRET_MAPS_QUERY=key="+planted, "COUNTERSIGN_SECRET_WEBHOOK_URL="+demoAdmin.Get("/admin/notifications").Text("webhook.url"))
	to.Run(1, "connections/office is new here", "bundle", "apply", folder, "--local", "keep")
	foreseen := to.Run(2, "", "bundle", "diff", folder, "--local", "replace", "--json").Has("applied", "false")
	if _, files := to.Export(); len(files) != 2 {
		t.Errorf("a diff has left %v", slices.Collect(maps.Keys(files)))
	}
	to.Run(0, "", "bundle", "apply", folder, "--local", "replace", "--json").Has("applied", "true").Has("changes", foreseen.Text("changes"))

	// The administrator has been given identities, which ends their tokens.
	admin := empty.SignIn("admin", password)
	to = newOperator(t, empty, admin)
	_, second := to.Export()
	for _, name := range slices.Concat(slices.Collect(maps.Keys(first)), slices.Collect(maps.Keys(second))) {
		if first[name] != second[name] {
			t.Fatalf("%s was\n%s\nand is now\n%s", name, first[name], second[name])
		}
	}
	to.Run(0, "No differences.", "bundle", "apply", folder)
	// What the export leaves out would be left out of both, so ask the two servers as well.
	for path, part := range map[string]string{"capabilities": "items.*.review", "capabilities?": "items.*.status", "capabilities?&": "items.*.title", "connections": "items.*.auth", "connections?": "items.*.baseUrl",
		"skills": "items", "agents": "items", "models": "items", "suites": "*", "sign-in": "providers.*.code", "notifications": "webhook", "settings": "limits", "web-search": "url", "apps/crm": "permissions"} {
		if want := demoAdmin.Get("/admin/" + path).Text(part); want == "" || admin.Get("/admin/"+path).Text(part) != want {
			t.Errorf("%s of %s was %s, and is %s", part, path, want, admin.Get("/admin/"+path).Text(part))
		}
	}
}

const stagingBundle = `version: 1
settings: {retention: {conversationDays: 1}}
members:
  - {login: wei, identities: {crm: "1"}, password: {env: PLANTED}}
  - {login: intern}
connections:
  - {code: crm, baseUrl: STAGING, auth: {type: bearer, token: {env: CRM_TOKEN}}, timeout: 5s}
capabilities:
  - {code: crm_list, connection: crm, template: {method: GET, path: /customers}, status: published, risk: read}
`

func TestABundleFromStagingLeavesProductionItsAddressesSecretsAndMembers(t *testing.T) {
	t.Parallel()
	system := func(name string) string {
		web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			_, _ = w.Write([]byte(`{"at":"` + name + `","own":` + map[bool]string{true: "true", false: "false"}[r.Header.Get("Authorization") == "Bearer "+planted] + `}`))
		}))
		t.Cleanup(web.Close)
		return web.URL
	}
	staging := write(t, filepath.Join(t.TempDir(), "bundle.yaml"), strings.Replace(stagingBundle, "STAGING", system("staging"), 1))
	s := newServer(t, "--bundle", write(t, filepath.Join(t.TempDir(), "bundle.yaml"), `version: 1
members:
  - {login: admin, roles: [member, admin], password: {env: PASSWORD}}
  - {login: wei, identities: {crm: "1042"}, password: {env: PASSWORD}}
connections:
  - {code: crm, baseUrl: `+system("production")+`, auth: {type: bearer, token: {env: CRM_TOKEN}}}
`))
	s.Env = []string{"PASSWORD=" + password, "CRM_TOKEN=" + planted}
	admin := s.Start().SignIn("admin", password)
	cli, wei := newOperator(t, s, admin), s.SignIn("wei", password)
	cli.Env = append(cli.Env, "PLANTED="+planted+"-of-a-token-holder")

	cli.Run(1, "connections/crm has another address", "bundle", "apply", staging)
	cli.Run(1, "members/wei has another", "bundle", "apply", staging)
	cli.Run(1, "members/intern is not on this server", "bundle", "apply", staging)
	cli.Run(1, "must be entered again", "bundle", "apply", staging, "--local", "replace")
	cli.Run(2, "+timeout: 5s", "bundle", "diff", staging, "--local", "keep")
	cli.Run(0, "passwords and credentials are left out", "bundle", "apply", staging, "--local", "keep")
	for range 2 { // the bundle that it starts with undoes nothing
		wei.Call("crm_list", nil).Want(http.StatusOK).Has("result.at", "production").Has("result.own", "true")
		admin.Get("/admin/members").Has("items.*.login", `["admin","wei"]`).Has("items.1.identities.crm", "1042")
		admin.Get("/admin/connections").Has("items.0.timeoutSeconds", "5")
		admin.Get("/admin/settings").Has("retention.conversationDays", "0")
		s.Stop()
		s.Start()
	}

	cli.Run(0, "is withdrawn", "capability", "review", "crm_list", "--status", "withdrawn")
	cli.Run(0, "No differences.", "bundle", "apply", staging, "--local", "keep")

	cli.Env = append(cli.Env, "CRM_TOKEN=another")
	cli.Run(0, "Stored the secrets CRM_TOKEN.", "bundle", "apply", staging, "--local", "replace", "--address", "connections/crm="+system("new"))
	s.Client().Post("/sessions", object{"login": "wei", "password": planted + "-of-a-token-holder"}).Want(http.StatusUnauthorized)
	s.SignIn("wei", password).Call("crm_list", nil).Has("result.at", "new").Has("result.own", "false")
	admin.Get("/admin/audit?action=bundle.apply").Has("items.0.door", "api")
}

func TestASentBundleReadsNoFileOrVariableOfTheServers(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	s.Env = []string{"OWN=" + planted}
	admin := s.Start().SetUp()
	extension, _ := filepath.Abs("testdata/extension")
	paths := strings.NewReplacer("FILE", write(t, filepath.Join(t.TempDir(), "own.md"), planted), "EXTENSION", extension, "URL", s.URL)
	for _, text := range []string{
		`connections: [{code: a, baseUrl: URL, auth: {type: bearer, token: {env: OWN}}}]`,
		`connections: [{code: a, baseUrl: URL, auth: {type: bearer, token: {file: FILE}}}]`,
		`models: [{code: a, protocol: openai, baseUrl: URL, model: m, apiKey: {env: OWN}}]`,
		`connections: [{code: a, baseUrl: URL, ca: FILE}]`,
		`connections: [{code: a, baseUrl: URL, openapi: FILE}]`,
		`connections: [{code: a, baseUrl: URL, operations: FILE}]`,
		`apps: [{manifest: FILE}]`,
		`apps: [{url: URL, proof: FILE}]`,
		`knowledge: [{file: FILE}]`,
		`skills: [EXTENSION/skills/trip]`,
		`skills: [{path: EXTENSION/skills/trip, extension: acme.trips}]`,
		`extensions: [EXTENSION]`,
	} {
		answer := admin.Post("/admin/bundle", object{"name": filepath.Join(extension, "bundle.yaml"), "local": "replace", "bundle": "version: 1\n" + paths.Replace(text)}).Want(http.StatusOK).Has("applied", "false")
		if why := answer.Text("problems.0.message"); !strings.Contains(why, "was not sent") && !strings.Contains(why, "has no such secret") {
			t.Errorf("%s gives %s", text, answer.Body)
		}
	}
}

func TestAnOperatorsDay(t *testing.T) {
	t.Parallel()
	s, crm := newServer(t).Start(), httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(crm.Close)
	admin := s.SetUp()
	admin.Post("/admin/connections", object{"code": "office", "adapter": "http", "baseUrl": crm.URL, "auth": object{"type": "none"}}).Want(http.StatusOK)
	cli, folder := newOperator(t, s, admin), t.TempDir()
	const description = "../examples/office/openapi.yaml"

	cli.Run(0, "dry run", "capability", "import", "office", description, "--dry-run")
	cli.Run(0, "[]", "capability", "list", "--json")
	code := cli.Run(0, "", "capability", "import", "office", description, "--path-prefix", "/todos", "--json").Text("added.0")
	cli.Run(0, "read?", "capability", "list", "--status", "pending")
	cli.Run(0, code+"\t", "__complete", "capability", "show", "office_")
	cli.Run(1, "only a suggestion", "capability", "review", code, "--status", "published")
	cli.Run(1, "look at it again", "capability", "review", code+"@9", "--status", "published", "--as-suggested")
	cli.Run(0, "is published", "capability", "review", code+"@1", "--status", "published", "--risk", "read", "--redact", "phone",
		"--labels", write(t, filepath.Join(folder, "labels.json"), "\ufeff"+`{"title": "Mine \u001b[2J", "roles": ["sales"]}`))
	cli.Run(0, "", "capability", "review", code, "--roles", "", "--json").Has("0.status", "published").Has("0.review.redact", `["phone"]`).Has("0.review.roles", "")
	cli.Run(0, "Mine \ufffd[2J", "capability", "show", code)
	cli.Run(0, "office  http", "connection", "list")

	exported := filepath.Join(folder, "travel")
	cli.Run(0, "Added travel: lacks office_", "skill", "import", "../examples/office/countersign/skills/travel")
	cli.Run(0, "Wrote", "skill", "export", "travel", exported)
	cli.Run(1, "give --overwrite", "skill", "export", "travel", exported)
	stale := write(t, filepath.Join(exported, "forms", "stale.yaml"), "")
	cli.Run(0, "Wrote", "skill", "export", "travel", exported, "--overwrite")
	if _, err := os.Stat(stale); err == nil {
		t.Error("a file of the earlier export is left")
	}
	cli.Run(0, "Replaced travel", "skill", "import", exported)
	admin.Get("/admin/skills/travel/revisions").Has("items.*.number", "[1]")
	cli.Run(1, "there is no skill", "skill", "export", "nothing", filepath.Join(folder, "nothing.zip"))

	cli.Run(0, "Wrote", "bundle", "export", filepath.Join(folder, "all.zip"))
	cli.Run(0, "No differences.", "bundle", "diff", filepath.Join(folder, "all.zip"))
	cli.Env = append(cli.Env, "COUNTERSIGN_TOKEN="+admin.Post("/tokens", object{"name": "a"}).Text("token"))
	cli.Run(1, "use an admin token", "skill", "list")
	cli.Run(1, "not as Countersign does", "skill", "list", "--url", crm.URL)
}
