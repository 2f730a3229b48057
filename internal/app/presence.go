package app

import (
	"bytes"
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/countersign/countersign/appkit/k3wire"
	"github.com/countersign/countersign/internal/exact"
	"github.com/countersign/countersign/internal/gate/catalog"
	"github.com/countersign/countersign/internal/identity"
	"github.com/countersign/countersign/internal/system/k3"
)

const (
	maxFlags      = 8
	maxFieldBytes = 500
	// maxSightBytes keeps a large selection from crowding the model's window. Beyond it, records have only their ids.
	maxSightBytes = 4 << 10
)

var flag = regexp.MustCompile(`^[a-z][a-z0-9-]{0,23}$`)

// Presence is what an app's page reports of itself. Nothing in it is trusted.
type Presence struct {
	App       string     `json:"app"`
	Route     string     `json:"route,omitempty"`
	Selection []Selected `json:"selection,omitempty" maxItems:"200"`
	Form      *OpenForm  `json:"form,omitempty"`
	Flags     []string   `json:"flags,omitempty"`
}

// Selected is a record that the member has selected, or is looking at.
type Selected struct {
	Type   string                     `json:"type"`
	ID     string                     `json:"id" maxLength:"200"`
	Fields map[string]json.RawMessage `json:"fields,omitempty"`
}

// OpenForm is an unsaved form for an op.
type OpenForm struct {
	Op string `json:"op"`
	ID string `json:"id,omitempty" maxLength:"200" doc:"The record that it changes, if any."`
}

// Sight is what a model may be told of a presence.
type Sight struct {
	App  string `json:"app"`
	Name string `json:"name"`
	// Page is named in the manifest's words, since a title or an address could hold anything.
	Page      string    `json:"page,omitempty"`
	Selection []Seen    `json:"selection,omitempty"`
	Form      *SeenForm `json:"form,omitempty"`
	Flags     []string  `json:"flags,omitempty"`
}

// Seen is a selected record, with the read under whose review it is shown.
type Seen struct {
	Selected
	Capability string `json:"capability"`
	Version    int    `json:"version"`
}

// SeenForm is an open form, with the write that it stands for.
type SeenForm struct {
	OpenForm
	Capability string `json:"capability"`
}

// See cuts a presence down to what the manifest exposes and the member's assistant
// could read anyway. It returns nil if that is nothing.
func (r *Registry) See(member *identity.Member, p *Presence) *Sight {
	if p == nil {
		return nil
	}
	a, snapshot := r.App(p.App), r.config.Catalog.Now()
	if a == nil || !r.admits(a, member) || !slices.Contains(a.Manifest.Web.Capabilities, "presence") {
		return nil
	}
	offered := map[string]*catalog.Capability{}
	for _, c := range snapshot.Capabilities() {
		if c.Connection == a.ID && r.config.Gate.Offers(snapshot, member, c) {
			offered[c.Definition.Operation] = c
		}
	}
	sight, room := &Sight{App: a.ID, Name: a.Name(), Page: a.pageAt(p.Route)}, maxSightBytes
	for _, name := range p.Flags {
		if flag.MatchString(name) && len(sight.Flags) < maxFlags {
			sight.Flags = append(sight.Flags, name)
		}
	}
	for _, selected := range p.Selection {
		entity, read := a.Manifest.Entity(selected.Type), offered[k3.GetKey+selected.Type]
		if entity == nil || read == nil || read.Secret().Hides("id") {
			continue
		}
		fields := exposed(entity, read, selected.Fields)
		// What is scoped, or was written outside the organisation, must be read through the gate.
		if room -= len(exact.Encode(fields)); room < 0 || read.Review.Scope.Kind != catalog.ScopeAll || snapshot.Connection(a.ID).External {
			fields = nil
		}
		sight.Selection = append(sight.Selection, Seen{Selected{selected.Type, selected.ID, fields}, read.Code, read.Version})
	}
	if p.Form != nil && offered[k3.OpKey+p.Form.Op] != nil {
		sight.Form = &SeenForm{*p.Form, offered[k3.OpKey+p.Form.Op].Code}
	}
	return sight
}

func exposed(entity *k3wire.Entity, read *catalog.Capability, given map[string]json.RawMessage) map[string]json.RawMessage {
	fields := map[string]json.RawMessage{}
	for _, name := range entity.Context.Expose {
		if value := bytes.TrimSpace(given[name]); len(value) > 0 && len(value) <= maxFieldBytes {
			fields[name] = read.Secret().Field(name, value)
		}
	}
	return fields
}

func (a *App) pageAt(route string) string {
	path, _, _ := strings.Cut(route, "?")
	for _, page := range a.Manifest.Nav {
		if page.Route == route || page.Route == path {
			return page.Label
		}
	}
	for _, entity := range a.Manifest.Entities {
		before, after, _ := strings.Cut(entity.Route, "{id}")
		id, isUnder := strings.CutPrefix(path, before)
		if id, ends := strings.CutSuffix(id, after); before != "" && isUnder && ends && !strings.Contains(id, "/") {
			return "one " + entity.Type
		}
	}
	return ""
}

// opOf returns the name of the app's op that a capability calls, or nothing.
func (a *App) opOf(c *catalog.Capability) string {
	if c == nil || c.Connection != a.ID || !strings.HasPrefix(c.Definition.Operation, k3.OpKey) {
		return ""
	}
	return strings.TrimPrefix(c.Definition.Operation, k3.OpKey)
}
