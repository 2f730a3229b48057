package bundle

import (
	"cmp"
	"fmt"

	"go.yaml.in/yaml/v4"
)

// These hold, like maxBundleBytes, for a bundle as it would be with its aliases written out.
const (
	maxValues = 1_000_000
	maxDepth  = 100
)

var errTooManyValues = fmt.Errorf("the bundle has more than %d values, with its aliases written out", maxValues)

func aliased(node *yaml.Node) *yaml.Node { return cmp.Or(node.Alias, node) }

// size is what has been counted of a bundle so far.
type size struct{ values, bytes int }

// add counts all that is in a node, and returns the line at which a limit is passed.
func (s *size) add(node *yaml.Node, depth int) (line int, err error) {
	line, node = node.Line, aliased(node)
	switch s.bytes += len(node.Value); {
	case depth > maxDepth:
		return line, fmt.Errorf("the bundle is nested more than %d deep", maxDepth)
	case s.values > maxValues:
		return line, errTooManyValues
	case s.bytes > maxBundleBytes:
		return line, fmt.Errorf("the bundle is larger than %d MiB, with its aliases written out", maxBundleBytes>>20)
	}
	if s.values += len(node.Content); node.Kind == yaml.MappingNode {
		s.values -= len(node.Content) / 2 // its keys
	}
	for _, child := range node.Content {
		if line, err := s.add(child, depth+1); err != nil {
			return line, err
		}
	}
	return 0, nil
}
