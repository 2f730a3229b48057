package mcp

import (
	"bytes"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/countersign/countersign/adapter"
	"github.com/countersign/countersign/internal/exact"
)

// The SDK sets up a session for each request and scans a result at every level of its
// reply, which costs more than governing the call does. So the commonest request, a
// well-formed call of a read, is answered here. Whatever is in any way unusual is the SDK's.
const (
	maxPlainBytes = 16 << 10
	// maxPlainDigits keeps a numeric id within what the SDK's float64 holds.
	maxPlainDigits = 15
	revisionHeader = "Mcp-Protocol-Version"
)

var revisions = sdk.SupportedProtocolVersions()

type plainCall struct {
	JSONRPC string         `json:"jsonrpc"`
	ID      jsontext.Value `json:"id"`
	Method  string         `json:"method"`
	Params  struct {
		Name      string         `json:"name"`
		Arguments jsontext.Value `json:"arguments"`
		Meta      struct {
			Revision     string                  `json:"io.modelcontextprotocol/protocolVersion"`
			Client       jsontext.Value          `json:"io.modelcontextprotocol/clientInfo"`
			Capabilities *sdk.ClientCapabilities `json:"io.modelcontextprotocol/clientCapabilities"`
			Progress     any                     `json:"progressToken"`
		} `json:"_meta"`
	} `json:"params"`
}

// readPlainCall leaves the request's body to be read again.
func readPlainCall(r *http.Request) (call plainCall, ok bool) {
	accept := r.Header.Get("Accept")
	if r.Method != http.MethodPost || r.ContentLength <= 0 || r.ContentLength > maxPlainBytes || r.Header["Last-Event-Id"] != nil ||
		r.Header.Get("Content-Type") != "application/json" || len(r.Header[revisionHeader]) > 1 ||
		accept != "application/json, text/event-stream" && accept != "text/event-stream, application/json" {
		return call, false
	}
	body := make([]byte, r.ContentLength)
	size, err := io.ReadFull(r.Body, body)
	r.Body = io.NopCloser(bytes.NewReader(body[:size]))
	if err != nil || json.Unmarshal(body, &call, json.RejectUnknownMembers(true)) != nil ||
		call.JSONRPC != "2.0" || call.Method != "tools/call" || !isPlainID(call.ID) {
		return call, false
	}
	revision, meta := r.Header.Get(revisionHeader), &call.Params.Meta
	if revision < roundTripRevision {
		return call, meta.Revision == "" && (revision == "" || slices.Contains(revisions, revision))
	}
	if meta.Client != nil && (meta.Client.Kind() != '{' || json.Unmarshal(meta.Client, new(sdk.Implementation)) != nil) {
		return call, false
	}
	return call, revision == roundTripRevision && meta.Revision == revision && meta.Capabilities != nil &&
		slices.Equal(r.Header["Mcp-Method"], []string{call.Method}) && slices.Equal(r.Header["Mcp-Name"], []string{call.Params.Name})
}

func isPlainID(id jsontext.Value) bool {
	return id.Kind() == '"' || id.Kind() == '0' && len(id) <= maxPlainDigits && strings.Trim(string(id), "0123456789") == ""
}

// answerPlainly reports whether the request was a plain call of a read, which it has then answered.
func (v visit) answerPlainly(w http.ResponseWriter, r *http.Request) bool {
	call, ok := readPlainCall(r)
	if !ok {
		return false
	}
	if capability := v.Catalog.Now().Tool(call.Params.Name); capability == nil || capability.Review.Risk != adapter.Read {
		return false
	}
	text, failed := v.answerText(v.callCapability(r.Context(), call.Params.Name, call.Params.Arguments))
	reply := append(make([]byte, 0, len(text)+len(text)/4+256), `{"jsonrpc":"2.0","id":`...)
	reply = append(append(reply, call.ID...), `,"result":{"content":[{"type":"text","text":`...)
	reply, _ = jsontext.AppendQuote(reply, text) // it replaces what is not UTF-8, as the SDK does
	if reply = append(reply, "}]"...); failed {
		reply = append(reply, `,"isError":true`...)
	}
	if call.Params.Meta.Revision != "" {
		reply = append(append(reply, `,"resultType":"complete","_meta":`...), exact.Encode(sdk.Meta{sdk.MetaKeyServerInfo: v.self()})...)
	}
	reply = append(reply, "}}"...)
	w.Header().Set("Cache-Control", "no-cache, no-transform")
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Content-Length", strconv.Itoa(len(reply)))
	_, _ = w.Write(reply) // the client has left
	return true
}
