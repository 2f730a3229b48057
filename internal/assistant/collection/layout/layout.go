// Package layout reads UI templates: how the rows of a collection or an editor
// are laid out, and which actions they offer.
package layout

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/countersign/countersign/internal/assistant/form/field"
	"github.com/countersign/countersign/internal/assistant/form/source"
)

// The types of template, and the scopes of an action.
const (
	Collection = "collection"
	Editor     = "editor"

	ScopeData      = "data"
	ScopeRow       = "row"
	ScopeSelection = "selection"
	ScopeAll       = "all"
)

const (
	maxFields   = 50
	maxActions  = 8
	maxEntries  = 100
	maxBadges   = 3
	maxMetadata = 8
)

// Template is one UI template.
type Template struct {
	Version     int           `json:"version"`
	ID          string        `json:"id"`
	Type        string        `json:"type" enum:"collection,editor"`
	Title       string        `json:"title"`
	Description string        `json:"description,omitempty"`
	Fields      []field.Field `json:"fields,omitempty"`
	Rows        Rows          `json:"rows"`
	Actions     []Action      `json:"actions"`
}

// Rows says what a row holds and how it is shown.
type Rows struct {
	Key          string                       `json:"key"`
	Fields       []field.Field                `json:"fields"`
	Columns      []string                     `json:"columns,omitempty"`
	DetailFields []string                     `json:"detailFields,omitempty"`
	FilterFields []string                     `json:"filterFields,omitempty"`
	Unique       []string                     `json:"unique,omitempty"`
	Location     *Location                    `json:"location,omitempty"`
	ValueLabels  map[string]map[string]string `json:"valueLabels,omitempty"`
	Layout       string                       `json:"layout,omitempty" enum:"table,cards"`
	Card         *Card                        `json:"card,omitempty"`
}

// Location names the field that holds a file's path.
type Location struct {
	PathField string `json:"pathField"`
}

// Card gives fields their roles when rows are shown as cards.
type Card struct {
	TitleField       string   `json:"titleField"`
	DescriptionField string   `json:"descriptionField,omitempty"`
	BadgeFields      []string `json:"badgeFields,omitempty"`
	MetadataFields   []string `json:"metadataFields,omitempty"`
}

// Action is a button that sends a prompt to the conversation.
type Action struct {
	ID       string             `json:"id"`
	Label    string             `json:"label"`
	Kind     string             `json:"kind"`
	Scope    string             `json:"scope" enum:"data,row,selection,all"`
	Prompt   string             `json:"prompt"`
	Input    map[string]Binding `json:"input,omitempty"`
	Eligible *Eligible          `json:"eligible,omitempty"`
}

// Binding is either a constant or where a value comes from.
type Binding struct {
	From  string          `json:"from,omitempty"`
	Value json.RawMessage `json:"value,omitempty"`
}

// Eligible keeps an action from the rows in which a field has a value.
type Eligible struct {
	Field     string          `json:"field"`
	NotEquals json.RawMessage `json:"notEquals"`
}

// Placeholder matches where a prompt takes one of its inputs.
var Placeholder = regexp.MustCompile(`\{\{input\.([\w-]+)\}\}`)

