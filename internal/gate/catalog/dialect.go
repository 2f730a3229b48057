package catalog

import "github.com/countersign/countersign/internal/system/openapi"

// Read reads a description of the connection's API, with any corrections that its adapter knows.
func (c *Connection) Read(file string, data []byte, filter openapi.Filter) *openapi.Document {
	if dialect, ok := c.client.(openapi.Dialect); ok {
		return dialect.Read(file, data, filter)
	}
	return openapi.Read(file, data, filter)
}

// withCodes returns a capability whose suggested labels name their reads by code. An adapter
// names them by key, since the code that it would choose may belong to another connection.
func (e *Editor) withCodes(c Capability) Capability {
	codeOf := func(key string) string {
		if read := e.byOperation(c.Connection, key); read != nil {
			return read.Code
		}
		return key
	}
	if preview := c.Review.Preview; preview != nil {
		c.Review.Preview = new(*preview)
		c.Review.Preview.Read = codeOf(preview.Read)
	}
	if recovery := c.Review.Recovery; recovery != nil {
		c.Review.Recovery = new(*recovery)
		c.Review.Recovery.Read = codeOf(recovery.Read)
	}
	return c
}
