package tests

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/countersign/countersign/internal/fault"
)

// A frame makes a whole file of an example that is an excerpt. The example takes the place of @.
const (
	bundleFrame = "version: 1\n@\n"
	crmFrame    = `version: 1
connections: [{code: crm, baseUrl: "https://crm.example"}]
capabilities:
  - &read
    code: crm_get_customer
    connection: crm
    status: published
    risk: read
    template: {method: GET, path: /customers}
    inputSchema: &input
      type: object
      properties:
        id: {type: integer}
        pageNo: {type: integer}
        pageSize: {type: integer}
        owner: {type: string, x-ref: staff}
        ref: {type: string}
        name_contains: {type: string}
  - {<<: *read, code: crm_find_notes}
  - {<<: *read, code: crm_get_staff}
  - {<<: *read, code: crm_list_staff}
  - &write
    code: crm_delete_customer
    connection: crm
    status: published
    risk: write
    template: {method: PUT, path: "/customers/{id}"}
    inputSchema: *input
    preview: {read: crm_get_customer, arguments: {id: {from: input.id}}, versionHeader: ETag}
`
	readFrame    = crmFrame + "  - <<: *read\n    code: labelled\n    @\n"
	writeFrame   = crmFrame + "  - <<: *write\n    code: labelled\n    kind: update\n    @\n"
	kingdeeFrame = `version: 1
connections: [{code: erp, adapter: kingdee, baseUrl: "https://erp.example", auth: {type: password, settings: {acctId: a}}}]
capabilities:
  - code: erp_example
    connection: erp
    template:
      @
`
	httpFrame  = "version: 1\nconnections:\n  - code: erp\n    baseUrl: https://erp.example\n    "
	stepsFrame = `version: 1
id: example
title: Example
steps:
  - id: journey
    title: Journey
    fields: [{name: day, type: date, label: Day}]
    next: {kind: operation, label: Save, operation: save, input: {}, recovery: manual}
  - {id: trip, title: Trip, fields: [{name: mode, type: text, label: Mode}]}
  - id: costs
    title: Costs
    fields:
      - {name: amount, type: money, label: Amount, currency: CNY}
`
	fieldFrame = stepsFrame + "      @\nsubmit: {kind: chat, label: Send}\n"
	// notAFile marks what the server sends, and what is sent to it or to a tool. It only has to parse.
	notAFile = "-"
)

// exampleFrames go by an example's page and first word. Any other is a whole file, or else part of a bundle.
var exampleFrames = map[string]string{
	"api.md status":              notAFile,
	"app-developers.md applied":  notAFile,
	"app-developers.md keys":     notAFile,
	"assistant.md each":          notAFile,
	"capabilities.md scope":      readFrame,
	"collections.md requestKey":  notAFile,
	"components.md kind":         notAFile,
	"connections.md auth":        httpFrame + "@\n",
	"connections.md code":        notAFile,
	"drafts.md references":       writeFrame,
	"evals.md members":           bundleFrame + "connections: [{code: office, baseUrl: \"https://oa.example\"}]\nagents: [{code: office, name: Office}]\n",
	"fields.md name":             fieldFrame,
	"fields.md yaml":             "@\n" + stepsFrame + "submit: {kind: chat, label: Send}\n",
	"forms.md input":             stepsFrame + "submit:\n  kind: operation\n  label: Send\n  operation: send\n  @\n",
	"forms.md submit":            stepsFrame + "@\n",
	"kingdee.md operation":       kingdeeFrame,
	"members.md members":         bundleFrame + "  - {login: lina}\nconnections: [{code: crm, baseUrl: \"https://crm.example\"}, {code: erp, baseUrl: \"https://erp.example\"}]\n",
	"results.md envelope":        httpFrame + "options:\n      @\n",
	"results.md paging":          readFrame + "    result: {list: $.list}\n",
	"results.md result":          readFrame,
	"results.md total":           notAFile,
	"rules.md settings":          httpFrame + "\n@\n",
	"sign-in.md signIn":          bundleFrame + "members: [{login: rescue, roles: [admin], password: {env: RESCUE}}]\n",
	"safe-writes.md code":        "version: 1\nconnections: [{code: crm, baseUrl: \"https://crm.example\", openapi: crm.yaml}]\ncapabilities:\n  - {code: crm_get_customer, connection: crm, operation: \"GET /customers/{id}\", status: published, risk: read}\n  @\n",
	"safe-writes.md conditional": writeFrame,
	"safe-writes.md idempotency": writeFrame,
	"safe-writes.md merge":       writeFrame,
	"safe-writes.md preview":     writeFrame,
	"safe-writes.md undo":        writeFrame,
	"skills.md agents":           crmFrame + "  - {<<: *read, code: crm_list_customers}\nskills: [customers]\nmodels: [{code: default, protocol: openai, baseUrl: \"https://model.example\", model: m}]\n@\n",
}

