package fault

import (
	"fmt"
	"slices"
)

// Severity says whether a problem stops a file from being used.
type Severity string

// The severities.
const (
	SeverityError   Severity = "error"
	SeverityWarning Severity = "warning"
)

// Problem is one finding in a file that a user wrote. Line is 0 when unknown.
type Problem struct {
	Severity Severity `json:"severity" enum:"error,warning"`
	File     string   `json:"file"`
	Line     int      `json:"line"`
	Message  string   `json:"message"`
}

func (p Problem) String() string {
	if p.Line == 0 {
		return fmt.Sprintf("%s: %s: %s", p.File, p.Severity, p.Message)
	}
	return fmt.Sprintf("%s:%d: %s: %s", p.File, p.Line, p.Severity, p.Message)
}

// Problems collects findings, so that a user sees all of them at once.
type Problems []Problem

// Errorf adds a problem that stops the file from being used.
func (ps *Problems) Errorf(file string, line int, format string, args ...any) {
	*ps = append(*ps, Problem{SeverityError, file, line, fmt.Sprintf(format, args...)})
}

// Warnf adds a problem that was worked around.
func (ps *Problems) Warnf(file string, line int, format string, args ...any) {
	*ps = append(*ps, Problem{SeverityWarning, file, line, fmt.Sprintf(format, args...)})
}

// OK reports whether there are no errors.
func (ps *Problems) OK() bool {
	return !slices.ContainsFunc(*ps, func(p Problem) bool { return p.Severity == SeverityError })
}

// Errors returns the problems that are errors.
func (ps *Problems) Errors() Problems {
	return slices.DeleteFunc(slices.Clone(*ps), func(p Problem) bool { return p.Severity != SeverityError })
}

// Err returns one fault that lists every error, or nil.
func (ps *Problems) Err() error {
	var lines []byte
	for _, p := range ps.Errors() {
		lines = fmt.Appendln(lines, p)
	}
	if lines == nil {
		return nil
	}
	return Invalid.New("%s", lines[:len(lines)-1])
}
