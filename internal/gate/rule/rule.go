// Package rule stores members' rules, and says which inputs one covers. A rule is
// a signed, limited, revocable permission to apply one class of low-impact change
// without review. The package applies nothing and calls nothing outside.
package rule

import (
	"encoding/json"
	"regexp"
	"slices"
	"unicode/utf8"

	"github.com/shopspring/decimal"

	"github.com/countersign/countersign/internal/db"
	"github.com/countersign/countersign/internal/exact"
	"github.com/countersign/countersign/internal/fault"
)

const (
	maxDailyCap    = 1000
	maxDays        = 365
	maxConditions  = 20
	maxValues      = 100
	maxValueLength = 200
)

// Terms are what a member signs.
type Terms struct {
	Capability string      `json:"capability"`
	Version    int         `json:"version" doc:"The capability's, as the member saw it. The rule ends when that changes."`
	Fields     []string    `json:"fields" doc:"The arguments that a change may have. One with any other waits for review."`
	Conditions []Condition `json:"conditions" required:"false" doc:"All must hold."`
	DailyCap   int         `json:"dailyCap" doc:"Writes a day, in the organisation's time zone."`
	Days       int         `json:"days" doc:"How long it lasts."`
	Clients    []string    `json:"clients" required:"false" doc:"The ids of the tokens whose proposals it also covers."`
}

// Condition is met only by an argument that is given.
type Condition struct {
	Field    string   `json:"field"`
	Operator Operator `json:"operator" enum:"is,atMost,atLeast"`
	Values   []string `json:"values" doc:"The values that the argument may have, compared as text, or else the one bound."`
	Labels   []string `json:"labels,omitempty" doc:"The values as the member saw them. They are only shown."`
}

// Operator says how a condition compares. None excludes a value, since a business
// system may take another spelling for the same one.
type Operator string

// The operators.
const (
	Is      Operator = "is"
	AtMost  Operator = "atMost"
	AtLeast Operator = "atLeast"
)

// State says whether a rule still applies anything.
type State string

// The states. A paused rule can come back; the others are final.
const (
	Active   State = "active"
	Paused   State = "paused"
	Outdated State = "outdated"
	Expired  State = "expired"
	Revoked  State = "revoked"
)

// Rule is terms that a member has signed.
type Rule struct {
	ID string `json:"id"`
	Terms
	// Title, Connection and Names are the words that were shown, kept for when the capability is gone.
	Title      string            `json:"title"`
	Connection string            `json:"connection"`
	Names      map[string]string `json:"names" doc:"The labels of its fields and the names of its clients."`

	SignedAt  db.Time `json:"signedAt"`
	ExpiresAt db.Time `json:"expiresAt"`
	RevokedAt db.Time `json:"revokedAt,omitzero"`

	State     State `json:"state" enum:"active,paused,outdated,expired,revoked"`
	UsedToday int   `json:"usedToday"`
	Used      int   `json:"used"`
}

// Check reports terms that cannot be signed for a capability with the given arguments.
func (t Terms) Check(arguments []string) error {
	switch {
	case t.DailyCap < 1 || t.DailyCap > maxDailyCap:
		return fault.Invalid.New("the daily cap must be between 1 and %d", maxDailyCap)
	case t.Days < 1 || t.Days > maxDays:
		return fault.Invalid.New("a rule lasts between 1 and %d days", maxDays)
	case len(t.Fields) == 0 || len(t.Fields) > len(arguments):
		return fault.Invalid.New("name each field that the rule may set, once")
	case len(t.Conditions) > maxConditions:
		return fault.Invalid.New("a rule has at most %d conditions", maxConditions)
	}
	for _, field := range t.Fields {
		if !slices.Contains(arguments, field) {
			return fault.Invalid.New("%s has no argument %.100q", t.Capability, field)
		}
	}
	for _, condition := range t.Conditions {
		if err := condition.check(t.Fields); err != nil {
			return err
		}
	}
	return nil
}

func (c Condition) check(fields []string) error {
	tooLong := func(value string) bool { return utf8.RuneCountInString(value) > maxValueLength }
	switch {
	case !slices.Contains(fields, c.Field):
		return fault.Invalid.New("the condition on %.100q is not on one of the rule's fields", c.Field)
	case len(c.Values) == 0 || len(c.Values) > maxValues || slices.ContainsFunc(c.Values, tooLong):
		return fault.Invalid.New("the condition on %s needs 1 to %d values, of up to %d characters", c.Field, maxValues, maxValueLength)
	case len(c.Labels) != 0 && len(c.Labels) != len(c.Values) || slices.ContainsFunc(c.Labels, tooLong):
		return fault.Invalid.New("the condition on %s takes a short label for each value, or none", c.Field)
	case c.Operator == Is:
		return nil
	case c.Operator != AtMost && c.Operator != AtLeast:
		return fault.Invalid.New("the operator %.100q is not is, atMost or atLeast", c.Operator)
	case len(c.Values) > 1 || !plainNumber.MatchString(c.Values[0]):
		return fault.Invalid.New("the bound on %s must be one number, such as 1200.50", c.Field)
	}
	return nil
}

// Covers reports whether a write's arguments are within the terms. The client is
// the id of the token that proposed it, or empty.
func (t Terms) Covers(arguments map[string]any, client string) bool {
	for name := range arguments {
		if !slices.Contains(t.Fields, name) {
			return false
		}
	}
	return (client == "" || slices.Contains(t.Clients, client)) &&
		!slices.ContainsFunc(t.Conditions, func(c Condition) bool { return !c.holds(arguments[c.Field]) })
}

// plainNumber has no exponent, which could make a comparison take for ever.
var plainNumber = regexp.MustCompile(`^-?\d{1,100}(\.\d{1,100})?$`)

func (c Condition) holds(value any) bool {
	switch value.(type) {
	case string, json.Number, bool:
	default:
		return false
	}
	text := exact.Text(value)
	if c.Operator == Is {
		return slices.Contains(c.Values, text)
	}
	if !plainNumber.MatchString(text) {
		return false
	}
	order := decimal.RequireFromString(text).Cmp(decimal.RequireFromString(c.Values[0]))
	return order == 0 || order < 0 == (c.Operator == AtMost)
}
