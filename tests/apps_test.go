package tests

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/countersign/countersign/appkit/k3wire"
	"github.com/countersign/countersign/examples/crm"
	"github.com/countersign/countersign/internal/assistant/model/modeltest"
	"github.com/countersign/countersign/internal/exact"
)

const crmPhone = "13800138001"

// appScene is an installation, the sample CRM, and a member who is zhangwei there.
type appScene struct {
	*server
	admin, member *client
	appURL        string
	executes      atomic.Int32
	// beforeExecute runs once, when an execute has arrived and before the CRM sees it.
	beforeExecute atomic.Pointer[func()]
}

func newAppScene(t *testing.T) *appScene {
	t.Helper()
	t.Parallel()
	s, app := &appScene{server: newServer(t).Start()}, httptest.NewUnstartedServer(nil)
	s.appURL = "http://" + strings.Replace(app.Listener.Addr().String(), "127.0.0.1", "crm.localhost", 1)
	system, err := crm.Open(t.Context(), filepath.Join(t.TempDir(), "crm.db"), s.appURL, s.URL)
	if err != nil {
		t.Fatal(err)
	}
	app.Config.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, "/execute") && r.Header.Get(k3wire.AssertionHeader) != "" {
			s.executes.Add(1)
			if interlude := s.beforeExecute.Swap(nil); interlude != nil {
				(*interlude)()
			}
		}
		system.ServeHTTP(w, r)
	})
	app.Start()
	t.Cleanup(func() {
		app.Close()
		_ = system.Close()
	})
	s.admin = s.SetUp()
	s.member = s.AddMember(s.admin, "zhangwei", map[string]string{"crm": "zhangwei"})
	return s
}

// published registers the CRM, and publishes it with no labels but the risk.
func (s *appScene) published() *appScene {
	s.admin.Post("/admin/apps", object{"url": s.appURL}).Want(http.StatusOK)
	var verdicts []object
	for code, risk := range map[string]string{"list_account": "read", "get_account": "read", "list_staff": "read", "get_staff": "read", "updateAccount": "write", "deleteAccount": "write"} {
		review := object{"risk": risk, "scope": object{"kind": "all"}}
		if risk == "write" {
			review["impact"] = "low"
		}
		verdicts = append(verdicts, object{"code": "crm_" + code, "status": "published", "review": review})
	}
	s.admin.Post("/admin/reviews", object{"verdicts": verdicts}).Want(http.StatusNoContent)
	return s
}

// page returns the client with which the app's page calls back, for a signed-in member.
func (s *appScene) page(browser *client) *client {
	return newClient(s.t, s.URL+"/app/v1").WithToken(browser.Post("/apps/crm/token", nil).Want(http.StatusOK).Text("token"))
}

func (s *appScene) owner(id string) string {
	return s.member.Call("crm_get_account", object{"id": id}).Want(http.StatusOK).Text("result.owner")
}

func (s *appScene) manifest() string {
	return s.admin.Post("/admin/apps", object{"url": s.appURL, "dryRun": true}).Want(http.StatusOK).Text("manifest")
}

