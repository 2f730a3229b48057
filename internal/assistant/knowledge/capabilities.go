package knowledge

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/countersign/countersign/adapter"
	"github.com/countersign/countersign/internal/db"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/gate/catalog"
)

// The codes of the built-in capabilities, by which skills name them.
const (
	Search    = "knowledge_search"
	SearchWeb = "web_search"
)

// builtIn is a read with a connection of its own. Neither is in the catalog until it is needed.
type builtIn struct {
	code, connection string
	spec             catalog.ConnectionSpec
	definition       catalog.Definition
}

const queryProperty = `"query":{"type":"string","title":"搜索内容 Search for","minLength":1,"maxLength":500}`

var (
	documentSearch = builtIn{Search, "knowledge", catalog.ConnectionSpec{Name: "知识库 Knowledge", Adapter: adapterName}, catalog.Definition{
		Title: "搜索知识库 Search the knowledge base",
		Description: "Finds passages in the organisation's documents, such as policies, manuals and price lists (制度、规定、手册、标准). " +
			"It matches words, so give keywords in the documents' language, and try others if nothing fits. Cite passage 2 of source 1 as [1.2].",
		InputSchema: json.RawMessage(fmt.Sprintf(`{"type":"object","properties":{%s,"limit":{"type":"integer","title":"段落数 Passages","minimum":1,"maximum":%d}},"required":["query"]}`,
			queryProperty, maxFound)),
	}}
	webSearch = builtIn{SearchWeb, "web", catalog.ConnectionSpec{Name: "互联网 Web", Adapter: "searxng", External: true}, catalog.Definition{
		Title:       "联网搜索 Search the web",
		Description: "Searches the public web, and gives titles, addresses and snippets. The query leaves the organisation: put no business or personal data in it.",
		InputSchema: json.RawMessage(`{"type":"object","properties":{` + queryProperty + `},"required":["query"]}`),
	}}
)

// put adds what is missing, and gives the capability a status. It keeps what an administrator has said of either.
func (b builtIn) put(e *catalog.Editor, address string, status catalog.Status) (err error) {
	old, spec := e.Connection(b.connection), b.spec
	if old != nil {
		if spec = old.ConnectionSpec; spec.Adapter != b.spec.Adapter {
			return fault.Conflict.New("%s needs the connection code %q, which another connection has", b.code, b.connection)
		}
	}
	if old == nil || spec.BaseURL != address {
		spec.BaseURL = address
		if _, err := e.PutConnection(b.connection, spec, nil); err != nil {
			return err
		}
	}
	capability := e.Capability(b.code)
	if capability == nil || capability.Connection != b.connection {
		b.definition.Template, b.definition.SuggestedRisk = json.RawMessage(`{}`), adapter.Read
		if capability, err = e.Define(b.code, b.connection, b.definition); err != nil {
			return err
		}
	}
	_, err = e.Review(b.code, 0, status, capability.Review)
	return err
}

// Offer puts the search into the catalog, before a document is added. It is
// published with the first document. If an administrator has since withdrawn it,
// it stays withdrawn, and if they have removed it, it waits for review.
func (b *Base) Offer(ctx context.Context, q db.Querier, e *catalog.Editor) error {
	if e.Capability(Search) != nil {
		return nil
	}
	status := catalog.Published
	var inUse bool
	if err := q.QueryRowContext(ctx, `SELECT EXISTS (SELECT 1 FROM documents WHERE state <> 'removed')`).Scan(&inUse); err != nil {
		return err
	} else if inUse {
		status = catalog.Pending
	}
	return documentSearch.put(e, "", status)
}

// WebSearch is the administrator's switch. It is stored nowhere else than in the
// catalog: to be on is to be published.
type WebSearch struct {
	Enabled bool   `json:"enabled"`
	URL     string `json:"url" doc:"A SearXNG server that allows the json format."`
}

// WebSearchIn returns how the switch stands.
func WebSearchIn(snapshot *catalog.Snapshot) WebSearch {
	capability := snapshot.Capability(SearchWeb)
	if capability == nil || capability.Connection != webSearch.connection {
		return WebSearch{}
	}
	return WebSearch{capability.Status == catalog.Published, snapshot.Connection(capability.Connection).BaseURL}
}

// Apply sets the switch. Switched off without an address, it keeps the one that it had.
func (w WebSearch) Apply(e *catalog.Editor) error {
	address, old := strings.TrimSpace(w.URL), e.Connection(webSearch.connection)
	switch {
	case w.Enabled && address == "":
		return fault.Invalid.New("web search needs the url of a SearXNG server")
	case w.Enabled:
		return webSearch.put(e, address, catalog.Published)
	case address != "":
		return webSearch.put(e, address, catalog.Withdrawn)
	case old != nil && old.Adapter == webSearch.spec.Adapter:
		return webSearch.put(e, old.BaseURL, catalog.Withdrawn)
	}
	return nil
}
