package mcp

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/countersign/countersign/internal/assistant/flow"
	"github.com/countersign/countersign/internal/assistant/skill"
	"github.com/countersign/countersign/internal/db"
	"github.com/countersign/countersign/internal/fault"
)

const (
	skillFileTool  = "countersign_read_skill_file"
	runFlowTool    = "countersign_run_flow"
	flowStatusTool = "countersign_flow_status"

	requestArgument = "request"
)

func (v visit) listPrompts() *sdk.ListPromptsResult {
	list := &sdk.ListPromptsResult{Cacheable: private, Prompts: []*sdk.Prompt{}}
	for _, s := range v.skills() {
		list.Prompts = append(list.Prompts, &sdk.Prompt{Name: s.Code, Title: s.Name, Description: cmp.Or(s.Description, s.Name),
			Arguments: []*sdk.PromptArgument{{Name: requestArgument, Description: "What the member wants done."}}})
	}
	return list
}

func (v visit) skill(code string) *skill.Skill {
	skills := v.skills()
	if at := slices.IndexFunc(skills, func(s *skill.Skill) bool { return s.Code == code }); at >= 0 {
		return skills[at]
	}
	return nil
}

func (v visit) getPrompt(asked *sdk.GetPromptParams) (*sdk.GetPromptResult, error) {
	s := v.skill(asked.Name)
	if s == nil {
		return nil, &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: fmt.Sprintf("there is no skill %.100q that you can use", asked.Name)}
	}
	parts := []string{"# " + s.Name, s.Prompt}
	if v.agent != nil {
		parts = slices.Insert(parts, 0, v.agent.Prompt)
	}
	var tools, files []string
	snapshot := v.Catalog.Now()
	for _, code := range s.Capabilities {
		if c := snapshot.Capability(code); v.Gate.Offers(snapshot, v.caller.Member, c) {
			tools = append(tools, c.ToolName())
		}
	}
	if tools != nil {
		parts = append(parts, "Its tools: "+strings.Join(tools, ", "))
	}
	if s.Steps() != nil {
		parts = append(parts, fmt.Sprintf("It has fixed steps: run it with %s, as the flow %s.", runFlowTool, s.Code))
	}
	for _, file := range s.References() {
		files = append(files, file.Path)
	}
	if files != nil {
		parts = append(parts, fmt.Sprintf("Its files, for %s with the skill %s: %s", skillFileTool, s.Code, strings.Join(files, ", ")))
	}
	text := strings.Join(slices.DeleteFunc(append(parts, asked.Arguments[requestArgument]), func(part string) bool { return part == "" }), "\n\n")
	return &sdk.GetPromptResult{Description: s.Description, Messages: []*sdk.PromptMessage{{Role: "user", Content: &sdk.TextContent{Text: text}}}}, nil
}

func skillTools(skills []*skill.Skill) []*sdk.Tool {
	if !slices.ContainsFunc(skills, func(s *skill.Skill) bool { return len(s.References()) > 0 }) {
		return nil
	}
	return []*sdk.Tool{ownTool(skillFileTool, "Reads a file that a skill's prompt names.",
		`{"type":"object","required":["skill","file"],"properties":{"skill":{"type":"string"},"file":{"type":"string"}}}`, true)}
}

func (v visit) readSkillFile(ctx context.Context, in struct{ Skill, File string }) (any, error) {
	for _, file := range cmp.Or(v.skill(in.Skill), &skill.Skill{}).References() {
		if file.Path == path.Clean(in.File) {
			text, err := v.Library.Content(ctx, file)
			return map[string]string{"text": string(text)}, err
		}
	}
	return nil, fault.NotFound.New("no skill that you can use has that file to read")
}

func (v visit) flowTools(skills []*skill.Skill) []*sdk.Tool {
	var flows strings.Builder
	for _, s := range skills {
		if steps := s.Steps(); v.Assistant.Flows.Usable(v.caller.Member, steps) {
			fmt.Fprintf(&flows, "\n- %s: %s. %.200s Input: %s", s.Code, s.Name, s.Description, steps.InputSchema())
		}
	}
	if flows.Len() == 0 {
		return nil
	}
	return []*sdk.Tool{
		ownTool(runFlowTool, "Runs a skill that has fixed steps. It only proposes changes."+flows.String(),
			`{"type":"object","required":["flow"],"properties":{"flow":{"type":"string"},"input":{"type":"object"}}}`, v.caller.Pass.ReadOnly),
		ownTool(flowStatusTool, "Reports which steps of a flow's run have happened.",
			`{"type":"object","required":["id"],"properties":{"id":{"type":"string","description":"The run's id."},`+waitProperty+`}}`, true),
	}
}

type flowStart struct {
	Flow  string
	Input json.RawMessage
}

func (v visit) runFlow(ctx context.Context, in flowStart) (any, error) {
	var begun watch
	request := flow.Request{Code: fmt.Sprintf("%.100s", in.Flow), Input: in.Input, Agent: v.agentCode(), Begun: func(_ *db.Tx, run flow.Run) error {
		begun.ID = run.ID
		return nil
	}}
	if s := v.skill(in.Flow); s != nil {
		request.Name, request.Flow = s.Name, s.Steps()
	}
	if err := v.Assistant.Flows.Start(ctx, v.caller, request); err != nil {
		return nil, err
	}
	return v.flowStatus(ctx, begun)
}

func (v visit) flowStatus(ctx context.Context, asked watch) (any, error) {
	return v.await(ctx, asked, func() (any, bool, error) {
		run, err := v.Assistant.Flows.Run(ctx, v.caller, asked.ID)
		if err != nil {
			return nil, false, err
		}
		run.Questions = nil // they are for the member
		results, err := v.Assistant.Flows.Results(ctx, v.caller, run.ID)
		answer, waiting := map[string]any{"run": run, "results": results}, run.State != flow.Done && run.State != flow.Stopped
		if waiting {
			answer["message"] = "The flow is not finished. It goes on once the member decides at " + v.Gate.DecisionURL(run.ID)
		}
		return answer, waiting, err
	})
}
