package flow

import (
	"bytes"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/countersign/countersign/internal/fault"
)

// Parse reads a flow.json: a list of steps, or an object with inputs and steps.
// The flow is nil unless the problems are OK. They place it in file.
func Parse(text []byte, file string) (_ *Flow, problems fault.Problems) {
	if len(text) > MaxBytes {
		problems.Errorf(file, 0, "the file is larger than %d KiB", MaxBytes>>10)
		return nil, problems
	}
	if text = Text(text); !utf8.Valid(text) || bytes.IndexByte(text, 0) >= 0 {
		problems.Errorf(file, 0, "the file is not UTF-8; save it as UTF-8")
		return nil, problems
	}
	flow, bare := &Flow{}, bytes.HasPrefix(bytes.TrimSpace(text), []byte("["))
	var target any = flow
	if bare {
		target = &flow.Steps
	}
	lineAt := func(offset int64) int { return 1 + bytes.Count(text[:min(int(offset), len(text))], []byte("\n")) }
	if err := json.Unmarshal(text, target, json.RejectUnknownMembers(true)); err != nil {
		offset, pointer, cause := explain(err)
		if bare {
			pointer = "/steps" + pointer
		}
		problems.Errorf(file, lineAt(offset), "%s%s", place(pointer), cause)
		return nil, problems
	}
	flow.check(func(list string, index int, err error) {
		pointer := jsontext.Pointer("/" + list)
		if index >= 0 {
			pointer = pointer.AppendToken(strconv.Itoa(index))
		}
		written := pointer
		if bare {
			written = pointer[len("/steps"):]
		}
		problems.Errorf(file, lineAt(offsetOf(text, written)), "%s%v", place(pointer), err)
	})
	if !problems.OK() {
		return nil, problems
	}
	return flow, problems
}

// Text returns a flow.json without its byte-order mark, converted from the encoding that the mark names.
func Text(file []byte) []byte {
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), file) // it replaces what it cannot decode
	return text
}

// explain says where decoding failed and why, without Go's words for it.
func explain(err error) (offset int64, pointer jsontext.Pointer, cause string) {
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return syntax.ByteOffset, syntax.JSONPointer, fmt.Sprintf("this is not JSON: %v", syntax.Err)
	}
	semantic, ok := errors.AsType[*json.SemanticError](err)
	if !ok {
		return 0, "", err.Error()
	}
	switch key := semantic.JSONPointer.LastToken(); {
	case errors.Is(err, json.ErrUnknownName):
		cause = fmt.Sprintf("there is no key %q", key)
	case key == "":
		cause = "a flow is a list of steps, or an object with inputs and steps"
	case strings.Trim(key, "0123456789") == "":
		cause = "this is the wrong kind of value"
	default:
		cause = fmt.Sprintf("%s has the wrong kind of value", key)
	}
	return semantic.ByteOffset, semantic.JSONPointer, cause
}

// place names the step or input that a pointer leads into, as "step 2: ".
func place(pointer jsontext.Pointer) string {
	tokens := strings.Split(string(pointer), "/")
	if len(tokens) < 3 {
		return ""
	}
	index, err := strconv.Atoi(tokens[2])
	if err != nil {
		return ""
	}
	return fmt.Sprintf("%s %d: ", strings.TrimSuffix(tokens[1], "s"), index+1)
}

// offsetOf returns where the value that a pointer leads to begins, or 0.
func offsetOf(text []byte, pointer jsontext.Pointer) int64 {
	for decoder := jsontext.NewDecoder(bytes.NewReader(text)); ; {
		if _, err := decoder.ReadToken(); err != nil {
			return 0
		} else if decoder.StackPointer() == pointer {
			return decoder.InputOffset()
		}
	}
}
