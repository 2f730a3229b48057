package finder_test

import (
	"cmp"
	"encoding/json"
	"errors"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/countersign/countersign/adapter"
	"github.com/countersign/countersign/internal/assistant/finder"
	"github.com/countersign/countersign/internal/assistant/model"
	"github.com/countersign/countersign/internal/assistant/model/modeltest"
	"github.com/countersign/countersign/internal/assistant/skill"
	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/exact"
	"github.com/countersign/countersign/internal/gate/catalog"
	"github.com/countersign/countersign/internal/gate/gatetest"
	"github.com/countersign/countersign/internal/system/outbound"
)

type scene struct {
	*gatetest.Fixture
	t      *testing.T
	models *model.Store
	finder *finder.Finder
}

func all(*catalog.Capability) bool { return true }

func newScene(t *testing.T) *scene {
	t.Parallel()
	s := &scene{Fixture: gatetest.New(t), t: t}
	s.open()
	return s
}

func (s *scene) check(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s *scene) open() {
	var err error
	s.models, err = model.Open(s.t.Context(), s.DB, s.Keys, outbound.Network{})
	s.check(err)
	s.models.Backoff, s.finder = nil, finder.New(s.DB, s.Catalog, s.models)
}

func (s *scene) embedWith(spec model.EmbedderSpec) {
	s.Configure(func(tx *audit.Tx) error { return s.models.SetEmbedder(s.t.Context(), tx, spec, new("sk-secret")) })
}

func (s *scene) purchasing() *scene {
	for code, title := range map[string]string{"orders": "查询采购订单 List purchase orders", "suppliers": "查询供应商 List suppliers",
		"request": "新建采购申请 Create a purchase request", "leave": "请假记录 Leave taken", "prices": "供应商报价 Supplier prices"} {
		s.Publish(code, "GET /customers", "", catalog.Review{Title: title, Risk: adapter.Read})
	}
	s.Review("prices", catalog.Withdrawn, func(*catalog.Review) {})
	return s
}

func (s *scene) lists(query string, want ...string) {
	s.t.Helper()
	var got []string
	for _, c := range s.finder.List(s.t.Context(), s.Catalog.Now(), query, func(c *catalog.Capability) bool { return c.Status == catalog.Published }) {
		got = append(got, c.Code)
	}
	if !slices.Equal(got, want) {
		s.t.Errorf("%q lists %v, want %v", query, got, want)
	}
}

func TestAListNarrowsAsOneTypes(t *testing.T) {
	s := newScene(t).purchasing()
	s.lists(" ", "leave", "orders", "request", "suppliers")
	s.lists("sup", "suppliers")
	s.lists("purchasing ORDERED", "orders")
	s.lists("我们有哪些供应商？", "suppliers")
	s.lists("weather")
}

func TestExampleQuestionsAreSearchedAndAreNoNewVersion(t *testing.T) {
	s := newScene(t).purchasing()
	s.lists("货到了吗")
	version := s.Catalog.Now().Capability("orders").Version
	s.Review("orders", catalog.Published, func(r *catalog.Review) { r.Examples = []string{"上周买的货到哪了"} })
	if s.lists("货到了吗", "orders"); s.Catalog.Now().Capability("orders").Version != version {
		t.Error("pending items would be stale")
	}
}

func TestMeaningIsBlendedInWhileTheEndpointAnswers(t *testing.T) {
	s := newScene(t).purchasing()
	var embedded atomic.Int32
	var down atomic.Bool
	endpoint := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var asked struct{ Input []string }
		if json.NewDecoder(r.Body).Decode(&asked) != nil || down.Load() || r.URL.Path != "/v1/embeddings" {
			http.Error(w, "no: "+r.Header.Get("Authorization"), http.StatusServiceUnavailable)
			return
		}
		var data []map[string]any
		for i, text := range slices.Backward(asked.Input) {
			embedded.Add(1)
			data = append(data, map[string]any{"index": i, "embedding": []int{1, strings.Count(text, "Leave") + strings.Count(text, "query: holiday")}})
		}
		_, _ = w.Write(exact.Encode(map[string]any{"data": data}))
	}))
	defer endpoint.Close()
	s.embedWith(model.EmbedderSpec{BaseURL: endpoint.URL + "/v1/", Model: "any", QueryPrefix: "query: "})
	s.lists("holiday")
	s.check(s.finder.Embed(t.Context()))
	s.lists("holiday", "leave")

	s.Restart()
	s.open()
	s.Review("orders", catalog.Published, func(r *catalog.Review) { r.Title = "Orders" })
	embedded.Store(0)
	s.check(s.finder.Embed(t.Context()))
	var stored int
	s.check(s.DB.QueryRowContext(t.Context(), `SELECT COUNT(*) FROM vectors`).Scan(&stored))
	if progress := s.finder.Progress(); embedded.Load() != 1 || progress.Embedded != 5 || stored != 5 || strings.Contains(s.Stored("embedder"), "sk-secret") {
		t.Errorf("after a restart and one change, %d were embedded and %d are stored: %+v", embedded.Load(), stored, progress)
	}
	s.lists("holiday", "leave")

	down.Store(true)
	s.lists("holiday")
	s.lists("who are our suppliers?", "suppliers")
	if progress := s.finder.Progress(); !errors.Is(progress.Problem, model.ErrBusy) || !strings.Contains(progress.Said, "Bearer ***") {
		t.Errorf("got %+v", progress)
	}
}

func TestRecommendationComesFromWhatIsPublished(t *testing.T) {
	s := newScene(t).purchasing()
	ctx := t.Context()
	library, err := skill.Open(ctx, s.DB, s.Catalog, s.models)
	s.check(err)
	s.Configure(func(tx *audit.Tx) error {
		return library.Edit(ctx, tx, func(e *skill.Editor) error {
			return cmp.Or(e.PutSkill(skill.Skill{Code: "vendors", Name: "供应商", Capabilities: []string{"suppliers"}}),
				e.PutSkill(skill.Skill{Code: "unusable", Name: "供应商报价", Capabilities: []string{"suppliers", "prices"}}),
				e.PutSkill(skill.Skill{Code: "time-off", Name: "请假", Capabilities: []string{"leave"}}))
		})
	})
	recommends := func(want string) finder.Recommendation {
		t.Helper()
		r := s.finder.Recommend(ctx, library.Now(), "采购助手：查采购订单，看供应商和报价，提采购申请")
		if got := r.Name + " " + r.Model + " " + strings.Join(r.Skills, ",") + " " + strings.Join(r.Capabilities, ","); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
		return r
	}
	if r := recommends("采购助手  vendors orders,request"); !strings.Contains(r.Prompt, "查采购订单") || r.Problem != nil {
		t.Errorf("by search: %+v", r)
	}

	script := modeltest.New(t, modeltest.Use("recommend", `{"name":"x","prompt":"你是采购员。","skills":["unusable"],"capabilities":["orders","prices","made_up"]}`), modeltest.Say("好的"))
	s.Configure(func(tx *audit.Tx) error {
		return s.models.Edit(ctx, tx, func(e *model.Editor) error {
			_, err := e.Put("main", script.Spec(model.OpenAI), nil)
			return err
		})
	})
	if r := recommends("采购助手 main  orders"); r.Prompt != "你是采购员。" || strings.Contains(script.Last().Body, "prices") {
		t.Errorf("by a model: %+v", r)
	}
	if r := recommends("采购助手  vendors orders,request"); !errors.Is(r.Problem, model.ErrNoToolCall) {
		t.Errorf("by a model that fails: %+v", r)
	}
}
