package sieve

import (
	"encoding/json/jsontext"
	"errors"
)

var errSyntax = errors.New("the JSON is not valid")

// scanner reads JSON that is valid UTF-8, and copies it without its white space. What it
// has passed is copied only once something must be left out, and then in one piece.
// A jsontext.Decoder takes three times as long over the same tokens.
type scanner struct {
	data []byte
	at   int
	// The copy is out, followed by data[copied:at].
	out    []byte
	copied int
	// unescaped holds the last string that had an escape.
	unescaped []byte
}

// length is that of the copy so far.
func (s *scanner) length() int { return len(s.out) + s.at - s.copied }

// cut shortens the copy to a length.
func (s *scanner) cut(length int) {
	if keep := length - len(s.out); keep > 0 {
		s.out = append(s.out, s.data[s.copied:s.copied+keep]...)
	}
	s.out, s.copied = s.out[:length], s.at
}

// replace puts text in place of all that was copied after a length.
func (s *scanner) replace(length int, text []byte) {
	s.cut(length)
	s.out = append(s.out, text...)
}

// peek returns the first byte of the next token, or 0 at the end.
func (s *scanner) peek() (next byte) {
	if s.at < len(s.data) {
		next = s.data[s.at]
	}
	if next > ' ' {
		return
	}
	return s.dropSpace()
}

func (s *scanner) next() byte {
	if s.at < len(s.data) {
		return s.data[s.at]
	}
	return 0
}

func (s *scanner) dropSpace() (next byte) {
	length := s.length()
	for c := s.next(); c == ' ' || c == '\n' || c == '\t' || c == '\r'; c = s.next() {
		s.at++
	}
	s.cut(length)
	return s.next()
}

// notable marks the bytes at which reading a string must look closer.
var notable = func() (table [256]bool) {
	for c := range table {
		table[c] = c < ' ' || c == '"' || c == '\\' || c == '{'
	}
	return table
}()

// plain passes a string that has no brace and no escape, and returns its text. For any other it returns nil.
func (s *scanner) plain() []byte {
	text := s.data[s.at+1:]
	for i, c := range text {
		if !notable[c] {
			continue
		} else if c != '"' {
			break
		}
		s.at += i + 2
		return text[:i]
	}
	return nil
}

// quoted passes any string, and returns its text until the next call.
func (s *scanner) quoted() (text []byte, err error) {
	start := s.at
	for s.at++; s.at < len(s.data); s.at++ {
		if c := s.data[s.at]; c == '\\' {
			s.at++
		} else if c == '"' {
			s.at++
			s.unescaped, err = jsontext.AppendUnquote(s.unescaped[:0], s.data[start:s.at])
			return s.unescaped, err
		}
	}
	s.at = start
	return nil, errSyntax
}

// word passes true, false or null.
func (s *scanner) word() error {
	for _, word := range [...]string{"null", "true", "false"} {
		if end := s.at + len(word); end <= len(s.data) && string(s.data[s.at:end]) == word {
			s.at = end
			return nil
		}
	}
	return errSyntax
}

// number passes a number, and returns its digits.
func (s *scanner) number() (text []byte, err error) {
	start := s.at
	s.skip('-', '-')
	valid := s.skip('0', '0') || s.digits()
	if s.skip('.', '.') {
		valid = valid && s.digits()
	}
	if s.skip('e', 'E') {
		s.skip('+', '-')
		valid = valid && s.digits()
	}
	if !valid {
		return nil, errSyntax
	}
	return s.data[start:s.at], nil
}

func (s *scanner) skip(either, or byte) bool {
	if c := s.next(); c != either && c != or {
		return false
	}
	s.at++
	return true
}

func (s *scanner) digits() bool {
	start, at := s.at, s.at
	for at < len(s.data) && s.data[at]-'0' < 10 {
		at++
	}
	s.at = at
	return at > start
}
