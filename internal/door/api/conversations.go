package api

import (
	"context"
	"encoding/json"
	"net/http"

	"github.com/countersign/countersign/internal/app"
	"github.com/countersign/countersign/internal/assistant/chat"
	"github.com/countersign/countersign/internal/assistant/knowledge/extract"
)

type agentList struct {
	Items   []chat.AgentOffer `json:"items" doc:"Never empty: a member without an agent has the general one."`
	General chat.AgentOffer   `json:"general" doc:"For conversations that were begun without an agent."`
}

type newConversation struct {
	Agent   string `json:"agent,omitempty" doc:"An agent's code; empty for the general agent."`
	Project string `json:"project,omitempty" maxLength:"200" pattern:"^[^\\x00-\\x1f]*$" doc:"A label that forms can pass on as context.projectId."`
}

type renaming struct {
	Title string `json:"title"`
}

type newMessage struct {
	Text        string         `json:"text"`
	Attachments []extract.File `json:"attachments,omitempty"`
	Presence    *app.Presence  `json:"presence,omitempty" doc:"What the app in the panel reports. The model gets only what its manifest exposes."`
}

type begunTurn struct {
	Turn string `json:"turn"`
	Seq  int64  `json:"seq" doc:"The number of the turn's first event."`
}

type directCall struct {
	Capability string          `json:"capability"`
	Arguments  json.RawMessage `json:"arguments,omitempty"`
}

type sourcePath struct {
	ID     string `path:"id"`
	Number int    `path:"number"`
}

func (s *Server) conversationRoutes() {
	route(s, operation{pattern: "GET /agents", id: "listAgents", summary: "List the agents that I may use", access: member},
		func(_ context.Context, x exchange, _ *nothing) (agentList, error) {
			return agentList{s.Assistant.Agents(x.Member), s.Assistant.General(x.Member)}, nil
		})
	route(s, operation{pattern: "POST /conversations", id: "createConversation", summary: "Begin a conversation", access: member},
		func(ctx context.Context, x exchange, in *body[*newConversation]) (chat.Conversation, error) {
			if in.Body == nil {
				in.Body = &newConversation{}
			}
			return s.Assistant.CreateIn(ctx, x.Caller, in.Body.Agent, in.Body.Project)
		})
	route(s, operation{pattern: "GET /conversations", id: "listConversations", summary: "List my conversations; a token has only those that it began", access: member},
		func(ctx context.Context, x exchange, in *Paging) (page[chat.Conversation], error) {
			conversations, err := s.Assistant.Conversations(ctx, x.Caller, in.Cursor, in.Limit)
			return pageOf(conversations, *in, chat.Conversation.Cursor), err
		})
	route(s, operation{pattern: "GET /conversations/{id}", id: "getConversation", summary: "Get a conversation", access: member},
		func(ctx context.Context, x exchange, in *byID) (chat.Conversation, error) {
			return s.Assistant.Conversation(ctx, x.Caller, in.ID)
		})
	route(s, operation{pattern: "PATCH /conversations/{id}", id: "renameConversation", summary: "Rename a conversation", access: member},
		func(ctx context.Context, x exchange, in *withID[renaming]) (chat.Conversation, error) {
			return s.Assistant.Rename(ctx, x.Caller, in.ID, in.Body.Title)
		})
	command(s, operation{pattern: "DELETE /conversations/{id}", id: "deleteConversation", summary: "Delete a conversation; its proposals and audit entries stay", access: member},
		func(ctx context.Context, x exchange, in *byID) error { return s.Assistant.Delete(ctx, x.Caller, in.ID) })
	route(s, operation{pattern: "GET /conversations/{id}/sources/{number}", id: "getSource", summary: "Get what a citation stands for", access: member},
		func(ctx context.Context, x exchange, in *sourcePath) (chat.Source, error) {
			return s.Assistant.Source(ctx, x.Caller, in.ID, in.Number)
		})

	route(s, operation{pattern: "POST /conversations/{id}/messages", id: "sendMessage", summary: "Send a message; the answer comes as events", access: member, status: http.StatusAccepted, maxBody: maxUploadBytes},
		func(ctx context.Context, x exchange, in *withID[newMessage]) (begunTurn, error) {
			opening, err := s.Assistant.SendBeside(ctx, x.Caller, in.ID, in.Body.Text, s.Apps.See(x.Member, in.Body.Presence), in.Body.Attachments...)
			return begunTurn{opening.Turn, opening.Seq}, err
		})
	route(s, operation{pattern: "POST /conversations/{id}/retry", id: "retryTurn", summary: "Go on from a turn that did not finish", access: member, status: http.StatusAccepted},
		func(ctx context.Context, x exchange, in *byID) (begunTurn, error) {
			opening, err := s.Assistant.Retry(ctx, x.Caller, in.ID)
			return begunTurn{opening.Turn, opening.Seq}, err
		})
	command(s, operation{pattern: "POST /conversations/{id}/stop", id: "stopTurn", summary: "Stop the turn that is under way, if any", access: member},
		func(ctx context.Context, x exchange, in *byID) error { return s.Assistant.Stop(ctx, x.Caller, in.ID) })
	route(s, operation{pattern: "POST /conversations/{id}/calls", id: "callInConversation", access: member, maxBody: maxCallBytes,
		summary: "Run a capability without a model; the answer is its result, proposal or refusal event"},
		func(ctx context.Context, x exchange, in *withID[directCall]) (chat.Event, error) {
			return s.Assistant.Call(ctx, x.Caller, in.ID, in.Body.Capability, in.Body.Arguments)
		})
	s.eventRoutes()
}
