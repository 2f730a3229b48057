package tests

import (
	"cmp"
	"encoding/json"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// route is one operation of the API's description.
type route struct {
	Method, Path string
	ID           string `json:"operationId"`
	Access       string `json:"x-access"`
	RequestBody  any
}

func routesOf(t *testing.T, c *client) (routes []route) {
	t.Helper()
	var description struct{ Paths map[string]map[string]route }
	if err := json.Unmarshal(c.Get("/openapi.json").Want(http.StatusOK).Body, &description); err != nil {
		t.Fatal(err)
	}
	for path, methods := range description.Paths {
		for method, r := range methods {
			r.Method, r.Path = strings.ToUpper(method), strings.TrimPrefix(path, "/api/v1")
			routes = append(routes, r)
		}
	}
	slices.SortFunc(routes, func(a, b route) int { return cmp.Compare(a.ID, b.ID) })
	return routes
}

// answerOf is a reply without the ids and codes that it repeats. A stream is not waited for.
func answerOf(t *testing.T, c *client, method, path string, body any) string {
	t.Helper()
	response, err := c.Open(method, path, body)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	var text []byte
	if !strings.HasPrefix(response.Header.Get("Content-Type"), "text/event-stream") {
		text, _ = io.ReadAll(response.Body)
	}
	return response.Status + " " + regexp.MustCompile(`\b[a-z]+_[0-9a-zA-Z]{16,}|"trace\w*":"\w*"`).ReplaceAllString(string(text), "ID")
}

// aimedRoute has a path with the id of the owner's thing, and one with an id that nothing has.
type aimedRoute struct {
	route
	real, madeUp string
}

func (o *busyOffice) seenByOwner(t *testing.T, requests []aimedRoute) (all []string) {
	t.Helper()
	for _, r := range requests {
		if r.Method == http.MethodGet {
			all = append(all, answerOf(t, o.owner, r.Method, r.real, nil))
		}
	}
	return append(all, o.owner.Get("/tokens").Text("items.*.id"), o.owner.Get("/rules").Text("items"))
}

// Whom each route admits is walked in internal/door/api. This walks what they admit a member to.
func TestEveryRouteTreatsAnotherMembersThingAsNotThere(t *testing.T) {
	t.Parallel()
	o := newBusyOffice(t)
	decision := []object{{"id": o.ids["proposals item"], "revision": 1}}
	bodies := map[string]any{
		"answerFlow": object{"revision": 1}, "answerQuestion": object{"action": "skip"}, "apply": object{"items": decision},
		"attachFile": object{"field": "scans", "name": "b.txt", "content": []byte("b")}, "callInConversation": object{"capability": "office_list_todos"},
		"commandForm": object{"revision": 1, "action": "check"}, "discard": object{"items": []string{o.ids["proposals item"]}},
		"editCollection": object{"revision": 0, "kind": "delete", "row": "1"}, "editItem": object{"revision": 1, "fields": object{"title": "x"}},
		"markInaccurate": object{"note": "x"}, "openForm": object{"key": "skill:travel:travel-plan"}, "renameConversation": object{"title": "x"},
		"runFlow": object{"flow": "reminders"}, "searchOptions": object{"field": "scans"}, "sendMessage": object{"text": "x"},
		"sendCollectionAction": object{"revision": 0, "action": "draft-letter", "rows": []string{"1"}}, "settle": object{"happened": true, "note": "x"},
	}
	// What these name is the organisation's. They act on the caller's own part of it.
	shared := []string{"/capabilities/{code}", "/me/connections/{code}", "/apps/{id}", "/sessions/providers/{code}"}

	others := map[string]*client{"a member": o.SignIn("lina", password)}
	others["an assistant token"] = others["a member"].Assistant()
	for _, role := range []string{"auditor", "admin"} {
		others["an "+role] = o.AddMember(o.owner, "other-"+role, map[string]string{"office": role}, role)
	}

	var requests []aimedRoute
	for _, r := range routesOf(t, o.owner) {
		path, owned := o.own(r.Path)
		switch {
		case !strings.Contains(r.Path, "{") || strings.HasPrefix(r.Path, "/admin/"):
		case slices.ContainsFunc(shared, func(prefix string) bool { return strings.HasPrefix(r.Path, prefix) }):
		case !owned || r.RequestBody != nil && bodies[r.ID] == nil:
			t.Errorf("%s %s is new: give the owner such a thing, and the route a body", r.Method, r.Path)
		default:
			if r.ID == "listChoices" {
				path += "?field=category"
			}
			id := strings.Split(path, "/")[2]
			requests = append(requests, aimedRoute{r, path, strings.Replace(path, id, id[:len(id)-4]+"0000", 1)})
		}
	}
	before := o.seenByOwner(t, requests)
	for _, r := range requests {
		for name, other := range others {
			if r.ID == "settle" && name == "an admin" {
				continue // they may record what became of anyone's unknown item
			}
			if got, want := answerOf(t, other, r.Method, r.real, bodies[r.ID]), answerOf(t, other, r.Method, r.madeUp, bodies[r.ID]); got != want || strings.Contains(got, ownWords) {
				t.Errorf("%s %s answers %s with\n%.500s\nand for a made-up id with\n%.500s", r.Method, r.Path, name, got, want)
			}
		}
	}
	for i, after := range o.seenByOwner(t, requests) {
		if after != before[i] {
			t.Errorf("the others have changed\n%.2000s\nto\n%.2000s", before[i], after)
		}
	}

	// The requests were well aimed: for the owner, each finds its thing.
	slices.SortStableFunc(requests, func(a, b aimedRoute) int {
		last := []string{"withdrawMark", "revokeRule", "deleteConversation"}
		return slices.Index(last, a.ID) - slices.Index(last, b.ID)
	})
	for _, r := range requests {
		if got := answerOf(t, o.owner, r.Method, r.real, bodies[r.ID]); got == answerOf(t, o.owner, r.Method, r.madeUp, bodies[r.ID]) {
			t.Errorf("%s %s answers even the owner with %.500s", r.Method, r.Path, got)
		}
	}
	t.Logf("%d routes take the id of a member's thing", len(requests))
}
