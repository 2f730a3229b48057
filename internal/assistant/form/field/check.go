package field

import (
	"cmp"
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf16"

	"github.com/shopspring/decimal"

	"github.com/countersign/countersign/internal/assistant/form/source"
	"github.com/countersign/countersign/internal/exact"
	"github.com/countersign/countersign/internal/fault"
)

// mode says who gave the values.
type mode int

const (
	// drafted values are a member's. A number may still be the text that they typed.
	drafted mode = iota
	// prefilled values are the assistant's. They may leave out what is required.
	prefilled
)

var (
	amountForm     = regexp.MustCompile(`^-?\d+(\.\d+)?$`)
	maxSafeInteger = decimal.NewFromInt(1<<53 - 1)
)

// Check validates a draft, and returns the answer. It holds these fields alone, so
// a hidden field is left out by not passing it. Where there are issues, it holds the valid values.
func Check(fields []Field, draft Values) (Values, Issues) { return checkAll(fields, draft, drafted) }

// CheckPrefill validates what the assistant offers as a start. Nothing is required, and every name must be a field's.
func CheckPrefill(fields []Field, values Values) (Values, Issues) {
	answer, issues := checkAll(fields, values, prefilled)
	for _, name := range undeclared(fields, values) {
		issues[name] = *newIssue(Unknown)
	}
	return answer, issues
}

// Undeclared refuses a draft that has a value for which there is no field.
func Undeclared(fields []Field, draft Values) error {
	if names := undeclared(fields, draft); len(names) > 0 {
		return fault.Invalid.New("there is no field %.100q", names[0])
	}
	return nil
}

func undeclared(fields []Field, values Values) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(values)), func(name string) bool {
		return slices.ContainsFunc(fields, func(f Field) bool { return f.Name == name })
	})
}

func checkAll(fields []Field, values Values, by mode) (Values, Issues) {
	answer, issues := Values{}, Issues{}
	for _, f := range fields {
		var issue *Issue
		switch value, given := values[f.Name]; {
		case given && !f.isEmpty(value) && f.Type == LineItems:
			answer[f.Name], issue = f.checkLines(value, by, issues)
		case given && !f.isEmpty(value):
			answer[f.Name], issue = f.check(value, by)
		case f.Required && by == drafted:
			issue = newIssue(Required)
		case !f.Required && (f.Type == Checkbox || f.Type == Switch):
			answer[f.Name] = false
		}
		if issue != nil {
			issues[f.Name] = *issue
			delete(answer, f.Name)
		}
	}
	return answer, issues
}

func (f *Field) isEmpty(value any) bool {
	list, isList := value.([]any)
	return value == "" || isList && len(list) == 0 && (f.Type == LineItems || f.Type == Attachments)
}

// check returns a value in its one spelling, which counts only if there is no issue.
func (f *Field) check(value any, by mode) (any, *Issue) {
	text, isText := value.(string)
	_, isBool := value.(bool)
	switch f.Type {
	case Text, Textarea:
		return text, cmp.Or(unless(isText, NotText), f.checkText(text, by))
	case Number:
		number, ok := numberOf(value)
		if f.Integer && number.IsInteger() {
			number = number.Truncate(0)
		}
		return json.Number(source.Digits(number)), cmp.Or(unless(ok && (!isText || by == drafted), NotNumber),
			unless(!f.Integer || number.IsInteger() && !number.Abs().GreaterThan(maxSafeInteger), NotInteger), f.within(number.String()))
	case Money:
		amount, ok := source.Number(text)
		scale := int32(*f.Scale) //nolint:gosec // at most maxScale
		_, fits := source.Number(amount.StringFixed(scale))
		return amount.StringFixed(scale), cmp.Or(unless(ok && fits && amountForm.MatchString(text), NotAmount),
			unless(-amount.Exponent() <= scale, TooPrecise, strconv.Itoa(*f.Scale)), f.within(amount.String()))
	case Date:
		_, err := time.Parse(time.DateOnly, text)
		return text, cmp.Or(unless(err == nil, NotDate), f.within(text))
	case Select:
		if option, searched := f.searched(value); searched {
			// The assistant cannot put a label of its own on a value.
			return option.Value, unless(isText || by == drafted, NotOption)
		}
		return text, unless(slices.ContainsFunc(f.Options, func(o Option) bool { return o.Value == text }), NotOption)
	case Attachments:
		return f.checkFiles(value, by)
	case Checkbox:
		return value, cmp.Or(unless(isBool, NotBoolean), unless(value == true || !f.Required || by == prefilled, Required))
	default:
		return value, unless(isBool || f.Type == GroupToggle && text == "mixed", NotBoolean)
	}
}

func (f *Field) maxLength() int {
	switch {
	case f.MaxLength != nil:
		return *f.MaxLength
	case f.Type == Text:
		return defaultTextLength
	}
	return maxTextLength
}

// checkText counts in UTF-16 units, as a browser does.
func (f *Field) checkText(text string, by mode) *Issue {
	length, least := 0, *cmp.Or(f.MinLength, new(0))
	for _, r := range text {
		length += utf16.RuneLen(r)
	}
	return cmp.Or(unless(!f.Required || by == prefilled || strings.TrimSpace(text) != "", Required),
		unless(length >= least, TooShort, strconv.Itoa(least)), unless(length <= f.maxLength(), TooLong, strconv.Itoa(f.maxLength())))
}

func numberOf(value any) (decimal.Decimal, bool) {
	switch value := value.(type) {
	case json.Number:
		return source.Number(string(value))
	case string:
		return source.Number(strings.TrimSpace(value))
	}
	return decimal.Zero, false
}

// within checks a date or a number against the bounds, which are inclusive.
func (f *Field) within(value string) *Issue {
	beyond := func(raw json.RawMessage, side int, code Code) *Issue {
		if raw == nil {
			return nil
		}
		bound := exact.Text(decoded(raw))
		order := strings.Compare(value, bound)
		if f.Type != Date {
			order = decimal.RequireFromString(value).Cmp(decimal.RequireFromString(bound))
		}
		return unless(order != side, code, bound)
	}
	if f.Type == Date {
		return cmp.Or(beyond(f.Minimum, -1, TooEarly), beyond(f.Maximum, 1, TooLate))
	}
	return cmp.Or(beyond(f.Minimum, -1, TooSmall), beyond(f.Maximum, 1, TooLarge))
}

// checkLines adds the issues of each line's fields, as lines.0.amount.
func (f *Field) checkLines(value any, by mode, issues Issues) (any, *Issue) {
	lines, isList := value.([]any)
	if issue := cmp.Or(unless(isList, NotList), unless(len(lines) <= f.MaxItems, TooMany, strconv.Itoa(f.MaxItems))); issue != nil {
		return nil, issue
	}
	answers, valid := make([]any, len(lines)), true
	for i, line := range lines {
		values, isObject := line.(Values)
		if !isObject || len(undeclared(f.Fields, values)) > 0 {
			return nil, newIssue(NotList)
		}
		var found Issues
		answers[i], found = checkAll(f.Fields, values, by)
		for name, issue := range found {
			issues[f.Name+"."+strconv.Itoa(i)+"."+name], valid = issue, false
		}
	}
	return answers, cmp.Or(unless(len(lines) >= f.MinItems || by == prefilled, TooFew, strconv.Itoa(f.MinItems)), unless(valid, BadLines))
}
