package gate

import (
	"context"
	"encoding/json"
	"maps"
	"strconv"

	"github.com/countersign/countersign/adapter"
	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/exact"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/gate/catalog"
	"github.com/countersign/countersign/internal/gate/sieve"
)

// One call stops gathering pages at these limits.
const (
	maxPages         = 20
	maxGatheredBytes = 16 << 20
)

// answer runs a read for its caller, in the shape that its reviewer declared.
func (g *Gate) answer(ctx context.Context, call *admitted, request Request, note callNote) (json.RawMessage, error) {
	review := &call.capability.Review
	if call.reshaped = review.Result != nil; call.reshaped {
		call.heard = &adapter.Heard{}
	}
	read := func() (json.RawMessage, error) {
		return g.read(ctx, call, audit.Entry{Action: "capability.read"}, note, call.Redaction)
	}
	if review.Paging == nil {
		return read()
	}
	gathers := request.EveryPage || call.arguments[catalog.AllPages] == true
	if err := openPage(call, gathers); err != nil {
		return nil, g.refuseCall(call.snapshot, call.caller, request, note, err)
	}
	if !gathers {
		return read()
	}
	all, err := gather(call, read)
	if err != nil {
		return nil, err
	}
	if all.More && request.EveryPage {
		return nil, g.refuseCall(call.snapshot, call.caller, request, note,
			fault.TooLarge.New("%s has more than %d pages or %d MiB of records; narrow the query", request.Capability, maxPages, maxGatheredBytes>>20))
	}
	return exact.Encode(all), nil
}

// gather reads page after page. Each is a read of its own, sieved and on record.
func gather(call *admitted, read func() (json.RawMessage, error)) (listing, error) {
	_, fromStart := position(call)
	all, size := listing{List: []json.RawMessage{}}, 0
	for pages := 1; ; pages++ {
		text, err := read()
		var page listing
		if err == nil {
			err = json.Unmarshal(text, &page)
		}
		if err != nil {
			return all, err
		}
		if page.List = append(all.List, page.List...); pages > 1 && all.Total == nil {
			page.Total = nil // it counts what an earlier page dropped
		}
		if all = page; !all.More && fromStart {
			all.Total = new(len(all.List))
		}
		if size += len(text); !all.More || pages == maxPages || size > maxGatheredBytes {
			return all, nil
		}
		maps.Copy(call.arguments, call.nextPage)
	}
}

// openPage fills the paging arguments that the caller left out, and checks those that they gave.
func openPage(call *admitted, largest bool) error {
	paging := call.capability.Review.Paging
	delete(call.arguments, catalog.AllPages)
	counter, first := paging.Start()
	size, most := paging.Sizes()
	// Only a declared maximum is relied on: a system that cuts a page short would seem to have no more.
	if largest && paging.MaxSize > 0 && call.arguments[paging.Page] == nil {
		size = most
	}
	for argument, usual := range map[string]int{counter: first, paging.Size: size} {
		if call.arguments[argument] == nil {
			call.Supply.Set(call.arguments, argument, strconv.Itoa(usual))
		}
	}
	// To some systems a size of 0 or -1 means everything.
	if asked := count(exact.Text(call.arguments[paging.Size])); paging.Size != "" && (asked == nil || *asked < 1 || *asked > most) {
		return catalog.ErrArguments.New("%s must be a whole number from 1 to %d", paging.Size, most)
	}
	if asked := count(exact.Text(call.arguments[counter])); counter != "" && (asked == nil || *asked < first) {
		return catalog.ErrArguments.New("%s must be a whole number from %d", counter, first)
	}
	return nil
}

// position returns the page's number or offset, and whether it is the first page.
func position(call *admitted) (at int, isFirst bool) {
	paging := call.capability.Review.Paging
	counter, first := paging.Start()
	if counter == "" {
		return 0, exact.Text(call.arguments[paging.Cursor]) == ""
	}
	at = *count(exact.Text(call.arguments[counter]))
	return at, at == first
}

// turn says whether more follows a page and how to ask for it, and reports whether this is the only page.
func (l *listing) turn(call *admitted, result sieve.Result, reply json.RawMessage) (only bool) {
	paging := call.capability.Review.Paging
	at, isFirst := position(call)
	received, next := len(l.List)+result.Dropped, map[string]any{}
	size := received
	if paging.Size != "" {
		size, next[paging.Size] = *count(exact.Text(call.arguments[paging.Size])), call.arguments[paging.Size]
	}
	counter, first := paging.Start()
	passed, following := at, at+received
	if paging.Page != "" {
		// A short page that is not the last shows the system's own limit, by which it numbers its pages.
		if l.Total != nil && received > 0 && received < size && (at-first)*size+received != *l.Total {
			size = received
			call.Supply.Set(next, paging.Size, strconv.Itoa(size))
		}
		passed, following = (at-first)*size, at+1
	}
	switch {
	case paging.Cursor != "":
		cursor := textAt(paging.Next, reply)
		l.More = cursor != "" && cursor != exact.Text(call.arguments[paging.Cursor])
		call.Supply.Set(next, paging.Cursor, cursor)
	case l.Total != nil:
		l.More = received > 0 && passed+received < *l.Total
	default:
		l.More = received > 0 && received >= size
	}
	call.Supply.Set(next, counter, strconv.Itoa(following))
	// A cursor is often the last record's id, so one that the sieve took stays in the gate.
	if call.nextPage = next; l.More && (paging.Cursor == "" || textAt(paging.Next, result.JSON) == exact.Text(next[paging.Cursor])) {
		l.Next = next
	}
	return isFirst && !l.More
}

// count reads a number of records or pages, or returns nil.
func count(text string) *int {
	if n, err := strconv.ParseUint(text, 10, 31); err == nil {
		return new(int(n))
	}
	return nil
}
