package knowledge

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/countersign/countersign/adapter"
	"github.com/countersign/countersign/internal/exact"
)

const (
	adapterName  = "knowledge"
	defaultFound = 5
	maxFound     = 20
)

// Adapter is the base as the gate reaches it, which is the only way to search it.
func (b *Base) Adapter() adapter.Adapter { return searcher{b} }

// searcher is adapter, client and call in one, since there is one base and one operation.
type searcher struct{ base *Base }

func (searcher) Describe() adapter.Info {
	return adapter.Info{Vendor: adapterName, Name: adapter.Text{ZH: "知识库", EN: "Knowledge base"}, Managed: true}
}

func (s searcher) Open(endpoint adapter.Endpoint) (adapter.Client, error) {
	if endpoint.BaseURL != "" {
		return nil, errors.New("the knowledge base is built in, and has no address")
	}
	return s, nil
}

func (s searcher) Prepare(json.RawMessage) (adapter.Call, error) { return s, nil }
func (searcher) Close()                                          {}
func (searcher) Check(map[string]any) error                      { return nil }

func (s searcher) Test(ctx context.Context, _ adapter.Member) (string, error) {
	return "", s.base.db.Ping(ctx)
}

func (s searcher) Do(ctx context.Context, request adapter.Request) (json.RawMessage, error) {
	limit := defaultFound
	if number, ok := request.Arguments["limit"].(json.Number); ok {
		given, _ := number.Float64() // the schema has checked it
		limit = int(min(max(given, 1), maxFound))
	}
	found, err := s.base.search(ctx, exact.Text(request.Arguments["query"]), request.Member.Roles, limit)
	if err != nil {
		return nil, &adapter.Error{Message: "the documents could not be searched", NotDone: true, Cause: err}
	}
	return exact.Encode(map[string]any{"passages": found}), nil
}
