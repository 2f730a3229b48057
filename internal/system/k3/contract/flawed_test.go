package contract

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/countersign/countersign/appkit/k3wire"
	"github.com/countersign/countersign/internal/exact"
)

type object = map[string]any

// flawedApp is a correct app, written without the kit, but for one flaw: that
// which the check of the same id is there to find.
type flawedApp struct {
	flaw, url, countersign string

	mu      sync.Mutex
	keys    k3wire.KeySet
	notes   map[string]note
	results map[string]k3wire.Result
	count   int
	// twins gathers the executes that have all looked their key up before any has stored it.
	twins sync.WaitGroup
}

type note struct {
	ID      string `json:"id"`
	Title   string `json:"title"`
	Pin     string `json:"pin"`
	Version int    `json:"-"`
}

func newFlawedApp(flaw, countersign string) *flawedApp {
	a := &flawedApp{flaw: flaw, countersign: countersign, results: map[string]k3wire.Result{}, notes: map[string]note{
		"1": {"1", "Gate", "904417", 1}, "2": {"2", "Safe", "118230", 1}, "3": {"3", "Locker", "550912", 1}}}
	if a.has("redacted-records") {
		a.notes["3"] = note{"3", "Locker 550912", "550912", 1}
	}
	a.twins.Add(twinCount)
	return a
}

func (a *flawedApp) has(flaw string) bool { return a.flaw == flaw }

// unless gives the right value, or the wrong one if the app has the flaw.
func unless[T any](a *flawedApp, flaw string, right, wrong T) T {
	if a.has(flaw) {
		return wrong
	}
	return right
}

func (a *flawedApp) manifest() k3wire.Manifest {
	op := func(kind, example string, required ...string) k3wire.Op {
		properties := object{}
		for _, name := range required {
			properties[name] = object{"type": "string", "title": unless(a, "titles", name, "")}
		}
		return k3wire.Op{Entity: "note", Kind: kind, Risk: "high", Title: kind, AgentDraftable: new(kind != "delete"),
			Example: unless(a, "examples", json.RawMessage(example), nil), Input: exact.Encode(object{"type": "object", "properties": properties, "required": required})}
	}
	return k3wire.Manifest{Protocol: unless(a, "manifest", k3wire.Protocol, "k3/9"), ID: "notes", Version: "1", Level: 3, OpsAPI: a.url + "/k3",
		Web:         k3wire.Web{URL: a.url, Capabilities: unless(a, "presence", []string{"presence"}, nil)},
		Nav:         []k3wire.Page{{Label: "Notes", Route: "/notes", Permissions: []string{"note.read"}}},
		Permissions: []k3wire.Permission{{ID: "note.read", Label: "Read"}, {ID: "note.edit", Label: "Edit"}},
		Entities: []k3wire.Entity{{Type: "note", Route: "/notes/{id}", ListRoute: "/notes", Filterable: map[string][]k3wire.Operator{"title": {k3wire.In}},
			Context: k3wire.Context{Expose: []string{"title"}, Redact: []string{unless(a, "context-fields", "pin", "PIN")}}}},
		Ops: map[string]k3wire.Op{"create": op("create", `{"title": "R&D"}`, "title"),
			"update": op("update", `{"id": "1", "title": "Door"}`, "id", "title"), "delete": op("delete", `{"id": "2"}`, "id")}}
}

func refusal(status int, code string) (int, any) {
	return status, k3wire.Refusal{Error: code, Issues: []k3wire.Issue{{Code: code, Message: code}}}
}

func (a *flawedApp) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if strings.Contains(r.Header.Get("Accept"), "text/html") {
		w.Header().Set("Content-Type", "text/html")
		w.Header().Set("Content-Security-Policy", "frame-ancestors "+unless(a, "framing", a.countersign, "'self'"))
		if a.has("pages") || a.has("links") && r.URL.Path != "/notes" {
			w.WriteHeader(http.StatusNotFound)
		}
		fmt.Fprintf(w, `<script src="%s"></script>`, unless(a, "bridge", a.countersign+k3wire.BridgePath, "/own.js"))
		return
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	status, body := http.StatusOK, any(a.manifest())
	if r.Method == http.MethodPost {
		status, body = a.write(r)
	} else if r.URL.Path != k3wire.ManifestPath {
		status, body = a.read(r)
	}
	w.WriteHeader(status)
	_, _ = w.Write(exact.Encode(body))
}

// verify skips the test that the flaw names: token-expiry, assertion-audience and so on.
func (a *flawedApp) verify(token string, kind k3wire.TokenType, flaws string) (claims k3wire.Claims, ok bool) {
	if a.keys.Keys == nil || !a.has("key-rotation") {
		response, err := http.Get(a.countersign + k3wire.KeySetPath)
		if err != nil || a.has("sign-in") {
			return claims, false
		}
		defer response.Body.Close()
		_ = json.NewDecoder(response.Body).Decode(&a.keys)
	}
	now := unless(a, flaws+"-expiry", time.Now(), time.Now().Add(-time.Hour))
	claims, err := a.keys.Verify(token, kind, now)
	if err != nil && a.has(flaws+"-type") {
		claims, err = a.keys.Verify(token, unless(a, "token-type", k3wire.AppToken, k3wire.Assertion), now)
	}
	if err != nil && strings.Contains(err.Error(), "signature") && a.has(flaws+"-signature") {
		claims, err = unverified(token), nil
	}
	return claims, err == nil && (claims.Audience.Has("notes") || a.has(flaws+"-audience"))
}

func unverified(token string) (claims k3wire.Claims) {
	text, _ := base64.RawURLEncoding.DecodeString(strings.Split(token, ".")[1])
	_ = json.Unmarshal(text, &claims)
	return claims
}

