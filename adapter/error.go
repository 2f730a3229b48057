package adapter

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
)

// Error is a failed call. A write that fails with any other error, or without
// NotDone, has an unknown outcome. Only an Error's Message is ever shown to a member.
type Error struct {
	// Message is shown to members and models: keep secrets, internal addresses
	// and the system's own words out of it.
	Message string
	// NotDone claims proof that nothing happened: the request never left, or the
	// system refused it.
	NotDone bool
	// BadArguments means that the arguments could not be put into a request.
	BadArguments bool
	// Missing means that the system says that there is no such record.
	Missing bool
	// Stale means that the system refused a write because its record had moved on. It goes with NotDone.
	Stale bool
	// Unauthorised means that the system refused the credential. It goes with NotDone.
	Unauthorised bool
	// Unavailable means that the whole system seems to be down. A run of these pauses the connection.
	Unavailable bool
	// Issues are the system's own objections to the input. The gate redacts them.
	Issues []Issue
	// Reply is what the system answered, as JSON. The gate redacts it.
	Reply json.RawMessage
	// Cause is for administrators.
	Cause error
}

func (e *Error) Error() string { return e.Message }
func (e *Error) Unwrap() error { return e.Cause }

// StatusError is the failure that an HTTP status of 300 or more stands for. The reply is JSON, or nothing.
func StatusError(status int, reply json.RawMessage) *Error {
	// 408 and nginx's 499 come from something that gave up waiting, not from a refusal.
	refused := status/100 == 4 && status != http.StatusRequestTimeout && status != 499
	message := strings.TrimSpace(fmt.Sprintf("the business system answered %d %s", status, http.StatusText(status)))
	if status/100 == 3 {
		message += ", a redirect that is not followed"
	}
	return &Error{Message: message, NotDone: refused, Reply: reply,
		Missing:      status == http.StatusNotFound || status == http.StatusGone,
		Unauthorised: status == http.StatusUnauthorized,
		Unavailable:  status >= http.StatusBadGateway && status <= http.StatusGatewayTimeout}
}
