package tests

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/countersign/countersign/appkit/k3wire"
	"github.com/countersign/countersign/internal/assistant/model/modeltest"
	"github.com/countersign/countersign/internal/exact"
)

const roomsManifest = `{"protocol": "k3/0.5", "id": "rooms", "version": "1.0.0", "level": 3, "runtime": {"kind": "go"},
  "web": {"url": "https://rooms.example"}, "opsApi": "http://127.0.0.1:1/k3/apps/rooms", "nav": [{"label": "Bookings", "route": "/bookings"}],
  "permissions": [{"id": "booking.edit", "label": "Change bookings", "roles": ["tenant.member"]}],
  "entities": [
    {"type": "booking", "route": "/bookings/{id}", "listRoute": "/bookings", "filterable": {"room": ["eq", "in"], "hours": ["gte"]}},
    {"type": "guest", "route": "/guests/{id}", "listRoute": "/guests", "context": {"redact": ["phone"]}}],
  "ops": {
    "changeBooking": {"entity": "booking", "kind": "update", "input": {"type": "object", "required": ["id"], "properties": {
      "id": {"type": "string", "x-ref": "booking"}, "room": {"type": "string"}, "hours": {"type": "integer"}}}},
    "openDoor": {"entity": "booking", "kind": "action", "input": {"type": "object", "properties": {"id": {"type": "string"}}}}}}`

// rooms is an app that knows none of Countersign's additions to the protocol. It serves no
// manifest, ignores queries and the version claim, and gives no ref in a dry-run.
type rooms struct {
	*server
	admin, member *client

	mu       sync.Mutex
	bookings map[string]object
	executes int
}

func newRooms(t *testing.T) *rooms {
	t.Parallel()
	guest := object{"name": "Guest", "phone": crmPhone}
	s := &rooms{server: newServer(t).Start(), bookings: map[string]object{
		"b1": {"id": "b1", "title": "Review", "room": "r1", "hours": 1, "guest": guest}, "b2": {"id": "b2", "title": "Planning", "room": "r2", "hours": 10}}}
	var keys k3wire.KeySet
	if err := json.Unmarshal(newClient(t, s.URL).Get(k3wire.KeySetPath).Body, &keys); err != nil {
		t.Fatal(err)
	}
	mux := http.NewServeMux()
	handle := func(pattern, header string, kind k3wire.TokenType, answer func(*http.Request) (int, any)) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			s.mu.Lock()
			defer s.mu.Unlock()
			status, body := http.StatusUnauthorized, any(object{"error": "bad token"})
			if _, err := keys.Verify(r.Header.Get(header), kind, time.Now()); err == nil {
				status, body = answer(r)
			}
			w.WriteHeader(status)
			_, _ = w.Write(exact.Encode(body))
		})
	}
	handle("GET /bookings", k3wire.AppTokenHeader, k3wire.AppToken, func(*http.Request) (int, any) {
		return http.StatusOK, object{"bookings": []object{s.bookings["b1"], s.bookings["b2"]}, "count": 2}
	})
	handle("GET /bookings/{id}", k3wire.AppTokenHeader, k3wire.AppToken, func(r *http.Request) (int, any) {
		if booking := s.bookings[r.PathValue("id")]; booking != nil {
			return http.StatusOK, booking
		}
		return http.StatusNotFound, object{"error": "no such booking"}
	})
	handle("POST /k3/apps/rooms/ops/{op}/{phase}", k3wire.AssertionHeader, k3wire.Assertion, s.op)
	app := httptest.NewServer(mux)
	t.Cleanup(app.Close)

	s.admin = s.SetUp()
	s.member = s.AddMember(s.admin, "zhangwei", map[string]string{})
	s.admin.Post("/admin/apps", object{"manifest": roomsManifest, "address": app.URL}).Want(http.StatusOK)
	var verdicts []object
	for code, risk := range map[string]string{"list_booking": "read", "get_booking": "read", "changeBooking": "write", "openDoor": "write"} {
		verdicts = append(verdicts, object{"code": "rooms_" + code, "status": "published", "review": object{"risk": risk, "scope": object{"kind": "all"}}})
	}
	s.admin.Post("/admin/reviews", object{"verdicts": verdicts}).Want(http.StatusNoContent)
	return s
}

