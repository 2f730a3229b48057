package app

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"

	"github.com/countersign/countersign/appkit/k3wire"
	"github.com/countersign/countersign/internal/db"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/gate"
)

// NewDraft is what an app's page asks to have drafted for its member.
type NewDraft struct {
	// For may only name that member.
	For   string
	Items []struct {
		App, Op   string
		Proposed  json.RawMessage
		DependsOn []string
	}
}

// Drafted is a new draft, with the reasons for what was left out of it.
type Drafted struct {
	k3wire.Draft
	// Refused is keyed by the item's place in the request.
	Refused map[int]*fault.Error `json:"refused,omitempty"`
}

// Propose drafts creates and updates of the app's own, as the assistant could. No rule applies them.
func (r *Registry) Propose(ctx context.Context, v Visit, asked NewDraft) (Drafted, error) {
	places, err := r.byCapability(v, asked)
	if err != nil {
		return Drafted{}, r.refuse(v, "item.propose", err)
	}
	// The calls of one turn share a draft.
	drafted, turn := Drafted{Refused: map[int]*fault.Error{}}, db.NewID("trn")
	for _, code := range slices.Sorted(maps.Keys(places)) {
		request := gate.Request{Capability: code, Turn: turn}
		for _, at := range places[code] {
			request.Each = append(request.Each, asked.Items[at].Proposed)
		}
		answer, err := r.config.Gate.Call(ctx, v.Caller, request)
		for i, at := range places[code] {
			if err != nil {
				drafted.Refused[at] = fault.Public(err)
			} else if problem := answer.Each[i].Problem; problem != nil {
				drafted.Refused[at] = problem
			}
		}
		if err == nil {
			drafted.Draft = r.view(v, answer.Proposal)
		}
	}
	if drafted.ID == "" {
		return Drafted{}, drafted.Refused[0]
	}
	return drafted, nil
}

// byCapability checks a request, and returns the places of its items by the capability that each calls.
func (r *Registry) byCapability(v Visit, asked NewDraft) (map[string][]int, error) {
	switch {
	case !v.MayEdit():
		return nil, fault.Forbidden.New("only the app's page in the member's panel can make a draft")
	case cmp.Or(asked.For, v.subject) != v.subject:
		return nil, fault.Forbidden.New("a draft is for the member whose token asks for it")
	case len(asked.Items) == 0 || len(asked.Items) > gate.MaxEach:
		return nil, fault.Invalid.New("a draft takes from 1 to %d items", gate.MaxEach)
	}
	codes, places := map[string]string{}, map[string][]int{}
	for _, c := range r.config.Catalog.Now().Capabilities() {
		if op := v.App.opOf(c); op != "" {
			codes[op] = c.Code
		}
	}
	for at, item := range asked.Items {
		switch code := codes[item.Op]; {
		case code == "" || cmp.Or(item.App, v.App.ID) != v.App.ID:
			return nil, fault.Invalid.New("items[%d] is not one of the ops of %s", at, v.App.ID)
		case len(item.DependsOn) > 0:
			return nil, fault.Invalid.New("items[%d] has dependsOn, but the member may apply any item without the others", at)
		default:
			places[code] = append(places[code], at)
		}
	}
	return places, nil
}
