package api

import (
	"context"

	"github.com/countersign/countersign/internal/assistant/model"
	"github.com/countersign/countersign/internal/audit"
)

// ModelInput is a model with its secret.
type ModelInput struct {
	model.Spec
	APIKey *string `json:"apiKey,omitempty" doc:"Left out, the stored one stays; empty, it is removed."`
}

type newModel struct {
	Code string `json:"code"`
	ModelInput
}

type modelList struct {
	Items   []*model.Model `json:"items"`
	Default string         `json:"default,omitempty" doc:"The code of the model for agents that name none."`
}

func (s *Server) modelRoutes() {
	route(s, operation{pattern: "GET /admin/models", id: "listModels", summary: "List models", access: admin},
		func(context.Context, exchange, *nothing) (modelList, error) {
			list := modelList{Items: append([]*model.Model{}, s.Models.Models()...)}
			if m := s.Models.Default(); m != nil {
				list.Default = m.Code
			}
			return list, nil
		})
	route(s, operation{pattern: "POST /admin/models", id: "addModel", summary: "Add a model", access: admin},
		func(ctx context.Context, x exchange, in *body[newModel]) (*model.Model, error) {
			return s.putModel(ctx, x, in.Body.Code, in.Body.ModelInput, true)
		})
	route(s, operation{pattern: "PUT /admin/models/{code}", id: "updateModel", summary: "Change a model; a new host needs the key again", access: admin},
		func(ctx context.Context, x exchange, in *withCode[ModelInput]) (*model.Model, error) {
			return s.putModel(ctx, x, in.Code, in.Body, false)
		})
	command(s, operation{pattern: "DELETE /admin/models/{code}", id: "removeModel", summary: "Remove a model that no agent or model names", access: admin},
		func(ctx context.Context, x exchange, in *byCode) error {
			return s.editModels(ctx, x, func(e *model.Editor) error { return e.Remove(in.Code) })
		})
	route(s, operation{pattern: "POST /admin/models/{code}/test", id: "testModel", summary: "Prove that a model can call tools, or say what is wrong", access: admin}, s.testModel)
}

func (s *Server) editModels(ctx context.Context, x exchange, fn func(*model.Editor) error) error {
	return s.configure(ctx, x, func(tx *audit.Tx) error { return s.Models.Edit(ctx, tx, fn) })
}

func (s *Server) putModel(ctx context.Context, x exchange, code string, in ModelInput, isNew bool) (saved *model.Model, err error) {
	err = s.editModels(ctx, x, func(e *model.Editor) error {
		if err := expect("model", code, e.Model(code) != nil, isNew); err != nil {
			return err
		}
		saved, err = e.Put(code, in.Spec, in.APIKey)
		return err
	})
	return saved, err
}

func (s *Server) testModel(ctx context.Context, x exchange, in *byCode) (model.Verdict, error) {
	m := s.Models.Model(in.Code)
	if err := expect("model", in.Code, m != nil, false); err != nil {
		return model.Verdict{}, err
	}
	verdict, err := s.Models.Test(ctx, m)
	if err != nil {
		return verdict, err
	}
	entry := audit.Entry{Actor: x.Actor(), Action: "model.test", Subject: m.Code}
	if !verdict.OK {
		entry.Outcome = verdict.Finding.Code
	}
	return verdict, s.Log.Append(entry)
}
