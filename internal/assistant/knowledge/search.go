package knowledge

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/countersign/countersign/internal/assistant/knowledge/extract"
	"github.com/countersign/countersign/internal/db"
	"github.com/countersign/countersign/internal/search"
)

const (
	// saturation and lengthEffect are BM25's k1 and b.
	saturation   = 1.2
	lengthEffect = 0.75
	// weakShare drops a passage that scores below this share of the best.
	weakShare     = 0.25
	maxQueryTerms = 128
)

// Found is a passage as a result has it.
type Found struct {
	// Number is what an answer cites it by, from 1 within its result.
	Number   int    `json:"passage"`
	Document string `json:"document,omitempty"`
	extract.Passage
}

type passageID struct {
	document int64
	number   uint64
}

// queryTerm is a term of a query, with its postings by document.
type queryTerm struct {
	weight float64
	// weak says that it cannot find a passage alone.
	weak  bool
	lists map[int64]postingList
}

// search ranks the passages that roles may read. Other documents count for
// nothing, not even in the statistics, so no score tells of them.
func (b *Base) search(ctx context.Context, query string, roles []string, limit int) (found []Found, err error) {
	found = []Found{}
	terms := b.termsOf(query)
	if len(terms) == 0 {
		return found, nil
	}
	err = b.db.Snapshot(ctx, func(q db.Querier) error {
		var passages, length float64
		where := readableBy(roles)
		err := q.QueryRowContext(ctx, fmt.Sprint(`SELECT COALESCE(SUM(passages), 0), COALESCE(SUM(terms), 0) FROM documents`, &where), where.Args...).
			Scan(&passages, &length)
		if err := cmp.Or(err, loadPostings(ctx, q, roles, terms)); err != nil {
			return err
		}
		for i, id := range best(rank(terms, passages, length/passages), limit) {
			passage, err := b.passage(ctx, q, id)
			if err != nil {
				return err
			}
			passage.Number = i + 1
			found = append(found, passage)
		}
		return nil
	})
	return found, err
}

func (b *Base) termsOf(query string) map[int64]*queryTerm {
	words, terms := search.Terms(query), map[int64]*queryTerm{}
	for _, word := range words[:min(len(words), maxQueryTerms)] {
		// One character of a longer word says little: 差旅 is not about 差别.
		first, size := utf8.DecodeRuneInString(word)
		weak := size == len(word) && unicode.Is(unicode.Han, first) &&
			slices.ContainsFunc(words, func(other string) bool { return other != word && strings.Contains(other, word) })
		terms[b.termKey(word)] = &queryTerm{weight: float64(search.Weight(word)), weak: weak, lists: map[int64]postingList{}}
	}
	return terms
}

func readableBy(roles []string) (where db.Where) {
	const anyRole = `SELECT 1 FROM document_roles WHERE document_roles.document_id = documents.id`
	args := []any{""} // no role, but a list cannot be empty
	for _, role := range roles {
		args = append(args, role)
	}
	where.And(`state = 'ready'`)
	where.And(`(NOT EXISTS (`+anyRole+`) OR EXISTS (`+anyRole+` AND role IN `+listOf(args)+`))`, args...)
	return where
}

func listOf(args []any) string { return "(?" + strings.Repeat(", ?", len(args)-1) + ")" }

func loadPostings(ctx context.Context, q db.Querier, roles []string, terms map[int64]*queryTerm) error {
	var keys []any
	for key := range terms {
		keys = append(keys, key)
	}
	where := readableBy(roles)
	where.And(`term IN `+listOf(keys), keys...)
	_, err := db.List(ctx, q, func(row db.Row) (document int64, err error) {
		var list postingList
		if err = row.Scan(&list.term, &document, &list.packed); err == nil {
			terms[list.term].lists[document] = list
		}
		return document, err
	}, fmt.Sprint(`SELECT term, id, postings.content FROM postings JOIN documents ON id = postings.document_id`, &where), where.Args...)
	return err
}

// rank scores passages with BM25. It adds in a fixed order, so that ties fall the same way each time.
func rank(terms map[int64]*queryTerm, passages, meanLength float64) map[passageID]float64 {
	scores := map[passageID]float64{}
	for _, weak := range []bool{false, true} {
		for _, key := range slices.Sorted(maps.Keys(terms)) {
			if terms[key].weak == weak {
				terms[key].addTo(scores, passages, meanLength)
			}
		}
	}
	return scores
}

func (t *queryTerm) addTo(scores map[passageID]float64, passages, meanLength float64) {
	having := 0.0
	for _, list := range t.lists {
		for range list.all() {
			having++
		}
	}
	worth := t.weight * math.Log1p((passages-having+0.5)/(having+0.5)) * (saturation + 1)
	for document, list := range t.lists {
		for p := range list.all() {
			if id, count := (passageID{document, p.passage}), float64(p.count); !t.weak || scores[id] > 0 {
				scores[id] += worth * count / (count + saturation*(1-lengthEffect+lengthEffect*float64(p.length)/meanLength))
			}
		}
	}
}

// best returns the highest scores' passages. Of equals, the newer document comes first.
func best(scores map[passageID]float64, limit int) (top []passageID) {
	for id, score := range scores {
		if len(top) == limit && score < scores[top[limit-1]] {
			continue
		}
		at, _ := slices.BinarySearchFunc(top, id, func(a, b passageID) int {
			return cmp.Or(cmp.Compare(scores[b], scores[a]), cmp.Compare(b.document, a.document), cmp.Compare(a.number, b.number))
		})
		top = slices.Insert(top, at, id)[:min(len(top)+1, limit)]
	}
	for len(top) > 1 && scores[top[len(top)-1]] < weakShare*scores[top[0]] {
		top = top[:len(top)-1]
	}
	return top
}

func (b *Base) passage(ctx context.Context, q db.Querier, id passageID) (found Found, err error) {
	var document, passage []byte
	var number int
	err = q.QueryRowContext(ctx, `SELECT number, documents.content, passages.content FROM passages JOIN documents ON id = document_id
		WHERE id = $1 AND number = $2`, id.document, id.number).Scan(&number, &document, &passage)
	var details Details
	err = cmp.Or(err, b.keys.Open(documentPlace(id.document), document, &details), b.keys.Open(passagePlace(id.document, number), passage, &found.Passage))
	found.Document = details.Name
	return found, err
}
