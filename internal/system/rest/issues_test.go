package rest

import (
	"encoding/json"
	"testing"
)

func TestFieldErrorsAreFoundInCommonShapes(t *testing.T) {
	for _, reply := range []string{
		`{"errors":[{"field":"amount","defaultMessage":"too much"}]}`,
		`{"errors":{"amount":["too much","and more"]}}`,
		`{"detail":"see errors","errors":[{"pointer":"#/amount","detail":"too much"}]}`,
		`{"detail":[{"loc":["body","amount"],"msg":"too much"}]}`,
		`{"invalid-params":[{"name":"amount","reason":"too much"}]}`,
	} {
		if got := issuesIn(json.RawMessage(reply)); len(got) != 1 || got[0].Field != "amount" || got[0].Message != "too much" {
			t.Errorf("%s gave %v", reply, got)
		}
	}
	for _, reply := range []string{`{"errors":["too much"]}`, `{"detail":"too much"}`, `"too much"`, ``} {
		if got := issuesIn(json.RawMessage(reply)); got != nil {
			t.Errorf("%s gave %v", reply, got)
		}
	}
}
