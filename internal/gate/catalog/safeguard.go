package catalog

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/countersign/countersign/adapter"
	"github.com/countersign/countersign/internal/exact"
)

// Carrier says where a write takes a value that the gate supplies. Give one of the two.
type Carrier struct {
	Header   string `json:"header,omitempty"`
	Argument string `json:"argument,omitempty" doc:"It is left out of the schema that callers see."`
}

// Conditional has the system itself refuse a write whose record has moved on since the preview.
type Conditional struct {
	Carrier
	Stale *Condition `json:"stale,omitempty" doc:"What a reply says when the record has moved on, if its status is not 409 or 412."`
}

// Merge is for a write that replaces its whole record. Callers give only the change,
// and the gate adds the rest from the preview.
type Merge struct {
	Fields string   `json:"fields,omitempty" enum:"all,arguments" doc:"Which of the record's fields are sent back: all (the default), or those that the input schema names."`
	Omit   []string `json:"omit,omitempty" doc:"Fields that are sent only if the caller gives them."`
}

// Undo names the write that reverses this one.
type Undo struct {
	Write     string             `json:"write,omitempty" doc:"The default, for an update, is the same capability with the before-values."`
	Arguments map[string]Binding `json:"arguments,omitempty" doc:"They can also be bound to before.<field> and result.<field>."`
}

// AttemptKey is what a look-up binds to find the write that carried an idempotency key.
const AttemptKey = "attempt.key"

// For returns the look-up of one attempt, with its key in place of [AttemptKey].
func (r Recovery) For(key string) *Recovery {
	keyed := func(b Binding) Binding {
		if b.From == AttemptKey {
			return Binding{Value: exact.Encode(key)}
		}
		return b
	}
	r.Arguments = maps.Clone(r.Arguments)
	for name, binding := range r.Arguments {
		r.Arguments[name] = keyed(binding)
	}
	if equals := r.Succeeded.Equals; equals != nil {
		r.Succeeded.Equals = new(keyed(*equals))
	}
	if c := r.NotExecuted; c != nil && c.Equals != nil {
		r.NotExecuted = &Condition{c.Path, new(keyed(*c.Equals))}
	}
	return &r
}

// carriers returns where the write takes its record's version and its attempt's key.
func (r Review) carriers() map[string]Carrier {
	carriers := map[string]Carrier{}
	if r.Conditional != nil {
		carriers["conditional"] = r.Conditional.Carrier
	}
	if r.Idempotency != nil {
		carriers["idempotency"] = *r.Idempotency
	}
	return carriers
}

// checkSafeguards checks what can be told from the labels alone.
func (r Review) checkSafeguards() error {
	for label, carrier := range r.carriers() {
		if (carrier.Header == "") == (carrier.Argument == "") {
			return fmt.Errorf("%s: give either header or argument", label)
		}
	}
	preview := cmp.Or(r.Preview, &Preview{})
	switch {
	case preview.Version != "" && preview.VersionHeader != "":
		return errors.New("preview: give either version or versionHeader")
	case r.Conditional != nil && preview.Version == "" && preview.VersionHeader == "":
		return errors.New("a conditional write needs a preview with a version or a versionHeader")
	case r.Merge != nil && (r.Preview == nil || r.Kind != Update):
		return errors.New("merge needs an update with a preview, which gives the record to merge into")
	case r.Merge != nil && !slices.Contains([]string{"", "all", "arguments"}, r.Merge.Fields):
		return fmt.Errorf("merge: fields is %q, but must be all or arguments", r.Merge.Fields)
	case r.Undo != nil && r.Undo.Write == "" && (r.Preview == nil || r.Kind != Update):
		return errors.New("undo: name the write that reverses this one; only an update with a preview reverses itself")
	}
	return nil
}

func carriesHeader(call adapter.Call, name string) bool {
	carrier, ok := call.(adapter.HeaderCarrier)
	return ok && carrier.CarriesHeader(name)
}

func readsHeaders(call adapter.Call) bool {
	_, ok := call.(adapter.HeaderCarrier)
	return ok
}