func TestOnlyTheOwnerAppliesAnAppsItem(t *testing.T) {
	s := newAppScene(t).published()
	assistant, page := s.member.Assistant(), s.page(s.member)
	proposed := assistant.Call("crm_updateAccount", object{"id": "c1", "owner": "lina", "phone": "13900139000"}).Want(http.StatusAccepted)
	draft := "/drafts/" + proposed.Text("proposal.id")
	item := draft + "/items/" + proposed.Text("proposal.items.0.id")

	assistant.Apply(proposed).Want(http.StatusForbidden).Has("code", "browser_only")
	assistant.Post("/apps/crm/token", nil).Want(http.StatusForbidden)
	page.Post(draft+"/apply", object{}).Want(http.StatusForbidden).Has("error.details.url", proposed.Text("proposal.url"))
	elsewhere := s.Client()
	elsewhere.Header = page.Header
	elsewhere.Apply(proposed).Want(http.StatusUnauthorized)
	s.page(s.admin).Get(draft).Want(http.StatusNotFound)

	page.Header.Set("Sec-Fetch-Site", "cross-site")
	page.Get("/drafts?target=k3://crm/account/c2").Has("drafts", "[]")
	page.Get("/drafts?target=k3://crm/account/c1").Has("drafts.0.status", "open").Has("drafts.0.items.0.fields.owner.base", "zhangwei").
		Has("drafts.0.items.0.fields.phone.proposed", "[redacted]").Has("drafts.0.items.0.dryRun.base.name", "云栖茶业")
	edit := object{"revision": 1, "fields": object{"owner": "chenjing"}}
	page.Do(http.MethodPatch, item, edit).Want(http.StatusOK).Has("item.fields.owner.input", "chenjing").Has("item.fields.owner.proposed", "lina")
	page.Do(http.MethodPatch, item, edit).Want(http.StatusConflict)
	if s.executes.Load() != 0 || s.owner("c1") != "zhangwei" {
		t.Fatal("the CRM received a write before the member applied it")
	}

	s.member.Post("/proposals/"+proposed.Text("proposal.id")+"/apply", object{"items": []object{{"id": proposed.Value("proposal.items.0.id"), "revision": 2}}}).
		Want(http.StatusOK).Has("items.0.state", "applied")
	page.Get("/provenance?ref=k3://crm/account/c1").Has("provenance.0.via", "draft").Has("provenance.0.subject", "zhangwei").Has("provenance.0.op", "updateAccount")
	if s.executes.Load() != 1 || s.owner("c1") != "chenjing" {
		t.Errorf("after %d executes, the owner is %s", s.executes.Load(), s.owner("c1"))
	}

	second := assistant.Call("crm_updateAccount", object{"id": "c2", "owner": "lina"})
	page.Post("/drafts/"+second.Text("proposal.id")+"/items/"+second.Text("proposal.items.0.id")+"/abandon", object{}).Has("item.state", "abandoned")
	s.member.Do(http.MethodDelete, "/sessions/current", nil).Want(http.StatusNoContent)
	page.Get("/drafts").Want(http.StatusUnauthorized)
}

func TestOnlyTheOwnerAppliesWhatAnAppsPageDrafts(t *testing.T) {
	s := newAppScene(t).published()
	page := s.page(s.member)
	move := func(id string) object {
		return object{"op": "updateAccount", "proposed": object{"id": id, "owner": "lina"}}
	}
	drafted := page.Post("/drafts", object{"items": []object{move("c1"), move("none"), move("c2"),
		{"op": "deleteAccount", "proposed": object{"id": "c3"}}}}).Want(http.StatusOK).
		Has("status", "open").Has("items.*.target", `["k3://crm/account/c1","k3://crm/account/c2"]`)
	if refused := drafted.Value("refused").(object); len(refused) != 2 || refused["1"] == nil || refused["3"] == nil {
		t.Errorf("refused %v", refused)
	}
	page.Post("/drafts", object{"for": "lina", "items": []object{move("c1")}}).Want(http.StatusForbidden)
	for _, items := range [][]object{{}, {{"op": "none"}}, {{"app": "other", "op": "updateAccount"}}, {{"op": "updateAccount", "dependsOn": []string{"a"}}}} {
		page.Post("/drafts", object{"items": items}).Has("error.code", "invalid")
	}
	page.Post("/drafts", object{"items": []object{{"op": "createAccount", "proposed": object{"name": "新客户"}}}}).Has("error.code", "not_published")
	page.Post("/drafts/"+drafted.Text("id")+"/apply", object{}).Want(http.StatusForbidden)
	if page.Get("/drafts").Has("drafts.*.id", `["`+drafted.Text("id")+`"]`); s.executes.Load() != 0 {
		t.Fatal("the CRM received a write before the member applied it")
	}
	applyItem(s.member, drafted.Text("id")).Has("items.*.state", `["applied","pending"]`)
}

