// Package yamlfault says why a text is not YAML, in words that lead to the cause.
package yamlfault

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"

	"go.yaml.in/yaml/v4"
)

// slips are hard to see, and the parser often notices one only on a later line.
var slips = []struct {
	pattern *regexp.Regexp
	advice  string
}{
	{regexp.MustCompile("^```"), "remove the Markdown fence around it"},
	{regexp.MustCompile(`^\s*//`), "a comment starts with # in YAML, and JSON has none"},
	{regexp.MustCompile(`^[ \t]*([\w"'-]+:|-)?[\x{a0}\x{3000}]`), "replace the no-break or full-width space with a plain one"},
	{regexp.MustCompile(`^[ \t-]*\w+：`), "replace the full-width colon with a plain one and a space"},
	{regexp.MustCompile(`^ *\t[ \t]*[\w-]`), "indent with spaces, not tabs"},
}

// reach is how many lines above the parser's complaint a slip is looked for.
const reach = 3

// Explain returns the line at fault, and what is wrong with it.
func Explain(text []byte, err error) (line int, why string) {
	located, ok := errors.AsType[*yaml.LoadError](err)
	if !ok {
		return 1, err.Error()
	}
	line, why = max(located.Mark.Line, 1), located.Message
	number := 0
	for written := range bytes.Lines(text) {
		if number++; number < line-reach {
			continue
		}
		// The quotation makes a tab or a no-break space visible.
		quoted := fmt.Sprintf("%s, in %.24q", why, bytes.Trim(written, " \r\n"))
		for _, slip := range slips {
			if slip.pattern.Match(written) {
				return number, quoted + "; " + slip.advice
			}
		}
		if number == line {
			return line, quoted
		}
	}
	return min(line, number+1), why
}
