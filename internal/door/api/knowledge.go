package api

import (
	"context"
	"net/http"

	"github.com/countersign/countersign/internal/assistant/knowledge"
	"github.com/countersign/countersign/internal/assistant/knowledge/extract"
	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/gate/catalog"
)

// maxUploadBytes has room for the largest file in base64.
const maxUploadBytes = extract.MaxBytes * 3 / 2

type documentList struct {
	Items  []knowledge.Document `json:"items"`
	Next   string               `json:"next,omitempty" doc:"The cursor of the next page."`
	Search catalog.Status       `json:"search,omitempty" enum:"pending,published,withdrawn" doc:"The status of knowledge_search, once it exists."`
}

type byDocument struct {
	ID int64 `path:"id"`
}

type documentRoles struct {
	ID   int64 `path:"id"`
	Body struct {
		Roles []string `json:"roles" doc:"Who finds it. Empty: everyone."`
	}
}

func (s *Server) knowledgeRoutes() {
	route(s, operation{pattern: "GET /admin/documents", id: "listDocuments", summary: "List the knowledge base's documents", access: admin},
		func(ctx context.Context, _ exchange, in *Paging) (list documentList, err error) {
			if search := s.Catalog.Now().Capability(knowledge.Search); search != nil {
				list.Search = search.Status
			}
			documents, err := s.Knowledge.Documents(ctx)
			shown := pageBy(documents, *in, func(d knowledge.Document) string { return highestFirst(d.ID) })
			list.Items, list.Next = shown.Items, shown.Next
			return list, err
		})
	route(s, operation{pattern: "POST /admin/documents", id: "addDocument", summary: "Upload a document; it is indexed in the background", access: admin,
		status: http.StatusAccepted, maxBody: maxUploadBytes}, s.addDocument)
	route(s, operation{pattern: "PATCH /admin/documents/{id}", id: "setDocumentRoles", summary: "Say who finds a document", access: admin},
		func(ctx context.Context, x exchange, in *documentRoles) (knowledge.Document, error) {
			return s.save(ctx, x, func(tx *audit.Tx) (knowledge.Document, error) {
				return s.Knowledge.SetRoles(ctx, tx, in.ID, in.Body.Roles)
			})
		})
	command(s, operation{pattern: "DELETE /admin/documents/{id}", id: "removeDocument", summary: "Remove a document", access: admin},
		func(ctx context.Context, x exchange, in *byDocument) error {
			return s.configure(ctx, x, func(tx *audit.Tx) error { return s.Knowledge.Remove(ctx, tx, in.ID) })
		})

	route(s, operation{pattern: "GET /admin/web-search", id: "getWebSearch", summary: "Get the web search switch", access: admin},
		func(context.Context, exchange, *nothing) (knowledge.WebSearch, error) {
			return knowledge.WebSearchIn(s.Catalog.Now()), nil
		})
	route(s, operation{pattern: "PUT /admin/web-search", id: "setWebSearch", summary: "Switch web search on or off", access: admin},
		func(ctx context.Context, x exchange, in *body[knowledge.WebSearch]) (knowledge.WebSearch, error) {
			err := s.editCatalog(ctx, x, in.Body.Apply)
			return knowledge.WebSearchIn(s.Catalog.Now()), err
		})
}

func (s *Server) addDocument(ctx context.Context, x exchange, in *body[knowledge.Upload]) (knowledge.Document, error) {
	return s.save(ctx, x, func(tx *audit.Tx) (knowledge.Document, error) {
		if err := s.Catalog.Edit(ctx, tx, func(e *catalog.Editor) error { return s.Knowledge.Offer(ctx, tx, e) }); err != nil {
			return knowledge.Document{}, err
		}
		return s.Knowledge.Add(ctx, tx, in.Body)
	})
}
