package mcp

import "net/http"

// IsPlainCall reports whether a request has the shape that is answered without the SDK.
func IsPlainCall(r *http.Request) bool {
	_, plain := readPlainCall(r)
	return plain
}
