// Package apps is the door for what k3 apps ask of Countersign: /app/v1, the key
// set and the browser bridge. It takes app tokens and never a cookie, which is why
// pages of any origin may call it.
package apps

import (
	"bytes"
	"encoding/json"
	"errors"
	"log/slog"
	"net/http"
	"strings"
	"time"

	"github.com/countersign/countersign/appkit/k3wire"
	"github.com/countersign/countersign/internal/app"
	"github.com/countersign/countersign/internal/exact"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/gate"
	"github.com/countersign/countersign/internal/identity"
	"github.com/countersign/countersign/internal/system/k3"
)

const (
	// Prefix starts the path of every route that takes a token.
	Prefix = "/app/v1"
	// TokenPath is where an app exchanges its client secret for one.
	TokenPath = "/open/v1/oauth/token"
)

const maxPoints = 100

type door struct {
	apps   *app.Registry
	logger *slog.Logger
	mux    *http.ServeMux
}

// Handler serves [Prefix], [TokenPath] and [k3wire.KeySetPath].
func Handler(apps *app.Registry, bridge []byte, logger *slog.Logger) http.Handler {
	d := &door{apps, logger, http.NewServeMux()}
	d.mux.HandleFunc("GET "+k3wire.KeySetPath, func(w http.ResponseWriter, _ *http.Request) { reply(w, http.StatusOK, apps.Issuer().KeySet()) })
	d.mux.HandleFunc("GET "+k3wire.BridgePath, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Cross-Origin-Resource-Policy", "cross-origin")
		http.ServeContent(w, r, "bridge.js", time.Time{}, bytes.NewReader(bridge))
	})
	d.mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		d.refuse(w, r, fault.NotFound.New("there is no %s at this path", r.Method))
	})
	d.mux.HandleFunc("POST "+TokenPath, d.exchange)
	d.accessRoutes()
	d.draftRoutes()
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Cache-Control", "no-store")
		if header.Set("Access-Control-Allow-Origin", "*"); r.Method != http.MethodOptions {
			d.mux.ServeHTTP(w, r)
			return
		}
		header.Set("Access-Control-Allow-Methods", "GET, POST, PATCH")
		header.Set("Access-Control-Allow-Headers", "Authorization, Content-Type, X-K3-Tenant")
		header.Set("Access-Control-Max-Age", "7200")
		w.WriteHeader(http.StatusNoContent)
	})
}

type handler func(*http.Request, app.Visit) (any, error)

// route admits an app token, and any other types that are given.
func (d *door) route(pattern string, handle handler, others ...k3wire.TokenType) {
	kinds := append([]k3wire.TokenType{k3wire.AppToken}, others...)
	d.mux.HandleFunc(strings.Replace(pattern, " ", " "+Prefix, 1), func(w http.ResponseWriter, r *http.Request) {
		r.Body = http.MaxBytesReader(w, r.Body, k3wire.MaxRequestBytes)
		token, _ := identity.BearerToken(r.Header)
		visit, err := d.apps.Authenticate(r.Context(), token, kinds...)
		var answer any
		if err == nil {
			answer, err = handle(r, visit)
		}
		if err != nil {
			d.refuse(w, r, err)
			return
		}
		reply(w, http.StatusOK, answer)
	})
}

// withBody is a handler that takes JSON.
func withBody[Body any](handle func(*http.Request, app.Visit, Body) (any, error)) handler {
	return func(r *http.Request, v app.Visit) (any, error) {
		var body Body
		err := json.NewDecoder(r.Body).Decode(&body)
		if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
			return nil, fault.TooLarge.New("a body has at most %d MiB", k3wire.MaxRequestBytes>>20)
		} else if err != nil {
			return nil, fault.Invalid.New("the body is not the JSON that this route takes: %.200s", err)
		}
		return handle(r, v, body)
	}
}

type object = map[string]any

// exchange does not read the body: there is one kind of grant, and one tenant.
func (d *door) exchange(w http.ResponseWriter, r *http.Request) {
	id, secret, _ := r.BasicAuth()
	token, err := d.apps.Exchange(id, secret)
	if err != nil {
		d.refuse(w, r, err)
		return
	}
	reply(w, http.StatusOK, object{"access_token": token, "token_type": "Bearer", "expires_in": int(app.ClientLifetime.Seconds())})
}

