package catalog

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"github.com/countersign/countersign/internal/exact"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/gate/sieve"
)

const (
	maxLabelLength    = 24
	maxReportedFaults = 8
	maxFaultLength    = 300
)

// The refusals of arguments.
var (
	ErrArguments      = fault.Define("invalid_arguments", http.StatusUnprocessableEntity)
	ErrRedactedFilter = fault.Define("redacted_filter", http.StatusForbidden)
)

// Input checks and completes the arguments of one capability.
type Input struct {
	// Schema is what callers see: without the scope parameter, and without
	// arguments that would filter by a redacted field.
	Schema json.RawMessage
	// Names lists the arguments in the order that the schema gives them.
	Names []string

	validator    *jsonschema.Schema
	properties   map[string]any
	open         bool
	unsearchable *sieve.Redaction

	scopeParameter string
	// scoped holds the schema of each argument that is the scope parameter, and
	// scopedInBody that of the parameter within a whole body or its elements.
	scoped       map[string]any
	scopedInBody any
	// scopeOptional says that the parameter may be left out, and the reply sieved in its place.
	scopeOptional bool
}

func newInput(text json.RawMessage, scope Scope, unsearchable *sieve.Redaction) (*Input, error) {
	root, err := readSchema(text)
	if err != nil {
		return nil, err
	}
	in := &Input{properties: properties(root), unsearchable: unsearchable, scopeParameter: scope.Parameter,
		open: root["additionalProperties"] != false && root["unevaluatedProperties"] != false, scoped: map[string]any{},
		scopeOptional: scope.Records != ""}
	if in.validator, err = compileSchema(root); err != nil {
		return nil, err
	}
	shown, _ := readSchema(text) // a second copy, to cut from
	for name, property := range in.properties {
		if in.isScopeParameter(name) {
			in.scoped[name] = property
			in.scopeOptional = !removeProperty(shown, name) && in.scopeOptional
		} else if unsearchable.Selects(name) && removeProperty(shown, name) {
			return nil, fmt.Errorf("the argument %s is required, but would filter by a redacted field", name)
		}
	}
	if scope.Parameter != "" {
		body := properties(shown)["body"]
		if allowsType(body, "array") {
			body = keyword(body, "items")
		}
		in.scopedInBody = properties(body)[scope.Parameter]
		in.scopeOptional = !removeProperty(body, scope.Parameter) && in.scopeOptional
		if len(in.scoped) == 0 && in.scopedInBody == nil {
			return nil, fmt.Errorf("the scope parameter %q is not one of the operation's arguments (%s)", scope.Parameter,
				strings.Join(slices.Sorted(maps.Keys(in.properties)), ", "))
		}
	}
	if scope.Kind == ScopeTeam && !in.takesList() && !in.scopeOptional {
		return nil, fmt.Errorf("a team does not fit the scope parameter %q: it must take a list, or be optional beside records and an ownerField", scope.Parameter)
	}
	in.Schema, in.Names = exact.EncodeLike(shown, text), exact.Keys(text, "properties")
	return in, nil
}

// WireName returns an argument's name without the prefix that it got by colliding with another.
func (in *Input) WireName(name string) string {
	location, bare, _ := strings.Cut(name, "_")
	locations := []string{"path", "query", "body"}
	if slices.Contains(locations, location) && slices.ContainsFunc(locations, func(other string) bool {
		return other != location && in.properties[other+"_"+bare] != nil
	}) {
		return bare
	}
	return name
}

// isScopeParameter ignores case, as many servers do.
func (in *Input) isScopeParameter(name string) bool {
	return in.scopeParameter != "" &&
		(strings.EqualFold(name, in.scopeParameter) || strings.EqualFold(in.WireName(name), in.scopeParameter))
}

func (in *Input) accepts(name string) bool { return in.open || in.properties[name] != nil }

// Scoped reports whether the gate fills an argument.
func (in *Input) Scoped(name string) bool { return in.scoped[name] != nil }

// Unscoped returns a caller's arguments without those that the gate would replace.
func (in *Input) Unscoped(arguments json.RawMessage) json.RawMessage {
	value, _ := exact.Decode(arguments) // what cannot be read is refused later
	given, _ := value.(map[string]any)
	count := len(given)
	if maps.DeleteFunc(given, func(name string, _ any) bool { return in.isScopeParameter(name) }); len(given) == count {
		return arguments
	}
	return exact.EncodeLike(given, arguments)
}