func TestWhatWasShownIsWhatRunsEvenIfTheRecordChangesAfterTheLastDryRun(t *testing.T) {
	s := newAppScene(t).published()
	proposed := s.member.Call("crm_updateAccount", object{"id": "c1", "owner": "chenjing"}).Want(http.StatusAccepted)
	save := newClient(t, strings.Replace(s.appURL, "crm.localhost", "127.0.0.1", 1))
	save.Header.Set(k3wire.AppTokenHeader, s.admin.Post("/apps/crm/token", nil).Text("token"))
	s.beforeExecute.Store(new(func() {
		save.Post("/api/ops/updateAccount/execute", object{"idempotencyKey": "saved", "input": object{"id": "c1", "owner": "wangfang"}})
	}))

	s.member.Apply(proposed).Want(http.StatusOK).Has("items.0.state", "stale")
	if s.executes.Load() != 1 || s.owner("c1") != "wangfang" {
		t.Errorf("after %d executes, the owner is %s", s.executes.Load(), s.owner("c1"))
	}
	s.page(s.member).Post("/drafts/"+proposed.Text("proposal.id")+"/items/"+proposed.Text("proposal.items.0.id")+"/rebase", object{}).
		Want(http.StatusOK).Has("item.mark", "ready").Has("item.fields.owner.base", "wangfang")
}

func TestAnItemKeepsTheLanguageThatItWasProposedIn(t *testing.T) {
	s := newAppScene(t).published()
	propose := func(language, id string) reply {
		s.member.Header.Set("Accept-Language", language)
		return s.member.Call("crm_deleteAccount", object{"id": id}).Want(http.StatusAccepted)
	}
	chinese := propose("zh-CN,zh;q=0.9,en;q=0.8", "c1").Has("proposal.items.0.consequences.0", "永久删除客户「云栖茶业」")
	propose("en-GB", "c2").Has("proposal.items.0.consequences.0", "Permanently deletes the customer “青禾食品”")
	s.member.Apply(chinese).Want(http.StatusOK).Has("items.0.state", "applied")
}

func TestRedactedAPhoneNumberReachesNoModelThoughTheReviewLeftItOut(t *testing.T) {
	s := newAppScene(t).published()
	script := modeltest.New(t,
		modeltest.Use("crm_list_account", `{"name_contains":"云栖"}`), modeltest.Use("crm_get_account", `{"id":"c1"}`),
		modeltest.Use("crm_list_account", `{"phone":"138"}`), modeltest.Use("_fill_app_form", `{"phone":"1"}`),
		modeltest.Use("_fill_app_form", `{"city":"苏州"}`), modeltest.Use("crm_updateAccount", `{"id":"c1","phone":"13900139000"}`), modeltest.Say("Drafted."),
		modeltest.Use("_fill_app_form", `{"city":"无锡"}`), modeltest.Say("Done."))
	s.admin.Post("/admin/models", object{"code": "default", "protocol": "openai", "baseUrl": script.URL, "model": "scripted"}).Want(http.StatusOK)
	conversation := beginConversation(s.member)
	events := followEvents(s.member, conversation+"/events")
	s.member.Post(conversation+"/messages", object{"text": "Change this customer's phone", "presence": object{"app": "crm", "route": "/accounts/c1?phone=" + crmPhone,
		"form":      object{"op": "updateAccount", "id": "c1"},
		"selection": []object{{"type": "account", "id": "c1", "fields": object{"name": "云栖茶业", "phone": crmPhone, "note": "unexposed", "owner": object{"phone": crmPhone}}}},
	}}).Want(http.StatusAccepted)
	events.Until("fill").Has("fill.values", `{"city":"苏州"}`)
	proposal := s.member.Get("/proposals/"+events.Until("proposal").Text("proposal")).Has("items.0.changes.0.before", crmPhone)
	events.Until("end")
	s.member.Post("/proposals/"+proposal.Text("id")+"/apply", object{"items": []object{{"id": proposal.Value("items.0.id"), "revision": 1}}}).Has("items.0.state", "applied")
	s.page(s.member).Post("/audit", object{"action": "call", "resource": "c1", "diff": []object{{"field": "phone", "before": crmPhone}}}).Want(http.StatusOK)
	s.member.Post(conversation+"/messages", object{"text": "And now?"}).Want(http.StatusAccepted)
	events.Until("end")

	requests := script.Requests()
	if first := requests[0].Last(); len(requests) != 9 || !strings.Contains(first, "云栖茶业") || strings.Contains(first, "unexposed") || !strings.Contains(requests[2].Last(), "[redacted]") {
		t.Errorf("the model was asked %d times, first %s", len(requests), first)
	}
	if !strings.Contains(script.Last().Last(), "no form open") || s.executes.Load() != 1 {
		t.Errorf("without a form, the model was told %s; the CRM got %d executes", script.Last().Last(), s.executes.Load())
	}
	for i, request := range requests {
		if strings.Contains(request.Body, crmPhone) {
			t.Errorf("request %d holds the phone number: %s", i, request.Body)
		}
	}
	if log := string(s.admin.Get("/admin/audit?limit=500").Want(http.StatusOK).Body); strings.Contains(log+s.Output(), crmPhone) || !strings.Contains(log, "app.note") {
		t.Errorf("the record holds the phone number, or not the app's entry: %s", log)
	}
}

