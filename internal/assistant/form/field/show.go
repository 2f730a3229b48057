package field

import (
	"cmp"
	"slices"
	"strings"

	"github.com/countersign/countersign/internal/exact"
)

var (
	englishWords = map[string]string{"true": "Yes", "false": "No", "mixed": "Partly"}
	chineseWords = map[string]string{"true": "是", "false": "否", "mixed": "部分启用"}
)

// Show words a valid draft or answer for a summary: an option by its label, money with its currency.
func (f *Field) Show(value any, locale string) string {
	if value == nil || f.isEmpty(value) {
		return ""
	}
	var parts []string
	switch f.Type {
	case Money, Number:
		if canonical, issue := f.check(value, drafted); issue == nil {
			value = canonical
		}
		return strings.TrimSpace(exact.Text(value) + " " + f.Currency)
	case Select:
		if option, searched := f.searched(value); searched {
			return cmp.Or(option.Label, option.Value)
		} else if at := slices.IndexFunc(f.Options, func(o Option) bool { return o.Value == option.Value }); at >= 0 {
			return f.Options[at].Label
		}
	case Checkbox, Switch, GroupToggle:
		if strings.HasPrefix(locale, "zh") {
			return chineseWords[exact.Text(value)]
		}
		return englishWords[exact.Text(value)]
	case Attachments:
		for _, file := range f.Files(value) {
			parts = append(parts, file.Name)
		}
		return strings.Join(parts, ", ")
	case LineItems:
		lines, _ := value.([]any)
		for _, line := range lines {
			values, _ := line.(Values)
			parts = append(parts, strings.Join(Summary(f.Fields, values, locale), ", "))
		}
		return strings.Join(parts, "; ")
	default:
	}
	return exact.Text(value)
}

// Summary gives "label: value" for each field that has a value.
func Summary(fields []Field, values Values, locale string) (lines []string) {
	for _, f := range fields {
		if shown := f.Show(values[f.Name], locale); shown != "" {
			lines = append(lines, f.Label+": "+shown)
		}
	}
	return lines
}
