package api

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/countersign/countersign/internal/fault"
)

// Paging is the part of an input that asks for one page of a list.
type Paging struct {
	Cursor string `query:"cursor" doc:"The previous page's next."`
	Limit  int    `query:"limit" minimum:"1" maximum:"500" default:"50"`
}

// page is one page of a list.
type page[T any] struct {
	Items []T    `json:"items"`
	Next  string `json:"next,omitempty" doc:"The cursor of the next page, if there may be one."`
	Total int    `json:"total,omitempty" doc:"The length of the whole list, where that is known and not 0."`
}

// pageOf wraps items that the database has already limited.
func pageOf[T any](items []T, paging Paging, cursor func(T) string) page[T] {
	p := page[T]{Items: items}
	if len(items) == paging.Limit {
		p.Next = cursor(items[len(items)-1])
	}
	return p
}

// pageFrom cuts a page out of a whole list that is sorted by key.
func pageFrom[From, T any](all []From, paging Paging, key func(From) string, keep func(From) bool, view func(From) T) page[T] {
	p, last := page[T]{Items: []T{}}, ""
	for _, element := range all {
		if !keep(element) {
			continue
		}
		switch p.Total++; {
		case key(element) <= paging.Cursor:
		case len(p.Items) < paging.Limit:
			p.Items, last = append(p.Items, view(element)), key(element)
		default:
			p.Next = last
		}
	}
	return p
}

// pageBy cuts a page out of a whole list, in the order of its keys.
func pageBy[T any](all []T, paging Paging, key func(T) string) page[T] {
	all = slices.SortedFunc(slices.Values(all), func(a, b T) int { return strings.Compare(key(a), key(b)) })
	return pageFrom(all, paging, key, func(T) bool { return true }, itself)
}

func itself[T any](value T) T { return value }

// highestFirst makes a key of a number, for a list that starts with the newest.
func highestFirst(number int64) string { return fmt.Sprintf("%019d", math.MaxInt64-number) }

// pageAt cuts a page out of a ranking, passing over skip. Its cursors are positions.
func pageAt[From, T any](all []From, paging Paging, skip int, view func(From) T) page[T] {
	position, _ := strconv.Atoi(paging.Cursor) // 0 for the first page
	p, start := page[T]{Items: []T{}, Total: len(all)}, min(max(position, skip), len(all))
	end := min(start+paging.Limit, len(all))
	for _, element := range all[start:end] {
		p.Items = append(p.Items, view(element))
	}
	if end < len(all) {
		p.Next = strconv.Itoa(end)
	}
	return p
}

// matcher returns a test for texts that, between them, hold every word of a search.
func matcher(search string) func(texts ...string) bool {
	words := strings.Fields(strings.ToLower(search))
	return func(texts ...string) bool {
		if len(words) == 0 {
			return true
		}
		all := strings.ToLower(strings.Join(texts, "\n"))
		for _, word := range words {
			if !strings.Contains(all, word) {
				return false
			}
		}
		return true
	}
}

// number reads a cursor that is the number of an audit entry. Without one it is 0.
func (p Paging) number() (int64, error) {
	seq, err := strconv.ParseInt(p.Cursor, 10, 64)
	if err != nil && p.Cursor != "" {
		return 0, fault.Invalid.New("the cursor is not one that this list gave")
	}
	return seq, nil
}
