package search

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"unicode/utf8"
)

const (
	// saturation and lengthEffect are BM25's k1 and b. Descriptions are short, and a longer one is seldom padded.
	saturation   = 1.2
	lengthEffect = 0.5
	// partWeight is that of a term which holds, or is held in, the one that was asked for, as "timesheet" holds "sheet".
	partWeight    = 0.5
	minPartLength = 4
	// vagueWeight is that of an everyday word, which a few hundred descriptions
	// cannot show to be common, and of one Chinese character.
	vagueWeight = 0.3
	// maxQueryTerms keeps a pasted document from making a slow search.
	maxQueryTerms = 256
)

var vague = Terms(`along among anything around ask available based best certain come current currently detail different
	even every find first get go good great however include including information keep last look make many much new next one
	particular possible put really regarding related right say see several since someone something specific still sure take
	thing think today tool try two use using various way well whether within without work
	一下 一个 一些 什么 怎么 如何 哪些 可以 帮我 我想 我要 请问 看看 信息`)

// Field is a part of a document. A weight of 2 counts its words twice.
type Field struct {
	Text   string
	Weight float32
}

// Index ranks documents, which it knows by their position, with BM25. It is
// immutable, and safe for concurrent use.
type Index struct {
	size     int
	postings map[string][]posting
	// words lists the terms that can be, or hold, a part of another.
	words []string
}

type posting struct {
	document int
	score    float32
}

// New indexes documents. It works out each term's score in each document once, so that a query only adds.
func New(documents [][]Field) *Index {
	ix := &Index{size: len(documents), postings: map[string][]posting{}}
	lengths, total, count := make([]float32, len(documents)), float32(0), float32(len(documents))
	for i, fields := range documents {
		for _, field := range fields {
			for _, term := range Terms(field.Text) {
				ix.count(term, i, field.Weight)
				lengths[i] += field.Weight
			}
		}
		total += lengths[i]
	}
	for term, list := range ix.postings {
		rarity := float32(math.Log1p(float64((count - float32(len(list)) + 0.5) / (float32(len(list)) + 0.5))))
		for i, p := range list {
			damping := saturation * (1 - lengthEffect + lengthEffect*lengths[p.document]*count/total)
			list[i].score = rarity * p.score * (saturation + 1) / (p.score + damping)
		}
		if isWord(term) {
			ix.words = append(ix.words, term)
		}
	}
	return ix
}

func (ix *Index) count(term string, document int, weight float32) {
	list := ix.postings[term]
	if last := len(list) - 1; last >= 0 && list[last].document == document {
		list[last].score += weight
	} else {
		ix.postings[term] = append(list, posting{document, weight})
	}
}

// Scores returns how well each document matches a query. It is 0 for one that shares nothing with it.
func (ix *Index) Scores(query string) []float32 {
	scores, best := make([]float32, ix.size), make([]float32, ix.size)
	terms := Terms(query)
	for _, term := range slices.Compact(slices.Sorted(slices.Values(terms[:min(len(terms), maxQueryTerms)]))) {
		clear(best)
		for _, p := range ix.postings[term] {
			best[p.document] = p.score
		}
		for _, word := range ix.related(term) {
			for _, p := range ix.postings[word] {
				best[p.document] = max(best[p.document], partWeight*p.score)
			}
		}
		weight := Weight(term)
		for i, score := range best {
			scores[i] += weight * score
		}
	}
	return scores
}

// Weight says how much a term of a query counts, from 0 to 1.
func Weight(term string) float32 {
	if utf8.RuneCountInString(term) == 1 || slices.Contains(vague, term) {
		return vagueWeight
	}
	return 1
}

func (ix *Index) related(term string) (words []string) {
	if !isWord(term) {
		return nil
	}
	for _, word := range ix.words {
		if len(word) > len(term) && strings.Contains(word, term) || len(word) < len(term) && strings.Contains(term, word) {
			words = append(words, word)
		}
	}
	return words
}

func isWord(term string) bool {
	first, _ := utf8.DecodeRuneInString(term)
	return len(term) >= minPartLength && classOf(first) == lower
}

// Best returns the positions of up to limit documents that score above 0 and are kept, the best first.
func Best(scores []float32, limit int, keep func(position int) bool) []int {
	var best []int
	for position, score := range scores {
		if score > 0 && keep(position) {
			best = append(best, position)
		}
	}
	slices.SortFunc(best, func(a, b int) int { return cmp.Or(cmp.Compare(scores[b], scores[a]), cmp.Compare(a, b)) })
	return best[:min(len(best), limit)]
}
