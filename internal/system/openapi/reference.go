package openapi

import (
	"fmt"
	"net/url"
	"strconv"
	"strings"
)

const maxReferenceChain = 32

var pointerEscapes = strings.NewReplacer("~1", "/", "~0", "~")

// target returns what one reference points at. Other files are never read.
func (r *reader) target(reference string) (*node, error) {
	found, known := r.targets[reference]
	if !known {
		found = r.find(reference)
		r.targets[reference] = found
	}
	switch {
	case found != nil:
		return found, nil
	case strings.HasPrefix(reference, "#"):
		return nil, fmt.Errorf("the reference %.200s leads nowhere", reference)
	}
	return nil, fmt.Errorf("the reference %.200s leads outside the document and is not followed", reference)
}

func (r *reader) find(reference string) *node {
	spellings := []string{reference}
	if unescaped, err := url.PathUnescape(reference); err == nil && unescaped != reference {
		spellings = append(spellings, unescaped)
	}
	for _, spelling := range spellings {
		if pointer, local := strings.CutPrefix(spelling, "#/"); local {
			if found := walk(r.root, pointer); found != nil {
				return found
			}
		} else if found := r.root.get("definitions").get(spelling); found != nil {
			return found // Swagger's early shorthand
		}
	}
	return nil
}

func walk(from *node, pointer string) *node {
	for range maxReferenceChain {
		// Java generators leave the slashes in a model's name unescaped.
		if whole := from.get(pointerEscapes.Replace(pointer)); whole != nil {
			return whole
		}
		step, rest, more := strings.Cut(pointer, "/")
		if i, err := strconv.Atoi(step); err == nil && i >= 0 && i < len(from.elements()) {
			from = from.children[i]
		} else {
			from = from.get(pointerEscapes.Replace(step))
		}
		if pointer = rest; !more {
			return from
		}
	}
	return nil
}

// resolve follows references until it reaches something that is none.
func (r *reader) resolve(n *node) (*node, error) {
	for range maxReferenceChain {
		reference := n.get("$ref")
		if !reference.is(text) {
			return n, nil
		}
		var err error
		if n, err = r.target(reference.text()); err != nil {
			return nil, err
		}
	}
	return nil, fmt.Errorf("the reference %.200s goes round in a circle", n.get("$ref").text())
}