// besideExamples are files that examples and frames name.
var besideExamples = map[string]string{
	"customers/SKILL.md": "---\nname: customers\ndescription: Customers\ncapabilities: crm_list_customers\n---\nAsk first.\n",
	"crm.yaml": `openapi: 3.1.0
paths:
  /customers/{id}:
    parameters: [{name: id, in: path, required: true, schema: {type: integer}}]
    get: {}
    put: {requestBody: {content: {application/json: {schema: {type: object, properties: {name: {type: string}}}}}}}
`,
}

var (
	firstWord   = regexp.MustCompile(`\w+`)
	placeInLine = regexp.MustCompile(`(?m)^ *@$`)
)

// filesOf returns the files that an example makes, and the one to check. There is none if it is not configuration.
func filesOf(page string, example codeBlock) (files map[string]string, checked string) {
	word := firstWord.FindString(example.text)
	switch frame := exampleFrames[page+" "+word]; {
	case frame == notAFile:
		return nil, ""
	case example.language == "markdown" && word == "name":
		return map[string]string{"SKILL.md": example.text}, "SKILL.md"
	case example.language != "yaml" && example.language != "json":
		return nil, ""
	case page == "flows.md":
		return map[string]string{"customers/flow.json": example.text}, "customers"
	case word == "version" || word == "protocol":
		return map[string]string{"example": example.text}, "example"
	default:
		return map[string]string{"example": placeInLine.ReplaceAllStringFunc(cmp.Or(frame, bundleFrame), func(place string) string {
			indent := strings.TrimSuffix(place, "@")
			return indent + strings.ReplaceAll(strings.TrimSpace(example.text), "\n", "\n"+indent)
		})}, "example"
	}
}

func TestTheManualsExamplesPassTheCheck(t *testing.T) {
	t.Parallel()
	checked := 0
	for path, page := range readManual(t) {
		for _, example := range page.blocks {
			if example.language == "json" && !json.Valid([]byte(example.text)) {
				t.Errorf("%s: this is not JSON:\n%s", path, example.text)
			}
			if files, name := filesOf(filepath.Base(path), example); name != "" {
				checked++
				t.Run(path+" "+firstWord.FindString(example.text), func(t *testing.T) {
					t.Parallel()
					checkExample(t, files, name)
				})
			}
		}
	}
	if checked == 0 {
		t.Error("no example was found")
	}
}

// checkExample lets a bundle name files that the manual does not show, such as a document. It is then read, but not applied.
func checkExample(t *testing.T, files map[string]string, name string) {
	folder := t.TempDir()
	for _, set := range []map[string]string{besideExamples, files} {
		for path, content := range set {
			path = filepath.Join(folder, path)
			if err := cmp.Or(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o600)); err != nil {
				t.Fatal(err)
			}
		}
	}
	output, _ := runCommand(t, "check", "--json", filepath.Join(folder, name))
	var found struct{ Problems fault.Problems }
	if err := json.Unmarshal([]byte(output), &found); err != nil {
		t.Fatalf("%v in %s", err, output)
	}
	for _, problem := range found.Problems.Errors() {
		if !strings.Contains(problem.Message, "no such file") {
			t.Error(problem)
		}
	}
}
