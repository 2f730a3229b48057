package mcp

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"mime"
	"net/http"
	"slices"
	"strconv"
	"sync/atomic"

	"github.com/countersign/countersign/adapter"
	"github.com/countersign/countersign/internal/exact"
	"github.com/countersign/countersign/internal/system/outbound"
)

const codeNoMethod = -32601

// refusals are the error codes that a server gives before it runs anything. That for
// invalid parameters is not among them: SDKs also give it for a tool's invalid result.
var refusals = []int{-32700, -32600, codeNoMethod, -32020, -32021, codeUnsupportedRevision}

// message is one of JSON-RPC.
type message struct {
	Version string          `json:"jsonrpc"`
	ID      json.RawMessage `json:"id,omitempty"`
	Method  string          `json:"method,omitempty"`
	Params  json.RawMessage `json:"params,omitempty"`
	Result  json.RawMessage `json:"result,omitempty"`
	Error   *rpcError       `json:"error,omitempty"`
}

type rpcError struct {
	Code    int             `json:"code"`
	Message string          `json:"message"`
	Data    json.RawMessage `json:"data,omitempty"`
}

// failure is an answer that is no result.
type failure struct {
	err          *adapter.Error
	status, code int
	// revisions are those that the server said it speaks.
	revisions []string
}

func (f *failure) Error() string { return f.err.Message }
func (f *failure) Unwrap() error { return f.err }

type request struct {
	method string
	params map[string]any
	// header mirrors parts of the request, under the stateless revision.
	header http.Header
	write  bool
	// sessionID receives the one that the server gives, and answeredAt the address after any redirects.
	sessionID, answeredAt *string
}

var lastID atomic.Int64

// ask sends a request once, and decodes its result.
func (c *client) ask(ctx context.Context, p peer, r request, result any) error {
	params, header := map[string]any{}, http.Header{}
	maps.Copy(params, r.params)
	if p.revision == stateless {
		const prefix = "io.modelcontextprotocol/"
		params["_meta"] = map[string]any{prefix + "protocolVersion": stateless, prefix + "clientInfo": c.self, prefix + "clientCapabilities": struct{}{}}
		maps.Copy(header, r.header)
		header.Set("Mcp-Method", r.method)
	}
	id := strconv.AppendInt(nil, lastID.Add(1), 10)
	response, err := c.send(ctx, p, http.MethodPost, &message{ID: id, Method: r.method, Params: exact.Encode(params)}, header, r.write)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if r.sessionID != nil {
		*r.sessionID = response.Header.Get("Mcp-Session-Id")
		p.id = *r.sessionID
	}
	if r.answeredAt != nil {
		*r.answeredAt = response.Request.URL.String()
	}
	answer, err := c.read(ctx, p, response, id)
	switch {
	case response.StatusCode >= http.StatusMultipleChoices || answer.Error != nil:
		return c.refused(response, answer.Error)
	case err != nil:
		return err
	case !bytes.Equal(answer.ID, id) || !bytes.HasPrefix(answer.Result, []byte("{")) || json.Unmarshal(answer.Result, result) != nil:
		return &failure{err: &adapter.Error{Message: "the server's answer is not one of MCP"}, status: response.StatusCode}
	}
	return nil
}

// read returns an empty message for what is no JSON-RPC.
func (c *client) read(ctx context.Context, p peer, response *http.Response, id []byte) (message, error) {
	if mediaType, _, _ := mime.ParseMediaType(response.Header.Get("Content-Type")); mediaType == eventStream && response.StatusCode == http.StatusOK {
		return c.follow(ctx, p, response, id)
	}
	body, err := adapter.ReadBody(response)
	return decode(body, p), err
}

func decode(text []byte, p peer) (m message) {
	if json.Unmarshal(outbound.Scrub(text, p.as.Credential), &m) != nil {
		return message{}
	}
	return m
}

func (c *client) refused(response *http.Response, said *rpcError) error {
	f := &failure{status: response.StatusCode, err: &adapter.Error{Message: "the MCP server answered with an error"}}
	if f.status >= http.StatusMultipleChoices {
		f.err = adapter.StatusError(f.status, nil)
		f.err.Missing = false // what is missing is a session or the server, and no record
	}
	if said != nil {
		var data struct{ Supported []string }
		_ = json.Unmarshal(said.Data, &data) // most errors have none
		f.code, f.revisions, f.err.Reply = said.Code, data.Supported, exact.Encode(map[string]string{"message": said.Message})
		f.err.NotDone = f.err.NotDone || f.status == http.StatusOK && slices.Contains(refusals, f.code)
	}
	if (f.status == http.StatusUnauthorized || f.status == http.StatusForbidden) && c.Challenged(response.Header) {
		f.err.Message = "the MCP server needs a wider authorisation; connect it again under your account"
	}
	return f
}

// tell sends a message that has no answer.
func (c *client) tell(ctx context.Context, p peer, m message) error {
	response, err := c.send(ctx, p, http.MethodPost, &m, nil, false)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusMultipleChoices {
		return c.refused(response, nil)
	}
	return nil
}

func (c *client) send(ctx context.Context, p peer, method string, m *message, header http.Header, write bool) (*http.Response, error) {
	var body []byte
	if m != nil {
		m.Version = "2.0"
		body = exact.Encode(m)
	}
	request, err := http.NewRequestWithContext(ctx, method, cmp.Or(p.address, c.address), bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header = http.Header{"Accept": {"application/json, " + eventStream}, "Content-Type": {"application/json"}, "User-Agent": {"Countersign"}}
	if !write {
		// This is not sent. It lets net/http try again if the server has closed an idle connection.
		request.Header["Idempotency-Key"] = nil
	}
	for name, value := range map[string]string{"Mcp-Protocol-Version": p.revision, "Mcp-Session-Id": p.id} {
		if value != "" {
			request.Header.Set(name, value)
		}
	}
	maps.Copy(request.Header, header)
	if err := p.auth.Sign(request, p.as); err != nil {
		return nil, err
	}
	return c.http.Do(request, write)
}