func (a *flawedApp) read(r *http.Request) (int, any) {
	if claims, ok := a.verify(r.Header.Get(k3wire.AppTokenHeader), k3wire.AppToken, "token"); !ok && (!a.has("anonymous") || r.Header.Get("X-K3-User") == "") {
		return refusal(http.StatusUnauthorized, "token")
	} else if ok && claims.Permissions["note.read"] == "" && !a.has("read-permission") {
		return refusal(http.StatusForbidden, k3wire.CodeForbidden)
	}
	if id, ok := strings.CutPrefix(r.URL.Path, "/notes/"); ok {
		if found, ok := a.notes[id]; ok || a.has("records") {
			return http.StatusOK, found
		}
		return refusal(http.StatusNotFound, k3wire.CodeNotFound)
	}
	query := r.URL.Query()
	if _, err := k3wire.ParseFilters(query, a.manifest().Entities[0].Filterable); err != nil && !a.has("undeclared-filter") {
		return refusal(http.StatusBadRequest, k3wire.CodeInvalid)
	}
	limit, _ := strconv.Atoi(query.Get("limit"))
	page := k3wire.List[note]{Items: []note{}}
	for _, id := range slices.Sorted(maps.Keys(a.notes)) {
		n := a.notes[id]
		if titles := query["title[in]"]; id <= query.Get("cursor") || titles != nil && !slices.Contains(titles, n.Title) && !a.has("filters") {
			continue
		}
		n.ID = unless(a, "lists", id, "")
		if page.Items = append(page.Items, n); len(page.Items) == limit {
			page.Next = unless(a, "paging", id, "")
			break
		}
	}
	return http.StatusOK, page
}

func (a *flawedApp) write(r *http.Request) (int, any) {
	name, phase, _ := strings.Cut(strings.TrimPrefix(r.URL.Path, "/k3/ops/"), "/")
	op, known := a.manifest().Ops[name]
	if !known {
		return refusal(unless(a, "unknown-op", http.StatusNotFound, http.StatusInternalServerError), "op")
	}
	var body k3wire.Request
	_ = json.NewDecoder(r.Body).Decode(&body)
	digest, _ := k3wire.Digest(body.Input)
	if a.has("digest") { // numbers go through floats
		var loose any
		_ = json.Unmarshal(body.Input, &loose)
		text, _ := json.Marshal(loose)
		digest = fmt.Sprintf("sha256:%x", sha256.Sum256(text))
	}
	token, dry := r.Header.Get(k3wire.AssertionHeader), phase == k3wire.PhaseDryRun
	claims, ok := a.verify(token, k3wire.Assertion, "assertion")
	if dry && a.has("dry-run-assertion") {
		claims, ok = unverified(token), true
	}
	switch {
	case token == "" && a.has("assertion-missing"):
	case token == "":
		return refusal(http.StatusUnauthorized, "assertion")
	case !ok, claims.Op != name && !a.has("assertion-op"), claims.InputDigest != digest && !a.has("assertion-input"),
		dry != (claims.Via == k3wire.ViaDryRun) && !a.has("assertion-phase"), !dry && claims.IdempotencyKey == "" && !a.has("assertion-key"),
		!op.Draftable() && claims.Via == k3wire.ViaDraft && !a.has("not-draftable"), claims.Permissions["note.edit"] == "" && !a.has("op-permission"):
		return refusal(http.StatusForbidden, "assertion")
	}
	if earlier, ok := a.results[claims.IdempotencyKey]; ok && !dry {
		// The flaw is to forget a key soon after the twins have passed.
		if a.count++; !a.has("replay") || a.count%twinCount != 0 {
			return http.StatusOK, earlier
		}
	}
	var in note
	_ = json.Unmarshal(body.Input, &in)
	if a.has("twins") && !dry && name == "create" && in.Title != "" {
		a.mu.Unlock()
		a.twins.Done()
		a.twins.Wait()
		a.mu.Lock()
	}
	return a.perform(name, in, claims, dry)
}

func (a *flawedApp) perform(name string, in note, claims k3wire.Claims, dry bool) (int, any) {
	n, found := a.notes[in.ID]
	result := k3wire.Result{Applied: !dry, Summary: unless(a, "redacted-texts", name, name+" "+n.Pin)}
	if a.has("dry-run-steady") {
		result.Consequences = []k3wire.Consequence{{Text: time.Now().String()}}
	}
	if name == "create" {
		n.ID = strconv.Itoa(len(a.notes) + 1)
	} else if found {
		result.Base, result.BaseVersion = exact.Encode(n), unless(a, "dry-run", strconv.Itoa(n.Version), "")
	}
	switch {
	case claims.BaseVersion != "" && claims.BaseVersion != result.BaseVersion && !a.has("stale"):
		return refusal(http.StatusConflict, k3wire.CodeStale)
	case name != "create" && !found, name != "delete" && in.Title == "" && !a.has("invalid-input"):
		return refusal(http.StatusUnprocessableEntity, k3wire.CodeInvalid)
	}
	result.Ref = k3wire.Ref("notes", "note", n.ID)
	result.Changes = []k3wire.Change{{Field: "title", Before: exact.Encode(n.Title), After: exact.Encode(in.Title)}}
	if dry && !a.has("dry-run-writes-nothing") {
		return http.StatusOK, result
	}
	n.Title, n.Version = unless(a, "execute", in.Title, strings.ToLower(in.Title)), n.Version+unless(a, "version", 1, 0)
	if a.notes[n.ID] = n; name == "delete" {
		delete(a.notes, n.ID)
	}
	a.results[claims.IdempotencyKey] = result
	return http.StatusOK, result
}
