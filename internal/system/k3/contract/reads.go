package contract

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/shopspring/decimal"

	"github.com/countersign/countersign/appkit/k3wire"
	"github.com/countersign/countersign/internal/system/k3"
)

var readChecks = []check{
	{id: "sign-in", title: "The app accepts a member's token", needed: true, test: checkSignIn},
	{id: "lists", title: "Each list gives records with ids", needed: true, test: eachEntity(checkList)},
	{id: "records", title: "A record is read by its id, and a missing one is 404", test: eachEntity(checkRecord)},
	{id: "links", title: "A link to a record or a list opens a page", test: eachEntity(func(r *run, e k3wire.Entity) error {
		records, err := r.samples(e)
		if err != nil {
			return err
		}
		return errors.Join(r.open(e.ListRoute).wantPage(), r.open(routeOf(e, records[0].id())).wantPage())
	})},
	{id: "filters", title: "Each declared filter selects the right records", test: eachEntity(checkFilters)},
	{id: "undeclared-filter", title: "An undeclared filter is refused, not ignored", test: eachEntity(func(r *run, e k3wire.Entity) error {
		return r.get(e.ListRoute+"?contractTestField=1", r.reader()).wantRefusal(http.StatusBadRequest)
	})},
	{id: "paging", title: "Pages hold each record once", test: eachEntity(checkPaging)},
	{id: "anonymous", title: "A read without a token is refused", test: everyRead(func(r *run, path string) error {
		// These are what a gateway would set, and anyone can.
		return r.send(http.MethodGet, path, nil, "Accept", jsonType, "X-K3-Tenant", tenant, "X-K3-User", r.Member, "X-K3-Roles", k3wire.RoleAdmin).
			wantRefusal(http.StatusUnauthorized)
	})},
	{id: "read-permission", title: "A list whose page needs a permission is closed to others", test: eachEntity(checkReadPermission)},
	{id: "key-rotation", title: "After a rotation, the new key and the old are accepted", test: checkRotation},
}

func tokenChecks() (checks []check) {
	for _, f := range flaws {
		checks = append(checks, check{id: "token-" + f.id, title: "A token " + f.what + " is refused", test: everyRead(func(r *run, path string) error {
			t := r.reader()
			f.spoil(&t)
			return r.get(path, t).wantRefusal(http.StatusUnauthorized)
		})})
	}
	return checks
}

func everyRead(test func(r *run, path string) error) func(*run) error {
	return eachEntity(func(r *run, e k3wire.Entity) error {
		records, err := r.samples(e)
		if err != nil {
			return err
		}
		return each([]string{e.ListRoute, routeOf(e, records[0].id())}, func(path string) error { return test(r, path) })
	})
}

// awaitKey reads until the app accepts the signing key, which it may need a while to fetch.
func (r *run) awaitKey(t token) error {
	const pause = 200 * time.Millisecond
	for deadline := time.Now().Add(r.Patience); ; {
		got := r.get(r.manifest.Entities[0].ListRoute, t)
		if got.status != http.StatusUnauthorized || time.Now().After(deadline) {
			return got.want(http.StatusOK)
		}
		select {
		case <-r.ctx.Done():
			return r.ctx.Err()
		case <-time.After(pause):
		}
	}
}

func checkSignIn(r *run) error {
	if len(r.manifest.Entities) == 0 {
		return errors.New("the manifest declares no entity")
	}
	page := r.token(k3wire.AppToken)
	page.Session = "contract-test"
	if err := r.awaitKey(page); err != nil {
		return fmt.Errorf("%w\nStart a scratch copy of the app with %s as Countersign's URL", err, r.URL)
	}
	return nil
}

func checkRotation(r *run) error {
	old := r.rotate()
	t := r.reader()
	if err := r.awaitKey(t); err != nil {
		r.mu.Lock()
		r.keys = r.keys[1:] // so that the other checks still tell something
		r.mu.Unlock()
		return about("with the new key", err)
	}
	t.key = old
	return about("with the old key", r.get(r.manifest.Entities[0].ListRoute, t).want(http.StatusOK))
}

func idsOf(records []record) (ids []string) {
	for _, rec := range records {
		ids = append(ids, rec.id())
	}
	return ids
}

func checkList(r *run, e k3wire.Entity) error {
	records, err := r.samples(e)
	if ids := idsOf(records); err == nil && (slices.Contains(ids, "") || len(slices.Compact(ids)) != len(records)) {
		return errors.New(`each record needs an "id" of its own`)
	}
	return err
}

