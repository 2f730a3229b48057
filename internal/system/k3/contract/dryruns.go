package contract

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/countersign/countersign/appkit/k3wire"
	"github.com/countersign/countersign/internal/exact"
)

var dryRunChecks = []check{
	{id: "examples", title: "Each op has an example", needed: true, test: func(r *run) error {
		if len(r.manifest.Ops) == 0 {
			return errors.New("the manifest declares no op")
		}
		return each(r.ops(), func(o op) error {
			if !exact.IsObject(o.Example) {
				return fmt.Errorf("%s has none", o.name)
			}
			return nil
		})
	}},
	{id: "titles", title: "Fields have titles, enums have labels, and references resolve", test: eachOp(func(r *run, o op) error {
		return r.checkTitles("input", o.schema())
	})},
	{id: "dry-run-writes-nothing", title: "A dry-run changes no record", needed: true, test: writingNothing(eachOp(func(r *run, o op) error {
		return r.post(r.dryRun(o, o.Example)).err
	}))},
	{id: "dry-run", title: "A dry-run gives the record, its version and the changes", needed: true, test: eachOp(func(r *run, o op) error {
		_, err := r.preview(o)
		return err
	})},
	{id: "dry-run-steady", title: "Two dry-runs of an unchanged record agree", test: eachOp(checkSteady)},
	{id: "redacted-texts", title: "No summary, consequence or issue repeats a redacted value", test: eachOp(checkRedactedTexts)},
	{id: "digest", title: "The digest is of the canonical input", test: eachOp(checkDigest)},
	{id: "unknown-op", title: "An unknown op is 404", test: func(r *run) error {
		o := r.ops()[0]
		o.name = "contractTestOp"
		return r.post(r.dryRun(o, o.Example)).wantRefusal(http.StatusNotFound)
	}},
}

type schema struct {
	Title      string
	Properties map[string]schema
	Items      *schema
	Required   []string
	Enum       []json.RawMessage
	Labels     []string `json:"x-enumLabels"`
	Ref        string   `json:"x-ref"`
}

func (o op) schema() (s schema) {
	_ = json.Unmarshal(o.Input, &s) // keywords in other forms are passed over
	return s
}

func (r *run) checkTitles(path string, s schema) error {
	ref := strings.TrimPrefix(s.Ref, r.manifest.ID+"/")
	switch {
	case len(s.Labels) != len(s.Enum):
		return fmt.Errorf("%s needs x-enumLabels", path)
	case ref != "" && !strings.Contains(ref, "/") && r.manifest.Entity(ref) == nil:
		return fmt.Errorf("%s refers to %q, which is no entity", path, s.Ref)
	case s.Items != nil:
		return r.checkTitles(path+"[]", *s.Items)
	}
	return each(slices.Sorted(maps.Keys(s.Properties)), func(name string) error {
		if s.Properties[name].Title == "" {
			return fmt.Errorf("%s.%s needs a title", path, name)
		}
		return r.checkTitles(path+"."+name, s.Properties[name])
	})
}

// idIn returns the record's id in a reference to one of an op's entity.
func (r *run) idIn(o op, ref string) (id string, ok bool) {
	id, ok = strings.CutPrefix(ref, k3wire.Ref(r.manifest.ID, o.Entity, ""))
	id, _ = url.PathUnescape(id) // a faulty escape leaves it empty
	return id, ok && id != ""
}

// preview dry-runs an op's example, which must be ready to apply.
func (r *run) preview(o op) (k3wire.Result, error) {
	result, err := r.post(r.dryRun(o, o.Example)).result()
	if err != nil {
		return result, err
	}
	for _, issue := range result.Issues {
		if issue.Severity != "warning" {
			return result, fmt.Errorf("the example is not valid: %s", issue.Message)
		}
	}
	_, named := r.idIn(o, result.Ref)
	switch onRecord := o.Kind == "update" || o.Kind == "delete" || o.Kind == "action" && result.Ref != ""; {
	case result.Applied:
		err = errors.New("the dry-run says that it was applied")
	case onRecord && !named:
		err = fmt.Errorf("the ref is %q, and not %s{id}", result.Ref, k3wire.Ref(r.manifest.ID, o.Entity, ""))
	case onRecord && (result.BaseVersion == "" || !exact.IsObject(result.Base)):
		err = errors.New("the dry-run lacks base or baseVersion")
	case o.Kind == "update" && len(result.Changes) == 0:
		err = errors.New("the dry-run lists no changes; an example must change something, so use a fresh scratch copy")
	}
	return result, err
}

func checkSteady(r *run, o op) error {
	var shown [2][]byte
	for i := range shown {
		result, err := r.preview(o)
		if err != nil {
			return err
		}
		shown[i] = exact.Encode([]any{result.BaseVersion, result.Changes, result.Consequences})
	}
	if !bytes.Equal(shown[0], shown[1]) {
		return errors.New("the version, the changes or the consequences differ, so every item would be stale")
	}
	return nil
}

func checkRedactedTexts(r *run, o op) error {
	result, err := r.preview(o)
	if err != nil {
		return err
	}
	said := []string{result.Summary}
	for _, consequence := range result.Consequences {
		said = append(said, consequence.Text)
	}
	for _, issue := range result.Issues {
		said = append(said, issue.Message)
	}
	return each([]json.RawMessage{result.Base, o.Example}, func(values json.RawMessage) error {
		var rec record
		_ = json.Unmarshal(values, &rec) // a create has no base
		return withoutRedacted(strings.Join(said, "\n"), *r.manifest.Entity(o.Entity), rec)
	})
}

// checkDigest sends what languages' own encoders write differently. The app may
// call such an input invalid, but must not say that the assertion is for another.
func checkDigest(r *run, o op) error {
	awkward := json.RawMessage(`{ "z": 1.50, "ｚ": 9007199254740993, "😀": [1e3, null], "a": {"y": "R&D <周会>\u2028\u00e9\/\n", "x": true} }`)
	got := r.post(r.dryRun(o, awkward))
	return got.want(http.StatusOK, http.StatusUnprocessableEntity, http.StatusBadRequest)
}
