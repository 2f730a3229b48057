package gate_test

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/countersign/countersign/adapter"
	"github.com/countersign/countersign/internal/exact"
	"github.com/countersign/countersign/internal/gate"
	"github.com/countersign/countersign/internal/gate/catalog"
	"github.com/countersign/countersign/internal/gate/gatetest"
	"github.com/countersign/countersign/internal/gate/proposal"
	"github.com/countersign/countersign/internal/identity"
)

const doorCode = "4417-9902"

// rooms is a system with dry-runs, and its own adapter. It keeps rooms r1 to r200, and their keepers.
type rooms struct {
	mu      sync.Mutex
	records map[string]map[string]any
	writes  []adapter.Request
	reads   int
	// amend changes each dry-run, and beforeWrite runs between the last of them and its write.
	amend       func(arguments map[string]any, run *adapter.DryRun)
	beforeWrite func()
}

func (r *rooms) Describe() adapter.Info {
	return adapter.Info{Vendor: "rooms"}
}
func (r *rooms) Open(adapter.Endpoint) (adapter.Client, error)        { return r, nil }
func (r *rooms) Test(context.Context, adapter.Member) (string, error) { return "", nil }
func (r *rooms) Close()                                               {}

func (r *rooms) Prepare(template json.RawMessage) (adapter.Call, error) {
	if strings.Contains(string(template), "read") {
		return roomsRead{r}, nil
	}
	return roomsWrite{roomsRead{r}}, nil
}

func (r *rooms) set(id, field string, value any) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.records[id][field], r.records[id]["version"] = value, r.records[id]["version"].(string)+"+"
}

type roomsRead struct{ *rooms }

func (roomsRead) Check(map[string]any) error { return nil }

func (r roomsRead) Do(_ context.Context, request adapter.Request) (json.RawMessage, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.reads++
	if id, one := request.Arguments["id"].(string); one && r.records[id] == nil {
		return nil, &adapter.Error{Message: "no such record", Missing: true, NotDone: true}
	} else if one {
		return exact.Encode(r.records[id]), nil
	}
	var found []any
	for _, id := range slices.Sorted(maps.Keys(r.records)) {
		if strings.Contains(r.records[id]["name"].(string), exact.Text(request.Arguments["q"])) {
			found = append(found, r.records[id])
		}
	}
	return exact.Encode(map[string]any{"items": found}), nil
}

type roomsWrite struct{ roomsRead }

func (r roomsWrite) DryRun(_ context.Context, request adapter.Request) (*adapter.DryRun, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	id := exact.Text(request.Arguments["id"])
	record := r.records[id]
	if record == nil {
		return nil, &adapter.Error{Message: "no such room", Missing: true, NotDone: true}
	}
	run := &adapter.DryRun{Record: "k3://rooms/room/" + id, Link: "https://rooms.example/" + id, Version: record["version"].(string),
		Base: exact.Encode(record), Consequences: []string{"将通知 2 人"}}
	if r.amend != nil {
		r.amend(request.Arguments, run)
	}
	return run, nil
}

