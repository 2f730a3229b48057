package field

import (
	"maps"
	"slices"
	"strings"

	"github.com/countersign/countersign/internal/fault"
)

// Code says what is wrong with a value. The screen translates it.
type Code string

// The codes. Refused is for a business system's own words.
const (
	Required    Code = "required"
	Unknown     Code = "unknown"
	Stale       Code = "stale"
	Refused     Code = "refused"
	Duplicate   Code = "duplicate"
	NotText     Code = "not_text"
	NotNumber   Code = "not_number"
	NotInteger  Code = "not_integer"
	NotAmount   Code = "not_amount"
	NotDate     Code = "not_date"
	NotOption   Code = "not_option"
	NotBoolean  Code = "not_boolean"
	NotList     Code = "not_list"
	NotFile     Code = "not_file"
	NotAccepted Code = "not_accepted"
	BadLines    Code = "bad_lines"
	TooShort    Code = "too_short"
	TooLong     Code = "too_long"
	TooSmall    Code = "too_small"
	TooLarge    Code = "too_large"
	TooEarly    Code = "too_early"
	TooLate     Code = "too_late"
	TooPrecise  Code = "too_precise"
	TooFew      Code = "too_few"
	TooMany     Code = "too_many"
)

var messages = map[Code]string{
	Required:    "is required",
	Unknown:     "is not a field",
	Stale:       "must be checked again, since an answer that it depends on has changed",
	Duplicate:   "is the same as in another row",
	NotText:     "must be text",
	NotNumber:   "must be a number",
	NotInteger:  "must be a whole number",
	NotAmount:   `must be an amount as a decimal string, such as "120.00"`,
	NotDate:     "must be a real date, as YYYY-MM-DD",
	NotOption:   "must be the value of one of the options",
	NotBoolean:  "must be true or false",
	NotList:     "must be a list of objects with the fields of a line",
	NotFile:     "must be files that the member has uploaded",
	NotAccepted: "takes only these files: {limit}",
	BadLines:    "has lines that need correcting",
	TooShort:    "must have at least {limit} characters",
	TooLong:     "must have at most {limit} characters",
	TooSmall:    "must be at least {limit}",
	TooLarge:    "must be at most {limit}",
	TooEarly:    "must be {limit} or later",
	TooLate:     "must be {limit} or earlier",
	TooPrecise:  "must have at most {limit} decimals",
	TooFew:      "must have at least {limit} entries",
	TooMany:     "must have at most {limit} entries",
}

// Issue is what is wrong with one value. It never quotes the value.
type Issue struct {
	Code    Code              `json:"code"`
	Message string            `json:"message"`
	Params  map[string]string `json:"params,omitempty"`
}

// Issue returns the issue of a code that names no limit.
func (c Code) Issue() Issue { return *newIssue(c) }

func newIssue(code Code, limit ...string) *Issue {
	if len(limit) == 0 {
		return &Issue{Code: code, Message: messages[code]}
	}
	return &Issue{code, strings.ReplaceAll(messages[code], "{limit}", limit[0]), map[string]string{"limit": limit[0]}}
}

func unless(holds bool, code Code, limit ...string) *Issue {
	if holds {
		return nil
	}
	return newIssue(code, limit...)
}

// Issues are by field name. Within line items a name is as in lines.0.amount.
type Issues map[string]Issue

// Err returns one fault that lists the issues, with each as a parameter, or nil.
func (issues Issues) Err() error {
	if len(issues) == 0 {
		return nil
	}
	var lines []string
	for _, name := range slices.Sorted(maps.Keys(issues)) {
		lines = append(lines, name+" "+issues[name].Message)
	}
	err := fault.Invalid.New("%.2000s", strings.Join(lines, "; "))
	for name, issue := range issues {
		err = err.With(name, issue.Message)
	}
	return err
}