func (s *rooms) op(r *http.Request) (int, any) {
	var body struct{ Input object }
	_ = json.NewDecoder(r.Body).Decode(&body)
	booking := s.bookings[exact.Text(body.Input["id"])]
	if booking == nil {
		return http.StatusUnprocessableEntity, object{"error": "invalid", "issues": []object{{"field": "id", "code": "not_found", "message": "no such booking"}}}
	}
	if r.PathValue("phase") == "dry-run" {
		return http.StatusOK, object{"applied": false, "base": object{"title": booking["title"], "room": booking["room"]}, "baseVersion": fmt.Sprint(booking["room"], booking["hours"])}
	}
	s.executes++
	if maps.Copy(booking, body.Input); r.PathValue("op") == "openDoor" {
		return http.StatusOK, object{"applied": true, "summary": "Type 471104", "secrets": []object{{"name": "Door code", "value": "471104"}}}
	}
	return http.StatusOK, object{"applied": true}
}

func (s *rooms) page() *client {
	return newClient(s.t, s.URL+"/app/v1").WithToken(s.member.Post("/apps/rooms/token", nil).Want(http.StatusOK).Text("token"))
}

func TestAnOriginalAppsListsAreFilteredAndRedacted(t *testing.T) {
	s := newRooms(t)
	s.member.Call("rooms_list_booking", object{}).Has("result.count", "2").Has("result.bookings.0.guest.phone", "[redacted]")
	for _, filter := range []object{{"room_in": []string{"r2", "r3"}}, {"hours_gte": 2}} {
		s.member.Call("rooms_list_booking", filter).Has("result.bookings.0.id", "b2").Has("result.bookings.1", "").Has("result.count", "")
	}
	s.member.Call("rooms_changeBooking", object{"id": "Planning", "room": "r3"}).Has("proposal.items.0.input.id", "b2")
	s.member.Get("/capabilities/rooms_changeBooking/choices?field=id&q=plan").Has("items", `[{"label":"Planning","value":"b2"}]`)
}

func TestAnOriginalAppsItemsKnowTheirRecord(t *testing.T) {
	s := newRooms(t)
	script := modeltest.New(t, modeltest.Use("rooms_changeBooking", `{"id":"b1","room":"r5"}`), modeltest.Use("rooms_changeBooking", `{"id":"b1","hours":3}`), modeltest.Say("Drafted."))
	s.admin.Post("/admin/models", object{"code": "default", "protocol": "openai", "baseUrl": script.URL, "model": "scripted"}).Want(http.StatusOK)
	conversation := beginConversation(s.member)
	events := followEvents(s.member, conversation+"/events")
	s.member.Post(conversation+"/messages", object{"text": "Move the review"}).Want(http.StatusAccepted)
	id := events.Until("proposal").Text("proposal")
	events.Until("end")
	merged := s.member.Get("/proposals/"+id).Has("items.0.input", `{"hours":3,"id":"b1","room":"r5"}`).Has("items.1", "").Has("items.0.link", s.URL+"/apps/rooms/booking/b1")

	page := s.page()
	page.Get("/drafts?target=k3://rooms/booking/b1").Has("drafts.0.id", id)
	rival, bystander := s.member.Call("rooms_changeBooking", object{"id": "b1", "room": "r6"}), s.member.Call("rooms_changeBooking", object{"id": "b2", "room": "r6"})
	s.member.Post("/proposals/"+id+"/apply", object{"items": []object{{"id": merged.Value("items.0.id"), "revision": 2}}}).Has("items.0.state", "applied")
	page.Get("/provenance?ref=k3://rooms/booking/b1").Has("provenance.0.op", "changeBooking")
	page.Get("/drafts/"+bystander.Text("proposal.id")+"?revalidate=1").Has("items.0.mark", "ready")
	page.Get("/drafts/"+rival.Text("proposal.id")).Has("items.0.mark", "ready")
	page.Get("/drafts/"+rival.Text("proposal.id")+"?revalidate=1").Has("items.0.mark", "stale")
	s.member.Apply(rival).Has("items.0.state", "stale")
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.executes != 1 {
		t.Errorf("the app got %d executes", s.executes)
	}
}