func (r roomsWrite) Do(_ context.Context, request adapter.Request) (json.RawMessage, error) {
	if r.beforeWrite != nil {
		r.beforeWrite()
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	id := exact.Text(request.Arguments["id"])
	if request.Attempt.RecordVersion != r.records[id]["version"] {
		return nil, &adapter.Error{Message: "the room has changed", NotDone: true, Stale: true}
	}
	r.writes = append(r.writes, request)
	maps.Copy(r.records[id], request.Arguments)
	r.records[id]["version"] = request.Attempt.RecordVersion + "+"
	return exact.Encode(map[string]any{"ref": "k3://rooms/room/" + id, "link": "https://rooms.example/done", "output": r.records[id]}), nil
}

// roomScene publishes rooms_update, with the review that label gives it.
type roomScene struct {
	*scene
	*rooms
}

func newRoomScene(t *testing.T, label func(*catalog.Review)) roomScene {
	t.Parallel()
	s := setRoomScene(t, label)
	s.t = t
	return s
}

func setRoomScene(t testing.TB, label func(*catalog.Review)) roomScene {
	system := &rooms{records: map[string]map[string]any{}}
	for id, name := range map[string]string{"k1": "张伟", "k2": "陈静", "k3": "李娜", "k4": "李娜"} {
		system.records[id] = map[string]any{"id": id, "name": name}
	}
	for i := 1; i <= 200; i++ {
		id := fmt.Sprint("r", i)
		system.records[id] = map[string]any{"id": id, "name": fmt.Sprint("会议室 ", i), "keeper": "k1", "state": "open", "rent": 120050, "doorCode": doorCode, "version": "v"}
	}
	s := &scene{Fixture: gatetest.New(t)}
	s.Adapters = []adapter.Adapter{system}
	s.Restart()
	s.Edit(func(e *catalog.Editor) error {
		_, err := e.PutConnection("rooms", catalog.ConnectionSpec{Adapter: "rooms", BaseURL: s.CRM.URL}, nil)
		return err
	})
	publish := func(code, template, schema string, review catalog.Review) {
		s.Edit(func(e *catalog.Editor) error {
			_, err := e.Define(code, "rooms", catalog.Definition{Template: json.RawMessage(template), InputSchema: json.RawMessage(schema)})
			return err
		})
		s.Review(code, catalog.Published, func(r *catalog.Review) { *r = review })
	}
	read := catalog.Review{Risk: adapter.Read, Redact: []string{"doorCode"}}
	publish("rooms_get", `{"read":1}`, `{"type":"object","properties":{"id":{"type":"string"}}}`, read)
	publish("rooms_list", `{"read":2}`, `{"type":"object","properties":{"q":{"type":"string"}}}`, read)
	found := catalog.Reference{Read: "rooms_get", Search: "rooms_list", Query: "q"}
	review := catalog.Review{Risk: adapter.Write, Kind: catalog.Update, Impact: catalog.Low, References: map[string]catalog.Reference{"room": found, "keeper": found}}
	if label != nil {
		label(&review)
	}
	publish("rooms_update", `{}`, `{"type":"object","required":`+string(exact.Encode(append([]string{"id"}, review.Ask...)))+`,"properties":{
		"id":{"type":"string","title":"会议室","x-ref":"room"},
		"keeper":{"type":"string","title":"负责人","x-ref":"keeper"},
		"helpers":{"type":"array","items":{"type":"object","properties":{"who":{"type":"string","title":"协助人","x-ref":"keeper"}}}},
		"state":{"enum":["open","shut"],"x-enumLabels":["开放","关闭"]},
		"rent":{"type":"integer","x-format":"money","x-unit":"元/天","x-emptyMeans":"免费"},
		"serial":{"type":"string","x-generated":true},
		"pin":{"type":"string","x-sensitive":true},
		"wifi":{"type":"string"},"reason":{"type":"string","title":"原因"}}}`, review)
	s.browser = s.Member("owner", "1042")
	s.token, _ = s.Token(s.browser, identity.Assistant)
	return roomScene{s, system}
}

func (s roomScene) update(arguments string) *proposal.Proposal {
	s.t.Helper()
	return s.propose("rooms_update", arguments)
}

func (s roomScene) tryEdit(caller identity.Caller, p *proposal.Proposal, fields string) (*proposal.Proposal, error) {
	edit := gate.Edit{Revision: p.Items[0].Revision}
	if err := json.Unmarshal([]byte(fields), &edit); err != nil {
		s.t.Fatal(err)
	}
	return s.Gate.Edit(s.t.Context(), caller, p.ID, p.Items[0].ID, edit)
}

func (s roomScene) edit(p *proposal.Proposal, fields string) *proposal.Proposal {
	s.t.Helper()
	edited, err := s.tryEdit(s.browser, p, fields)
	if err != nil {
		s.t.Fatal(err)
	}
	return edited
}

// wrote expects the arguments of all writes so far.
func (s roomScene) wrote(want ...string) {
	s.t.Helper()
	var got []string
	for _, write := range s.writes {
		got = append(got, string(exact.Encode(write.Arguments)))
	}
	same(s.t, got, want)
}

func asJSON(value any) string { return string(exact.Encode(value)) }