var (
	namePattern = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9_-]{0,63}$`)
	fromPattern = regexp.MustCompile(`^((values|row|selection|all)(\.[^.\s]+)?|context\.(projectId|instanceId))$`)
	// A row has no steps to depend on, and no route for a search or an upload.
	without = []string{string(field.Switch), string(field.GroupToggle), string(field.LineItems), string(field.Attachments), "dependsOn", "visibleWhen", "optionsFrom"}
)

const aName = "up to 64 letters, digits, _ and - that start with a letter"

// Read reads a template, for [source.ParseAll].
func Read(n *source.Node) (_ *Template, id string) {
	n = n.Only("version", "id", "type", "title", "description", "fields", "rows", "actions")
	t := &Template{Version: n.Need("version").Int(1, 1), ID: n.Need("id").Match(namePattern, aName), Type: n.Need("type").OneOf(Collection, Editor),
		Title: n.Need("title").Display(1, 200), Description: n.Get("description").Display(0, 2000), Fields: readFields(n.Get("fields"))}
	t.readRows(n.Need("rows"))
	n.Need("actions").Distinct(1, maxActions, func(entry *source.Node) string {
		t.Actions = append(t.Actions, readAction(entry))
		return t.Actions[len(t.Actions)-1].ID
	})
	return t, t.ID
}

func readFields(n *source.Node) []field.Field {
	return (&field.Reader{Without: without}).Read(n.List(0, maxFields))
}

func (t *Template) readRows(n *source.Node) {
	keys := []string{"key", "fields", "columns", "detailFields", "filterFields", "unique", "location", "valueLabels"}
	if t.Type != Editor {
		keys = append(keys, "layout", "card")
	}
	n = n.Only(keys...)
	r := &t.Rows
	r.Key, r.Fields = n.Need("key").Text(1, 100), readFields(n.Need("fields"))
	declared := func(n *source.Node) string { return r.declared(n, n.Text(1, 100)) }
	r.Columns, r.DetailFields = n.Get("columns").Distinct(0, maxFields, declared), n.Get("detailFields").Distinct(0, maxFields, declared)
	r.FilterFields, r.Unique = n.Get("filterFields").Distinct(0, maxFields, declared), n.Get("unique").Distinct(0, maxFields, declared)
	if location := n.Get("location").Only("pathField"); location != nil {
		r.Location = &Location{declared(location.Need("pathField"))}
	}
	r.ValueLabels = map[string]map[string]string{}
	for _, labels := range n.Get("valueLabels").Entries(maxFields) {
		r.ValueLabels[r.declared(labels, labels.Key)] = map[string]string{}
		for _, label := range labels.Entries(maxEntries) {
			r.ValueLabels[labels.Key][label.Key] = label.Display(1, 200)
		}
	}
	if r.Layout = n.Get("layout").OneOf("table", "cards"); r.Layout == "cards" {
		n.Need("card")
	}
	if card := n.Get("card").Only("titleField", "descriptionField", "badgeFields", "metadataFields"); card != nil {
		var cast []string
		role := func(n *source.Node) string {
			name := declared(n)
			if name != "" && slices.Contains(cast, name) {
				n.Errorf("%s has another role on the card already", name)
			}
			cast = append(cast, name)
			return name
		}
		r.Card = &Card{role(card.Need("titleField")), role(card.Get("descriptionField")),
			card.Get("badgeFields").Distinct(0, maxBadges, role), card.Get("metadataFields").Distinct(0, maxMetadata, role)}
	}
}

func (r *Rows) declared(n *source.Node, name string) string {
	if name != "" && field.Find(r.Fields, name) == nil {
		n.Errorf("%.100q is not one of rows.fields", name)
	}
	return name
}

func readAction(n *source.Node) Action {
	n = n.Only("id", "label", "kind", "scope", "prompt", "input", "eligible")
	a := Action{ID: n.Need("id").Match(namePattern, aName), Label: n.Need("label").Display(1, 100), Kind: n.Need("kind").OneOf("chat"),
		Scope: n.Need("scope").OneOf(ScopeData, ScopeRow, ScopeSelection, ScopeAll), Prompt: n.Need("prompt").Text(1, 8000), Input: map[string]Binding{}}
	for _, binding := range n.Get("input").Entries(maxEntries) {
		if !namePattern.MatchString(binding.Key) {
			binding.Errorf("the name of an input must be %s", aName)
		}
		a.Input[binding.Key] = a.readBinding(binding.Only("from", "value"))
	}
	for _, named := range Placeholder.FindAllStringSubmatch(a.Prompt, -1) {
		if _, bound := a.Input[named[1]]; !bound {
			n.Get("prompt").Errorf("the prompt has %s, but the action has no such input", named[0])
		}
	}
	if eligible := n.Get("eligible").Only("field", "notEquals"); eligible != nil {
		a.Eligible = &Eligible{eligible.Need("field").Text(1, 100), eligible.Need("notEquals").Scalar()}
	}
	return a
}

func (a *Action) readBinding(n *source.Node) Binding {
	b := Binding{n.Get("from").Match(fromPattern, "values, row, selection or all, with or without .field, or context.projectId or context.instanceId"), n.Get("value").JSON()}
	switch root, _, _ := strings.Cut(b.From, "."); {
	case (n.Get("from") == nil) == (b.Value == nil):
		n.Errorf("an input has either from or value")
	case root == ScopeRow && a.Scope != ScopeRow, root == ScopeSelection && a.Scope == ScopeData:
		n.Errorf("an action whose scope is %s has no %s", a.Scope, root)
	}
	return b
}
