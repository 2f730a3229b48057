// Package schemas holds the JSON Schemas of forms and UI templates, for editors.
// They describe a template's shape; `countersign check` also checks what its parts say of each other.
package schemas

import "embed"

// Files holds form.schema.json and ui.schema.json, and field.schema.json, to which both refer.
//
//go:embed *.schema.json
var Files embed.FS
