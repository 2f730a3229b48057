package sieve

import (
	"bytes"
	"errors"
	"io"
	"sort"
	"strings"
	"sync"

	"encoding/json/jsontext"

	"github.com/countersign/countersign/internal/exact"
)

const quotedMask = `"` + Mask + `"`

var (
	decoders = sync.Pool{New: func() any { return new(jsontext.Decoder) }}
	// Duplicate names need no check of their own: each is masked, and each must name the owner.
	allowDuplicates = jsontext.AllowDuplicateNames(true)
)

// walker copies JSON from its decoder to out, taking back what must not stay.
type walker struct {
	scope     *Scope
	owners    []string
	redaction *Redaction
	// onlyRecords leaves out whatever is not on the way to the records.
	onlyRecords bool
	// textIsValue accepts a top-level string. In a reply it may be CSV or XML, which cannot be checked.
	textIsValue bool

	decoder *jsontext.Decoder
	out     []byte
	// ownedByMember and ownedByOther say what the current record has named so far.
	ownedByMember, ownedByOther bool
	dropped                     int
	lostSomething               bool
}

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
	if text, isText := bytes.CutPrefix(bytes.TrimSpace(data), []byte(`"`)); isText && !w.textIsValue {
		if inner, _ := jsontext.AppendUnquote(nil, `"`+string(text)); !isContainer(inner) {
			return nil, ErrUnreadable
		}
	}
	return w.runFrom(data, start)
}

func (w *walker) runFrom(data []byte, start position) ([]byte, error) {
	w.decoder = decoders.Get().(*jsontext.Decoder)
	defer func() {
		w.decoder.Reset(&bytes.Buffer{})
		decoders.Put(w.decoder)
	}()
	w.decoder.Reset(bytes.NewBuffer(data), allowDuplicates)
	w.out = make([]byte, 0, len(data)+len(data)/16)
	kept, err := w.value(start)
	switch {
	case errors.Is(err, ErrNoRecords) || errors.Is(err, ErrNotOwned):
		return nil, err
	case err != nil:
		return nil, errors.Join(ErrUnreadable, err)
	case !kept:
		return nil, ErrNotOwned
	}
	if _, err := w.decoder.ReadToken(); !errors.Is(err, io.EOF) {
		return nil, ErrUnreadable
	}
	return w.out, nil
}

// value copies the next value, and reports false if it is a record that must be dropped.
func (w *walker) value(at position) (kept bool, err error) {
	kind := w.decoder.PeekKind()
	if at.records == offPath {
		return true, w.copy(kind, at)
	}
	steps := w.scope.records.steps
	switch atRecords := at.records == len(steps); {
	case atRecords && w.onlyRecords:
		raw, err := w.decoder.ReadValue()
		w.out = append(w.out, raw...)
		return true, err
	case atRecords && kind != '[':
		w.ownedByMember, w.ownedByOther = false, false
		at.records, at.owner = offPath, 0
		err := w.copy(kind, at)
		return w.ownedByMember && (w.scope.anyOwner || !w.ownedByOther), err
	case atRecords, kind == '{' && steps[at.records].index == byName, kind == '[' && steps[at.records].index == wildcard:
		return true, w.copy(kind, at)
	case kind == 'n' && steps[at.records].index == wildcard:
		// Many servers write an empty list as null. What stands beside it is unchecked, and goes.
		w.lostSomething = true
		return true, w.copy(kind, outside)
	}
	return false, ErrNoRecords
}

