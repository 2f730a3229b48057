package k3

import (
	"bytes"
	"encoding/json"
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"io"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/countersign/countersign/appkit/k3wire"
	"github.com/countersign/countersign/internal/exact"
	"github.com/countersign/countersign/internal/fault"
)

const (
	// MaxManifestBytes limits a manifest.
	MaxManifestBytes = 2 << 20
	// maxPathLength keeps a long name, or deep nesting, from being copied for each value below it.
	maxPathLength = 200
)

// ReadManifest reads and checks a manifest, and reports all its faults, each with
// its path and line. The manifest is nil only if the text is no JSON object.
// Input schemas are also put to any further checks.
func ReadManifest(file string, text []byte, checkSchema ...func(json.RawMessage) error) (*k3wire.Manifest, fault.Problems) {
	r := &reader{file: file, lines: map[string]int{}, faulty: map[string]bool{}, checkSchema: checkSchema}
	value := r.parse(text)
	if value == nil {
		return nil, r.problems
	}
	r.checkShape("", value, reflect.TypeFor[k3wire.Manifest]())
	_ = json.Unmarshal(text, &r.Manifest) // it passes over values of the wrong type, which are reported already
	r.check()
	slices.SortStableFunc(r.problems, func(a, b fault.Problem) int { return a.Line - b.Line })
	return &r.Manifest, r.problems
}

// reader is a manifest on its way through the checks. Paths read as in entities[0].route.
type reader struct {
	k3wire.Manifest
	file        string
	lines       map[string]int
	problems    fault.Problems
	faulty      map[string]bool
	checkSchema []func(json.RawMessage) error
}

// need reports a fault unless ok. A value gets one, and nothing within a faulty value gets any.
func (r *reader) need(ok bool, path, format string, args ...any) bool {
	if ok {
		return true
	}
	for at := path; at != ""; at = parent(at) {
		if r.faulty[at] {
			return false
		}
	}
	r.faulty[path] = true
	r.problems.Errorf(r.file, r.line(path), "%s: %s", path, fmt.Sprintf(format, args...))
	return false
}

func (r *reader) warn(path, format string, args ...any) {
	r.problems.Warnf(r.file, r.line(path), "%s: %s", path, fmt.Sprintf(format, args...))
}

// line is that of a value, or of what it is missing from.
func (r *reader) line(path string) int {
	for r.lines[path] == 0 && path != "" {
		path = parent(path)
	}
	return r.lines[path]
}

func parent(path string) string { return path[:max(strings.LastIndexAny(path, ".["), 0)] }

func member(path, name string) string {
	return strings.TrimPrefix(fmt.Sprintf("%s.%.*s", path, maxPathLength, name), ".")
}

func element(path string, index int) string { return path + "[" + strconv.Itoa(index) + "]" }

func (r *reader) parse(text []byte) map[string]any {
	switch start := bytes.TrimSpace(text); {
	case len(text) > MaxManifestBytes:
		r.problems.Errorf(r.file, 0, "a manifest has at most %d MiB", MaxManifestBytes>>20)
	case !utf8.Valid(text):
		r.problems.Errorf(r.file, 0, "the manifest is not UTF-8 text; save it as UTF-8")
	case bytes.HasPrefix(start, []byte("<")):
		r.problems.Errorf(r.file, 1, "this is a web page; an app serves its manifest at %s", k3wire.ManifestPath)
	case !bytes.HasPrefix(start, []byte("{")):
		r.problems.Errorf(r.file, 1, "a manifest is one JSON object")
	default:
		value, err := exact.Decode(text)
		if err == nil {
			(&lineFinder{jsontext.NewDecoder(bytes.NewReader(text)), text, 0, 1, r.lines}).value("")
			return value.(map[string]any)
		}
		line := 0
		if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
			line, err = 1+bytes.Count(text[:syntax.ByteOffset], []byte("\n")), syntax.Err
		}
		if errors.Is(err, io.ErrUnexpectedEOF) {
			err = errors.New("it ends too soon")
		}
		r.problems.Errorf(r.file, line, "the manifest is not valid JSON: %v", err)
	}
	return nil
}

// lineFinder notes the line of every value in JSON that is known to be valid.
type lineFinder struct {
	*jsontext.Decoder
	text    []byte
	counted int64
	line    int
	lines   map[string]int
}

func (f *lineFinder) value(path string) {
	if len(path) > maxPathLength {
		_ = f.SkipValue() // it takes the line of what holds it
		return
	}
	token, _ := f.ReadToken()
	f.line += bytes.Count(f.text[f.counted:f.InputOffset()], []byte("\n"))
	f.counted, f.lines[path] = f.InputOffset(), f.line
	kind := token.Kind()
	if kind != '{' && kind != '[' {
		return
	}
	for i := 0; f.PeekKind() != '}' && f.PeekKind() != ']'; i++ {
		if kind == '[' {
			f.value(element(path, i))
		} else {
			name, _ := f.ReadToken()
			f.value(member(path, name.String()))
		}
	}
	_, _ = f.ReadToken()
}

// guarding are the parts in which a misspelt key would quietly drop a safeguard. Elsewhere, unknown keys are ignored.
var guarding = []reflect.Type{reflect.TypeFor[k3wire.Context](), reflect.TypeFor[k3wire.Intervention](), reflect.TypeFor[k3wire.Op]()}

// checkShape reports every value of the wrong type, where encoding/json would name only the first.
func (r *reader) checkShape(path string, value any, want reflect.Type) {
	if want.Kind() == reflect.Pointer {
		want = want.Elem()
	}
	if value == nil || want == reflect.TypeFor[json.RawMessage]() {
		return
	}
	switch want.Kind() {
	case reflect.Slice:
		list, ok := value.([]any)
		r.need(ok, path, "must be a list")
		for i, each := range list {
			r.checkShape(element(path, i), each, want.Elem())
		}
	case reflect.Struct, reflect.Map:
		object, ok := value.(map[string]any)
		r.need(ok, path, "must be an object")
		for _, name := range slices.Sorted(maps.Keys(object)) {
			if field := fieldType(want, name); field != nil {
				r.checkShape(member(path, name), object[name], field)
			} else if slices.Contains(guarding, want) {
				r.warn(member(path, name), "is not a known key, and is ignored")
			}
		}
	case reflect.Int:
		number, _ := value.(json.Number)
		_, err := number.Int64()
		r.need(err == nil, path, "must be a whole number")
	case reflect.Bool:
		r.need(value == true || value == false, path, "must be true or false")
	default:
		_, ok := value.(string)
		r.need(ok, path, "must be a string")
	}
}

func fieldType(of reflect.Type, name string) reflect.Type {
	if of.Kind() == reflect.Map {
		return of.Elem()
	}
	for field := range of.Fields() {
		if key, _, _ := strings.Cut(field.Tag.Get("json"), ","); strings.EqualFold(key, name) {
			return field.Type
		}
	}
	return nil
}
