package field

import (
	"cmp"
	"encoding/json"
	"maps"
	"regexp"
	"slices"

	"github.com/countersign/countersign/internal/assistant/form/source"
	"github.com/countersign/countersign/internal/exact"
)

const (
	maxLabel          = 120
	maxHelp           = 2000
	maxPlaceholder    = 200
	maxTextLength     = 20_000
	defaultTextLength = 2000
	maxOptions        = 100
	maxDependencies   = 100
	maxScale          = 4
	defaultScale      = 2
	maxLineFields     = 20
	maxLines          = 200
	maxFiles          = 20
)

var (
	common = []string{"name", "type", "label", "required", "help", "dependsOn", "visibleWhen"}
	// attributes are those that each type has besides the common ones.
	attributes = map[Type][]string{
		Text:     {"placeholder", "minLength", "maxLength"},
		Textarea: {"placeholder", "minLength", "maxLength"},
		Number:   {"minimum", "maximum", "integer"},
		Money:    {"currency", "scale", "minimum", "maximum"},
		Date:     {"minimum", "maximum"},
		Select:   {"options", "optionsFrom"},
		Checkbox: nil, Switch: nil, GroupToggle: nil,
		LineItems:   {"fields", "minItems", "maxItems"},
		Attachments: {"accept", "maxItems"},
	}
	currencyCode = regexp.MustCompile(`^[A-Z]{3}$`)
	acceptedKind = regexp.MustCompile(`^(\.[a-z0-9]{1,16}|[a-z]{1,20}/(\*|[a-z0-9.+-]{1,100}))$`)
)

// Reader reads the fields of one template.
type Reader struct {
	// Step is the id of the step being read, by which later fields name its fields.
	Step string
	// Declared holds the fields read so far, as step.field.
	Declared map[string]bool
	// Without names the types and attributes that this kind of template cannot have.
	Without []string
	// MaxOptions lowers the limit on a select's options.
	MaxOptions int
}

// Read reads one step's fields.
func (r *Reader) Read(nodes []*source.Node) []Field {
	if r.Declared == nil {
		r.Declared = map[string]bool{}
	}
	fields, named := make([]Field, len(nodes)), map[string]bool{}
	for i, node := range nodes {
		fields[i] = r.read(node)
		name := fields[i].Name
		if named[name] && name != "" {
			node.Get("name").Errorf("there is already a field named %s", name)
		}
		named[name], r.Declared[r.Step+"."+name] = true, true
	}
	return fields
}

func (r *Reader) allowed(names []string) []string {
	return slices.DeleteFunc(names, func(name string) bool { return slices.Contains(r.Without, name) })
}

func (r *Reader) read(n *source.Node) Field {
	n.Key = "the field"
	var types []string
	for _, t := range slices.Sorted(maps.Keys(attributes)) {
		types = append(types, string(t))
	}
	f := Field{Name: n.Need("name").Identifier(), Type: Type(n.Need("type").OneOf(r.allowed(types)...)),
		Label: n.Need("label").Display(1, maxLabel), Required: n.Get("required").Bool(), Help: n.Get("help").Display(0, maxHelp)}
	if f.Type == "" {
		n.Entries(len(common) + maxOptions) // which keys it takes is not known, but it must be a map
		return f
	}
	n.Key = "a field of type " + string(f.Type)
	n.Only(r.allowed(slices.Concat(common, attributes[f.Type]))...)
	if !slices.Contains(r.Without, "dependsOn") {
		f.DependsOn = n.Get("dependsOn").Distinct(1, maxDependencies, r.reference)
		if when := n.Get("visibleWhen").Only("field", "equals"); when != nil {
			f.VisibleWhen = &Condition{r.reference(when.Need("field")), when.Need("equals").Scalar()}
		}
	}
	switch f.Type {
	case Text, Textarea:
		f.Placeholder = n.Get("placeholder").Display(0, maxPlaceholder)
		f.MinLength, f.MaxLength = optional(n.Get("minLength"), maxTextLength), optional(n.Get("maxLength"), maxTextLength)
		if f.MinLength != nil && *f.MinLength > f.maxLength() {
			n.Get("minLength").Errorf("minLength is above the greatest length, %d", f.maxLength())
		}
	case Money:
		f.Currency = n.Need("currency").Match(currencyCode, "three capital letters, such as CNY")
		f.Scale = cmp.Or(optional(n.Get("scale"), maxScale), new(defaultScale))
		f.readBounds(n)
	case Number, Date:
		f.Integer = n.Get("integer").Bool()
		f.readBounds(n)
	case Select:
		r.readOptions(&f, n)
	case LineItems:
		inner := Reader{MaxOptions: r.MaxOptions, Without: append([]string{"dependsOn", "visibleWhen", string(LineItems), string(Attachments)}, r.Without...)}
		f.Fields = inner.Read(n.Need("fields").List(1, maxLineFields))
		f.MinItems, f.MaxItems = n.Get("minItems").Int(0, maxLines), cmp.Or(n.Get("maxItems").Int(1, maxLines), maxLines)
		if f.MinItems > f.MaxItems {
			n.Get("minItems").Errorf("minItems is above maxItems")
		}
	case Attachments:
		f.MaxItems = cmp.Or(n.Get("maxItems").Int(1, maxFiles), maxFiles)
		f.Accept = n.Get("accept").Distinct(1, maxFiles, func(kind *source.Node) string {
			return kind.Match(acceptedKind, "a media type or an ending in small letters, such as image/* or .pdf")
		})
	default:
	}
	return f
}

func optional(n *source.Node, most int) *int {
	if n == nil {
		return nil
	}
	return new(n.Int(0, most))
}

func (r *Reader) reference(n *source.Node) string {
	name := n.Text(1, 2*maxLabel)
	if name != "" && !r.Declared[name] {
		n.Errorf("%q is not a field declared before this one; name it as step.field, such as %s.kind", name, r.Step)
	}
	return name
}

// readBounds takes as a bound whatever the field would take as a value.
func (f *Field) readBounds(n *source.Node) {
	unbounded := Field{Type: f.Type, Scale: f.Scale}
	read := func(bound *source.Node) json.RawMessage {
		if _, issue := unbounded.check(bound.Value(), prefilled); bound == nil || issue == nil {
			return bound.JSON()
		}
		examples := map[Type]string{Number: "a number", Money: `an amount in quotes within the field's scale, such as "100"`, Date: "a date such as 2027-01-31"}
		bound.Errorf("%s must be %s", bound.Key, examples[f.Type])
		return nil
	}
	f.Minimum, f.Maximum = read(n.Get("minimum")), read(n.Get("maximum"))
	if f.Minimum != nil && f.within(exact.Text(decoded(f.Minimum))) != nil {
		n.Get("minimum").Errorf("minimum is above maximum")
	}
}

func (r *Reader) readOptions(f *Field, n *source.Node) {
	if from := n.Get("optionsFrom"); from != nil {
		n.Get("options").Errorf("give either options or optionsFrom")
		f.OptionsFrom = readLookup(from)
		return
	}
	n.Need("options").Distinct(1, cmp.Or(r.MaxOptions, maxOptions), func(entry *source.Node) string {
		entry.Only("label", "value")
		option := Option{Label: entry.Need("label").Display(1, maxLabel), Value: entry.Need("value").Text(1, maxLabel)}
		f.Options = append(f.Options, option)
		return option.Value
	})
}
