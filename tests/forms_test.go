package tests

import (
	"archive/zip"
	"bytes"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/countersign/countersign/examples/office"
	"github.com/countersign/countersign/internal/exact"
)

// formsCorpus returns the folder of other people's forms.
func formsCorpus(t *testing.T) string {
	t.Helper()
	if os.Getenv("COUNTERSIGN_CORPUS") == "" {
		t.Skip("COUNTERSIGN_CORPUS is not set")
	}
	return filepath.Join(os.Getenv("COUNTERSIGN_CORPUS"), "forms")
}

// travelDesk is the product in front of the sample office, whose network can be made to lose a claim or its reply.
type travelDesk struct {
	*server
	member, admin, office *client
	losesReply            atomic.Bool
	losesRequest          atomic.Bool
	claims                atomic.Int32
}

const travelBundle = `version: 1
members:
  - {login: admin, roles: [member, admin], password: {env: PASSWORD}}
  - {login: wei, password: {env: PASSWORD}, identities: {office: wei}}
connections:
  - {code: office, adapter: http, baseUrl: %s/api, openapi: %s, auth: {type: bearer, token: {env: PASSWORD}, identityHeader: X-User}}
%s`

func newTravelDesk(t *testing.T, more string) *travelDesk {
	t.Helper()
	system, err := office.Open(t.Context(), filepath.Join(t.TempDir(), "office.db"), password)
	if err != nil {
		t.Fatal(err)
	}
	d, handler := &travelDesk{}, system.Handler()
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, "/claim") {
			if d.claims.Add(1); d.losesReply.Load() {
				handler.ServeHTTP(httptest.NewRecorder(), r)
			}
			if d.losesReply.Load() || d.losesRequest.Load() {
				panic(http.ErrAbortHandler)
			}
		}
		handler.ServeHTTP(w, r)
	}))
	t.Cleanup(func() {
		web.Close()
		_ = system.Close()
	})
	description, _ := filepath.Abs("../examples/office/openapi.yaml")
	bundle := filepath.Join(t.TempDir(), "bundle.yaml")
	if err := os.WriteFile(bundle, fmt.Appendf(nil, travelBundle, web.URL, description, more), 0o600); err != nil {
		t.Fatal(err)
	}
	d.server = newServer(t, "--bundle", bundle)
	d.Env = []string{"PASSWORD=" + password}
	d.Start()
	d.member, d.admin, d.office = d.SignIn("wei", password), d.SignIn("admin", password), newClient(t, web.URL+"/api").WithToken(password)
	return d
}

// fill saves values in a form as it was last seen, and clicks its button.
func (d *travelDesk) fill(form reply, values object) reply {
	d.t.Helper()
	path := "/forms/" + form.Text("id") + "/commands"
	form = d.member.Post(path, object{"revision": form.Value("revision"), "action": "save", "values": values}).Want(http.StatusOK)
	return d.member.Post(path, object{"revision": form.Value("revision"), "action": "next"}).Want(http.StatusOK)
}

// settled waits in the conversation for a look-up's outcome, and returns the form.
func (d *travelDesk) settled(conversation string, form reply, state string) reply {
	d.t.Helper()
	response, err := d.member.Open(http.MethodGet, "/conversations/"+conversation+"/events", nil)
	if err != nil {
		d.t.Fatal(err)
	}
	defer response.Body.Close()
	for seen, buffer := "", make([]byte, 4096); ; {
		n, err := response.Body.Read(buffer)
		seen += string(buffer[:n])
		if _, since, _ := strings.Cut(seen, `"state":"unknown"`); strings.Contains(since, `"state":"`+state+`"`) {
			return d.member.Get("/forms/" + form.Text("id"))
		} else if err != nil {
			d.t.Fatalf("%v, after %s", err, seen)
		}
	}
}

const boundExtension = `extensions: [%s]
capabilities:
  - {code: samples_expense-workflow_saveDraft, connection: office, operation: POST /trips, status: published, risk: write}
  - {code: samples_expense-workflow_submitExpense, connection: office, operation: "POST /trips/{id}/claim", status: published, risk: write}
  - {code: samples_expense-workflow_lookupDraft, connection: office, operation: "GET /submissions/{id}", status: published, risk: read}
  - {code: samples_expense-workflow_lookupExpense, connection: office, template: {method: GET, path: "/submissions/{submissionId}"}, status: published, risk: read}
  - {code: samples_expense-workflow_records, connection: office, operation: GET /expenses, status: published, risk: read, scope: {parameter: owner}}
  - {code: samples_expense-workflow_status, connection: office, template: {method: GET, path: /cost-centres}, status: published, risk: read}
`

