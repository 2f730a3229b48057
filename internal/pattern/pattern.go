// Package pattern checks names that may be written in any script.
package pattern

import (
	"regexp"
	"unicode/utf8"
)

// Bounded is a regular expression and a greatest length. Written as \pL{0,99}, the bound
// would copy Unicode's table of letters for each repetition, and hold megabytes.
type Bounded struct {
	characters int
	expression *regexp.Regexp
}

// UpTo matches texts of at most so many characters. It panics on an expression that does not compile.
func UpTo(characters int, expression string) Bounded {
	return Bounded{characters, regexp.MustCompile(expression)}
}

// MatchString reports whether text is short enough, and matches.
func (b Bounded) MatchString(text string) bool {
	return utf8.RuneCountInString(text) <= b.characters && b.expression.MatchString(text)
}