// checkSafeguards checks a write's safeguards against its call, and against the other capabilities that they name.
func (s *Snapshot) checkSafeguards(write *Capability, compiled *Compiled) error {
	review := &write.Review
	for label, carrier := range review.carriers() {
		if carrier.Header != "" && !carriesHeader(compiled.Call, carrier.Header) {
			return fmt.Errorf("%s: this connection cannot send the header %q", label, carrier.Header)
		}
	}
	if review.Conditional != nil {
		if err := review.Conditional.Stale.check(compiled.Input); err != nil {
			return fmt.Errorf("conditional: stale: %w", err)
		}
	}
	if preview := review.Preview; preview != nil && preview.VersionHeader != "" {
		if read, err := s.Capability(preview.Read).Compiled(); err != nil || !readsHeaders(read.Call) {
			return fmt.Errorf("preview: the replies of %s have no headers to take a version from", preview.Read)
		}
	}
	if review.Undo != nil {
		if err := s.checkUndo(write, compiled.Input); err != nil {
			return fmt.Errorf("undo: %w", err)
		}
	}
	return nil
}

func (s *Snapshot) checkUndo(write *Capability, input *Input) error {
	undo := write.Review.Undo
	reverse := s.Capability(cmp.Or(undo.Write, write.Code))
	if reverse == nil || reverse.Status != Published || reverse.Review.Risk != adapter.Write {
		return fmt.Errorf("%q is not a published write", undo.Write)
	}
	compiled, err := reverse.Compiled()
	if err != nil {
		return fmt.Errorf("%s: %w", reverse.Code, err)
	}
	if _, dryRuns := compiled.Call.(adapter.DryRunner); reverse.Review.Preview == nil && !dryRuns {
		return fmt.Errorf("%s has no preview, so nothing would show that its record has moved on", reverse.Code)
	}
	for name, binding := range undo.Arguments {
		source, _, _ := strings.Cut(binding.From, ".")
		switch {
		case !compiled.Input.accepts(name):
			return fmt.Errorf("%s has no argument %q", reverse.Code, name)
		case source == "before" && write.Review.Preview == nil:
			return fmt.Errorf("the argument %s is bound to %s, but there is no preview to read that", name, binding.From)
		case (source == "before" || source == "result") && binding.Value == nil:
		default:
			if err := binding.check(input); err != nil {
				return fmt.Errorf("the argument %s: %w", name, err)
			}
		}
	}
	if undo.Write == "" {
		return nil
	}
	if left := compiled.Input.Without(slices.Collect(maps.Keys(undo.Arguments))); left.Required {
		return fmt.Errorf("%s requires an argument that is not bound", reverse.Code)
	}
	return nil
}

// checkReads checks the preview and the recovery look-up of a write against the reads that they name.
func (s *Snapshot) checkReads(write *Capability, input *Input) error {
	if err := write.Review.Success.check(input); err != nil {
		return fmt.Errorf("success: %w", err)
	}
	if preview := write.Review.Preview; preview != nil {
		err := cmp.Or(s.checkRead(preview.Read, preview.Arguments, input), checkPaths(preview.Record, preview.Version))
		if err != nil {
			return fmt.Errorf("preview: %w", err)
		}
		if !s.Scoped(write) {
			return fmt.Errorf("a scoped write needs a scope parameter or a scoped preview, and %s is not scoped as narrowly", preview.Read)
		}
	}
	if recovery := write.Review.Recovery; recovery != nil {
		recovery = recovery.For("any")
		err := cmp.Or(s.checkRead(recovery.Read, recovery.Arguments, input),
			recovery.Succeeded.check(input), recovery.NotExecuted.check(input))
		if err != nil {
			return fmt.Errorf("recovery: %w", err)
		}
	}
	return nil
}

func (s *Snapshot) checkRead(code string, arguments map[string]Binding, input *Input) error {
	read := s.Capability(code)
	if read == nil || read.Status != Published || read.Review.Risk != adapter.Read {
		return fmt.Errorf("%q is not a published read", code)
	}
	compiled, err := read.Compiled()
	if err != nil {
		return fmt.Errorf("%s: %w", code, err)
	}
	for name, binding := range arguments {
		if !compiled.Input.accepts(name) {
			return fmt.Errorf("%s has no argument %q", code, name)
		}
		if err := binding.check(input); err != nil {
			return fmt.Errorf("the argument %s: %w", name, err)
		}
	}
	return nil
}
