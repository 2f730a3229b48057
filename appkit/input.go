package appkit

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/big"
	"reflect"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/countersign/countersign/appkit/k3wire"
)

// maxIssues keeps the answer to a long, wrong list short.
const maxIssues = 50

// checker collects what is wrong with an input. No message repeats a value, which may be sensitive.
type checker struct {
	*Call
	app    *App
	issues []k3wire.Issue
	// err is the database's, from looking up a reference.
	err error
}

func (k *checker) object(prefix string, fields []field, values map[string]any) {
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if fieldNamed(fields, name) == nil {
			k.add(prefix+name, k3wire.CodeInvalid, k.Say("没有这个字段。", "There is no such field."))
		}
	}
	for _, f := range fields {
		value := values[f.name]
		text, isText := value.(string)
		switch missing := value == nil || isText && strings.TrimSpace(text) == ""; {
		case missing && f.required && f.tag.Get("member") == "choose":
			k.choose(prefix+f.name, f, "")
		case missing && f.required:
			k.add(prefix+f.name, "required", k.Say("请填写「%s」。", "“%s” is required.", f.title()))
		case value != nil:
			k.value(prefix+f.name, f, value)
		}
	}
}

func (k *checker) add(path, code, message string) {
	if len(k.issues) < maxIssues {
		k.issues = append(k.issues, k3wire.Issue{Field: path, Code: code, Message: message})
	}
}

func (k *checker) value(path string, f field, value any) {
	if k.err != nil || len(k.issues) >= maxIssues {
		return
	}
	invalid := func(chinese, english string, args ...any) {
		k.add(path, k3wire.CodeInvalid, k.Say("「%s」"+chinese+"。", "“%s” "+english+".", append([]any{f.title()}, args...)...))
	}
	if !f.holds(value) {
		invalid("必须是 %s 类型", "must be of the type %s", f.jsonType())
		return
	}
	low, high := f.tag.Get("min"), f.tag.Get("max")
	switch value := value.(type) {
	case map[string]any:
		k.object(path+".", f.fields, value)
	case []any:
		for i, item := range value {
			k.value(fmt.Sprintf("%s.%d", path, i), *f.item, item)
		}
	case json.Number:
		if f.typ == reflect.TypeFor[Money]() {
			low, high = inUnits(low), inUnits(high)
		}
		if side := f.side(exactNumber(value.String())); side < 0 {
			invalid("不能小于 %s", "must be at least %s", low)
		} else if side > 0 {
			invalid("不能大于 %s", "must be at most %s", high)
		}
	case string:
		layout, isTime := timeLayouts[f.tag.Get("format")]
		_, timeErr := time.Parse(layout, value)
		switch side := f.side(big.NewRat(int64(utf8.RuneCountInString(value)), 1)); {
		case side < 0:
			invalid("至少要 %s 个字符", "is too short (the least is %s)", low)
		case side > 0:
			invalid("最多 %s 个字符", "is too long (the most is %s)", high)
		case isTime && timeErr != nil:
			invalid("的格式应如 %s", "must be written as in %s", time.Date(2030, 12, 31, 9, 0, 0, 0, time.UTC).Format(layout))
		case f.choices != nil && !slices.ContainsFunc(f.choices, func(choice Choice) bool { return choice.Value == value }):
			invalid("只能是 %s 之一", "must be one of %s", strings.Join(f.schema().Enum, ", "))
		default:
			k.reference(path, f, value)
		}
	}
}

var timeLayouts = map[string]string{"date": time.DateOnly, "datetime": time.RFC3339}

// holds reports whether a decoded value fits the field's Go type.
func (f field) holds(value any) bool {
	switch value := value.(type) {
	case map[string]any:
		return f.jsonType() == "object"
	case []any:
		return f.jsonType() == "array"
	case bool:
		return f.jsonType() == "boolean"
	case string:
		return f.jsonType() == "string" && storable(value)
	case json.Number:
		return json.Unmarshal([]byte(value), reflect.New(f.typ).Interface()) == nil && exactNumber(value.String()) != nil
	}
	return false
}

// side is negative below the field's min, and positive above its max.
func (f field) side(n *big.Rat) int {
	if low := exactNumber(f.tag.Get("min")); low != nil && n.Cmp(low) < 0 {
		return -1
	} else if high := exactNumber(f.tag.Get("max")); high != nil && n.Cmp(high) > 0 {
		return 1
	}
	return 0
}

// exactNumber returns nil for what is no number, or too vast to compare quickly.
func exactNumber(text string) *big.Rat {
	const maxDigits, maxExponent = 100, len("e-100")
	if at := strings.IndexAny(text, "eE"); len(text) > maxDigits || at >= 0 && len(text)-at > maxExponent {
		return nil
	}
	n, _ := new(big.Rat).SetString(text)
	return n
}

func inUnits(cents string) string {
	if n := exactNumber(cents); n != nil {
		return Money(n.Num().Int64()).String()
	}
	return ""
}

// reference checks an id of one of the app's own entities. Given a name instead, it offers the records of that name.
func (k *checker) reference(path string, f field, id string) {
	if e := k.app.entities[f.tag.Get("ref")]; e != nil {
		var record any
		if record, k.err = e.get(k.Call, id); k.err == nil && record == nil {
			k.choose(path, f, id)
		}
	}
}

// choose asks the member to pick among the values that match a name.
func (k *checker) choose(path string, f field, name string) {
	issue := k3wire.Issue{Field: path, Code: "choose", Severity: "choose", Message: k.Say("请选择「%s」。", "Choose “%s”.", f.title())}
	for _, choice := range f.choices {
		issue.Candidates = append(issue.Candidates, k3wire.Candidate{Value: encode(choice.Value), Label: choice.Label})
	}
	if e := k.app.entities[f.tag.Get("ref")]; e != nil && k.err == nil {
		if issue.Candidates, k.err = e.candidates(k.Call, name); len(issue.Candidates) == 0 {
			// Not not_found, which would say that the op's own record is gone.
			issue = e.notFound(k.Call, path)
			issue.Code = k3wire.CodeInvalid
		}
	}
	k.issues = append(k.issues, issue)
}