func (w *walker) copy(kind jsontext.Kind, at position) error {
	if kind == '{' || kind == '[' {
		return w.container(kind, at)
	}
	raw, err := w.decoder.ReadValue()
	if err != nil {
		return err
	}
	if at.owner != offPath && at.owner == len(w.scope.owner.steps) {
		if (kind == '"' || kind == '0') && w.isOwner(unquote(raw)) {
			w.ownedByMember = true
		} else {
			w.ownedByOther = true
		}
	}
	if r := w.redaction; r != nil && (r.inProse || r.known != nil || kind == '"' && bytes.ContainsAny(raw, `{\`)) {
		raw = r.text(raw, at.redact)
	}
	w.out = append(w.out, raw...)
	return nil
}

func (w *walker) container(open jsontext.Kind, at position) error {
	if _, err := w.decoder.ReadToken(); err != nil {
		return err
	}
	if w.decoder.StackDepth() > exact.MaxDepth {
		return exact.ErrTooDeep
	}
	w.out = append(w.out, byte(open))
	end, empty, sawRecords := open+2, len(w.out), false // ] and } follow [ and { by two
	for count := 0; w.decoder.PeekKind() != end; count++ {
		before := len(w.out)
		if before > empty {
			w.out = append(w.out, ',')
		}
		var name []byte
		index := count
		if open == '{' {
			raw, err := w.decoder.ReadValue()
			if err != nil {
				return err
			}
			w.out = append(append(w.out, raw...), ':')
			name, index = unquote(raw), byName
		}
		child, masked := w.descend(at, name, index)
		sawRecords = sawRecords || child.records != offPath
		kept, err := w.child(child, masked)
		switch {
		case err != nil:
			return err
		case !kept && child.records != offPath && open == '{':
			return ErrNotOwned
		case !kept:
			w.out, w.lostSomething = w.out[:before], true
			w.dropped++
		}
	}
	if at.records != offPath && open == '{' && !sawRecords {
		return ErrNoRecords
	}
	w.out = append(w.out, byte(end))
	_, err := w.decoder.ReadToken()
	return err
}

func (w *walker) descend(at position, name []byte, index int) (child position, masked bool) {
	child = outside
	child.redact, masked = w.redaction.next(at.redact, name, index)
	switch {
	case at.records != offPath && at.records == len(w.scope.records.steps):
		child.records = at.records // the path named a list, and these are its records
	case at.records != offPath:
		child.records = w.scope.records.next(at.records, name, index)
	case at.owner != offPath:
		child.owner = w.scope.owner.next(at.owner, name, index)
	}
	return child, masked
}

func (w *walker) child(at position, masked bool) (kept bool, err error) {
	if w.onlyRecords && at.records == offPath {
		return false, w.decoder.SkipValue()
	}
	// A masked value is still walked: it may name the record's owner.
	before := len(w.out)
	if kept, err = w.value(at); masked {
		w.out = append(w.out[:before], quotedMask...)
	}
	return kept, err
}

// text redacts a string or number by what it says.
func (r *Redaction) text(raw []byte, due uint64) []byte {
	text := unquote(raw)
	if bytes.IndexByte(text, '{') >= 0 && jsontext.Value(text).IsValid(allowDuplicates) {
		inner := walker{redaction: r}
		masked, err := inner.runFrom(text, position{offPath, offPath, due})
		if err != nil {
			return []byte(quotedMask)
		}
		if !bytes.Contains(masked, []byte(Mask)) {
			return raw
		}
		return exact.Encode(string(masked))
	}
	// JSON that is cut short or set in prose cannot be parsed, and an escape may hide a name.
	prose := string(text)
	looksLikeJSON := strings.Contains(prose, "{")
	if r.quotedIn(prose) || (looksLikeJSON || r.inProse) && r.mentionedIn(prose) || looksLikeJSON && strings.Contains(prose, `\u`) {
		return []byte(quotedMask)
	}
	return raw
}

// unquote returns the text of a valid JSON string, and any other value as it is.
func unquote(raw []byte) []byte {
	if raw[0] != '"' {
		return raw
	}
	if bytes.IndexByte(raw, '\\') < 0 {
		return raw[1 : len(raw)-1]
	}
	text, _ := jsontext.AppendUnquote(nil, raw) // the decoder has checked it
	return text
}

func isContainer(text []byte) bool {
	value := jsontext.Value(text)
	return (value.Kind() == '{' || value.Kind() == '[') && value.IsValid(allowDuplicates)
}

func (w *walker) isOwner(name []byte) bool {
	at := sort.Search(len(w.owners), func(i int) bool { return w.owners[i] >= string(name) })
	return len(name) > 0 && at < len(w.owners) && w.owners[at] == string(name)
}
