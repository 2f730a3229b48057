// Package fault defines the errors that callers may be shown. Each has a stable
// code, which the web client translates, and an English message that names the
// cause. Any other error is internal, and its text stays in the log.
package fault

import (
	"errors"
	"fmt"
	"maps"
	"net/http"
	"runtime/debug"
	"slices"
)

// Code is one kind of fault. Match it with [errors.Is].
type Code struct {
	name   string
	status int
}

var defined = map[string]*Code{}

// Define declares a code and the HTTP status that stands for it. Call it only
// to initialise a package variable.
func Define(name string, status int) *Code {
	if defined[name] != nil {
		panic("fault: code defined twice: " + name)
	}
	defined[name] = &Code{name, status}
	return defined[name]
}

// Codes lists every defined code, for the API's description.
func Codes() []string { return slices.Sorted(maps.Keys(defined)) }

// StatusOf returns the HTTP status of a code, or 0 if none has that name.
func StatusOf(name string) int {
	if code := defined[name]; code != nil {
		return code.status
	}
	return 0
}

// Codes that any package may use.
var (
	Invalid   = Define("invalid", http.StatusUnprocessableEntity)
	NotFound  = Define("not_found", http.StatusNotFound)
	Conflict  = Define("conflict", http.StatusConflict)
	Forbidden = Define("forbidden", http.StatusForbidden)
	TooLarge  = Define("too_large", http.StatusRequestEntityTooLarge)
	Internal  = Define("internal", http.StatusInternalServerError)
)

func (c *Code) Error() string { return c.name }

// New returns a fault of this code. The message is public: keep secrets,
// internal addresses and redacted values out of it.
func (c *Code) New(format string, args ...any) *Error {
	return &Error{Code: c.name, Status: c.status, Message: fmt.Sprintf(format, args...)}
}

// Error is a fault that is safe to show.
type Error struct {
	Code    string            `json:"code"`
	Status  int               `json:"-"`
	Message string            `json:"message"`
	Params  map[string]string `json:"params,omitempty"`
	cause   error
}

// With adds a parameter for clients to act on or to put into a translation.
func (e *Error) With(name, value string) *Error {
	if value == "" {
		return e
	}
	if e.Params == nil {
		e.Params = map[string]string{}
	}
	e.Params[name] = value
	return e
}

// Because attaches a private cause, which is logged and never shown.
func (e *Error) Because(cause error) *Error {
	e.cause = cause
	return e
}

func (e *Error) Error() string { return e.Message }
func (e *Error) Unwrap() error { return e.cause }

// Is reports whether target is this fault's code.
func (e *Error) Is(target error) bool { return target == defined[e.Code] }

// Public returns what may be shown of err. Context that was wrapped around a
// fault is left out, since it was not written for callers.
func Public(err error) *Error {
	if e, ok := errors.AsType[*Error](err); ok {
		return e
	}
	return Internal.New("something went wrong in Countersign; its log has the cause").Because(err)
}

// Contain turns a panic into an error when it is deferred. net/http does so for a request, but not for the goroutines that it starts.
func Contain(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
	}
}
