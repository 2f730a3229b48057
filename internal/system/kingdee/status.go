package kingdee

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/countersign/countersign/adapter"
	"github.com/countersign/countersign/internal/exact"
)

// Values of MsgCode.
const (
	sessionLost = 1
	forbidden   = 2
)

// refusals are the codes that prove that nothing was saved. The default (0), an
// exception (4) and a database error (6) may come after the commit.
var refusals = map[int]string{
	sessionLost: "the session had ended", forbidden: "the user has no permission", 3: "there is no such operation", 5: "there is no such form",
	7: "the licence does not allow it", 8: "a parameter is wrong", 9: "a field or a value is unknown", 10: "the record was not found",
	11: "validation failed", 12: "the record cannot be changed in its present state", 13: "someone else is editing the record",
	14: "there are too many requests", 15: "its administrator account may not log in this way",
}

// status is Kingdee's ResponseStatus. It is the cause beneath a failed call.
type status struct {
	IsSuccess      bool
	MsgCode        int
	Errors         []objection
	SuccessEntitys []struct {
		// ID is a number or a string.
		ID     json.RawMessage `json:"Id"`
		Number string
	}
}

type objection struct {
	FieldName string
	Message   string
}

// statusOf returns the status of an operation's reply, if it has one.
func statusOf(reply []byte) (*status, bool) {
	var envelope struct {
		Result struct{ ResponseStatus *status }
	}
	// A decoder leaves alone what follows the first value.
	err := json.NewDecoder(bytes.NewReader(reply)).Decode(&envelope)
	return envelope.Result.ResponseStatus, err == nil && envelope.Result.ResponseStatus != nil
}

// objectInFirstCell finds how the failure of a query poses as a row.
var objectInFirstCell = regexp.MustCompile(`^[\[\s]*\{`)

// failureIn returns the failure that a reply of HTTP 200 holds, or nil.
func failureIn(reply json.RawMessage) error {
	var text string
	if bytes.HasPrefix(reply, []byte(`"`)) && json.Unmarshal(reply, &text) == nil {
		return &status{Errors: []objection{{Message: text}}}
	}
	start := objectInFirstCell.FindIndex(reply)
	if start == nil {
		return nil
	}
	switch s, ok := statusOf(reply[start[1]-1:]); {
	case !ok:
		return errUnreadable()
	case !s.IsSuccess || len(s.Errors) > 0:
		return s
	}
	return nil
}

func errUnreadable() error {
	return &adapter.Error{Message: "the answer is not one of Kingdee's WebAPI; the address may be wrong"}
}

func (s *status) sessionLost() bool {
	return s.MsgCode == sessionLost || slices.ContainsFunc(s.Errors, func(e objection) bool { return strings.Contains(e.Message, "会话信息已丢失") })
}

func (s *status) Error() string {
	if reason, ok := refusals[s.MsgCode]; ok {
		return "Kingdee refused, because " + reason
	}
	return fmt.Sprintf("Kingdee reported an error (MsgCode %d)", s.MsgCode)
}

// As lets the gate read a status as an [adapter.Error].
func (s *status) As(target any) bool {
	failure, ok := target.(**adapter.Error)
	if !ok {
		return false
	}
	said := make([]string, len(s.Errors))
	for i, e := range s.Errors {
		said[i] = e.Message
	}
	_, refused := refusals[s.MsgCode]
	*failure = &adapter.Error{Message: s.Error(), Reply: exact.Encode(map[string]any{"errors": said}),
		NotDone: refused && !s.IsSuccess && len(s.SuccessEntitys) == 0}
	return true
}
