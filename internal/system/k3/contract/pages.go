package contract

import (
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/countersign/countersign/appkit/k3wire"
)

var embedChecks = []check{
	{id: "manifest", title: "The manifest is valid", needed: true, test: func(r *run) error { return r.problems.Err() }},
	{id: "pages", title: "Each page of the navigation opens without a token", test: func(r *run) error {
		return each(r.manifest.Nav, func(page k3wire.Page) error { return r.open(page.Route).wantPage() })
	}},
	{id: "framing", title: "Countersign may frame the pages", test: func(r *run) error {
		return each(r.manifest.Nav, func(page k3wire.Page) error { return about(page.Route, r.mayFrame(r.open(page.Route).header)) })
	}},
}

var awareChecks = []check{
	{id: "presence", title: "The manifest asks to report the page and the selection", test: func(r *run) error {
		if !slices.Contains(r.manifest.Web.Capabilities, "presence") {
			return errors.New(`web.capabilities lacks "presence"`)
		}
		return nil
	}},
	{id: "bridge", title: "Each page of the navigation loads the bridge", test: func(r *run) error {
		return each(r.manifest.Nav, func(page k3wire.Page) error {
			if script := r.URL + k3wire.BridgePath; !strings.Contains(string(r.open(page.Route).body), script) {
				return fmt.Errorf("the HTML of %s does not name %s", page.Route, script)
			}
			return nil
		})
	}},
	{id: "context-fields", title: "Exposed and redacted fields are fields of the records", test: eachEntity(checkContextFields)},
	{id: "redacted-records", title: "No other field repeats a redacted value", test: eachEntity(checkRedactedRecords)},
}

// open asks for a page as a browser does.
func (r *run) open(route string) reply {
	return r.send(http.MethodGet, route, nil, "Accept", "text/html,*/*;q=0.8")
}

func (got reply) wantPage() error {
	if err := got.want(http.StatusOK); err != nil || strings.HasPrefix(got.header.Get("Content-Type"), "text/html") {
		return err
	}
	return fmt.Errorf("%s gave a browser %q, and not a page", got.request, got.header.Get("Content-Type"))
}

// mayFrame decides as a browser does: frame-ancestors overrules X-Frame-Options.
func (r *run) mayFrame(header http.Header) error {
	ruled := false
	policies := strings.Join(header.Values("Content-Security-Policy"), ";")
	for directive := range strings.FieldsFuncSeq(policies, func(c rune) bool { return c == ';' || c == ',' }) {
		if words := strings.Fields(directive); len(words) > 0 && strings.EqualFold(words[0], "frame-ancestors") {
			if ruled = true; !slices.ContainsFunc(words[1:], func(source string) bool { return source == "*" || strings.TrimSuffix(source, "/") == r.URL }) {
				return fmt.Errorf("frame-ancestors does not name %s", r.URL)
			}
		}
	}
	if option := header.Get("X-Frame-Options"); option != "" && !ruled {
		return fmt.Errorf("X-Frame-Options is %s", option)
	}
	return nil
}

// checkContextFields finds the misspelt name that would leave a field unredacted.
func checkContextFields(r *run, e k3wire.Entity) error {
	records, err := r.all(e)
	if err != nil || len(records) == 0 {
		return err
	}
	var whole record // a list may give only some fields
	if err := r.get(routeOf(e, records[0].id()), r.reader()).decode(&whole); err != nil {
		return err
	}
	records = append(records, whole)
	return each(slices.Concat(e.Context.Expose, e.Context.Redact), func(field string) error {
		top, _, _ := strings.Cut(field, ".")
		if !slices.ContainsFunc(records, func(rec record) bool { return rec[top] != nil }) {
			return fmt.Errorf("no record has the field %q", field)
		}
		return nil
	})
}

func checkRedactedRecords(r *run, e k3wire.Entity) error {
	records, err := r.all(e)
	if err != nil {
		return err
	}
	return each(records, func(rec record) error {
		return each(slices.Sorted(maps.Keys(rec)), func(field string) error {
			if slices.Contains(e.Context.Redact, field) {
				return nil
			}
			return about("the field "+field, withoutRedacted(text(rec[field]), e, rec))
		})
	})
}

// shortestSecret keeps a value such as 1 from being found everywhere.
const shortestSecret = 5

func withoutRedacted(said string, e k3wire.Entity, rec record) error {
	return each(e.Context.Redact, func(field string) error {
		if value := text(rec[field]); len(value) >= shortestSecret && strings.Contains(said, value) {
			return fmt.Errorf("it repeats the value of %s", field)
		}
		return nil
	})
}