func checkRecord(r *run, e k3wire.Entity) error {
	records, err := r.samples(e)
	if err != nil {
		return err
	}
	for _, id := range idsOf(records[:2]) {
		var read record
		if err := r.get(routeOf(e, id), r.reader()).decode(&read); err != nil {
			return err
		} else if read.id() != id {
			return fmt.Errorf("%s gave the record %q", routeOf(e, id), read.id())
		}
	}
	return r.get(routeOf(e, "999999999"), r.reader()).wantRefusal(http.StatusNotFound)
}

func checkPaging(r *run, e k3wire.Entity) error {
	records, err := r.samples(e)
	if err != nil {
		return err
	}
	limit := min(max(len(records)/3, 1), k3wire.MaxLimit)
	paged, err := r.list(e, url.Values{}, limit)
	if err == nil && !slices.Equal(idsOf(paged), idsOf(records)) {
		return fmt.Errorf("pages of %d gave %.200q, of %.200q", limit, strings.Join(idsOf(paged), " "), strings.Join(idsOf(records), " "))
	}
	return err
}

func checkReadPermission(r *run, e k3wire.Entity) error {
	if !slices.ContainsFunc(r.manifest.Nav, func(page k3wire.Page) bool { return page.Route == e.ListRoute && len(page.Permissions) > 0 }) {
		return nil
	}
	t := r.reader()
	t.becomeStranger()
	got := r.get(e.ListRoute, t)
	if page, err := got.page(); err == nil && len(page.Items) == 0 {
		return nil
	}
	return got.wantRefusal(http.StatusForbidden)
}

func checkFilters(r *run, e k3wire.Entity) error {
	records, err := r.samples(e)
	if err != nil {
		return err
	}
	return each(slices.Sorted(maps.Keys(e.Filterable)), func(field string) error {
		var values []json.RawMessage
		for _, rec := range records {
			if text(rec[field]) != "" {
				values = append(values, rec[field])
			}
		}
		if len(values) == 0 {
			return fmt.Errorf("no listed record has a value of %s to filter by", field)
		}
		low, high := slices.MinFunc(values, compare), slices.MaxFunc(values, compare)
		return each(e.Filterable[field], func(operator k3wire.Operator) error {
			trials := [][]json.RawMessage{{low}, {high}}
			switch operator {
			case k3wire.Between:
				trials = [][]json.RawMessage{{low, low}, {high, high}, {low, high}}
			case k3wire.In:
				trials = append(trials, []json.RawMessage{low, high})
			default:
			}
			return each(trials, func(given []json.RawMessage) error { return r.tryFilter(e, records, field, operator, given) })
		})
	})
}

func (r *run) tryFilter(e k3wire.Entity, records []record, field string, operator k3wire.Operator, given []json.RawMessage) error {
	query := url.Values{}
	for _, value := range given {
		query.Add(k3wire.Filter{Field: field, Operator: operator}.Key(), text(value))
	}
	asked, _ := url.QueryUnescape(query.Encode())
	got, err := r.list(e, query, k3wire.MaxLimit)
	if err != nil {
		return err
	}
	found := idsOf(got)
	return each(records, func(rec record) error {
		// How an empty value is ordered is the app's own business.
		if text(rec[field]) == "" && operator != k3wire.Eq && operator != k3wire.In && operator != k3wire.Contains {
			return nil
		}
		if _, has := slices.BinarySearch(found, rec.id()); has != matches(rec[field], operator, given) {
			return fmt.Errorf("?%s wrongly %s the record %s", asked, map[bool]string{true: "gave", false: "left out"}[has], rec.id())
		}
		return nil
	})
}

func matches(value json.RawMessage, operator k3wire.Operator, given []json.RawMessage) bool {
	filter, asJSON := k3wire.Filter{Operator: operator}, map[string]json.RawMessage{text(value): value}
	for _, one := range given {
		filter.Values, asJSON[text(one)] = append(filter.Values, text(one)), one
	}
	return k3.Meets(text(value), filter, func(a, b string) int { return compare(asJSON[a], asJSON[b]) })
}

// compare orders JSON numbers as numbers, and all else as text.
func compare(a, b json.RawMessage) int {
	x, errX := decimal.NewFromString(string(a))
	y, errY := decimal.NewFromString(string(b))
	if errX == nil && errY == nil {
		return x.Cmp(y)
	}
	return strings.Compare(text(a), text(b))
}
