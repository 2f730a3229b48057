package gate

import (
	"context"
	"encoding/json"
	"errors"
	"maps"

	"golang.org/x/sync/errgroup"

	"github.com/countersign/countersign/internal/exact"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/gate/catalog"
	"github.com/countersign/countersign/internal/gate/proposal"
	"github.com/countersign/countersign/internal/identity"
)

const (
	// MaxEach is how many writes one call can propose.
	MaxEach = 500
	// inOrderUpTo is the size of a decision that is applied strictly in its order.
	inOrderUpTo     = 10
	parallelApplies = 4
)

// proposeEach drafts a write for each of a request's entries, at the price of one
// call. An entry that is refused leaves the others alone; only if all are does the call fail.
func (g *Gate) proposeEach(ctx context.Context, snapshot *catalog.Snapshot, caller identity.Caller, request Request) (Answer, error) {
	common, err := g.checkEach(snapshot, caller, request)
	if err != nil {
		return Answer{}, g.refuseCall(snapshot, caller, request, request.note(caller), err)
	}
	records := &references{gate: g}
	writes, refusals := make([]*prepared, len(request.Each)), make([]error, len(request.Each))
	var previews errgroup.Group
	previews.SetLimit(parallelPreviews)
	for i, entry := range request.Each {
		previews.Go(func() error {
			one := request
			var call *admitted
			err := ctx.Err()
			if err != nil {
				return err
			}
			if one.Arguments, err = laidOver(common, entry, snapshot.Settings.Limits.InputBytes); err == nil {
				call, err = g.admitNamed(snapshot, caller, one)
			}
			if err == nil {
				writes[i], err = g.prepare(ctx, call, request, records)
			}
			if err != nil {
				writes[i], refusals[i] = nil, g.refuseCall(snapshot, caller, one, one.note(caller), err)
			}
			return nil
		})
	}
	if err := previews.Wait(); err != nil {
		return Answer{}, err
	}
	first := map[string]int{}
	for i, write := range writes {
		if write == nil || write.RecordKey == "" {
			continue
		}
		if earlier, twice := first[write.RecordKey]; twice {
			writes[i], refusals[i] = nil, g.refuseCall(snapshot, caller, request, request.note(caller),
				catalog.ErrArguments.New("entry %d changes the same record; make them one", earlier))
		} else {
			first[write.RecordKey] = i
		}
	}
	answer, err := g.store(ctx, caller, request, writes)
	if err != nil {
		return Answer{}, g.refuseCall(snapshot, caller, request, request.note(caller), err)
	}
	for i, refusal := range refusals {
		if refusal != nil {
			answer.Each[i].Problem = fault.Public(refusal)
		}
	}
	if answer.Proposal == nil {
		return Answer{}, answer.Each[0].Problem
	}
	if request.UseRules {
		return g.applyEachByRule(ctx, writes, answer)
	}
	return answer, nil
}

func (g *Gate) applyEachByRule(ctx context.Context, writes []*prepared, answer Answer) (Answer, error) {
	for i, write := range writes {
		if write == nil || write.merged != nil {
			continue
		}
		one, err := g.applyByRule(ctx, write.call, Answer{Proposal: answer.Proposal, ItemID: answer.Each[i].Item})
		if err != nil {
			return Answer{}, err
		}
		answer.Proposal, answer.Each[i].Ruled = one.Proposal, one.Ruled()
	}
	return answer, nil
}

// checkEach refuses at once what would fail for every entry, and returns the arguments that they share.
func (g *Gate) checkEach(snapshot *catalog.Snapshot, caller identity.Caller, request Request) (map[string]any, error) {
	if capability := snapshot.Capability(request.Capability); capability != nil && capability.Review.Hidden {
		return nil, noCapability(request.Capability)
	}
	call, err := g.permit(snapshot, caller, request.Capability)
	switch {
	case err != nil:
		return nil, err
	case !call.capability.Review.Drafted() || request.ReadOnly:
		return nil, catalog.ErrArguments.New("only creates and updates that go into a draft can be proposed many at once; call %s for each", request.Capability)
	case len(request.Each) == 0 || len(request.Each) > MaxEach:
		return nil, catalog.ErrArguments.New("each takes from 1 to %d entries", MaxEach)
	}
	return decodeArguments(request.Arguments, snapshot.Settings.Limits.InputBytes)
}

func laidOver(common map[string]any, entry json.RawMessage, limit int) (json.RawMessage, error) {
	own, err := decodeArguments(entry, limit)
	arguments := maps.Clone(common)
	maps.Copy(arguments, own)
	return exact.Encode(arguments), err
}

// applyAll applies items in their order. Of many, those for different records go
// side by side. Once one cannot be checked, no other is begun.
func (g *Gate) applyAll(ctx context.Context, caller identity.Caller, items []proposal.Item) error {
	lanes, at := [][]proposal.Item{}, map[string]int{}
	for _, item := range items {
		key := item.Private.RecordKey // creates have none, and so keep their order
		if len(items) <= inOrderUpTo || item.Private.Run != "" {
			key = ""
		}
		if _, known := at[key]; !known {
			at[key], lanes = len(lanes), append(lanes, nil)
		}
		lanes[at[key]] = append(lanes[at[key]], item)
	}
	applies, unhindered := errgroup.WithContext(ctx)
	applies.SetLimit(parallelApplies)
	for _, lane := range lanes {
		applies.Go(func() error {
			for i := 0; i < len(lane) && unhindered.Err() == nil; i++ {
				if err := g.apply(ctx, caller, lane[i], nil); err != nil && !errors.Is(err, proposal.ErrMoved) {
					return err
				}
			}
			return nil
		})
	}
	return applies.Wait()
}