func TestRedactedAnOriginalAppsSecretIsShownOnceToTheOwner(t *testing.T) {
	s := newRooms(t)
	proposed := s.member.Call("rooms_openDoor", object{"id": "b1"}).Want(http.StatusAccepted)
	applied := s.member.Apply(proposed).Has("items.0.state", "applied").Has("items.0.reveal", `["Door code"]`)
	proposal := "/proposals/" + proposed.Text("proposal.id")
	reveal := proposal + "/items/" + proposed.Text("proposal.items.0.id") + "/reveal"
	s.member.Assistant().Post(reveal, nil).Want(http.StatusForbidden)
	s.admin.Post(reveal, nil).Want(http.StatusNotFound)
	s.member.Post(reveal, nil).Want(http.StatusOK).Has("items", `[{"name":"Door code","value":"471104"}]`)
	s.member.Post(reveal, nil).Want(http.StatusConflict)
	s.member.Get(proposal).Has("items.0.reveal", "").Has("items.0.state", "applied")
	if log := string(s.admin.Get("/admin/audit?limit=500").Body); strings.Contains(log+string(applied.Body), "Type 471104") || strings.Contains(log, `"471104"`) || !strings.Contains(log, "item.reveal") {
		t.Errorf("the secret is kept in the clear, or its showing is not on record: %s %s", applied.Body, log)
	}
}

func TestAnOriginalAppCallsBackWithItsOwnCredentials(t *testing.T) {
	s := newRooms(t)
	exchange := func(secret string) reply {
		app := newClient(t, s.URL)
		(&http.Request{Header: app.Header}).SetBasicAuth("rooms", secret)
		return app.Post("/open/v1/oauth/token", object{"grant_type": "client_credentials", "tenant": "default"})
	}
	exchange("").Want(http.StatusUnauthorized)
	s.member.Post("/admin/apps/rooms/secret", nil).Want(http.StatusForbidden)
	secret := s.admin.Post("/admin/apps/rooms/secret", nil).Want(http.StatusOK).Text("secret")
	exchange(secret + "x").Want(http.StatusUnauthorized)
	app := newClient(t, s.URL+"/app/v1").WithToken(exchange(secret).Want(http.StatusOK).Has("token_type", "Bearer").Text("access_token"))

	app.Post("/audit", object{"action": "booking.move", "resource": "b1", "diff": object{"phone": crmPhone}}).Want(http.StatusOK)
	if log := string(s.admin.Get("/admin/audit?limit=500").Body); !strings.Contains(log, "booking.move") || strings.Contains(log, crmPhone) || strings.Contains(log, secret) {
		t.Errorf("the record lacks the app's entry, or holds a secret: %s", log)
	}
	app.Get("/drafts").Want(http.StatusUnauthorized)
	app.Get("/access?point=app.rooms.booking.edit").Want(http.StatusOK).Has("Managed", "false")
	// The app's default roles must not stand in for what an administrator has decided.
	s.admin.Do(http.MethodPatch, "/admin/apps/rooms/access", object{"grants": object{"booking.edit": object{"sales": "all"}}}).Want(http.StatusNoContent)
	app.Get("/access?point=app.rooms.booking.edit").Want(http.StatusForbidden)

	s.admin.Post("/admin/apps/rooms/secret", nil).Want(http.StatusOK)
	exchange(secret).Want(http.StatusUnauthorized)
	app.Get("/unit").Want(http.StatusUnauthorized)
}
