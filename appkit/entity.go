package appkit

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/countersign/countersign/appkit/k3wire"
)

// Entity describes one type of record.
type Entity struct {
	// Type is its identifier, and Title the name of one record.
	Type, Title string
	// Table is a table or a view with a column for each field of the record.
	Table string
	// Route is the list's page, such as /accounts. A record's page is Route/{id}.
	Route string
	// Nav is the list's label in the app's navigation, if it is to be there.
	Nav string
	// Permission lets a member read.
	Permission string
	// Owner is the field that holds a member's id. A permission with the scope "self" covers only their records.
	Owner string
}

// Records are those of a declared entity.
type Records[Record any] struct{ entity *entity }

// Declare makes the rows of a table readable as records of the given struct, which has
// a string field "id" and, to be shown by name, a "name" or "title". Fields take these tags:
//
//	json     the field's name
//	title    what members see it as
//	db       its column, if that is not its name in snake case
//	filter   the operators that lists accept, such as "eq,in"
//	context  "expose" to send it with a selection; "redact" to keep it from the assistant
func Declare[Record any](app *App, declared Entity) Records[Record] {
	e := &entity{Entity: declared, app: app, typ: reflect.TypeFor[Record]()}
	e.fields = fieldsOf(e.typ)
	app.mustHavePermission(e.Permission, "the entity "+e.Type)
	switch id := fieldNamed(e.fields, "id"); {
	case app.entities[e.Type] != nil:
		panic("appkit: the entity " + e.Type + " is declared twice")
	case id == nil || id.jsonType() != "string":
		panic(fmt.Sprintf(`appkit: %s needs a string field "id"`, e.typ))
	case e.Owner != "" && fieldNamed(e.fields, e.Owner) == nil:
		panic(fmt.Sprintf("appkit: %s has no field %q to be its Owner", e.typ, e.Owner))
	case !k3wire.ReadsOnly(e.Permission):
		panic(fmt.Sprintf("appkit: the assistant cannot hold %q, since it does not end in .read or .view", e.Permission))
	}
	e.wire = k3wire.Entity{Type: e.Type, Title: e.Title, ListRoute: e.Route, Route: e.Route + "/{id}",
		Filterable: map[string][]k3wire.Operator{}, Labels: map[string]string{},
		Context: k3wire.Context{Expose: tagged(e.fields, "context", "expose"), Redact: tagged(e.fields, "context", "redact")}}
	for _, f := range e.fields {
		e.addField(f)
	}
	app.entities[e.Type] = e
	app.manifest.Entities = append(app.manifest.Entities, e.wire)
	if e.Nav != "" {
		app.Page(k3wire.Page{Label: e.Nav, Route: e.Route, Permissions: []string{e.Permission}})
	}
	return Records[Record]{e}
}

// Get returns a record that the member may read. Its error, returned by a command, says that there is none.
func (r Records[Record]) Get(c *Call, id string) (Record, error) {
	var record Record
	found, err := r.entity.get(c, id)
	if err != nil {
		return record, err
	} else if found == nil {
		return record, refuseWith(http.StatusUnprocessableEntity, r.entity.notFound(c, ""))
	}
	return found.(Record), nil
}

// entity is an [Entity] without its record's type. Its records are values of typ.
type entity struct {
	Entity
	app     *App
	typ     reflect.Type
	fields  []field
	columns []string
	wire    k3wire.Entity
	// nameField is what a record is shown by.
	nameField string
}

var wordStart = regexp.MustCompile(`([a-z0-9])([A-Z])`)

func (f field) column() string {
	if column := f.tag.Get("db"); column != "" {
		return column
	}
	return `"` + strings.ToLower(wordStart.ReplaceAllString(f.name, "${1}_$2")) + `"`
}

