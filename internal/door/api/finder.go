package api

import (
	"cmp"
	"context"

	"github.com/countersign/countersign/internal/assistant/finder"
	"github.com/countersign/countersign/internal/assistant/model"
	"github.com/countersign/countersign/internal/audit"
)

type wish struct {
	Sentence string `json:"sentence" minLength:"1" maxLength:"2000" doc:"What the agent should do."`
}

type embedderInput struct {
	model.EmbedderSpec
	APIKey *string `json:"apiKey,omitempty" doc:"Left out, the stored one stays; empty, it is removed."`
}

type embeddings struct {
	Endpoint *model.Embedder `json:"endpoint,omitempty" doc:"Without one, search goes by words alone."`
	finder.Progress
}

func (s *Server) finderRoutes() {
	route(s, operation{pattern: "POST /admin/recommendations", id: "recommend", summary: "Draft an agent from a sentence; nothing is saved", access: admin},
		func(ctx context.Context, x exchange, in *body[wish]) (finder.Recommendation, error) {
			draft := s.Finder.Recommend(ctx, s.Library.Now(), in.Body.Sentence)
			return draft, s.Log.Append(audit.Entry{Actor: x.Actor(), Action: "agent.recommend", Detail: map[string]any{"by": cmp.Or(draft.Model, "search"), "requests": draft.Requests}})
		})
	route(s, operation{pattern: "GET /admin/embeddings", id: "getEmbeddings", summary: "Get the embeddings endpoint, and how far embedding has come", access: admin},
		func(context.Context, exchange, *nothing) (embeddings, error) {
			return embeddings{s.Models.Embedder(), s.Finder.Progress()}, nil
		})
	command(s, operation{pattern: "PUT /admin/embeddings", id: "setEmbeddings", summary: "Set the embeddings endpoint; a new host needs the key again", access: admin},
		func(ctx context.Context, x exchange, in *body[embedderInput]) error {
			return s.configure(ctx, x, func(tx *audit.Tx) error { return s.Models.SetEmbedder(ctx, tx, in.Body.EmbedderSpec, in.Body.APIKey) })
		})
	command(s, operation{pattern: "DELETE /admin/embeddings", id: "removeEmbeddings", summary: "Search by words alone", access: admin},
		func(ctx context.Context, x exchange, _ *nothing) error {
			return s.configure(ctx, x, func(tx *audit.Tx) error { return s.Models.RemoveEmbedder(ctx, tx) })
		})
}
