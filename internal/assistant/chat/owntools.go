package chat

import (
	"context"
	"encoding/json"
	"slices"
	"strconv"

	"github.com/countersign/countersign/internal/assistant/model"
	"github.com/countersign/countersign/internal/exact"
	"github.com/countersign/countersign/internal/fault"
)

// The assistant's own tools reach no business system. No capability's code starts as their names do.
const (
	readMoreTool  = "_read_more"
	findToolsTool = "_find_tools"
	readSkillTool = "_read_skill"
)

var (
	readMore = model.Tool{Name: readMoreTool, Description: "Read more of a result that was cut or left out.",
		Schema: json.RawMessage(`{"type":"object","properties":{"source":{"type":"integer"},"offset":{"type":"integer"},"record":{"type":"integer"}},"required":["source"]}`)}
	findTools = model.Tool{Name: findToolsTool,
		Description: "There are more tools than are listed. Search for them by keywords, in Chinese and English; those found can then be called.",
		Schema:      json.RawMessage(`{"type":"object","properties":{"query":{"type":"string"}},"required":["query"]}`)}
	readSkill = model.Tool{Name: readSkillTool, Description: "Read a skill's instructions.",
		Schema: json.RawMessage(`{"type":"object","properties":{"skill":{"type":"string"},"offset":{"type":"integer"}},"required":["skill"]}`)}
)

// answerOwn answers a call if it is to one of the assistant's own tools.
func (t *turn) answerOwn(ctx context.Context, now standing, told brief, asked model.Call, tokens int) (answered stepCall, own bool) {
	value, _ := exact.Decode(asked.Input()) // what cannot be read names nothing, and is told so
	arguments, _ := value.(map[string]any)
	number := func(name string) int {
		n, _ := strconv.Atoi(exact.Text(arguments[name]))
		return max(n, 0)
	}
	var err error
	switch asked.Name {
	case readMoreTool:
		answered, err = t.readMore(ctx, now, number("source"), number("record"), number("offset"), tokens)
	case showTool:
		answered, err = t.show(ctx, now, asked.Input())
	case findToolsTool:
		answered = t.toolbox(now).find(exact.Text(arguments["query"]))
	case readSkillTool:
		answered, err = told.read(exact.Text(arguments["skill"]), number("offset"), tokens)
	default:
		return answered, false
	}
	if err != nil {
		answered.Answer = string(exact.Encode(map[string]any{"error": t.public(err)}))
	}
	return answered, true
}

// readMore pages through what was read then, and so calls no system again.
func (t *turn) readMore(ctx context.Context, now standing, number, record, offset, tokens int) (stepCall, error) {
	source, err := t.currentSource(ctx, now, number)
	if err != nil {
		return stepCall{}, err
	}
	if record == 0 {
		return stepCall{Source: number, Answer: cut(source.Result, offset, tokens).told(number)}, nil
	}
	p, found := cutRecord(source.Result, record, offset, tokens)
	if !found {
		return stepCall{}, fault.NotFound.New("the source has no such record")
	}
	return stepCall{Source: number, Answer: p.told(number)}, nil
}

// currentSource returns an earlier read, if a model may still be told of it.
func (t *turn) currentSource(ctx context.Context, now standing, number int) (Source, error) {
	if number < 1 || number > len(t.history.sources) {
		return Source{}, fault.NotFound.New("there is no such source")
	}
	if !t.currency(now)(t.history.calls[t.history.sources[number-1].Call]) {
		return Source{}, fault.Conflict.New(outdated)
	}
	return t.store.source(ctx, t.conversation.ID, number)
}

func (b toolbox) find(query string) (answered stepCall) {
	tools := []map[string]string{}
	for _, capability := range b.search(query) {
		tools = append(tools, map[string]string{"name": capability.ToolName(), "title": capability.Title()})
		answered.Found = append(answered.Found, capability.Code)
	}
	slices.Reverse(answered.Found) // the best is the last to lose its place
	answered.Answer = string(exact.Encode(map[string]any{"tools": tools}))
	return answered
}

func (b brief) read(code string, offset, tokens int) (stepCall, error) {
	for _, s := range b.Skills {
		if s.Code != code && s.Name != code {
			continue
		}
		p := cutText([]byte(s.Prompt), offset, 2*tokens) // prose needs no room for quoting
		told := map[string]any{"instructions": p.JSON}
		if p.To < p.Total {
			told["nextOffset"] = p.To
		}
		return stepCall{Answer: string(exact.Encode(told)), Found: s.Capabilities}, nil
	}
	return stepCall{}, fault.NotFound.New("there is no such skill")
}
