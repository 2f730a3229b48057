package api

import (
	"context"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/countersign/countersign/internal/audit"
)

// EntryQuery is the part of an input that selects audit entries.
type EntryQuery struct {
	Paging
	Action    string    `query:"action" doc:"Such as capability.read or item.apply."`
	Subject   string    `query:"subject" doc:"Such as a capability's code."`
	Outcome   string    `query:"outcome" doc:"ok, an item's state, a capability's status or the code of a refusal."`
	Reference string    `query:"reference" doc:"A proposal's id."`
	Item      string    `query:"item" maxLength:"100" doc:"With reference, the id of one of the proposal's items."`
	Record    string    `query:"record" maxLength:"200" doc:"Finds the writes to a business record, by part of a text or by a whole number such as its id."`
	From      time.Time `query:"from"`
	Until     time.Time `query:"until"`
}

type auditQuery struct {
	EntryQuery
	MemberID string `query:"memberId"`
}

type auditEntry struct {
	audit.Record
	MemberName string `json:"memberName"`
	// SubjectTitle is what the subject is called today.
	SubjectTitle string `json:"subjectTitle,omitempty"`
}

func (s *Server) auditRoutes() {
	route(s, operation{pattern: "GET /me/activity", id: "listActivity", summary: "List my own audit entries", access: inPerson},
		func(ctx context.Context, x exchange, in *EntryQuery) (page[auditEntry], error) {
			return s.entries(ctx, *in, x.Member.ID)
		})
	route(s, operation{pattern: "GET /admin/audit", id: "listAudit", summary: "List audit entries, newest first", access: auditor},
		func(ctx context.Context, _ exchange, in *auditQuery) (page[auditEntry], error) {
			return s.entries(ctx, in.EntryQuery, in.MemberID)
		})
	route(s, operation{pattern: "POST /admin/audit/verify", id: "verifyAudit", summary: "Verify the whole chain", access: auditor},
		func(ctx context.Context, _ exchange, _ *nothing) (audit.Report, error) { return s.Log.Verify(ctx) })
	route(s, operation{pattern: "POST /admin/audit/checkpoint", id: "checkpoint", summary: "Sign the end of the chain, to keep elsewhere", access: auditor},
		func(ctx context.Context, _ exchange, _ *nothing) (audit.Checkpoint, error) {
			return s.Log.Checkpoint(ctx)
		})
	rawRoute(s, operation{pattern: "GET /admin/audit/export", id: "exportAudit", summary: "Download the whole chain, to verify offline", access: auditor},
		rawShape{mediaType: jsonLines, replies: map[int]any{http.StatusOK: ""}}, s.exportAudit)
}

const jsonLines = "application/jsonl"

func (s *Server) exportAudit(x exchange) error {
	x.w.Header().Set("Content-Type", jsonLines)
	x.w.Header().Set("Content-Disposition", `attachment; filename="countersign-audit-`+time.Now().In(s.Catalog.Now().Zone).Format(time.DateOnly)+`.jsonl"`)
	if err := s.Log.Export(x.r.Context(), x.Actor(), x.w); err != nil {
		s.Logger.WarnContext(x.r.Context(), "exporting the audit log", "cause", err)
		panic(http.ErrAbortHandler) // part of it may have been sent, and the download must not look complete
	}
	return nil
}

func (s *Server) entries(ctx context.Context, in EntryQuery, memberID string) (page[auditEntry], error) {
	before, err := in.number()
	if err != nil {
		return page[auditEntry]{}, err
	}
	filter := audit.Filter{MemberID: memberID, Action: in.Action, Subject: in.Subject, Outcome: in.Outcome,
		Reference: in.Reference, Mentions: in.Item, From: in.From, Until: in.Until, Before: before, Limit: in.Limit}
	var records []audit.Record
	if record := strings.TrimSpace(in.Record); record != "" {
		records, err = s.Gate.WritesNaming(ctx, record, filter)
	} else {
		records, err = s.Log.List(ctx, filter)
	}
	entries, snapshot := make([]auditEntry, len(records)), s.Catalog.Now()
	for i, record := range records {
		entries[i] = auditEntry{record, s.Members.Name(record.MemberID), s.Members.Name(record.Subject)}
		if capability := snapshot.Capability(record.Subject); capability != nil {
			entries[i].SubjectTitle = capability.Title()
		}
	}
	return pageOf(entries, in.Paging, func(e auditEntry) string { return strconv.FormatInt(e.Seq, 10) }), err
}
