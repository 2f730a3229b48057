package api

import (
	"context"
	"encoding/json"

	"github.com/countersign/countersign/internal/assistant/chat"
	"github.com/countersign/countersign/internal/assistant/flow"
)

type flowStart struct {
	Flow  string          `json:"flow" doc:"The code of one of the agent's skills that has steps."`
	Input json.RawMessage `json:"input,omitempty"`
}

type flowAnswer struct {
	Revision  int               `json:"revision"`
	Arguments []json.RawMessage `json:"arguments,omitempty" doc:"An object for each of the run's questions."`
}

type flowText struct {
	Text  string          `json:"text" doc:"That of a flow.json."`
	Input json.RawMessage `json:"input,omitempty" doc:"For a trial."`
}

type flowCheck struct {
	Flow        *flow.Flow      `json:"flow"`
	InputSchema json.RawMessage `json:"inputSchema"`
}

func (s *Server) flowRoutes() {
	route(s, operation{pattern: "POST /conversations/{id}/flows", id: "runFlow", access: member,
		summary: "Run a flow without a model, until it first halts; the answer is its flow or refusal event"},
		func(ctx context.Context, x exchange, in *withID[flowStart]) (chat.Event, error) {
			return s.Assistant.RunFlow(ctx, x.Caller, in.ID, in.Body.Flow, in.Body.Input)
		})
	route(s, operation{pattern: "GET /flow-runs", id: "listAskingRuns", summary: "List my flows that wait for an answer", access: inPerson},
		func(ctx context.Context, x exchange, in *Paging) (page[flow.Run], error) {
			runs, err := s.Assistant.Flows.Asking(ctx, x.Member.ID)
			return pageAt(runs, *in, 0, itself), err
		})
	route(s, operation{pattern: "GET /flow-runs/{id}", id: "getFlowRun", summary: "Get what has and has not happened in a flow", access: member},
		func(ctx context.Context, x exchange, in *byID) (flow.Run, error) {
			return s.Assistant.Flows.Run(ctx, x.Caller, in.ID)
		})
	route(s, operation{pattern: "POST /flow-runs/{id}/answer", id: "answerFlow", summary: "Give a flow the arguments it lacks, or leave to go on", access: inPerson},
		func(ctx context.Context, x exchange, in *withID[flowAnswer]) (flow.Run, error) {
			return s.Assistant.Flows.Answer(ctx, x.Caller, in.ID, in.Body.Revision, in.Body.Arguments)
		})
	route(s, operation{pattern: "POST /flow-runs/{id}/stop", id: "stopFlow", summary: "Stop a flow, and discard what it has proposed", access: member},
		func(ctx context.Context, x exchange, in *byID) (flow.Run, error) {
			return s.Assistant.Flows.Stop(ctx, x.Caller, in.ID)
		})

	route(s, operation{pattern: "POST /admin/flow-checks", id: "checkFlow", summary: "Read a flow.json; nothing is run or saved", access: admin},
		func(_ context.Context, _ exchange, in *body[flowText]) (flowCheck, error) {
			steps, problems := flow.Parse([]byte(in.Body.Text), flow.FileName)
			if !problems.OK() {
				return flowCheck{}, problems.Err()
			}
			return flowCheck{steps, steps.InputSchema()}, nil
		})
	route(s, operation{pattern: "POST /admin/flow-trials", id: "tryFlow", summary: "Make a flow's reads as myself, up to its first confirm step or write", access: adminInPerson},
		func(ctx context.Context, x exchange, in *body[flowText]) (flow.Trial, error) {
			steps, problems := flow.Parse([]byte(in.Body.Text), flow.FileName)
			if !problems.OK() {
				return flow.Trial{}, problems.Err()
			}
			return s.Assistant.Flows.Try(ctx, x.Caller, steps, in.Body.Input)
		})
}