func (e *entity) addField(f field) {
	if !slices.Contains([]string{"string", "integer", "boolean"}, f.jsonType()) {
		panic(fmt.Sprintf("appkit: the field %s of %s must be a string, an integer or a bool", f.name, e.typ))
	}
	if !slices.Contains([]string{"", "expose", "redact"}, f.tag.Get("context")) {
		panic(fmt.Sprintf(`appkit: the context of the field %s of %s must be "expose" or "redact"`, f.name, e.typ))
	}
	// With its table's name, since SQLite takes an unknown quoted name alone for a string.
	e.columns = append(e.columns, e.Table+"."+f.column())
	e.wire.Labels[f.name] = f.title()
	if (f.name == "name" || f.name == "title") && e.nameField == "" && f.jsonType() == "string" && f.tag.Get("context") != "redact" {
		e.nameField = f.name
	}
	for name := range strings.FieldsFuncSeq(f.tag.Get("filter"), func(r rune) bool { return r == ',' || r == ' ' }) {
		operator := k3wire.Operator(name)
		if !slices.Contains(k3wire.Operators, operator) || operator == k3wire.Contains && f.jsonType() != "string" {
			panic(fmt.Sprintf("appkit: the field %s of %s cannot have the filter %q", f.name, e.typ, name))
		}
		e.wire.Filterable[f.name] = append(e.wire.Filterable[f.name], operator)
	}
}

// text returns a record's field as text, or nothing if it is null.
func (e *entity) text(record any, name string) string {
	value := reflect.Indirect(reflect.ValueOf(record).FieldByIndex(fieldNamed(e.fields, name).index))
	if !value.IsValid() {
		return ""
	}
	return fmt.Sprint(value)
}

func (e *entity) nameOf(record any) string {
	if e.nameField == "" {
		return e.text(record, "id")
	}
	return e.text(record, e.nameField)
}

func (e *entity) notFound(c *Call, field string) k3wire.Issue {
	return k3wire.Issue{Field: field, Code: k3wire.CodeNotFound, Message: c.Say("找不到这条记录（%s）。", "There is no such record (%s).", e.Title)}
}

// checkTable finds a misspelt column at start-up.
func (e *entity) checkTable(ctx context.Context) error {
	_, err := e.find(&Call{Context: ctx, source: e.app.config.DB}, condition{}, 1)
	return err
}

func (app *App) reading(e *entity, serve func(*Call, *http.Request) (any, error)) http.Handler {
	return app.answering(func(r *http.Request) (any, error) {
		c, err := app.signedIn(r)
		if err != nil {
			return nil, err
		}
		if err := c.need(e.Permission); err != nil {
			return nil, err
		}
		return serve(c, r)
	})
}

func (e *entity) serveRecord(c *Call, r *http.Request) (any, error) {
	record, err := e.get(c, r.PathValue("id"))
	if err == nil && record == nil {
		err = refuseWith(http.StatusNotFound, e.notFound(c, ""))
	}
	return record, err
}

const defaultLimit = 50

func (e *entity) serveList(c *Call, r *http.Request) (any, error) {
	// Not URL.Query, which would drop a filter that it cannot read.
	query, unreadable := url.ParseQuery(r.URL.RawQuery)
	filters, err := k3wire.ParseFilters(query, e.wire.Filterable)
	if err = cmp.Or(unreadable, err); err != nil {
		return nil, refuse(http.StatusBadRequest, "%v", err)
	}
	limit := defaultLimit
	if query.Has(k3wire.LimitParameter) {
		if limit, err = strconv.Atoi(query.Get(k3wire.LimitParameter)); err != nil || limit < 1 || limit > k3wire.MaxLimit {
			return nil, refuse(http.StatusBadRequest, "limit must be from 1 to %d", k3wire.MaxLimit)
		}
	}
	where := e.visibleTo(c)
	for _, filter := range filters {
		if err := where.addFilter(*fieldNamed(e.fields, filter.Field), filter); err != nil {
			return nil, err
		}
	}
	var list k3wire.List[any]
	if cursor := query.Get(k3wire.CursorParameter); cursor != "" {
		err = where.addFilter(*fieldNamed(e.fields, "id"), k3wire.Filter{Field: k3wire.CursorParameter, Operator: k3wire.Gt, Values: []string{cursor}})
	} else {
		list.Total, err = e.count(c, where)
	}
	if err != nil {
		return nil, err
	}
	if list.Items, err = e.find(c, where, limit+1); len(list.Items) > limit {
		list.Items = list.Items[:limit]
		list.Next = e.text(list.Items[limit-1], "id")
	}
	return list, err
}
