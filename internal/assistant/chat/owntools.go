package chat

import (
	"context"
	"encoding/json"
	"path"
	"slices"
	"strconv"

	"github.com/countersign/countersign/internal/assistant/model"
	"github.com/countersign/countersign/internal/assistant/skill"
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
	readSkill = model.Tool{Name: readSkillTool, Description: "Read a skill's instructions, or one of its files.",
		Schema: json.RawMessage(`{"type":"object","properties":{"skill":{"type":"string"},"file":{"type":"string"},"offset":{"type":"integer"}},"required":["skill"]}`)}
)

// answerOwn answers a call if it is to one of the assistant's own tools.
func (t *turn) answerOwn(ctx context.Context, now standing, asked model.Call, tokens int) (answered stepCall, own bool) {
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
	case fillFormTool:
		answered, err = t.fillForm(now, asked.Input())
	case findToolsTool:
		answered = t.findTools(ctx, now, exact.Text(arguments["query"]))
	case readSkillTool:
		file, _ := arguments["file"].(string)
		answered, err = t.readSkill(ctx, now, exact.Text(arguments["skill"]), file, number("offset"), tokens)
	default:
		if answered, own, err = t.answerHosted(ctx, now, asked); !own {
			return answered, false
		}
	}
	if err != nil {
		answered.Answer = string(exact.Encode(map[string]any{"error": t.public(ctx, err)}))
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
	if !t.currency(now)(t.history.origin(number)) {
		return Source{}, fault.Conflict.New(outdated)
	}
	return t.store.source(ctx, t.conversation.ID, number)
}

func (t *turn) findTools(ctx context.Context, now standing, query string) stepCall {
	found, tools := t.find(ctx, now, query), []map[string]string{}
	for _, code := range found {
		if capability := t.config.Catalog.Now().Capability(code); capability != nil {
			tools = append(tools, map[string]string{"name": capability.ToolName(), "title": capability.Title()})
		}
	}
	slices.Reverse(found) // the best is the last to lose its place
	return stepCall{Answer: string(exact.Encode(map[string]any{"tools": tools})), Found: found}
}

// readSkill gives a skill's instructions, or one of its reference files.
func (t *turn) readSkill(ctx context.Context, now standing, code, file string, offset, tokens int) (_ stepCall, err error) {
	at := slices.IndexFunc(now.skills, func(s *skill.Skill) bool { return s.Code == code })
	if at < 0 {
		at = slices.IndexFunc(now.skills, func(s *skill.Skill) bool { return s.Name == code })
	}
	if at < 0 {
		return stepCall{}, fault.NotFound.New("there is no such skill")
	}
	s, told := now.skills[at], map[string]any{}
	text, references := []byte(s.Prompt), s.References()
	if file != "" {
		if at = slices.IndexFunc(references, func(f skill.File) bool { return f.Path == path.Clean(file) }); at < 0 {
			return stepCall{}, fault.NotFound.New("the skill has no such file to read, and its scripts are never run")
		}
		if text, err = t.config.Library.Content(ctx, references[at]); err != nil {
			return stepCall{}, err
		}
	} else if len(references) > 0 {
		told["files"] = referencesOf(s)
	}
	if how := howToRun(s); how != "" && file == "" {
		told["flow"] = how
	}
	p := cutText(text, offset, 2*tokens) // prose needs no room for quoting
	if told["instructions"] = p.JSON; p.To < p.Total {
		told["nextOffset"] = p.To
	}
	return stepCall{Answer: string(exact.Encode(told)), Found: s.Capabilities}, nil
}

// maxNamedFiles is how many of a skill's files the model is told of. It can read others that the instructions name.
const maxNamedFiles = 50

func referencesOf(s *skill.Skill) (paths []string) {
	references := s.References()
	for _, file := range references[:min(len(references), maxNamedFiles)] {
		paths = append(paths, file.Path)
	}
	return paths
}
