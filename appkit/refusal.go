package appkit

import (
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/countersign/countersign/appkit/k3wire"
)

// refusal is an error that the caller may see. It means that nothing was written.
type refusal struct {
	status int
	body   k3wire.Refusal
}

func (r *refusal) Error() string { return r.body.Error }

func refuse(status int, format string, args ...any) error {
	return &refusal{status, k3wire.Refusal{Error: fmt.Sprintf(format, args...)}}
}

func refuseWith(status int, issues ...k3wire.Issue) error {
	var messages []string
	for _, issue := range issues {
		messages = append(messages, issue.Message)
	}
	return &refusal{status, k3wire.Refusal{Error: strings.Join(messages, " "), Issues: issues}}
}

// Invalid is the error with which a command objects to a field of its input, or with
// an empty field to the whole. The member sees the message, and so may the assistant.
func Invalid(field, message string) error {
	return refuseWith(http.StatusUnprocessableEntity, k3wire.Issue{Field: field, Code: k3wire.CodeInvalid, Message: message})
}

// Forbidden is the error with which a command says that this member may not do this.
func Forbidden(message string) error {
	return refuseWith(http.StatusForbidden, k3wire.Issue{Code: k3wire.CodeForbidden, Message: message})
}

// answering sends a handler's value as JSON. Errors other than refusals go only to the log.
func (app *App) answering(handle func(*http.Request) (any, error)) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		r.Body = http.MaxBytesReader(w, r.Body, k3wire.MaxRequestBytes)
		status := http.StatusOK
		body, err := handle(r)
		if refused, ok := errors.AsType[*refusal](err); ok {
			status, body = refused.status, refused.body
		} else if err != nil {
			app.config.Logger.Error("a request failed", "app", app.config.ID, "route", r.Pattern, "op", r.PathValue("op"), "error", err)
			status, body = http.StatusInternalServerError, k3wire.Refusal{Error: "the app failed; its log says why"}
		}
		w.Header().Set("Content-Type", "application/json")
		w.Header().Set("Cache-Control", "no-store")
		w.WriteHeader(status)
		_, _ = w.Write(encode(body)) // fails only if the caller has left
	})
}
