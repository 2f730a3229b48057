// Package k3wire holds what both ends of the k3 protocol must agree on: the
// manifest, tokens, the input digest, results, filters and references. It needs
// only the standard library.
package k3wire

import (
	"encoding/json"
	"errors"
)

// Protocol is the version that this package speaks.
const Protocol = "k3/0.5"

// Where things are served.
const (
	// ManifestPath is on the app.
	ManifestPath = "/.well-known/k3-manifest.json"
	// KeySetPath and BridgePath are on Countersign.
	KeySetPath = "/.well-known/k3-jwks.json"
	BridgePath = "/app/v1/bridge.js"
)

// Manifest is what an app declares.
type Manifest struct {
	Protocol string `json:"protocol"`
	ID       string `json:"id"`
	Version  string `json:"version"`
	Name     string `json:"name,omitempty"`
	// Level is what the app claims, from 0 to 3.
	Level       int           `json:"level"`
	Web         Web           `json:"web,omitzero"`
	Nav         []Page        `json:"nav"`
	Permissions []Permission  `json:"permissions,omitempty"`
	Entities    []Entity      `json:"entities,omitempty"`
	OpsAPI      string        `json:"opsApi,omitempty"`
	Ops         map[string]Op `json:"ops,omitempty"`
	Intents     []Intent      `json:"intents,omitempty"`
	OpenAPI     string        `json:"openapi,omitempty"`
	DryRun      string        `json:"dryRun,omitempty"`
	Embed       string        `json:"embed,omitempty"`
}

// Web says where the app's pages are, and what they ask of the bridge.
type Web struct {
	URL          string   `json:"url,omitempty"`
	Capabilities []string `json:"capabilities,omitempty"`
}

// Page is one entry of the app's navigation.
type Page struct {
	Label string `json:"label"`
	Route string `json:"route"`
	// Permissions hide the page from a member who holds none of them.
	Permissions []string `json:"permissions,omitempty"`
}

// Permission is a point that an administrator grants to roles.
type Permission struct {
	ID          string `json:"id"`
	Label       string `json:"label"`
	Description string `json:"description,omitempty"`
	// Scoped lets it be granted for a member's own records only.
	Scoped bool `json:"scoped,omitempty"`
	// Roles and Defaults hold it until an administrator says otherwise. Roles also
	// hide the app from members who hold none of its permissions.
	Roles    []string `json:"roles,omitempty"`
	Defaults []string `json:"defaults,omitempty"`
}

// Entity is one type of record.
type Entity struct {
	Type      string `json:"type"`
	Title     string `json:"title,omitempty"`
	Route     string `json:"route,omitempty"`
	ListRoute string `json:"listRoute,omitempty"`
	Schema    string `json:"schema,omitempty"`
	// Filterable gives the operators of each field that lists can be filtered by.
	Filterable map[string][]Operator `json:"filterable,omitempty"`
	Context    Context               `json:"context,omitzero"`
	// Labels gives fields their titles. It is Countersign's addition.
	Labels map[string]string `json:"labels,omitempty"`
}

// Context says what the assistant may learn of a record.
type Context struct {
	// Expose lists the fields that a selection carries.
	Expose []string `json:"expose,omitempty"`
	// Redact lists the fields that the assistant never reads.
	Redact []string `json:"redact,omitempty"`
}

// Op is one write.
type Op struct {
	Entity string `json:"entity"`
	// Kind is create, update, delete or action.
	Kind string `json:"kind"`
	// Risk is low or high.
	Risk        string          `json:"risk,omitempty"`
	Title       string          `json:"title,omitempty"`
	Description string          `json:"description,omitempty"`
	Input       json.RawMessage `json:"input,omitempty"`
	InputOrder  []string        `json:"inputOrder,omitempty"`
	// Example is a valid input, for the contract tests.
	Example        json.RawMessage `json:"example,omitempty"`
	AgentDraftable *bool           `json:"agentDraftable,omitempty"`
	// Interaction is draft, action or direct.
	Interaction  string       `json:"interaction,omitempty"`
	Intervention Intervention `json:"intervention,omitzero"`
	Presign      *bool        `json:"presign,omitempty"`
	// Review is the app's own page for reviewing an item.
	Review string `json:"review,omitempty"`
}

// Draftable reports whether the assistant may propose the op.
func (op Op) Draftable() bool { return op.AgentDraftable == nil || *op.AgentDraftable }

// Intervention is what an op asks of the member.
type Intervention struct {
	// Confirm is a text to acknowledge.
	Confirm string `json:"confirm,omitempty"`
	// Choose lists fields that the member picks, and Input those that only they fill in.
	Choose []string `json:"choose,omitempty"`
	Input  []string `json:"input,omitempty"`
	// Verify asks them to prove who they are again.
	Verify bool `json:"verify,omitempty"`
}

// Intent is a link that opens a form with some fields filled in.
type Intent struct {
	ID     string   `json:"id"`
	Title  string   `json:"title"`
	Route  string   `json:"route"`
	Entity string   `json:"entity,omitempty"`
	Op     string   `json:"op,omitempty"`
	Params []string `json:"params,omitempty"`
}

// Entity returns the entity of a type, or nil.
func (m *Manifest) Entity(name string) *Entity {
	for i := range m.Entities {
		if m.Entities[i].Type == name {
			return &m.Entities[i]
		}
	}
	return nil
}

// ManifestDigest identifies a manifest wherever the app runs: it leaves out web.url and opsApi.
func ManifestDigest(manifest []byte) (string, error) {
	value, err := decode(manifest)
	if err != nil {
		return "", err
	}
	object, ok := value.(map[string]any)
	if !ok {
		return "", errors.New("a manifest is a JSON object")
	}
	web, _ := object["web"].(map[string]any)
	delete(web, "url")
	delete(object, "opsApi")
	return digest(value)
}
