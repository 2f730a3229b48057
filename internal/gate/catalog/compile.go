package catalog

import (
	"encoding/json"
	"errors"
	"fmt"

	"github.com/countersign/countersign/adapter"
	"github.com/countersign/countersign/internal/gate/sieve"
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
