package catalog

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/countersign/countersign/internal/gate/sieve"
)

// Result reshapes a read's reply, once scope and redaction have been applied to it.
type Result struct {
	List        string   `json:"list,omitempty" doc:"The path to the list. The result is then {total, list}."`
	Record      string   `json:"record,omitempty" doc:"The path to the one record, if there is no list. The default is $."`
	Total       string   `json:"total,omitempty" doc:"The path to the count of all pages' records."`
	TotalHeader string   `json:"totalHeader,omitempty" doc:"The reply's header with that count."`
	Fields      []Column `json:"fields,omitempty" doc:"What is kept of each record, in order. Empty: all of it."`
}

// Column is one field of a reshaped record.
type Column struct {
	Path   string            `json:"path" doc:"A field's name, dotted names or a JSONPath, within the record."`
	Label  string            `json:"label,omitempty" doc:"Its name in the result; the default is the path."`
	Values map[string]string `json:"values,omitempty" doc:"Words for its codes."`
}

// Name is the field's name in the result.
func (c Column) Name() string { return cmp.Or(c.Label, c.Path) }

// Paging names the arguments with which a read is paged. Give one of Page, Offset and Cursor.
type Paging struct {
	Page        string `json:"page,omitempty"`
	First       *int   `json:"first,omitempty" doc:"The number of the first page; the default is 1."`
	Offset      string `json:"offset,omitempty"`
	Cursor      string `json:"cursor,omitempty"`
	Next        string `json:"next,omitempty" doc:"The path to the next page's cursor."`
	Size        string `json:"size,omitempty"`
	DefaultSize int    `json:"defaultSize,omitempty" doc:"The default is 20."`
	MaxSize     int    `json:"maxSize,omitempty" doc:"The most that the system puts on a page; the default is 100."`
}

// AllPages is the argument that the gate adds to a paged read, with which a caller asks for every page at once.
const AllPages = "allPages"

const defaultPageSize, defaultMaxPageSize = 20, 100

// Sizes returns the size of a page if the caller asks for none, and the most that they can ask for.
func (p *Paging) Sizes() (usual, most int) {
	most = cmp.Or(p.MaxSize, max(defaultMaxPageSize, p.DefaultSize))
	return cmp.Or(p.DefaultSize, min(defaultPageSize, most)), most
}

// Start returns the argument that counts pages or records, and its first value. With a cursor there is none.
func (p *Paging) Start() (argument string, first int) {
	if p.Page != "" {
		return p.Page, *cmp.Or(p.First, new(1))
	}
	return p.Offset, 0
}

func (p *Paging) arguments() []string { return given(p.Page, p.Offset, p.Cursor, p.Size) }

func given(names ...string) []string {
	return slices.DeleteFunc(names, func(name string) bool { return name == "" })
}

func (r Review) checkShape() error {
	if r.Result != nil {
		if err := r.Result.check(); err != nil {
			return fmt.Errorf("result: %w", err)
		}
	}
	if r.Paging == nil {
		return nil
	}
	switch usual, most := r.Paging.Sizes(); {
	case r.Result == nil || r.Result.List == "":
		return errors.New("paging needs a result with a list")
	case len(given(r.Paging.Page, r.Paging.Offset, r.Paging.Cursor)) != 1:
		return errors.New("paging: give one of page, offset and cursor")
	case (r.Paging.Cursor == "") != (r.Paging.Next == ""):
		return errors.New("paging: cursor and next go together")
	case usual < 1 || usual > most:
		return errors.New("paging: defaultSize must be between 1 and maxSize")
	}
	return checkPlaces(r.Paging.Next)
}

func (r *Result) check() error {
	switch {
	case r.List != "" && r.Record != "":
		return errors.New("give either list or record")
	case r.Total != "" && r.TotalHeader != "":
		return errors.New("give either total or totalHeader")
	case r.List == "" && r.Total+r.TotalHeader != "":
		return errors.New("a total needs a list")
	}
	seen := map[string]bool{}
	for _, column := range r.Fields {
		if column.Path == "" || seen[column.Name()] {
			return fmt.Errorf("each field needs a path, and a label that no other has; see %q", column.Name())
		}
		if _, err := sieve.ParsePath(column.Path); err != nil {
			return err
		}
		seen[column.Name()] = true
	}
	return checkPlaces(strings.TrimSuffix(r.List, "[*]"), r.Record, r.Total)
}

// checkPlaces checks paths that must each lead to one value.
func checkPlaces(paths ...string) error {
	for _, text := range given(paths...) {
		path, err := sieve.ParsePath(text)
		if err != nil {
			return err
		} else if !path.Definite() {
			return fmt.Errorf("%q must lead to one place, so it cannot hold a wildcard or a descent", text)
		}
	}
	return nil
}
