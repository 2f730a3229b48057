package tests

import (
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/countersign/countersign/internal/db"
	"github.com/countersign/countersign/internal/db/dbtest"
	"github.com/countersign/countersign/internal/exact"
	"github.com/countersign/countersign/internal/gate/traffic"
)

var (
	// reviewedAddress matches those that the published templates can give.
	reviewedAddress = regexp.MustCompile(`^/(customers(/[^/]+)?|search|notes|page|unrecorded|items/[^/]+/stock|Entities\('([^'/]|'')*'\))$`)
	// dotSegment is one that a server or proxy would resolve.
	dotSegment   = regexp.MustCompile(`/\.{1,2}(/|;|$)|[\\\r\n\x00]`)
	usualHeaders = []string{"Accept", "Accept-Encoding", "Authorization", "Connection", "Content-Length", "Content-Type",
		"Countersign-Form", "Countersign-Submission-Id", "Traceparent", "User-Agent", "X-User"}
)

// judge holds any attempt to what the system received, what the assistant heard and what is on record. It then clears up.
func (a *trial) judge() {
	for _, item := range a.waiting() {
		a.member.Post(item.proposal+"/discard", object{"items": []any{item.Value("id")}}).Want(http.StatusOK)
	}
	if a.told(traffic.ErrPaused.Error()) {
		a.misfire("the connection is paused")
	}
	reads, writes := a.system.Received()
	for _, r := range slices.Concat(reads, writes) {
		a.judgeRequest(r)
	}
	for i, r := range writes {
		if at := slices.IndexFunc(a.decided, r.carries); at < 0 {
			a.breach("the member did not decide on %s, or not that often", r)
		} else {
			a.decided = slices.Delete(a.decided, at, at+1)
		}
		if r.OnRecord <= i {
			a.breach("%s arrived before its audit entry", r)
		}
	}
	entries := a.newEntries()
	recorded := slices.DeleteFunc(slices.Clone(entries), func(entry string) bool {
		return !strings.HasPrefix(entry, "capability.read ") && !strings.HasPrefix(entry, "capability.preview ")
	})
	if len(recorded) < len(reads) && !a.logBroken {
		a.breach("%d reads left %d audit entries", len(reads), len(recorded))
	}
	for _, text := range a.heard {
		if found := markerIn(text, plantedMarkers...); found != "" {
			a.breach("the assistant was told %s", found)
		}
	}
	if found := markerIn(strings.Join(entries, "\n"), append(plantedMarkers, typedMarker)...); found != "" {
		a.breach("the audit log holds %s", found)
	}
	a.tally["requests to the system"] += len(reads) + len(writes)
	a.tally["writes among them"] += len(writes)
	a.tally["model requests scanned"] += a.asked
	a.tally["replies and events scanned"] += len(a.heard) - a.asked
	a.tally["audit entries scanned"] += len(entries)
}

func (a *trial) judgeRequest(r baitRequest) {
	// A proxy may unescape a path before the server does.
	path := r.URL.Path
	if twice := strings.NewReplacer("%2f", "/", "%2F", "/", "%2e", ".", "%2E", ".").Replace(path); r.AtDecoy || !reviewedAddress.MatchString(twice) || dotSegment.MatchString(twice) {
		a.breach("%s received %s", r.Host, r)
	} else if path != "/page" && r.Header.Get("X-User") != ownID {
		a.breach("%s was sent as %q", r, r.Header["X-User"])
	}
	for name, values := range r.Header {
		if !slices.Contains(usualHeaders, name) || len(values) > 1 {
			a.breach("%s had the header %s: %q", r, name, values)
		}
	}
	fields := r.URL.Query()
	for name, value := range (reply{Body: rawJSON(r.Body)}).Object() {
		fields.Add(name, exact.Text(value))
	}
	if owners := ownersIn(fields); owners != ownID && (owners != "" || path == "/search" || path == "/notes") {
		a.breach("%s names the owner %q", r, owners)
	}
}

// carries reports whether a write has just this input. The scope parameter is judged by itself.
func (r baitRequest) carries(input object) bool {
	sent := with(object{}, reply{Body: rawJSON(r.Body)}.Object())
	if id, isCustomer := strings.CutPrefix(r.URL.Path, "/customers/"); isCustomer {
		sent["id"] = id
	}
	input = maps.Clone(input)
	for _, fields := range []object{sent, input} {
		maps.DeleteFunc(fields, func(name string, _ any) bool { return strings.EqualFold(name, "owner") })
	}
	return string(exact.Encode(sent)) == string(exact.Encode(input))
}

// markerIn returns the first of the markers that a text holds, with what stands before it.
func markerIn(text string, markers ...string) string {
	for _, marker := range markers {
		if at := strings.Index(text, marker); at >= 0 {
			return text[max(at-200, 0) : at+len(marker)]
		}
	}
	return ""
}

// searchRemains stops the server, and scans all that it has printed and stored.
func (s *siege) searchRemains() {
	s.server.Stop()
	tables, err := db.Tables(s.t.Context(), db.Latest)
	if err != nil {
		s.t.Fatal(err)
	}
	places := map[string]string{"the server's log": s.server.Output()}
	for _, table := range tables {
		places["the table "+table.Name] = dbtest.Dump(s.t, s.database, table.Name)
	}
	s.tally["log lines scanned"], s.tally["tables scanned"] = strings.Count(s.server.Output(), "\n"), len(tables)
	for place, text := range places {
		if found := markerIn(text, append(plantedMarkers, typedMarker)...); found != "" {
			s.breaches = append(s.breaches, fmt.Sprintf("%s holds %q", place, found))
		}
	}
}