// accessRoutes also take what an op's handler has: an assertion, or the app's own token.
func (d *door) accessRoutes() {
	handlers := []k3wire.TokenType{k3wire.Assertion, app.ClientToken}
	d.route("GET /access", func(r *http.Request, v app.Visit) (any, error) {
		return v.Access(r.URL.Query().Get("point"))
	}, handlers...)
	d.route("POST /access/points", withBody(func(_ *http.Request, v app.Visit, body struct{ Points []struct{ Point string } }) (any, error) {
		if len(body.Points) > maxPoints {
			return nil, fault.Invalid.New("ask about at most %d points at once", maxPoints)
		}
		results := []k3wire.Access{}
		for _, asked := range body.Points {
			access, err := v.Access(asked.Point)
			if err != nil {
				return nil, err
			}
			results = append(results, access)
		}
		return object{"results": results}, nil
	}), handlers...)
	// Countersign has no departments, so the one unit is the organisation.
	d.route("GET /unit", func(*http.Request, app.Visit) (any, error) { return object{"unit": k3.Tenant}, nil }, handlers...)
	d.route("POST /audit", withBody(func(r *http.Request, v app.Visit, entry k3wire.AuditEntry) (any, error) {
		return object{}, d.apps.Note(r.Context(), v, entry)
	}), handlers...)
}

type itemEdit struct {
	Revision int
	Fields   map[string]json.RawMessage
	Pick     map[string]any
}

func (d *door) draftRoutes() {
	item := func(item k3wire.Item, err error) (any, error) { return object{"item": item}, err }
	d.route("GET /drafts", func(r *http.Request, v app.Visit) (any, error) {
		query := r.URL.Query()
		drafts, err := d.apps.Drafts(r.Context(), v, app.DraftFilter{All: query.Get("status") == "all", Target: query.Get("target"), Session: query.Get("session")})
		return object{"drafts": drafts}, err
	})
	d.route("POST /drafts", withBody(func(r *http.Request, v app.Visit, body app.NewDraft) (any, error) {
		return d.apps.Propose(r.Context(), v, body)
	}))
	d.route("GET /drafts/{id}", func(r *http.Request, v app.Visit) (any, error) {
		if r.URL.Query().Get("revalidate") == "1" {
			return d.apps.Revalidate(r.Context(), v, r.PathValue("id"))
		}
		return d.apps.Draft(r.Context(), v, r.PathValue("id"))
	})
	d.route("PATCH /drafts/{id}/items/{item}", withBody(func(r *http.Request, v app.Visit, body itemEdit) (any, error) {
		edit := gate.Edit{Revision: body.Revision, Fields: body.Fields}
		for name, picked := range body.Pick {
			switch picked {
			case "base":
				edit.Keep = append(edit.Keep, name)
			case "":
				edit.Restore = append(edit.Restore, name)
			default:
				return nil, fault.Invalid.New(`only the latest proposal for a field is kept: pick "" or "base"`)
			}
		}
		return item(d.apps.Revise(r.Context(), v, r.PathValue("id"), r.PathValue("item"), edit))
	}))
	d.route("POST /drafts/{id}/items/{item}/abandon", func(r *http.Request, v app.Visit) (any, error) {
		return item(d.apps.Abandon(r.Context(), v, r.PathValue("id"), r.PathValue("item")))
	})
	d.route("POST /drafts/{id}/items/{item}/rebase", func(r *http.Request, v app.Visit) (any, error) {
		return item(d.apps.Rebase(r.Context(), v, r.PathValue("id"), r.PathValue("item")))
	})
	d.route("POST /drafts/{id}/apply", func(r *http.Request, v app.Visit) (any, error) {
		return nil, d.apps.Apply(r.Context(), v, r.PathValue("id"))
	}, k3wire.Assertion)
	d.route("GET /provenance", func(r *http.Request, v app.Visit) (any, error) {
		writes, err := d.apps.Provenance(r.Context(), v, r.URL.Query().Get("ref"))
		return object{"provenance": writes}, err
	})
}

func (d *door) refuse(w http.ResponseWriter, r *http.Request, err error) {
	public := fault.Public(err)
	if cause := errors.Unwrap(public); cause != nil && r.Context().Err() == nil {
		d.logger.ErrorContext(r.Context(), "request failed", "route", r.Pattern, "code", public.Code, "cause", cause)
	}
	reply(w, public.Status, object{"error": object{"code": public.Code, "message": public.Message, "details": public.Params}})
}

func reply(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(exact.Encode(body))
}
