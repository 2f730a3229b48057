package api

import (
	"context"

	"github.com/countersign/countersign/internal/assistant/feedback"
)

type markInput struct {
	TurnPath
	Body struct {
		Note string `json:"note,omitempty"`
	}
}

type feedbackQuery struct {
	Paging
	Agent string `query:"agent"`
}

type feedbackExport struct {
	Format   string `query:"format" enum:"xlsx,csv" default:"xlsx"`
	Language string `query:"language" enum:"zh,en" default:"en" doc:"Of the headings."`
	Agent    string `query:"agent"`
}

type sheetFile struct {
	Type        string `header:"Content-Type"`
	Disposition string `header:"Content-Disposition"`
	Body        []byte
}

var sheetTypes = map[string]string{"csv": "text/csv; charset=utf-8", "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"}

func (s *Server) feedbackRoutes() {
	route(s, operation{pattern: "PUT /conversations/{id}/turns/{turn}/feedback", id: "markInaccurate", access: inPerson,
		summary: "Mark an answer inaccurate, which shows it and its question to administrators"},
		func(ctx context.Context, x exchange, in *markInput) (feedback.Mark, error) {
			return s.Feedback.Put(ctx, x.Caller, in.ID, in.Turn, in.Body.Note)
		})
	command(s, operation{pattern: "DELETE /conversations/{id}/turns/{turn}/feedback", id: "withdrawMark", summary: "Withdraw my mark", access: inPerson},
		func(ctx context.Context, x exchange, in *TurnPath) error {
			return s.Feedback.Withdraw(ctx, x.Caller, in.ID, in.Turn)
		})
	route(s, operation{pattern: "GET /conversations/{id}/feedback", id: "listOwnMarks", summary: "List my marks in a conversation", access: inPerson},
		func(ctx context.Context, x exchange, in *byID) ([]feedback.Mark, error) {
			return s.Feedback.List(ctx, feedback.Filter{MemberID: x.Member.ID, Conversation: in.ID})
		})

	route(s, operation{pattern: "GET /admin/feedback", id: "listMarks", summary: "List the answers that were marked inaccurate", access: admin},
		func(ctx context.Context, _ exchange, in *feedbackQuery) (page[feedback.Mark], error) {
			marks, err := s.Feedback.List(ctx, feedback.Filter{Agent: in.Agent, Before: in.Cursor, Limit: in.Limit})
			return pageOf(marks, in.Paging, func(m feedback.Mark) string { return m.ID }), err
		})
	register(s, operation{pattern: "GET /admin/feedback/export", id: "exportMarks", summary: "Export them as xlsx or CSV", access: admin},
		func(ctx context.Context, x exchange, in *feedbackExport) (*sheetFile, error) {
			file, err := s.Feedback.Export(ctx, x.Caller, feedback.Export(*in))
			return &sheetFile{sheetTypes[in.Format], `attachment; filename="inaccurate-answers.` + in.Format + `"`, file}, err
		})
	command(s, operation{pattern: "DELETE /admin/feedback/{id}", id: "removeMark", summary: "Remove one that has been dealt with", access: admin},
		func(ctx context.Context, x exchange, in *byID) error { return s.Feedback.Remove(ctx, x.Caller, in.ID) })
}
