package k3

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/countersign/countersign/appkit/k3wire"
	"github.com/countersign/countersign/internal/exact"
	"github.com/countersign/countersign/internal/system/outbound"
)

const (
	maxReviewBytes   = 200
	maxNoteLength    = 60
	maxAcceptedTypes = 8
	maxUploadBytes   = 64 << 20
)

var (
	opName      = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9_.-]{0,99}$`)
	placeholder = regexp.MustCompile(`\{([^{}]*)\}`)
)

func (r *reader) checkOps() {
	r.need(r.Level < 3 || len(r.Ops) > 0, "ops", "is needed at level 3")
	r.need(r.OpsAPI != "" || r.Level < 3 && len(r.Ops) == 0, "opsApi", "is needed at level 3, and for any op")
	_, err := outbound.ParseURL(r.OpsAPI)
	r.need(r.OpsAPI == "" || (err == nil || isRoute(r.OpsAPI)) && !strings.ContainsAny(r.OpsAPI, "?#{}"), "opsApi", "must be an address or a path, without a query")
	codes := map[string]bool{}
	for _, entity := range r.Entities {
		codes[listCode(entity.Type)], codes[getCode(entity.Type)] = true, true
	}
	for _, name := range slices.Sorted(maps.Keys(r.Ops)) {
		path := member("ops", name)
		r.need(opName.MatchString(name), path, "an op's name is a letter and up to 99 letters, digits, . _ and -")
		r.need(!codes[opCode(name)], path, "would have the same code as another capability: %s", opCode(name))
		codes[opCode(name)] = true
		r.checkOp(path, r.Ops[name])
	}
}

func (r *reader) checkOp(path string, op k3wire.Op) {
	r.need(r.Entity(op.Entity) != nil, path+".entity", undeclaredEntityFault, op.Entity)
	r.oneOf(path+".kind", op.Kind, "create", "update", "delete", "action")
	r.oneOf(path+".interaction", op.Interaction, "", "draft", "action", "direct")
	if !slices.Contains([]string{"", "low", "high"}, op.Risk) {
		r.warn(path+".risk", "%q is not low or high, and is taken for high", op.Risk)
	}
	r.need(op.Kind != "delete" || op.Risk == "high" || !op.Draftable(), path+".risk", "a delete must be high-risk, or not agentDraftable")
	if op.Interaction == "direct" && r.need(drafted(op) && op.Risk != "high" && !intervenes(op), path+".interaction", "direct needs a create or update without high risk or an intervention") {
		r.warn(path+".interaction", "direct is treated as draft")
	}
	input := inputOf(op)
	if !r.need(input["type"] == "object", path+".input", `must be a schema with "type": "object"`) {
		return
	}
	input.walk(path+".input", "", r.checkAnnotations)
	for _, check := range r.checkSchema {
		err := check(exact.Encode(input))
		r.need(err == nil, path+".input", "%v", err)
	}
	// The protocol leaves these unchecked, but a misspelt name would let the assistant fill the real field.
	for key, names := range map[string][]string{"intervention.choose": op.Intervention.Choose, "intervention.input": op.Intervention.Input} {
		for i, name := range names {
			r.need(input.property(name) != nil, element(member(path, key), i), "%q is not one of the input's properties", name)
		}
	}
	for i, name := range op.InputOrder {
		if input.property(name) == nil {
			r.warn(element(path+".inputOrder", i), "%q is not one of the input's properties, and is ignored", name)
		}
	}
	if op.Review != "" {
		r.need(isRoute(op.Review) && readable(op.Review) && len(op.Review) <= maxReviewBytes, path+".review", "must start with one /, fit %d bytes, and hold no ? or #", maxReviewBytes)
	}
	for _, match := range placeholder.FindAllStringSubmatch(op.Review, -1) {
		r.need(match[1] == "target" || input.property(match[1]) != nil, path+".review", "%s is neither {target} nor one of the input's properties", match[0])
	}
}

func (r *reader) checkAnnotations(path, name string, s schema) {
	// An annotation that is absent has no fault.
	need := func(key string, ok bool, format string, args ...any) {
		r.need(ok || s[key] == nil, member(path, key), format, args...)
	}
	values, _ := s["enum"].([]any)
	labels := texts(s["x-enumLabels"])
	need("x-enumLabels", len(labels) == len(values) && labels != nil, "needs one label, not empty, for each enum value")
	app, entity, foreign := strings.Cut(exact.Text(s["x-ref"]), "/")
	if !foreign {
		app, entity = r.ID, app
	}
	need("x-ref", r.Entity(entity) != nil || app != r.ID && identifier.MatchString(app) && identifier.MatchString(entity), "must be a declared entity, or app/entity")
	if format := s["x-format"]; format != nil {
		r.oneOf(member(path, "x-format"), exact.Text(format), "text", "markdown", "date", "datetime", "money")
		need("x-format", format != "money" || s.allows("integer"), "money is in cents, and needs the type integer")
	}
	for _, key := range []string{"x-unit", "x-emptyMeans"} {
		note, _ := s[key].(string)
		need(key, note != "" && utf8.RuneCountInString(note) <= maxNoteLength, "must be a text of 1 to %d characters", maxNoteLength)
	}
	need("x-sensitive", s["x-sensitive"] == false || s["x-sensitive"] == true && fieldName.MatchString(name), "must be true or false, on a property with a plain name")
	isFile, accepted := s["x-ref"] == "storage/file", texts(s["x-accept"])
	if isFile {
		r.warn(member(path, "x-ref"), "Countersign keeps no files for apps, so this takes only the id of one that the app has already")
	}
	need("x-accept", isFile && len(accepted) >= 1 && len(accepted) <= maxAcceptedTypes, `needs 1 to %d media types, and the x-ref "storage/file"`, maxAcceptedTypes)
	number, _ := s["x-maxBytes"].(json.Number)
	size, err := number.Int64()
	need("x-maxBytes", isFile && err == nil && size > 0 && size <= maxUploadBytes, `is at most %d MiB, and needs the x-ref "storage/file"`, maxUploadBytes>>20)
}

// texts returns a list's strings, or nil unless all are strings with something in them.
func texts(value any) (all []string) {
	list, _ := value.([]any)
	for _, each := range list {
		text, _ := each.(string)
		if text == "" {
			return nil
		}
		all = append(all, text)
	}
	return all
}
