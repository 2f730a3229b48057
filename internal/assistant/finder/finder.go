// Package finder is the one index of capabilities. It serves the console's
// search, the composer's picker, recommendation and the model's tool search.
//
// Words always work. With an embeddings endpoint, meaning is blended in for as
// long as the endpoint answers.
package finder

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/countersign/countersign/internal/assistant/model"
	"github.com/countersign/countersign/internal/db"
	"github.com/countersign/countersign/internal/gate/catalog"
	"github.com/countersign/countersign/internal/search"
)

const (
	// maxRelated limits a list that holds none of the typed words exactly, and nearBest how much worse its last may be than its first.
	maxRelated = 20
	nearBest   = 0.5
	// maxQueryLength, in characters, also keeps a query within an embeddings model's window.
	maxQueryLength = 400
)

// Finder searches the catalog.
type Finder struct {
	db      *db.DB
	catalog *catalog.Catalog
	models  *model.Store

	mu    sync.Mutex
	index *index

	meanings atomic.Pointer[meanings]
	outage   atomic.Pointer[outage]
}

// New returns a finder. Call [Finder.Embed] now and then, to keep its vectors current.
func New(database *db.DB, capabilities *catalog.Catalog, models *model.Store) *Finder {
	return &Finder{db: database, catalog: capabilities, models: models}
}

// Filter says which capabilities a search may return.
type Filter func(*catalog.Capability) bool

// index knows each capability of one snapshot by its position.
type index struct {
	snapshot     *catalog.Snapshot
	capabilities []*catalog.Capability
	words        *search.Index
	// lowered is all that is said of each, and passages what is embedded.
	lowered, passages []string
}

// indexOf builds the index on a snapshot's first search, so that a run of edits costs nothing.
func (f *Finder) indexOf(snapshot *catalog.Snapshot) *index {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.index == nil || f.index.snapshot != snapshot {
		f.index = newIndex(snapshot)
	}
	return f.index
}

func newIndex(snapshot *catalog.Snapshot) *index {
	ix := &index{snapshot: snapshot, capabilities: snapshot.Capabilities()}
	var documents [][]search.Field
	for _, c := range ix.capabilities {
		title, tags, examples := cmp.Or(c.Review.Title, c.Definition.Title), strings.Join(c.Definition.Tags, " "), strings.Join(c.Review.Examples, "\n")
		// A code usually repeats its operation.
		documents = append(documents, []search.Field{{Text: title, Weight: 2}, {Text: c.Description(), Weight: 1}, {Text: examples, Weight: 1},
			{Text: tags, Weight: 1}, {Text: c.Code, Weight: 0.5}, {Text: c.Definition.Operation, Weight: 0.5}})
		ix.lowered = append(ix.lowered, strings.ToLower(strings.Join([]string{title, c.Description(), examples, tags, c.Code, c.Definition.Operation}, "\n")))
		passage := slices.DeleteFunc([]string{c.Title(), tags, examples, c.Description()}, func(part string) bool { return part == "" })
		ix.passages = append(ix.passages, fmt.Sprintf("%.*s", maxPassageLength, strings.Join(slices.Compact(passage), "\n")))
	}
	ix.words = search.New(documents)
	return ix
}

// Best returns up to limit of a snapshot's capabilities, the best match for a request first.
func (f *Finder) Best(ctx context.Context, snapshot *catalog.Snapshot, request string, limit int, keep Filter) []*catalog.Capability {
	ix := f.indexOf(snapshot)
	return ix.at(search.Best(f.scores(ctx, ix, request), limit, func(i int) bool { return keep(ix.capabilities[i]) }))
}

// List narrows a list as someone types: to all that hold every word or, failing
// that, to the few that come closest. The best are first; without a query, the order is by code.
func (f *Finder) List(ctx context.Context, snapshot *catalog.Snapshot, query string, keep Filter) []*catalog.Capability {
	if strings.TrimSpace(query) == "" {
		return slices.DeleteFunc(slices.Clone(snapshot.Capabilities()), func(c *catalog.Capability) bool { return !keep(c) })
	}
	ix := f.indexOf(snapshot)
	kept := func(i int) bool { return keep(ix.capabilities[i]) }
	if found := ix.holding(query, kept); found != nil {
		scores := ix.words.Scores(query)
		slices.SortStableFunc(found, func(a, b int) int { return cmp.Compare(scores[b], scores[a]) })
		return ix.at(found)
	}
	scores := f.scores(ctx, ix, query)
	return ix.at(near(search.Best(scores, maxRelated, kept), scores))
}

// near drops from a ranking those that are much worse than its first.
func near(ranking []int, scores []float32) []int {
	return slices.DeleteFunc(slices.Clone(ranking), func(i int) bool { return scores[i] < nearBest*scores[ranking[0]] })
}

// holding lists those whose text has each word of a query, or its stem, if only as a part of another.
func (ix *index) holding(query string, keep func(int) bool) (found []int) {
	words := strings.Fields(strings.ToLower(fmt.Sprintf("%.*s", maxQueryLength, query)))
	stems := slices.Clone(words)
	for i, word := range words {
		if terms := search.Terms(word); len(terms) == 1 && !strings.ContainsAny(word, "_/-") {
			stems[i] = terms[0]
		}
	}
	for i, text := range ix.lowered {
		holds := true
		for n := 0; n < len(words) && holds; n++ {
			holds = strings.Contains(text, words[n]) || strings.Contains(text, stems[n])
		}
		if holds && keep(i) {
			found = append(found, i)
		}
	}
	return found
}

func (f *Finder) scores(ctx context.Context, ix *index, query string) []float32 {
	scores := ix.words.Scores(query)
	if similarities := f.similarities(ctx, ix, query); similarities != nil {
		return search.Blend(scores, similarities)
	}
	return scores
}

func (ix *index) at(positions []int) []*catalog.Capability {
	found := make([]*catalog.Capability, len(positions))
	for i, position := range positions {
		found[i] = ix.capabilities[position]
	}
	return found
}
