package gate

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/countersign/countersign/adapter"
	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/exact"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/gate/catalog"
	"github.com/countersign/countersign/internal/gate/policy"
	"github.com/countersign/countersign/internal/gate/sieve"
	"github.com/countersign/countersign/internal/identity"
)

// The faults of a call that was sent.
var (
	ErrSystemFailed  = fault.Define("system_failed", http.StatusBadGateway)
	ErrSystemRefused = fault.Define("system_refused", http.StatusUnprocessableEntity)
	ErrNoRecord      = fault.Define("no_record", http.StatusNotFound)
	ErrOutOfScope    = fault.Define("out_of_scope", http.StatusForbidden)
	ErrWithheld      = fault.Define("withheld", http.StatusBadGateway)
)

// callNote is the audit detail of a call. A result is recorded by its digest only.
type callNote struct {
	// Asked is the name that was called, if no capability has it.
	Asked        string            `json:"asked,omitempty"`
	Client       string            `json:"client,omitempty"`
	Conversation string            `json:"conversation,omitempty"`
	Turn         string            `json:"turn,omitempty"`
	Agent        string            `json:"agent,omitempty"`
	Arguments    json.RawMessage   `json:"arguments,omitempty"`
	Version      int               `json:"version,omitempty"`
	ResultBytes  int               `json:"resultBytes,omitempty"`
	ResultDigest string            `json:"resultSha256,omitempty"`
	Dropped      int               `json:"dropped,omitempty"`
	Problem      string            `json:"problem,omitempty"`
	Params       map[string]string `json:"params,omitempty"`
	// Microseconds is how long the business system took.
	Microseconds int64 `json:"microseconds,omitempty"`
}

// read sends a read, and returns its result within scope once it is on record.
// Only the gate's own reads, whose results it keeps, pass a nil redaction.
func (g *Gate) read(ctx context.Context, call *admitted, entry audit.Entry, note callNote, redaction *sieve.Redaction) (json.RawMessage, error) {
	entry.Actor, entry.Subject, entry.Detail = call.caller.Actor(), call.capability.Code, &note
	note.Arguments, note.Version = call.secret.Apply(exact.Encode(call.arguments)), call.capability.Version
	sent := time.Now()
	reply, err := call.send(ctx)
	note.Microseconds = time.Since(sent).Microseconds()
	var result sieve.Result
	if err != nil {
		err = g.explain(call, err, call.secret.InProse())
	} else if result, err = sieve.Pass(reply, call.Scope, call.owners, redaction); err != nil {
		err = withheld(err)
	} else if call.reshaped {
		result.JSON, err = g.reshape(call, result, reply)
	}
	if err != nil {
		note.Problem, note.Params = err.Error(), fault.Public(err).Params
		return nil, g.log.Refuse(call.caller.Actor(), entry, err)
	}
	note.ResultBytes, note.Dropped = len(result.JSON), result.Dropped
	// The plain digest of an unredacted result would confirm a guess at a redacted value.
	if redaction == call.Redaction {
		digest := sha256.Sum256(result.JSON)
		note.ResultDigest = hex.EncodeToString(digest[:])
	}
	if err := g.log.Append(entry); err != nil {
		return nil, err
	}
	return result.JSON, nil
}

// consult runs the read that a write names as its preview or look-up. The result
// is decoded and in scope, but not redacted.
func (g *Gate) consult(ctx context.Context, snapshot *catalog.Snapshot, caller identity.Caller, entry audit.Entry,
	code string, bindings map[string]catalog.Binding, input map[string]any, secret *sieve.Redaction,
) (reply any, read *admitted, err error) {
	if read, err = g.admit(snapshot, caller, code, exact.Encode(bind(bindings, input))); err != nil {
		return nil, nil, err
	}
	if read.capability.Review.Risk != adapter.Read {
		return nil, nil, ErrMisconfigured.New("%s is no longer a read, so it cannot serve as a preview or look-up", code)
	}
	// A binding may pass a redacted value on under another name.
	read.secret = sieve.ByName(read.secret.Names(), secret.Names()).Knowing(secret.Values(input))
	read.heard = &adapter.Heard{}
	if read.capability.Review.Paging != nil {
		if err := openPage(read, false); err != nil {
			return nil, nil, err
		}
	}
	result, err := g.read(ctx, read, entry, callNote{}, nil)
	if err != nil {
		return nil, nil, err
	}
	if reply, err = exact.Decode(result); err != nil {
		return nil, nil, withheld(err)
	}
	return reply, read, nil
}

func withheld(err error) *fault.Error {
	switch {
	case errors.Is(err, sieve.ErrNotOwned):
		return ErrOutOfScope.New("that record is not yours")
	case errors.Is(err, sieve.ErrNoRecords):
		return ErrWithheld.New("the result is withheld: %v", sieve.ErrNoRecords)
	}
	return ErrWithheld.New("the result is withheld: %v", sieve.ErrUnreadable) // the parser's words may quote it
}

// explain turns an adapter's error into a fault, with what the system said as far as secret allows.
func (g *Gate) explain(call *admitted, err error, secret *sieve.Redaction) *fault.Error {
	failure, ok := errors.AsType[*adapter.Error](err)
	if !ok {
		failure = &adapter.Error{Message: "the call to the business system failed", Cause: err}
	}
	code := ErrSystemFailed
	switch {
	case failure.BadArguments:
		code = catalog.ErrArguments
	case errors.Is(failure.Cause, errSignedOut):
		code = policy.ErrCredentialMissing
	case failure.Missing:
		code = ErrNoRecord
	case failure.NotDone && failure.Cause == nil:
		code = ErrSystemRefused
	}
	message, said := failure.Message, systemsWords(call, failure.Reply, secret)
	// A message may quote the value that stands beside it, without naming its field.
	if bytes.Contains(secret.Apply(failure.Reply), []byte(sieve.Mask)) {
		said = sieve.Mask
	}
	if said != "" {
		message += ": " + said
	}
	return code.New("%s", message).With("reply", said).With("connection", call.connection.Name)
}

const maxSystemsWords = 500

// messageFields leaves out title, which records have too.
var messageFields = []string{"message", "msg", "errmsg", "error", "error_description", "errorMessage", "detail", "errors"}

// systemsWords returns the explanation in an error reply. Under a scope it takes
// only plain messages, because anything else may be someone else's record.
func systemsWords(call *admitted, reply json.RawMessage, secret *sieve.Redaction) string {
	redacted, err := sieve.Pass(reply, nil, nil, secret)
	if err != nil {
		return ""
	}
	value, _ := exact.Decode(redacted.JSON) // what cannot be read says nothing
	said := messagesIn(value)
	if call.capability.Review.Scope.Kind != catalog.ScopeAll {
		said = slices.DeleteFunc(said, func(message string) bool { return strings.Contains(message, "{") }) // it may quote a record
	} else if said == nil {
		said = []string{exact.Text(value)}
	}
	return fmt.Sprintf("%.*s", maxSystemsWords, strings.Join(said, "; "))
}

func messagesIn(value any) (messages []string) {
	switch value := value.(type) {
	case string:
		return []string{value}
	case []any:
		for _, element := range value {
			messages = append(messages, messagesIn(element)...)
		}
	case map[string]any:
		for _, name := range messageFields {
			messages = append(messages, messagesIn(value[name])...)
		}
	}
	return messages
}
