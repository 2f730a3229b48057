package tests

import (
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestASkillTravelsThroughTheAPIUnderAnyCode(t *testing.T) {
	t.Parallel()
	admin := newServer(t).Start().SetUp()
	const markdown = "---\nname: 采购/比价 100%\ndescription: 比价时用\ncapabilities: erp_quotes\nlicense: MIT\n---\n三家比价。\n"
	path := "/admin/skills/" + url.PathEscape("采购/比价 100%")
	upload := func(content string, more object) reply {
		more["files"] = []object{{"path": "SKILL.md", "content": []byte(content)}}
		return admin.Post("/admin/skill-imports", more)
	}
	upload(markdown, object{"dryRun": true}).Want(http.StatusOK).Has("skill.missing", `["erp_quotes"]`)
	upload(markdown, object{"agent": "nobody"}).Want(http.StatusNotFound)
	upload("---\ncapabilities: [a\n---\n", object{}).Want(http.StatusUnprocessableEntity)
	admin.Get(path).Want(http.StatusNotFound)

	admin.Post("/admin/agents", object{"code": "采购", "name": "采购助手"}).Want(http.StatusOK)
	upload(markdown, object{"agent": "采购"}).Want(http.StatusOK).Has("skill.agents", `["采购"]`)
	upload(strings.Replace(markdown, "三", "两", 1), object{}).Want(http.StatusOK).Has("replaces", "true")
	admin.Post(path+"/revisions/1/restore", nil).Want(http.StatusOK)
	admin.Get(path+"/revisions").Has("items.*.number", "[3,2,1]").Has("items.0.member", "Admin")
	if exported := admin.Get(path + "/markdown").Want(http.StatusOK); string(exported.Body) != markdown {
		t.Errorf("the export is %s", exported.Body)
	}

	admin.Post("/admin/agents", object{"code": "a", "name": "a", "model": "none", "newSkill": object{"code": "b", "name": "b"}}).Want(http.StatusUnprocessableEntity)
	admin.Do(http.MethodDelete, path, nil).Want(http.StatusConflict)
	admin.Do(http.MethodDelete, "/admin/agents/"+url.PathEscape("采购"), nil).Want(http.StatusNoContent)
	admin.Do(http.MethodDelete, path, nil).Want(http.StatusNoContent)
	admin.Get("/admin/skills").Has("items", "[]")
}

func TestTheSchemasOfTemplatesAreServed(t *testing.T) {
	t.Parallel()
	reply, err := http.Get(newServer(t).Start().URL + "/schemas/form.schema.json")
	if err != nil {
		t.Fatal(err)
	}
	defer reply.Body.Close()
	if reply.Header.Get("Content-Type") != "application/json" {
		t.Errorf("got %s, %v", reply.Status, reply.Header)
	}
}

func TestABundleSetsEmbeddingsAndExampleQuestions(t *testing.T) {
	t.Parallel()
	asked := make(chan string, 1)
	endpoint := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		select {
		case asked <- r.URL.Path + " " + r.Header.Get("Authorization"):
		default:
		}
		w.WriteHeader(http.StatusServiceUnavailable)
	}))
	defer endpoint.Close()
	bundle := filepath.Join(t.TempDir(), "bundle.yaml")
	err := os.WriteFile(bundle, []byte(`version: 1
embeddings: {baseUrl: "`+endpoint.URL+`/v1", model: any, apiKey: {env: KEY}}
connections: [{code: erp, baseUrl: "`+endpoint.URL+`"}]
capabilities:
  - {code: a, connection: erp, template: {method: GET, path: /a}, status: published, risk: read, examples: [货到哪了]}
  - {code: b, connection: erp, template: {method: GET, path: /b}, status: published, risk: read}
`), 0o600)
	if err != nil {
		t.Fatal(err)
	}
	s := newServer(t, "--bundle", bundle)
	s.Env = []string{"KEY=sk-secret"}
	admin := s.Start().SetUp()
	if got := <-asked; got != "/v1/embeddings Bearer sk-secret" {
		t.Errorf("the endpoint got %s", got)
	}
	admin.Get("/capabilities?q="+url.QueryEscape("我的货到了吗")).Has("items.*.code", `["a"]`)
	next := admin.Get("/admin/capabilities?connection=erp&limit=1").Has("items.*.code", `["a"]`).Text("next")
	admin.Get("/admin/capabilities?connection=erp&limit=1&cursor="+next).Has("items.*.code", `["b"]`)
	if shown := admin.Get("/admin/embeddings").Has("endpoint.hasKey", "true"); strings.Contains(string(shown.Body)+s.Output(), "sk-secret") {
		t.Error("the key was shown")
	}
}
