// Package bulk counts the values in a text before it is parsed into a tree.
//
// A value of two bytes takes a hundred or more as a node, so a limit on the
// length of a text does not limit the memory that parsing it takes.
package bulk

import (
	"bytes"
	"encoding/json/jsontext"
)

// JSONExceeds reports whether a text has more than so many values. It counts up to the first fault, as a parser would read.
func JSONExceeds(text []byte, most int) bool {
	if len(text) <= most {
		return false
	}
	decoder := jsontext.NewDecoder(bytes.NewBuffer(text), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	for most >= 0 {
		within, tokens := decoder.StackIndex(decoder.StackDepth())
		token, err := decoder.ReadToken()
		if err != nil {
			return false
		}
		if isName := within == '{' && tokens%2 == 0; !isName && token.Kind() != ']' {
			most--
		}
	}
	return true
}

// YAMLExceeds reports whether a text has more than so many of the marks that set off a value.
// Those within prose count too, since only parsing could tell them apart.
func YAMLExceeds(text []byte, most int) bool {
	for i, c := range text {
		switch c {
		case ',', '[', '{':
			most--
		case ':', '-', '?':
			if i+1 == len(text) || text[i+1] <= ' ' || text[i+1] > '~' { // some line breaks are beyond ASCII
				most--
			}
		}
	}
	return most < 0
}