func TestNeverTwiceTheCorpusWorkflowRecoversByItself(t *testing.T) {
	t.Parallel()
	d := newTravelDesk(t, fmt.Sprintf(boundExtension, filepath.Join(formsCorpus(t), "expense-workflow")))
	d.member.Get("/capabilities").Has("items.*.code", `["samples_expense-workflow_records","samples_expense-workflow_status"]`)
	d.member.Call("samples_expense-workflow_saveDraft", object{"region": "beijing", "date": "2027-01-05"}).Want(http.StatusNotFound)

	conversation := d.member.Post("/conversations", nil).Text("id")
	form := d.member.Post("/conversations/"+conversation+"/forms", object{"key": "extension:samples.expense-workflow:travel"}).Want(http.StatusOK)
	form = d.fill(form, object{"region": "shanghai", "date": "2027-01-05"}).Has("step", "1")
	form = d.fill(form, object{"amount": "20000.01", "remark": "客户拜访"}).Has("carried.0.value", "1")
	form = d.fill(form, object{"confirmed": true}).Has("step", "1").Has("issues.amount.code", "refused")
	form = d.fill(form, object{"amount": "1200.5"})

	d.losesRequest.Store(true)
	form = d.fill(form, object{"confirmed": true}).Has("status", "unknown")
	form = d.settled(conversation, form, "failed").Has("status", "editing").Has("problem.code", "not_executed")
	d.office.Get("/expenses?owner=wei").Has("total", "0")

	d.losesReply.Store(true)
	form = d.fill(form, object{}).Has("status", "unknown")
	d.Kill()
	d.Start()
	d.settled(conversation, form, "applied").Has("status", "completed").Has("receipt.status", "submitted")
	d.office.Get("/expenses?owner=wei").Has("list.*.amount", `["1200.50"]`)
	if sent := d.claims.Load(); sent != 3 {
		t.Errorf("three clicks sent %d claims", sent)
	}
}

func TestEveryFormOfTheCorpusImports(t *testing.T) {
	t.Parallel()
	corpus, d := formsCorpus(t), newTravelDesk(t, "")
	packed := func(name, ending string) object {
		var content bytes.Buffer
		archive := zip.NewWriter(&content)
		if err := archive.AddFS(os.DirFS(filepath.Join(corpus, name))); err != nil || archive.Close() != nil {
			t.Fatal(err)
		}
		return object{"files": []object{{"path": name + ending, "content": content.Bytes()}}}
	}
	for name, form := range map[string]string{"travel-expense": "travel-expense", "tutorial-travel-expense": "travel-expense", "declarative-intake": "team-intake"} {
		d.admin.Post("/admin/skill-imports", packed(name, ".zip")).Want(http.StatusOK).Has("problems", "[]")
		if keys := d.member.Get("/forms").Text("items.*.key"); !strings.Contains(keys, ":"+form+`"`) {
			t.Errorf("%s is not among %s", name, keys)
		}
	}
	d.admin.Post("/admin/extension-imports", packed("expense-workflow", ".amble-extension")).Want(http.StatusOK).
		Has("extension.operations.*.review.hidden", "[true,true,true,true,null,null]").Has("extension.operations.0.status", "pending")
	singles, _ := filepath.Glob(filepath.Join(corpus, "spec-examples", "declarative-forms", "*"))
	for _, path := range singles {
		wantCommand(t, 0, "is the form", "check", path)
	}
}

func TestReviewedAnExtensionsOperationRunsOnlyOnceBoundAndPublished(t *testing.T) {
	t.Parallel()
	const code = "acme_trips_save"
	d := newTravelDesk(t, "")
	manifest, _ := os.ReadFile("testdata/extension/extension.json")
	markdown, _ := os.ReadFile("testdata/extension/skills/trip/SKILL.md")
	ownSkill := string(markdown)
	upload := func(skill string, dryRun bool) reply {
		return d.admin.Post("/admin/extension-imports", object{"dryRun": dryRun, "files": []object{
			{"path": "trips/extension.json", "content": manifest}, {"path": "trips/skills/trip/SKILL.md", "content": []byte(skill)}}})
	}
	publish := func() reply {
		return d.admin.Post("/admin/reviews", object{"verdicts": []object{{"code": code, "status": "published", "review": object{"risk": "read", "scope": object{"kind": "all"}}}}})
	}
	upload(strings.Replace(ownSkill, "  recovery: manual\n", "", 1), true).Has("problems.0.file", "trips/skills/trip/SKILL.md").Has("problems.0.line", "13").Has("extension", "")
	upload(ownSkill, true).Has("extension.skills", `["trip"]`)
	d.admin.Get("/admin/capabilities/" + code).Want(http.StatusNotFound)

	upload(ownSkill, false).Want(http.StatusOK)
	publish().Want(http.StatusUnprocessableEntity)
	d.admin.Do(http.MethodPut, "/admin/capabilities/"+code+"/binding", object{"connection": "office", "operation": "POST /trips"}).Has("status", "pending")
	d.admin.Get("/admin/connections").Has("items.*.code", `["office"]`)
	d.member.Get("/forms").Has("items", "[]")
	publish().Want(http.StatusNoContent)
	upload(ownSkill, false).Has("extension.operations.0.status", "published").Has("extension.operations.0.review.risk", "write").Has("extension.operations.0.review.hidden", "true")

	conversation := d.member.Post("/conversations", object{"project": "Suzhou"}).Text("id")
	form := d.member.Post("/conversations/"+conversation+"/forms", object{"key": "extension:acme.trips:trip"}).Want(http.StatusOK)
	d.member.Assistant().Post("/forms/"+form.Text("id")+"/commands", object{"revision": 0, "action": "next"}).Want(http.StatusForbidden)
	form = d.fill(form, object{"date": "2027-01-05"}).Has("status", "pending") // the project was not displayed
	card := d.member.Get("/proposals/"+form.Text("proposal")).Has("items.0.input.region", "Suzhou")
	d.member.Apply(reply{t: t, Body: exact.Encode(object{"proposal": card.Body})}).Has("items.0.state", "applied")
	d.member.Get("/forms/"+form.Text("id")).Has("status", "completed").Has("receipt.draftId", "1")
}
