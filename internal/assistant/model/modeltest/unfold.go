package modeltest

import (
	"maps"
	"regexp"

	"github.com/countersign/countersign/internal/exact"
)

// Unfold reads JSON as a model is told to, and returns it with its tables as lists again and its keys sorted.
func Unfold(text string) string {
	value, err := exact.Decode([]byte(text))
	if err != nil {
		return text
	}
	return string(exact.Encode(unfold(value)))
}

var (
	guarded  = regexp.MustCompile(`^\$(\$+rows)$`)
	pathStep = regexp.MustCompile(`(?s)\.((?:\\.|[^.\\])*)`)
	escaped  = regexp.MustCompile(`\\(.)`)
)

func unfold(value any) any {
	switch value := value.(type) {
	case []any:
		list := make([]any, len(value))
		for i, element := range value {
			list[i] = unfold(element)
		}
		return list
	case object:
		if value["$rows"] != nil {
			return unfold(records(value))
		}
		fields := object{}
		for name, field := range value {
			fields[guarded.ReplaceAllString(name, "$1")] = unfold(field)
		}
		return fields
	}
	return value
}

func records(table object) (list []any) {
	columns := table["$columns"].([]any)
	each, _ := table["$each"].(object)
	for _, row := range table["$rows"].([]any) {
		byPath, record := object{}, object{}
		maps.Copy(byPath, each)
		for i, cell := range row.([]any) {
			if i < len(columns) {
				byPath[columns[i].(string)] = cell
			} else {
				maps.Copy(byPath, cell.(object))
			}
		}
		for path, cell := range byPath {
			place(record, pathStep.FindAllStringSubmatch("."+path, -1), cell)
		}
		list = append(list, record)
	}
	return list
}

func place(record object, steps [][]string, cell any) {
	name := escaped.ReplaceAllString(steps[0][1], "$1")
	if len(steps) == 1 {
		record[name] = cell
		return
	}
	if record[name] == nil {
		record[name] = object{}
	}
	place(record[name].(object), steps[1:], cell)
}
