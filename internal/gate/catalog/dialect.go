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
		if read := e.to.offering(c.Connection, key); read != nil {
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

// Suggested returns the labels that a capability's adapter suggests, and no defaults.
func (e *Editor) Suggested(code string) Review {
	c := *e.Capability(code)
	c.Review = c.Definition.labels()
	return e.withCodes(c).Review
}

// offering returns the capability that stands for an operation, a published one if it has several, or nil.
func (s *Snapshot) offering(connection, operation string) (best *Capability) {
	for _, c := range s.capabilities {
		if c.Connection != connection || c.Definition.Operation != operation || c.Gone {
			continue
		}
		if published := c.Status == Published; best == nil || published && best.Status != Published || published == (best.Status == Published) && c.Code < best.Code {
			best = c
		}
	}
	return best
}
