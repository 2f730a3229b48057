package sieve

import (
	"bytes"
	"encoding/json/jsontext"
	"errors"
	"sort"
	"strings"
	"unicode/utf8"

	"github.com/countersign/countersign/internal/exact"
)

const quotedMask = `"` + Mask + `"`

// maxTextNesting limits JSON inside text inside JSON. Each level is a copy, and doubles the
// escapes of what is masked below it, so a few kilobytes could stand for terabytes.
const maxTextNesting = 6

// Duplicate names need no check of their own: each is masked, and each must name the owner.
var allowDuplicates = jsontext.AllowDuplicateNames(true)

// walker copies JSON, taking back what must not stay.
type walker struct {
	scope     *Scope
	owners    []string
	redaction *Redaction
	// textIsValue accepts a top-level string. In a reply it may be CSV or XML, which cannot be checked.
	textIsValue bool
	// textNesting counts the strings that this JSON lies within.
	textNesting int

	scanner
	depth int
	// ownedByMember and ownedByOther say what the current record has named so far.
	ownedByMember, ownedByOther bool
	dropped                     int
	// siblings are the parts of the copy that are not on the way to the records. They go once something is lost.
	siblings      []span
	lostSomething bool
}

type span struct{ from, to int }

// position says how far along each path a value lies.
type position struct {
	records, owner int
	redact         uint64
}

var outside = position{records: offPath, owner: offPath}

func (w *walker) run(data []byte) ([]byte, error) {
	start := outside
	if w.scope != nil {
		start.records = 0
	}
	if w.redaction != nil {
		start.redact = w.redaction.starts
	}
	if text := bytes.TrimSpace(data); bytes.HasPrefix(text, []byte(`"`)) && !w.textIsValue {
		if inner, _ := jsontext.AppendUnquote(nil, text); !isContainer(inner) {
			return nil, ErrUnreadable
		}
	}
	return w.runFrom(data, start)
}

func (w *walker) runFrom(data []byte, start position) ([]byte, error) {
	if !utf8.Valid(data) {
		return nil, ErrUnreadable
	}
	w.scanner = scanner{data: data, out: make([]byte, 0, len(data)+len(data)/16)}
	kept, err := w.value(start)
	switch w.peek(); {
	case errors.Is(err, ErrNoRecords) || errors.Is(err, ErrNotOwned):
		return nil, err
	case err != nil:
		return nil, errors.Join(ErrUnreadable, err)
	case !kept:
		return nil, ErrNotOwned
	case w.at < len(data):
		return nil, ErrUnreadable
	}
	if w.cut(w.length()); !w.lostSomething {
		return w.out, nil
	}
	rest, from := w.out[:0], 0
	for _, sibling := range w.siblings {
		rest, from = append(rest, w.out[from:sibling.from]...), sibling.to
	}
	return append(rest, w.out[from:]...), nil
}

// value copies the next value, and reports false if it is a record that must be dropped.
func (w *walker) value(at position) (kept bool, err error) {
	first := w.peek()
	if at.records == offPath {
		return true, w.copy(first, at)
	}
	steps := w.scope.records.steps
	switch atRecords := at.records == len(steps); {
	case atRecords && first != '[':
		w.ownedByMember, w.ownedByOther = false, false
		at.records, at.owner = offPath, 0
		err := w.copy(first, at)
		return w.ownedByMember && (w.scope.anyOwner || !w.ownedByOther), err
	case atRecords, first == '{' && steps[at.records].index == byName, first == '[' && steps[at.records].index == wildcard:
		return true, w.copy(first, at)
	case first == 'n' && steps[at.records].index == wildcard:
		// Many servers write an empty list as null. What stands beside it is unchecked, and goes.
		w.lostSomething = true
		return true, w.word()
	}
	return false, ErrNoRecords
}

func (w *walker) copy(first byte, at position) (err error) {
	var text []byte
	before, plain := w.length(), true
	switch first {
	case '{', '[':
		return w.container(first, at)
	case '"':
		if text = w.plain(); text == nil {
			plain = false
			text, err = w.quoted()
		}
	case 't', 'f', 'n':
		err = w.word()
	default:
		text, err = w.number()
	}
	if err != nil {
		return err
	}
	if at.owner != offPath && at.owner == len(w.scope.owner.steps) {
		if w.isOwner(text) {
			w.ownedByMember = true
		} else {
			w.ownedByOther = true
		}
	}
	if r := w.redaction; r != nil && (!plain || r.inProse || r.known != nil) {
		if masked := r.text(text, at.redact, w.textNesting); masked != nil {
			w.replace(before, masked)
		}
	}
	return nil
}

