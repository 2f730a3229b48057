package field

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/countersign/countersign/internal/assistant/form/source"
	"github.com/countersign/countersign/internal/exact"
	"github.com/countersign/countersign/internal/fault"
)

const (
	maxFound       = 100
	maxOptionBytes = 1000
)

var (
	capabilityName = regexp.MustCompile(`^[A-Za-z][\w.-]{0,179}$`)
	propertyPath   = regexp.MustCompile(`^[^.\s$\[\]]+(\.[^.\s\[\]]+)*$`)
)

// Lookup takes a select's options from a read capability, which is called as the member.
type Lookup struct {
	Capability string          `json:"capability"`
	Search     string          `json:"search,omitempty" doc:"The argument that takes what the member types."`
	Arguments  json.RawMessage `json:"arguments,omitempty"`
	Records    string          `json:"records,omitempty" doc:"Where the result has its list, such as data.items."`
	Value      string          `json:"value"`
	Label      string          `json:"label"`
	Detail     string          `json:"detail,omitempty"`
}

func readLookup(n *source.Node) *Lookup {
	n.Only("capability", "search", "arguments", "records", "value", "label", "detail")
	path := func(n *source.Node) string {
		return n.Match(propertyPath, "the name of a property, or names with dots between")
	}
	n.Get("arguments").Entries(maxOptions)
	return &Lookup{Capability: n.Need("capability").Match(capabilityName, "the code of a capability"), Search: n.Get("search").Text(1, maxLabel),
		Arguments: n.Get("arguments").JSON(), Records: path(n.Get("records")), Value: path(n.Need("value")), Label: path(n.Need("label")), Detail: path(n.Get("detail"))}
}

// Input returns the arguments of the read for what the member typed.
func (l *Lookup) Input(query string) json.RawMessage {
	arguments, given := decoded(l.Arguments).(Values)
	if !given {
		arguments = Values{}
	}
	if query = strings.TrimSpace(query); l.Search != "" && query != "" {
		arguments[l.Search] = query
	}
	return exact.Encode(arguments)
}

// Options reads the options from the read's result. Where the system cannot search, it keeps those that hold the query.
func (l *Lookup) Options(result json.RawMessage, query string) ([]Option, error) {
	all, err := l.All(result)
	options, query := []Option{}, strings.ToLower(strings.TrimSpace(query))
	for _, option := range all {
		matches := l.Search != "" || strings.Contains(strings.ToLower(option.Label+"\n"+option.Value+"\n"+option.Detail), query)
		if matches && len(options) < maxFound && !slices.ContainsFunc(options, func(o Option) bool { return o.Value == option.Value }) {
			options = append(options, option)
		}
	}
	return options, err
}

// All returns an option for each of the result's records that has a value.
func (l *Lookup) All(result json.RawMessage) (options []Option, err error) {
	found := at(decoded(result), l.Records)
	records, isList := found.([]any)
	if !isList && found != nil {
		return nil, fault.Invalid.New("%s gave no list of records at %s; correct optionsFrom.records", l.Capability, cmp.Or(l.Records, "the top of its result"))
	}
	for _, record := range records {
		option := Option{Value: exact.Text(at(record, l.Value))}
		option.Label = cmp.Or(exact.Text(at(record, l.Label)), option.Value)
		if l.Detail != "" {
			option.Detail = exact.Text(at(record, l.Detail))
		}
		if option.Value != "" {
			options = append(options, option)
		}
	}
	return options, nil
}

// Pick is the draft of a select whose options are searched.
type Pick struct {
	*Lookup
	// Name is the field's, as [Issues] have it.
	Name, Value string
	// Searches may find the value again. The first is what found it, if the draft says.
	Searches []string
}

// Picks lists the searched options in a draft, also those within line items.
func Picks(fields []Field, draft Values) (picks []Pick) {
	for _, f := range fields {
		if option, searched := f.searched(draft[f.Name]); searched {
			searches := []string{cmp.Or(option.Label, option.Value), option.Value, ""}
			if query, told := at(draft[f.Name], "query").(string); told {
				searches = slices.Insert(searches, 0, query)
			}
			picks = append(picks, Pick{f.OptionsFrom, f.Name, option.Value, searches})
		}
		lines, _ := draft[f.Name].([]any)
		for i, line := range lines {
			values, _ := line.(Values)
			for _, pick := range Picks(f.Fields, values) {
				pick.Name = f.Name + "." + strconv.Itoa(i) + "." + pick.Name
				picks = append(picks, pick)
			}
		}
	}
	return picks
}

func at(value any, path string) any {
	for name := range strings.FieldsFuncSeq(path, func(r rune) bool { return r == '.' }) {
		object, _ := value.(Values)
		value = object[name]
	}
	return value
}

// searched reads the draft of a select with a look-up: a value, or the option that the member picked.
func (f *Field) searched(draft any) (option Option, ok bool) {
	if picked, isObject := draft.(Values); isObject {
		option.Label, _ = picked["label"].(string)
		draft = picked["value"]
	}
	option.Value, _ = draft.(string)
	return option, f.OptionsFrom != nil && option.Value != "" && len(option.Value) <= maxOptionBytes
}
