package flow_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/countersign/countersign/internal/assistant/flow"
)

func TestABareListOfStepsLoads(t *testing.T) {
	text := "\ufeff[\r\n" + `{"type":"capability","code":"erp_query","arguments":{}},{"type":"confirm","message":"继续？"},{"type":"capability","code":"erp_save","arguments":{}}]`
	if f, problems := flow.Parse([]byte(text), "f"); len(problems) > 0 || fmt.Sprint(f.Capabilities()) != "[erp_query erp_save]" {
		t.Errorf("got %v, %v", f, problems)
	}
}

func TestErrorsNameTheStepAndItsLine(t *testing.T) {
	for step, want := range map[string]string{
		`{"type":"wait"}`:                                                  `the type "wait"`,
		`{"type":"capability"}`:                                            "it needs the code",
		`{"type":"capability","code":"a","argument":{}}`:                   `there is no key "argument"`,
		`{"type":"capability","code":"a","arguments":{"x":"{{row.id}}"}}`:  "row.id: there is a row only",
		`{"type":"capability","code":"a","id":"a","forEach":"steps.a"}`:    "steps.a: no earlier step",
		`{"type":"capability","code":"a","arguments":{"x":"{{input.y}}"}}`: "input.y: the flow has no input",
	} {
		list := "[{\"type\":\"confirm\"},\n" + step + "]"
		for _, text := range []string{list, `{"steps":` + list + "}"} {
			if _, problems := flow.Parse([]byte(text), "f"); !strings.Contains(fmt.Sprint(problems), "f:2: error: step 2: "+want) {
				t.Errorf("%s gives %v", text, problems)
			}
		}
	}
}
