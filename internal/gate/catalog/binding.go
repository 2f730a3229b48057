package catalog

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/countersign/countersign/internal/exact"
	"github.com/countersign/countersign/internal/gate/sieve"
)

// Argument returns the name of the write's argument that the binding reads, or nothing.
func (b Binding) Argument() string {
	name, _, _ := strings.Cut(strings.TrimPrefix(b.From, "input."), ".")
	return name
}

// Resolve returns the binding's value for a write's input, or nil.
func (b Binding) Resolve(input map[string]any) any {
	if b.From == "" {
		value, _ := exact.Decode(b.Value) // it was read as JSON
		return value
	}
	var value any = input
	for name := range strings.SplitSeq(strings.TrimPrefix(b.From, "input."), ".") {
		object, _ := value.(map[string]any)
		value = object[name]
	}
	return value
}

// In returns the binding's value among sources, which are named input, before and result, or nil.
func (b Binding) In(sources map[string]any) any {
	if b.From != "" {
		b.From = "input." + b.From
	}
	return b.Resolve(sources)
}

func (b Binding) check(input *Input) error {
	switch {
	case (b.From == "") == (b.Value == nil):
		return errors.New("give either from or value")
	case b.From != "" && (!strings.HasPrefix(b.From, "input.") || !input.accepts(b.Argument())):
		return fmt.Errorf("%q is not input. and the name of one of the write's arguments", b.From)
	}
	return nil
}

func (c *Condition) check(input *Input) error {
	switch {
	case c == nil:
		return nil
	case c.Path == "":
		return errors.New("a condition needs a path")
	case c.Equals == nil:
		return checkPaths(c.Path)
	}
	return cmp.Or(checkPaths(c.Path), c.Equals.check(input))
}

func checkPaths(paths ...string) error {
	for _, path := range paths {
		if _, err := sieve.ParsePath(cmp.Or(path, "$")); err != nil {
			return err
		}
	}
	return nil
}