func TestReviewedEachVersionOfAManifestIsADiff(t *testing.T) {
	s := newAppScene(t)
	first := s.manifest()
	s.admin.Get("/admin/apps").Has("items", "[]")
	s.admin.Post("/admin/apps", object{"manifest": strings.ReplaceAll(first, "crm.localhost", "127.0.0.1")}).Want(http.StatusUnprocessableEntity)
	s.admin.Post("/admin/apps", object{"manifest": "\ufeff" + first}).Want(http.StatusOK)
	s.member.Call("crm_get_account", object{"id": "c1"}).Has("code", "not_published")
	s.published()
	s.member.Call("crm_deleteAccount", object{"id": "c3"}).Has("proposal.kind", "card").Has("proposal.items.0.impact", "high")
	waiting := s.member.Call("crm_updateAccount", object{"id": "c1", "city": "苏州"}).Want(http.StatusAccepted)

	digest, _ := k3wire.ManifestDigest([]byte(first))
	report := k3wire.Report{App: "crm", ManifestDigest: digest, Checks: []k3wire.Check{{Level: 0, Passed: true}, {Level: 1, Passed: true}, {Level: 2}, {Level: 3, Passed: true}}}
	s.admin.Do(http.MethodPut, "/admin/apps/crm/proof", report).Want(http.StatusNoContent)
	s.admin.Get("/admin/apps").Has("items.0.claimed", "3").Has("items.0.proved", "1")

	second := edited(t, first, func(m *k3wire.Manifest) {
		m.Version, m.Entity("account").Context.Redact = "2.0.0", []string{"phone", "city"}
		hidden := m.Ops["deleteAccount"]
		hidden.AgentDraftable = new(false)
		m.Ops["deleteAccount"] = hidden
		delete(m.Ops, "bookVisit")
	})
	s.admin.Post("/admin/apps", object{"manifest": second, "replaces": 7}).Want(http.StatusConflict)
	s.admin.Post("/admin/apps", object{"manifest": second, "replaces": 1}).Want(http.StatusOK).Has("removed.0", "crm_bookVisit").
		Has("changes.0.path", "entities.account.context.redact").Has("changes.0.after", `["phone","city"]`).Has("app.proved", "")
	s.member.Get("/proposals/"+waiting.Text("proposal.id")).Has("items.0.state", "stale")
	s.member.Call("crm_get_account", object{"id": "c1"}).Has("code", "not_published")
	s.member.Call("crm_get_staff", object{"id": "lina"}).Has("code", "not_published") // it could embed a customer, so its redaction has changed too
	s.admin.Do(http.MethodPut, "/admin/apps/crm/proof", report).Want(http.StatusUnprocessableEntity)

	s.Stop()
	s.Start()
	s.admin.Get("/admin/apps/crm").Has("history.0.version", "2.0.0").Has("history.0.changes.0.path", "entities.account.context.redact").Has("history.1.number", "1")
	s.admin.Post("/admin/reviews", object{"verdicts": []object{{"code": "crm_deleteAccount", "status": "published", "review": object{"risk": "read", "scope": object{"kind": "all"}}}}}).Want(http.StatusNoContent)
	s.member.Assistant().Call("crm_deleteAccount", object{"id": "c3"}).Want(http.StatusNotFound)
	s.admin.Do(http.MethodDelete, "/admin/apps/crm", nil).Want(http.StatusNoContent)
	s.member.Get("/apps").Has("items", "[]")
	s.admin.Post("/admin/apps", object{"manifest": first}).Want(http.StatusOK).Has("app.version.number", "1")
	if s.executes.Load() != 0 {
		t.Error("the CRM received a write")
	}
}