// Label returns an argument's name for people: its title, or else a short description.
func (in *Input) Label(name string) string {
	for _, source := range []string{"title", "description"} {
		label, _ := keyword(in.properties[name], source).(string)
		if label = strings.TrimSpace(label); label != "" && (source == "title" || utf8.RuneCountInString(label) <= maxLabelLength) {
			return label
		}
	}
	return in.WireName(name)
}

// Complete puts the owners' identities wherever the scope parameter goes, whatever
// the caller put there, and then validates the arguments. Messages quote no value
// of a field that secret hides.
func (in *Input) Complete(arguments map[string]any, owners []string, secret *sieve.Redaction) error {
	maps.DeleteFunc(arguments, func(name string, _ any) bool { return in.isScopeParameter(name) })
	for name, value := range arguments {
		if in.unsearchable.Probes(name, value) {
			return ErrRedactedFilter.New("%.100s would filter or sort by a redacted field", name)
		}
	}
	owners, err := in.ownersToSend(owners)
	if err != nil {
		return err
	}
	for name, property := range in.scoped {
		setOwners(arguments, name, property, owners)
	}
	if in.scopedInBody != nil {
		in.fillBody(arguments["body"], owners)
	}
	if !reasonableNumbers(arguments) {
		return ErrArguments.New("a number has more than 100 digits, or an exponent of more than three")
	}
	if invalid, ok := errors.AsType[*jsonschema.ValidationError](in.validator.Validate(arguments)); ok {
		faults := describe(nil, invalid, secret)
		slices.Sort(faults)
		return ErrArguments.New("%s", strings.Join(faults[:min(len(faults), maxReportedFaults)], "; "))
	}
	return nil
}

func (in *Input) fillBody(body any, owners []string) {
	switch body := body.(type) {
	case []any:
		for _, element := range body {
			in.fillBody(element, owners)
		}
	case map[string]any:
		maps.DeleteFunc(body, func(name string, _ any) bool { return strings.EqualFold(name, in.scopeParameter) })
		setOwners(body, in.scopeParameter, in.scopedInBody, owners)
	}
}

var wholeNumber = regexp.MustCompile(`^-?(0|[1-9][0-9]*)$`)

func setOwners(object map[string]any, name string, schema any, owners []string) {
	switch {
	case len(owners) == 0:
	case allowsType(schema, "array"):
		list := make([]any, len(owners))
		for i, owner := range owners {
			list[i] = identityAs(keyword(schema, "items"), owner)
		}
		object[name] = list
	default:
		object[name] = identityAs(schema, owners[0])
	}
}

func identityAs(schema any, identity string) any {
	if (allowsType(schema, "integer") || allowsType(schema, "number")) && wholeNumber.MatchString(identity) {
		return json.Number(identity)
	}
	return identity
}

// reasonableNumbers keeps the validator, which computes exactly, from expanding 1e999999.
func reasonableNumbers(value any) bool {
	switch value := value.(type) {
	case json.Number:
		_, exponent, _ := strings.Cut(strings.ToLower(string(value)), "e")
		return len(value) <= 100 && len(strings.TrimLeft(exponent, "+-")) <= 3
	case []any:
		return !slices.ContainsFunc(value, func(element any) bool { return !reasonableNumbers(element) })
	case map[string]any:
		for _, child := range value {
			if !reasonableNumbers(child) {
				return false
			}
		}
	}
	return true
}

var english = message.NewPrinter(language.English)

func describe(faults []string, invalid *jsonschema.ValidationError, secret *sieve.Redaction) []string {
	// Listed one by one, the faults of alternatives would read as if all had to be mended.
	if _, either := invalid.ErrorKind.(*kind.AnyOf); either && len(invalid.Causes) > 1 {
		var options []string
		for _, cause := range invalid.Causes[:min(len(invalid.Causes), maxReportedFaults)] {
			options = append(options, strings.Join(describe(nil, cause, secret), " and "))
		}
		return append(faults, fmt.Sprintf("must meet one of the alternatives: %.*s", 2*maxFaultLength, strings.Join(options, ", or ")))
	}
	for _, cause := range invalid.Causes {
		faults = describe(faults, cause, secret)
	}
	if len(invalid.Causes) > 0 {
		return faults
	}
	text := fmt.Sprintf("%.*s", maxFaultLength, invalid.ErrorKind.LocalizedString(english))
	if slices.ContainsFunc(invalid.InstanceLocation, secret.Hides) {
		text = "does not meet the schema's " + strings.Join(invalid.ErrorKind.KeywordPath(), " ")
	}
	if len(invalid.InstanceLocation) > 0 {
		text = strings.Join(invalid.InstanceLocation, ".") + ": " + text
	}
	return append(faults, text)
}
