package rest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/countersign/countersign/adapter"
	"github.com/countersign/countersign/internal/exact"
)

// Envelope says how a system that answers everything with the status 200 tells
// success from failure. Replies are judged and not unwrapped, so that declaring one
// cannot move a field out from under a path that scopes or redacts it.
//
// Codes compare as text, and may hold the wildcards ? and *.
type Envelope struct {
	// Code names the field with the reply's code; dots lead into objects.
	// Empty means that there is no envelope, whatever the connection says.
	Code    string `json:"code"`
	Success []any  `json:"success,omitempty"`
	// Refused prove that nothing happened, and Missing that there is no such record.
	// Any other code leaves a write's outcome unknown.
	Refused []any `json:"refused,omitempty"`
	Missing []any `json:"missing,omitempty"`
}

// UnmarshalJSON reads and checks an envelope.
func (e *Envelope) UnmarshalJSON(text []byte) error {
	type plain Envelope
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	decoder.UseNumber()
	if err := decoder.Decode((*plain)(e)); err != nil {
		return fmt.Errorf("envelope: %w", err)
	}
	codes := slices.Concat(e.Success, e.Refused, e.Missing)
	if e.Code == "" && len(codes) > 0 || e.Code != "" && len(e.Success) == 0 {
		return errors.New("an envelope needs both the field that holds its code, and the codes of success")
	}
	for _, code := range codes {
		if _, err := path.Match(exact.Text(code), ""); err != nil {
			return fmt.Errorf("envelope: the code %q: %w", code, err)
		}
	}
	return nil
}

var envelopeOption = adapter.Field{Name: "envelope", Kind: adapter.JSON,
	Label: adapter.Text{ZH: "响应信封", EN: "Envelope"},
	Help: adapter.Text{
		ZH: `系统用 200 返回错误时填写，如 {"code": "code", "success": [0], "refused": ["4??"]}。refused 是表明未执行的错误码。`,
		EN: `For a system that sends its errors as 200, such as {"code": "code", "success": [0], "refused": ["4??"]}. The refused codes prove that nothing happened.`}}

// envelopeIn returns the envelope that a connection's options declare for its templates, or nil.
func envelopeIn(options json.RawMessage) (*Envelope, error) {
	var declared struct {
		Envelope *Envelope `json:"envelope"`
	}
	if len(options) == 0 {
		return declared.Envelope, nil
	}
	err := json.Unmarshal(options, &declared)
	return declared.Envelope, err
}

// plainCode matches a code that can be quoted. Anything else may be the system's own words.
var plainCode = regexp.MustCompile(`^[\w.-]{1,40}$`)

// Judge returns the failure that a reply reports, or nil if it reports success.
func (e *Envelope) Judge(reply json.RawMessage) *adapter.Error {
	found := reply
	for name := range strings.SplitSeq(strings.TrimPrefix(e.Code, "$."), ".") {
		var fields map[string]json.RawMessage
		_ = json.Unmarshal(found, &fields) // what is no object has no code
		found = fields[name]
	}
	value, _ := exact.Decode(found)
	if value == nil {
		return &adapter.Error{Message: "the business system's answer has no " + e.Code + ", which should say how the call went", Reply: reply}
	}
	code := exact.Text(value)
	among := func(patterns []any) bool {
		return slices.ContainsFunc(patterns, func(pattern any) bool {
			matched, _ := path.Match(exact.Text(pattern), code) // checked when it was read
			return matched
		})
	}
	if among(e.Success) {
		return nil
	}
	message := "the business system answered with an error"
	if _, isFlag := value.(bool); !isFlag && plainCode.MatchString(code) {
		message += ", code " + code
	}
	return &adapter.Error{Message: message, NotDone: among(e.Refused) || among(e.Missing), Missing: among(e.Missing), Reply: reply, Issues: issuesIn(reply)}
}
