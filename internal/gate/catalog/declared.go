package catalog

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"

	"github.com/countersign/countersign/adapter"
	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/exact"
	"github.com/countersign/countersign/internal/fault"
)

// Declared is what an extension says of one of its operations. It holds whatever the operation is bound to.
type Declared struct {
	Extension string `json:"extension"`
	Operation string `json:"operation"`
	Write     bool   `json:"write,omitempty"`
	// PageOnly keeps it from models.
	PageOnly      bool            `json:"pageOnly,omitempty"`
	ProjectScoped bool            `json:"projectScoped,omitempty"`
	InputSchema   json.RawMessage `json:"inputSchema"`
	OutputSchema  json.RawMessage `json:"outputSchema"`
}

func (d Declared) floored(r Review) Review {
	if r.Hidden = r.Hidden || d.PageOnly; d.Write && r.Risk == adapter.Read {
		r.Risk = adapter.Write
	}
	return r
}

// UnboundConnection holds extensions' operations until a reviewer binds them. It exists only while it holds any.
const UnboundConnection = "unbound"

// Unbound is that connection's adapter. It prepares no call, so nothing on it can be published.
type Unbound struct{}

var errUnbound = errors.New("an extension's handlers are not run; bind the operation to a connection first")

// Describe implements [adapter.Adapter].
func (Unbound) Describe() adapter.Info {
	return adapter.Info{Vendor: UnboundConnection, Name: adapter.Text{ZH: "待绑定", EN: "Not yet bound"}, Managed: true}
}

// Open implements [adapter.Adapter].
func (u Unbound) Open(adapter.Endpoint) (adapter.Client, error) { return u, nil }

// Prepare implements [adapter.Client].
func (Unbound) Prepare(json.RawMessage) (adapter.Call, error) { return nil, errUnbound }

// Test implements [adapter.Client].
func (Unbound) Test(context.Context, adapter.Member) (string, error) { return "", errUnbound }

// Close implements [adapter.Client].
func (Unbound) Close() {}

// Declare adds an extension's operation as a pending capability, which [Editor.Name]
// or [Editor.Define] binds. One that is bound stays so, but returns to review if it has changed.
func (e *Editor) Declare(code, title, description string, declared Declared) error {
	old := e.Capability(code)
	switch err := checkCode(code); {
	case err != nil:
		return invalid(code, err)
	case old != nil && old.Declared.Operation != declared.Operation:
		return fault.Conflict.New("%s needs the code %s, which another capability has", declared.Operation, code)
	case old != nil && bytes.Equal(exact.Encode(old.Declared), exact.Encode(declared)):
		return nil
	}
	e.tx.Record(audit.Entry{Action: "capability.define", Subject: code, Detail: declared})
	if old != nil && old.Connection != UnboundConnection {
		changed := *old
		changed.Declared, changed.Review = declared, declared.floored(old.Review).withDefaults()
		e.returnToReview(&changed, "the extension's declaration changed")
		e.to.put(changed)
		return nil
	}
	if err := e.holdUnbound(); err != nil {
		return err
	}
	definition := Definition{Title: title, Description: description, Tags: []string{declared.Extension},
		Template: json.RawMessage(`{}`), InputSchema: declared.InputSchema, SuggestedRisk: adapter.Read}
	if declared.Write {
		definition.SuggestedRisk = adapter.Write
	}
	added := *e.add(code, UnboundConnection, definition)
	e.to.put(added.inPlaceOf(&Capability{Declared: declared, Version: cmp.Or(old, &Capability{}).Version}))
	return nil
}

// inPlaceOf returns a new capability with what it takes over from the one whose code it gets.
func (c Capability) inPlaceOf(holder *Capability) Capability {
	c.Version, c.Declared, c.Review = holder.Version+1, holder.Declared, holder.Declared.floored(c.Review).withDefaults()
	return c
}

// bind moves an extension's operation to a connection, with a template that was written by hand.
func (e *Editor) bind(old *Capability, connection string, definition Definition) *Capability {
	definition.Title, definition.Description = cmp.Or(definition.Title, old.Definition.Title), cmp.Or(definition.Description, old.Definition.Description)
	definition.SuggestedRisk = old.Definition.SuggestedRisk
	return e.to.put(e.add(old.Code, connection, definition).inPlaceOf(old))
}

func (e *Editor) holdUnbound() (err error) {
	switch held := e.Connection(UnboundConnection); {
	case held == nil:
		_, err = e.PutConnection(UnboundConnection, ConnectionSpec{Name: "待绑定 Not yet bound", Adapter: UnboundConnection}, nil)
	case held.Adapter != UnboundConnection:
		err = fault.Conflict.New("extensions need the connection code %q, which another connection has", UnboundConnection)
	}
	return err
}

func (e *Editor) dropUnbound() error {
	if held := e.Connection(UnboundConnection); held == nil || held.Adapter != UnboundConnection || len(e.Capabilities(UnboundConnection)) > 0 {
		return nil
	}
	return e.RemoveConnection(UnboundConnection)
}
