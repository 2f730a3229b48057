package api

import (
	"context"

	"github.com/countersign/countersign/internal/assistant/collection"
	"github.com/countersign/countersign/internal/assistant/question"
)

func (s *Server) collectionRoutes() {
	route(s, operation{pattern: "GET /collections/{id}", id: "getCollection", summary: "Get a collection or an editor", access: member},
		func(ctx context.Context, x exchange, in *shownByID) (collection.View, error) {
			return s.Collections.Get(ctx, x.Caller, in.ID, in.Locale)
		})
	route(s, operation{pattern: "POST /collections/{id}/edits", id: "editCollection", summary: "Change an editor's rows or values", access: inPerson},
		func(ctx context.Context, x exchange, in *shownWith[collection.Edit]) (collection.Outcome, error) {
			return s.Collections.Edit(ctx, x.Caller, in.ID, in.Locale, in.Body)
		})
	route(s, operation{pattern: "POST /collections/{id}/actions", id: "sendCollectionAction", summary: "Send an action to the conversation, once", access: inPerson},
		func(ctx context.Context, x exchange, in *shownWith[collection.Click]) (collection.Outcome, error) {
			return s.Collections.Send(ctx, x.Caller, in.ID, in.Locale, in.Body)
		})

	route(s, operation{pattern: "GET /questions/{id}", id: "getQuestion", summary: "Get a question of the assistant's", access: inPerson},
		func(ctx context.Context, x exchange, in *shownByID) (question.View, error) {
			return s.Questions.Get(ctx, x.Caller, in.ID, in.Locale)
		})
	route(s, operation{pattern: "POST /questions/{id}", id: "answerQuestion", summary: "Save, answer or skip a question, or decide on a suggestion", access: inPerson},
		func(ctx context.Context, x exchange, in *shownWith[question.Command]) (question.View, error) {
			return s.Questions.Do(ctx, x.Caller, in.ID, in.Locale, in.Body)
		})
}
