package knowledge

import (
	"cmp"
	"encoding/binary"
	"iter"
	"path"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/countersign/countersign/internal/assistant/knowledge/extract"
	"github.com/countersign/countersign/internal/search"
)

// posting says how often a passage has a term, and how many terms it has in all.
type posting struct {
	passage, count, length uint64
}

// postingList is the postings of one term in one document, as varints.
type postingList struct {
	term   int64
	packed []byte
}

// termKey is 60 bits of a term's keyed digest.
func (b *Base) termKey(term string) int64 {
	key, _ := strconv.ParseInt(b.keys.Digest("term", term)[:15], 16, 64) // it is hexadecimal
	return key
}

// postingsOf indexes passages, each also by its place and its document's name.
// The lists come in the order of the table's key.
func (b *Base) postingsOf(name string, passages []extract.Passage) (lists []postingList, total int) {
	packed := map[string][]byte{}
	for number, passage := range passages {
		terms := search.Terms(strings.Join([]string{strings.TrimSuffix(name, path.Ext(name)), passage.Sheet, passage.Heading, unwrapped(passage.Text)}, "\n"))
		counts := map[string]int{}
		for _, term := range terms {
			counts[term]++
		}
		for term, count := range counts {
			for _, n := range [...]int{number, count, len(terms)} {
				packed[term] = binary.AppendUvarint(packed[term], uint64(n)) //nolint:gosec // none is negative
			}
		}
		total += len(terms)
	}
	for term, list := range packed {
		lists = append(lists, postingList{b.termKey(term), list})
	}
	slices.SortFunc(lists, func(a, b postingList) int { return cmp.Compare(a.term, b.term) })
	return lists, total
}

func (l postingList) all() iter.Seq[posting] {
	return func(yield func(posting) bool) {
		rest := l.packed
		next := func() uint64 {
			value, size := binary.Uvarint(rest)
			rest = rest[min(max(size, 1), len(rest)):]
			return value
		}
		for len(rest) > 0 {
			if !yield(posting{next(), next(), next()}) {
				return
			}
		}
	}
}

// unwrapped drops the space between Chinese characters, where a line's end or a spaced title has cut a word in two.
func unwrapped(text string) string {
	var joined strings.Builder
	afterHan := false
	for word := range strings.FieldsSeq(text) {
		characters := []rune(word)
		if !afterHan || !unicode.Is(unicode.Han, characters[0]) {
			joined.WriteByte(' ')
		}
		joined.WriteString(word)
		afterHan = unicode.Is(unicode.Han, characters[len(characters)-1])
	}
	return joined.String()
}