func TestAsTheMemberAnAppEnforcesWhatIsGranted(t *testing.T) {
	s := newAppScene(t).published()
	page := s.page(s.member)
	page.Get("/access?point=app.crm.account.edit").Has("Managed", "true").Has("All", "true").Has("Subject", "zhangwei")
	grant := func(access object) reply { return s.admin.Do(http.MethodPatch, "/admin/apps/crm/access", access) }
	grant(object{"grants": object{"staff.read": object{"member": "self"}}}).Want(http.StatusUnprocessableEntity)
	grant(object{"grants": object{"account.edit": object{"sales": "all"}, "account.read": object{"member": "self"}}}).Want(http.StatusNoContent)
	page.Post("/access/points", object{"points": []object{{"point": "app.crm.account.edit"}, {"point": "app.crm.account.read"}, {"point": "app.other.account.read"}}}).
		Has("results.0.Allowed", "false").Has("results.1.Self", "true").Has("results.1.All", "false").Has("results.2.Managed", "false")
	s.member.Call("crm_updateAccount", object{"id": "c1", "city": "苏州"}).Has("code", "system_refused")
	s.member.Call("crm_get_account", object{"id": "c4"}).Has("code", "no_record")
	page.Get("/provenance?ref=k3://crm/account/c4").Want(http.StatusNotFound)

	grant(object{"reset": []string{"account.edit"}}).Want(http.StatusNoContent)
	page.Get("/access?point=app.crm.account.edit").Has("Allowed", "true")
	s.admin.Post("/admin/app-keys", object{}).Want(http.StatusNoContent)
	page.Get("/unit").Want(http.StatusOK)
	newClient(t, s.URL).Get(k3wire.KeySetPath).Has("keys.1.crv", "Ed25519")

	grant(object{"roles": []string{"sales"}}).Want(http.StatusNoContent)
	s.member.Get("/apps").Has("items", "[]")
	s.member.Post("/apps/crm/token", nil).Want(http.StatusNotFound)
	page.Get("/drafts").Want(http.StatusUnauthorized)
	s.member.Call("crm_get_account", object{"id": "c1"}).Has("code", "role_required")
}

func TestReviewedABundleApprovesNoChangedManifest(t *testing.T) {
	s := newAppScene(t)
	folder, manifest := t.TempDir(), s.manifest()
	write := func(name, text string) string {
		if err := os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		return filepath.Join(folder, name)
	}
	restart := func() {
		s.Stop()
		s.Start()
	}
	wantCommand(t, 0, `"kind":"manifest","ok":true`, "check", "--json", write("crm.json", manifest))
	wantCommand(t, 1, "nav: needs at least one page", "check", write("bad.json", `{"protocol": "k3/0.5"}`))
	s.Flags = []string{"--bundle", write("bundle.yaml", "version: 1\napps:\n  - manifest: crm.json\n    publish: true\n    grants: {account.delete: {sales: all}}\n")}
	wantCommand(t, 0, "valid bundle", "check", s.Flags[1])
	restart()
	s.member.Call("crm_get_account", object{"id": "c1"}).Has("result.phone", "[redacted]")
	s.member.Call("crm_setCreditLimit", object{"id": "c1", "creditLimit": 1}).Has("code", "funds_refused")
	s.page(s.member).Get("/access?point=app.crm.account.delete").Has("Allowed", "false")

	write("crm.json", edited(t, manifest, func(m *k3wire.Manifest) { m.Entity("account").Route = "/customers/{id}" }))
	restart()
	s.member.Call("crm_get_account", object{"id": "c1"}).Has("code", "not_published")
	s.member.Call("crm_list_account", object{}).Want(http.StatusOK)
}

func edited(t *testing.T, text string, change func(*k3wire.Manifest)) string {
	var manifest k3wire.Manifest
	if err := json.Unmarshal([]byte(text), &manifest); err != nil {
		t.Fatal(err)
	}
	change(&manifest)
	return string(exact.Encode(manifest))
}
