// Package search finds texts in Chinese and English, without a dictionary and
// without a model. Similarities from an embeddings model can be blended in.
package search

import (
	"iter"
	"slices"
	"strings"
	"unicode"

	"github.com/kljensen/snowball/english"
	"golang.org/x/text/unicode/norm"
)

// maxWordLength keeps encoded data and long identifiers out of an index.
const maxWordLength = 48

// asking are the words that make a sentence a request, and say nothing of its subject.
var asking = strings.Fields(`able also assist could d give hello help hey hi kindly know let like ll looking m may might
	must need please provide re shall show tell thank thanks us ve want would`)

// Terms returns what a text is found by, in order and with repeats: the stems of
// its words without the commonest ones, and each Chinese character alone and
// paired with the next. Terms hold only letters and digits.
func Terms(text string) (terms []string) {
	for run, unspaced := range runs(text) {
		if !unspaced {
			if word := string(run); !english.IsStopWord(word) && !slices.Contains(asking, word) && len(run) <= maxWordLength {
				terms = append(terms, english.Stem(word, true))
			}
			continue
		}
		for i := range run {
			if terms = append(terms, string(run[i])); i+1 < len(run) {
				terms = append(terms, string(run[i:i+2]))
			}
		}
	}
	return terms
}

type class int

const (
	other class = iota
	lower
	upper
	digit
	// unspaced scripts do not separate their words.
	unspaced
)

func classOf(c rune) class {
	switch {
	case c > unicode.MaxLatin1 && unicode.In(c, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul):
		return unspaced
	case unicode.IsUpper(c):
		return upper
	case unicode.IsLetter(c):
		return lower
	case unicode.IsDigit(c):
		return digit
	}
	return other
}

// runs yields a text's words in lower case, also those within camelCase and
// snake_case, and its stretches of an unspaced script. A run is valid until the next.
func runs(text string) iter.Seq2[[]rune, bool] {
	return func(yield func([]rune, bool) bool) {
		characters := []rune(norm.NFKC.String(text) + " ")
		start, last := 0, other
		for i, c := range characters {
			now := classOf(c)
			// The last capital of an acronym starts the next word, as in "PDFReader", but not in "PDFs".
			endsAcronym := last == upper && now == upper && i+2 < len(characters) &&
				classOf(characters[i+1]) == lower && classOf(characters[i+2]) == lower
			if endsAcronym || now != last && (last != upper || now != lower) {
				if last != other && !yield(characters[start:i], last == unspaced) {
					return
				}
				start = i
			}
			characters[i], last = unicode.ToLower(c), now
		}
	}
}