func (w *walker) container(open byte, at position) error {
	if w.at, w.depth = w.at+1, w.depth+1; w.depth > exact.MaxDepth {
		return exact.ErrTooDeep
	}
	end, empty := open+2, w.length() // ] and } follow [ and { by two
	onTheWay, sawRecords := open == '{' && at.records != offPath, false
	for count := 0; w.peek() != end; count++ {
		before := w.length()
		if count > 0 && !w.skip(',', ',') {
			return errSyntax
		} else if count > 0 && before == empty {
			w.cut(empty)
		}
		start := w.length()
		child, masked, err := w.enter(open, at, count)
		if err != nil {
			return err
		}
		if onTheWay && child.records != offPath && !sawRecords {
			w.siblings, sawRecords = append(w.siblings, span{empty, start}), true
		}
		// A masked value is still walked: it may name the record's owner.
		value, siblings := w.length(), len(w.siblings)
		switch kept, err := w.value(child); {
		case err != nil:
			return err
		case !kept && open == '{':
			return ErrNotOwned
		case !kept:
			w.cut(before)
			w.dropped, w.lostSomething = w.dropped+1, true
		case masked:
			w.replace(value, []byte(quotedMask))
			w.siblings = w.siblings[:siblings]
		}
		if sawRecords && child.records == offPath {
			w.siblings = append(w.siblings, span{before, w.length()})
		}
	}
	if w.at, w.depth = w.at+1, w.depth-1; onTheWay && !sawRecords {
		return ErrNoRecords
	}
	return nil
}

// enter passes the name of a container's next child, if it has one, and says where the child lies.
func (w *walker) enter(open byte, at position, index int) (child position, masked bool, err error) {
	var name []byte
	if open == '{' {
		if index = byName; w.peek() != '"' {
			return child, false, errSyntax
		}
		if name = w.plain(); name == nil {
			name, err = w.quoted()
		}
		if err != nil || w.peek() != ':' {
			return child, false, errSyntax
		}
		w.at++
	}
	child = outside
	if r := w.redaction; r != nil && (at.redact != 0 || r.initials&initial(name) != 0) {
		child.redact, masked = r.next(at.redact, name, index)
	}
	switch {
	case at.owner != offPath:
		child.owner = w.scope.owner.next(at.owner, name, index)
	case at.records == offPath:
	case at.records == len(w.scope.records.steps):
		child.records = at.records // the path named a list, and these are its records
	default:
		child.records = w.scope.records.next(at.records, name, index)
	}
	return child, masked, nil
}

// text returns what stands in place of a string or number for what it says, or nil if it can stay.
func (r *Redaction) text(text []byte, due uint64, nesting int) []byte {
	looksLikeJSON := bytes.IndexByte(text, '{') >= 0
	if looksLikeJSON && jsontext.Value(text).IsValid(allowDuplicates) {
		if nesting == maxTextNesting {
			return []byte(quotedMask)
		}
		inner := walker{redaction: r, textNesting: nesting + 1}
		masked, err := inner.runFrom(text, position{offPath, offPath, due})
		if err != nil {
			return []byte(quotedMask)
		}
		if !bytes.Contains(masked, []byte(Mask)) {
			return nil
		}
		return exact.Encode(string(masked))
	}
	if !looksLikeJSON && !r.inProse && r.known == nil {
		return nil
	}
	// JSON that is cut short or set in prose cannot be parsed, and an escape may hide a name.
	prose := string(text)
	if r.quotedIn(prose) || (looksLikeJSON || r.inProse) && r.mentionedIn(prose) || looksLikeJSON && strings.Contains(prose, `\u`) {
		return []byte(quotedMask)
	}
	return nil
}

func isContainer(text []byte) bool {
	value := jsontext.Value(text)
	return (value.Kind() == '{' || value.Kind() == '[') && value.IsValid(allowDuplicates)
}

func (w *walker) isOwner(name []byte) bool {
	at := sort.Search(len(w.owners), func(i int) bool { return w.owners[i] >= string(name) })
	return len(name) > 0 && at < len(w.owners) && w.owners[at] == string(name)
}
