package kingdeetest

import (
	"encoding/json"
	"fmt"
	"math/big"
	"regexp"
	"strings"

	"github.com/countersign/countersign/internal/exact"
)

var (
	filterToken = regexp.MustCompile(`(?s)'(?:[^']|'')*'|[\w.-]+|<>|<=|>=|\S`)
	likePart    = regexp.MustCompile(`(?s)\[.\]|.`)
)

// Matches evaluates a FilterString as SQL Server would, so that text which escapes its quotes takes effect.
func Matches(filter string, row Row) (bool, error) {
	f := &evaluation{tokens: filterToken.FindAllString(filter, -1), row: row}
	holds := filter == "" || f.either()
	if f.err == nil && len(f.tokens) > 0 {
		f.err = fmt.Errorf("incorrect syntax near %s", f.tokens[0])
	}
	return holds, f.err
}

type evaluation struct {
	tokens []string
	row    Row
	err    error
}

func (f *evaluation) take(token string) bool {
	found := len(f.tokens) > 0 && strings.EqualFold(f.tokens[0], token)
	if found {
		f.tokens = f.tokens[1:]
	}
	return found
}

func (f *evaluation) next() (token string) {
	if len(f.tokens) > 0 {
		token, f.tokens = f.tokens[0], f.tokens[1:]
	}
	return token
}

func (f *evaluation) need(token string) {
	if !f.take(token) {
		f.err = fmt.Errorf("%s is missing", token)
	}
}

func (f *evaluation) either() bool {
	holds := f.both()
	for f.take("or") {
		holds = f.both() || holds
	}
	return holds
}

func (f *evaluation) both() bool {
	holds := f.condition()
	for f.take("and") {
		holds = f.condition() && holds
	}
	return holds
}

func (f *evaluation) condition() (holds bool) {
	if f.take("(") {
		defer f.need(")")
		return f.either()
	}
	left := f.value()
	switch operator := f.next(); operator {
	case "like":
		pattern := likePart.ReplaceAllStringFunc(exact.Text(f.value()), func(part string) string {
			if wildcard, ok := map[string]string{"%": ".*", "_": ".", "[": "$."}[part]; ok {
				return wildcard // a bracket that is never closed matches nothing
			} else if len(part) > 2 && part[0] == '[' {
				part = part[1 : len(part)-1]
			}
			return regexp.QuoteMeta(part)
		})
		return regexp.MustCompile("(?s)^" + pattern + "$").MatchString(exact.Text(left))
	case "in":
		defer f.need(")")
		f.need("(")
		for more := true; more; more = f.take(",") {
			holds = compare(left, f.value()) == 0 || holds
		}
		return holds
	case "=", "<>", "<", "<=", ">", ">=":
		return strings.Contains(operator, map[int]string{-1: "<", 0: "=", 1: ">"}[compare(left, f.value())])
	default:
		f.err = fmt.Errorf("incorrect syntax near %s", operator)
		return false
	}
}

func (f *evaluation) value() any {
	token := f.next()
	if len(token) > 1 && token[0] == '\'' {
		return strings.ReplaceAll(token[1:len(token)-1], "''", "'")
	} else if _, isNumber := new(big.Rat).SetString(token); isNumber {
		return json.Number(token)
	}
	value, known := f.row[token]
	if !known {
		f.err = fmt.Errorf("invalid column name %s", token)
	}
	return value
}

func compare(a, b any) int {
	x, xIsNumber := new(big.Rat).SetString(exact.Text(a))
	y, yIsNumber := new(big.Rat).SetString(exact.Text(b))
	if _, numeric := a.(json.Number); numeric && xIsNumber && yIsNumber {
		return x.Cmp(y)
	}
	return strings.Compare(strings.TrimSuffix(exact.Text(a), "T00:00:00"), exact.Text(b))
}
