package host

import (
	"context"
	stdjson "encoding/json"
	"encoding/json/v2"
	"errors"
	"strings"

	"github.com/countersign/countersign/internal/fault"
)

// Failure is a refusal in the words of the format that skills were written for.
type Failure struct {
	Code    string `json:"code"`
	Message string `json:"message"`
	// Fields says what is wrong with each value, by its name.
	Fields map[string]string `json:"fields,omitempty"`
}

var failureCodes = map[error]string{fault.Invalid: "INVALID_ARGUMENT", fault.TooLarge: "QUOTA_EXCEEDED"}

// Answerer words what a tool gives, or its failure, for the model.
type Answerer func(value any, failure *Failure) any

// Refusal is how the forms_* and ui_* tools answer with a failure.
type Refusal struct {
	IsError bool `json:"isError"`
	*Failure
}

// Plain is the [Answerer] that gives a value as it is, and a failure as a [Refusal].
func Plain(value any, failure *Failure) any {
	if failure == nil {
		return value
	}
	return Refusal{true, failure}
}

// NewTool returns a tool whose arguments are read into a struct, which must have a place for each.
func NewTool[Arguments any](name, description, schema string, answer Answerer, run func(context.Context, Scene, Arguments) (any, error)) Tool {
	return Tool{
		Name: name, Description: description, Schema: stdjson.RawMessage(schema),
		Run: func(ctx context.Context, scene Scene, raw stdjson.RawMessage) (any, error) {
			var arguments Arguments
			var value any
			err := decode(raw, &arguments)
			if err == nil {
				value, err = run(ctx, scene, arguments)
			}
			refusal, public := errors.AsType[*fault.Error](err)
			if !public {
				return answer(value, nil), err
			}
			failure := &Failure{strings.ToUpper(refusal.Code), refusal.Message, refusal.Params}
			for kind, code := range failureCodes {
				if errors.Is(refusal, kind) {
					failure.Code = code
				}
			}
			return answer(nil, failure), nil
		},
	}
}

// decode reads a model's JSON strictly, and says where it does not fit.
func decode(raw stdjson.RawMessage, into any) error {
	err := json.Unmarshal(raw, into, json.RejectUnknownMembers(true))
	switch misfit, _ := errors.AsType[*json.SemanticError](err); {
	case err == nil:
		return nil
	case misfit == nil:
		return fault.Invalid.New("the arguments are not valid JSON")
	case errors.Is(err, json.ErrUnknownName):
		return fault.Invalid.New("there is no argument %.100s", misfit.JSONPointer)
	default:
		return fault.Invalid.New("the argument %.100s has the wrong type", misfit.JSONPointer)
	}
}
