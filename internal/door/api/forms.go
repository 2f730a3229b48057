package api

import (
	"context"
	"net/http"
	"strings"

	"github.com/countersign/countersign/internal/assistant/form"
	"github.com/countersign/countersign/internal/assistant/form/field"
)

type formQuery struct {
	Reader
	Agent string `query:"agent" doc:"An agent's code; empty for the general agent."`
}

type formOffers struct {
	Items []form.Offer `json:"items"`
}

type formOpening struct {
	Key    string `json:"key"`
	Locale string `json:"locale,omitempty" maxLength:"35"`
}

type optionSearch struct {
	Field string `json:"field" doc:"Within line items, as in lines.customer."`
	Query string `json:"query,omitempty" maxLength:"200"`
}

type optionList struct {
	Items []field.Option `json:"items"`
}

func (s *Server) formRoutes() {
	route(s, operation{pattern: "GET /forms", id: "listForms", summary: "List the forms of an agent that I can use", access: member},
		func(_ context.Context, x exchange, in *formQuery) (formOffers, error) {
			return formOffers{s.Forms.Offers(x.Member, in.Agent, in.Locale)}, nil
		})
	route(s, operation{pattern: "POST /conversations/{id}/forms", id: "openForm", summary: "Open a form without a model", access: inPerson},
		func(ctx context.Context, x exchange, in *withID[formOpening]) (form.View, error) {
			return s.Forms.Open(ctx, x.Caller, in.ID, in.Body.Key, in.Body.Locale)
		})
	route(s, operation{pattern: "GET /forms/{id}", id: "getForm", summary: "Get one of my forms, with its drafts", access: inPerson},
		func(ctx context.Context, x exchange, in *shownByID) (form.View, error) {
			return s.Forms.Form(ctx, x.Caller, in.ID, in.Locale)
		})
	route(s, operation{pattern: "POST /forms/{id}/commands", id: "commandForm", summary: "Save a draft, move between steps, submit or cancel", access: inPerson},
		func(ctx context.Context, x exchange, in *withID[form.Command]) (form.View, error) {
			return s.Forms.Do(ctx, x.Caller, in.ID, in.Body)
		})
	route(s, operation{pattern: "POST /forms/{id}/options", id: "searchOptions", summary: "Search a field's options, as myself", access: inPerson},
		func(ctx context.Context, x exchange, in *withID[optionSearch]) (optionList, error) {
			options, err := s.Forms.Options(ctx, x.Caller, in.ID, in.Body.Field, in.Body.Query)
			return optionList{options}, err
		})
	// A file grows by a third in base64.
	route(s, operation{pattern: "POST /forms/{id}/files", id: "attachFile", summary: "Upload a file for a field; save the reply in its draft", access: inPerson, maxBody: form.MaxFileBytes * 3 / 2},
		func(ctx context.Context, x exchange, in *withID[form.Upload]) (field.File, error) {
			return s.Forms.Attach(ctx, x.Caller, in.ID, in.Body)
		})
	rawRoute(s, operation{pattern: "GET /forms/{id}/files/{file}", id: "getAttachedFile", summary: "Download a file of one of my forms", access: inPerson},
		rawShape{pathParameters: []string{"id", "file"}, mediaType: "application/octet-stream", replies: map[int]any{http.StatusOK: ""}}, s.attachedFile)
}

// attachedFile lets a browser draw only what is a picture by its content, which an SVG is not.
func (s *Server) attachedFile(x exchange) error {
	file, err := s.Forms.File(x.r.Context(), x.Caller, x.r.PathValue("id"), x.r.PathValue("file"))
	if err != nil {
		return err
	}
	mediaType := http.DetectContentType(file.Content)
	if !strings.HasPrefix(mediaType, "image/") {
		mediaType = "application/octet-stream"
	}
	attach(x.w, mediaType, file.Name)
	_, err = x.w.Write(file.Content)
	return err
}
