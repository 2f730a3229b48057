package openapi

import "context"

// Dialect is an adapter's client whose system describes its API module by module, and not quite truthfully.
type Dialect interface {
	// Fetch returns a document that describes a module, and the filter that picks the module from it.
	Fetch(ctx context.Context, module string) ([]byte, Filter, error)
	// Read is [Read] with the system's corrections.
	Read(file string, data []byte, filter Filter) *Document
}

// Keep says whether an operation is still offered, where the document's paths do not tell.
func (d *Document) Keep(key string, offered bool) { d.keys[key] = offered }
