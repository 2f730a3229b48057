package form

import (
	"context"
	"errors"

	"github.com/countersign/countersign/internal/assistant/form/field"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/gate/catalog"
	"github.com/countersign/countersign/internal/identity"
)

// Options searches, as the member, for the options of a field of the current step.
func (e *Engine) Options(ctx context.Context, caller identity.Caller, id, name, query string) ([]field.Option, error) {
	in, err := e.own(ctx, caller, id)
	if err != nil {
		return nil, err
	}
	f := field.Find(in.step().Fields, name)
	if f == nil || f.OptionsFrom == nil || in.Status != Editing {
		return nil, fault.NotFound.New("this step has no field %.100q whose options are searched", name)
	} else if err := e.usable(ctx, caller, in); err != nil {
		return nil, err
	}
	result, err := e.config.Gate.ReadForForm(ctx, caller, in.request(f.OptionsFrom.Capability, f.OptionsFrom.Input(query)))
	if err != nil {
		return nil, err
	}
	return f.OptionsFrom.Options(result, query)
}

// checkPicks adds an issue for each searched value of the current step that the member's own search does
// not give now. The assistant may have made it up, or the record may be gone or out of their scope.
func (e *Engine) checkPicks(ctx context.Context, caller identity.Caller, in *instance, issues field.Issues) error {
	picks := field.Picks(in.visible(in.step()), in.Drafts[in.step().ID])
	if len(picks) == 0 || len(issues) > 0 {
		return nil
	} else if err := e.usable(ctx, caller, in); err != nil {
		return err
	}
	// Lines share a look-up, so that each search is made once, and may find the values of others.
	type known struct {
		lookup *field.Lookup
		text   string
	}
	asked, offered := map[known]bool{}, map[known]bool{}
	for _, pick := range picks {
		value := known{pick.Lookup, pick.Value}
		for _, query := range pick.Searches {
			input := pick.Input(query)
			search := known{pick.Lookup, string(input)}
			if offered[value] || asked[search] {
				continue
			}
			asked[search] = true
			result, err := e.config.Gate.ReadForForm(ctx, caller, in.request(pick.Capability, input))
			if errors.Is(err, catalog.ErrArguments) { // as when it needs a search term, or a longer one
				continue
			} else if err != nil {
				return err
			}
			options, err := pick.All(result)
			if err != nil {
				return err
			}
			for _, option := range options {
				offered[known{pick.Lookup, option.Value}] = true
			}
		}
		if !offered[value] {
			issues[pick.Name] = field.NotOption.Issue()
		}
	}
	return nil
}
