package catalog

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/countersign/countersign/adapter"
	"github.com/countersign/countersign/internal/exact"
	"github.com/countersign/countersign/internal/gate/sieve"
	"github.com/countersign/countersign/internal/identity"
	"github.com/countersign/countersign/internal/system/outbound"
)

// Compiled is a capability ready to call.
type Compiled struct {
	// Call is for the gate alone.
	Call      adapter.Call
	Input     *Input
	Supply    *Supply
	Scope     *sieve.Scope
	Redaction *sieve.Redaction
	// Members is set for a write.
	Members MembersInput
}

func compile(c *Capability, connection *Connection) (*Compiled, error) {
	client, err := connection.Client()
	if err != nil {
		return nil, err
	}
	compiled := &Compiled{}
	if compiled.Call, err = client.Prepare(c.Definition.Template); err != nil {
		return nil, err
	}
	if compiled.Redaction, err = sieve.NewRedaction(c.Review.Redact); err != nil {
		return nil, fmt.Errorf("redact: %w", err)
	}
	if scope := c.Review.Scope; scope.Records != "" {
		if compiled.Scope, err = sieve.NewScope(scope.Records, scope.OwnerField); err != nil {
			return nil, fmt.Errorf("scope: %w", err)
		}
	}
	// A write may set a redacted field; only a read could be used to guess one.
	var unsearchable *sieve.Redaction
	if c.Review.Risk == adapter.Read {
		unsearchable = compiled.Redaction
	}
	if result := c.Review.Result; result != nil && result.TotalHeader != "" && !readsHeaders(compiled.Call) {
		return nil, errors.New("result: this connection's replies have no headers to take a total from")
	}
	var schema json.RawMessage
	if compiled.Supply, schema, err = newSupply(c.Definition.InputSchema, c.Review); err != nil {
		return nil, err
	}
	compiled.Input, err = newInput(schema, c.Review.Scope, unsearchable)
	if err == nil && c.Review.Risk == adapter.Write {
		compiled.Members, err = compiled.Input.leaveToMember(c.Review)
	}
	return compiled, err
}

// withDefaults makes a write a high-impact action unless its reviewer says otherwise.
func (r Review) withDefaults() Review {
	r.Examples = slices.DeleteFunc(slices.Clone(r.Examples), func(example string) bool { return strings.TrimSpace(example) == "" })
	if r.Risk == adapter.Write {
		r.Kind, r.Impact = cmp.Or(r.Kind, Action), cmp.Or(r.Impact, High)
	} else {
		r.Kind, r.Impact, r.Preview, r.Recovery, r.Success = "", "", nil, nil, nil
		r.Conditional, r.Idempotency, r.Merge, r.Undo = nil, nil, nil, nil
	}
	if r.Risk != adapter.Read {
		r.Result, r.Paging = nil, nil
	}
	// Naming a scope parameter or an owner can only mean self.
	if r.Scope.Kind == "" {
		if r.Scope.Kind = ScopeSelf; r.Scope == (Scope{Kind: ScopeSelf}) {
			r.Scope.Kind = ScopeAll
		}
	}
	return r
}

const (
	maxExamples      = 50
	maxExampleLength = 300
)

func (r Review) check() error {
	switch {
	case !slices.Contains([]adapter.Risk{adapter.Read, adapter.Write, adapter.Funds, adapter.Approval}, r.Risk):
		return fmt.Errorf("the risk %q is not read, write, funds or approval", r.Risk)
	case !slices.Contains([]Kind{"", Create, Update, Delete, Action}, r.Kind):
		return fmt.Errorf("the kind %q is not create, update, delete or action", r.Kind)
	case !slices.Contains([]Impact{"", Low, High, Critical}, r.Impact):
		return fmt.Errorf("the impact %q is not low, high or critical", r.Impact)
	case len(r.Examples) > maxExamples || slices.ContainsFunc(r.Examples, func(example string) bool { return utf8.RuneCountInString(example) > maxExampleLength }):
		return fmt.Errorf("there can be %d examples, of %d characters each", maxExamples, maxExampleLength)
	}
	if err := r.checkScope(); err != nil {
		return err
	}
	if _, err := sieve.NewRedaction(r.Redact); err != nil {
		return fmt.Errorf("redact: %w", err)
	}
	if _, err := outbound.ParseURL(r.Link); r.Link != "" && err != nil {
		return fmt.Errorf("link: %w", err)
	}
	return cmp.Or(r.checkSafeguards(), r.checkShape(), identity.CheckRoles(r.Roles))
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

func checkPaths(paths ...string) error {
	for _, path := range paths {
		if _, err := sieve.ParsePath(cmp.Or(path, "$")); err != nil {
			return err
		}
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

func (b Binding) check(input *Input) error {
	switch {
	case (b.From == "") == (b.Value == nil):
		return errors.New("give either from or value")
	case b.From != "" && (!strings.HasPrefix(b.From, "input.") || !input.accepts(b.Argument())):
		return fmt.Errorf("%q is not input. and the name of one of the write's arguments", b.From)
	}
	return nil
}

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
