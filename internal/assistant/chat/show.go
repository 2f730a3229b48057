package chat

import (
	"context"

	"github.com/countersign/countersign/internal/assistant/component"
	"github.com/countersign/countersign/internal/assistant/model"
	"github.com/countersign/countersign/internal/exact"
	"github.com/countersign/countersign/internal/fault"
)

const (
	showTool = "_show"
	// maxToldRows is how much of a component the model hears back, so that it can speak of the figures.
	maxToldRows = 12
)

var show = model.Tool{Name: showTool, Schema: component.Schema,
	Description: "Show the member a table, a chart or key figures made from a read. Totals are computed exactly, over the whole result."}

func (t *turn) show(ctx context.Context, now standing, arguments []byte) (stepCall, error) {
	if !t.config.Catalog.Now().Settings.Components {
		return stepCall{}, fault.Forbidden.New("components are switched off")
	}
	description, err := component.Read(arguments)
	if err != nil {
		return stepCall{}, err
	}
	source, err := t.currentSource(ctx, now, description.Source)
	if err != nil {
		return stepCall{}, err
	}
	made, err := description.Bind(source.Result)
	if err != nil {
		return stepCall{Source: source.Number}, err // the error may quote it
	}
	told := map[string]any{"shown": "The member sees it; do not repeat it.", "source": source.Number,
		"rows": len(made.Rows), "firstRows": made.Rows[:min(len(made.Rows), maxToldRows)]}
	return stepCall{Source: source.Number, Answer: string(exact.Encode(told)),
		shown: []*entry{{Type: TypeComponent, Turn: t.id, Component: made}}}, nil
}
