// Package doctor examines an installation, and says what to do about what it finds.
package doctor

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/countersign/countersign/internal/assistant/model"
	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/db"
	"github.com/countersign/countersign/internal/gate"
	"github.com/countersign/countersign/internal/gate/catalog"
)

// Status is how a check ended. Only [Failed] fails the report.
type Status string

// The statuses.
const (
	OK      Status = "ok"
	Warning Status = "warning"
	Failed  Status = "failed"
	Skipped Status = "skipped"
)

// Check is one finding.
type Check struct {
	Name string `json:"name"`
	// Subject is the code of a model or a connection.
	Subject string `json:"subject,omitempty"`
	Status  Status `json:"status"`
	Message string `json:"message"`
}

// Says returns a check.
func (s Status) Says(name, format string, args ...any) Check {
	return Check{Name: name, Status: s, Message: fmt.Sprintf(format, args...)}
}

// Report is all the findings.
type Report struct {
	OK     bool    `json:"ok"`
	Checks []Check `json:"checks"`
}

// ReportOf sums checks up.
func ReportOf(checks []Check) Report {
	return Report{!slices.ContainsFunc(checks, func(c Check) bool { return c.Status == Failed }), checks}
}

// Database says whether a server of this release can use a database as it is.
func Database(ctx context.Context, database *db.DB) Check {
	const name = "database"
	if err := database.Unbarred(ctx); err != nil {
		return Failed.Says(name, "%v", err)
	}
	stored, known, err := database.SchemaVersions(ctx)
	switch {
	case err != nil:
		return Failed.Says(name, "it holds no installation that can be read: %v", err)
	case stored < known:
		return Failed.Says(name, "its schema is %d, and this release's is %d; starting this release migrates it", stored, known)
	case stored > known:
		return Failed.Says(name, "its schema is %d, from a newer release; this one knows %d", stored, known)
	case !database.Shared():
		return OK.Says(name, "SQLite, schema %d", stored)
	}
	if durable, err := database.Durable(ctx); err != nil {
		return Failed.Says(name, "%v", err)
	} else if !durable {
		return Warning.Says(name, "PostgreSQL has fsync or synchronous_commit off, so a crash can lose the record of a write that was sent")
	}
	return OK.Says(name, "PostgreSQL, schema %d", stored)
}

// Nodes counts those that are running.
func Nodes(ctx context.Context, database *db.DB) Check {
	const name = "nodes"
	nodes, err := database.Nodes(ctx)
	switch {
	case !database.Shared():
		return Skipped.Says(name, "SQLite has one node")
	case err != nil:
		return Failed.Says(name, "%v", err)
	case len(nodes) == 0:
		return Warning.Says(name, "none is running")
	}
	return OK.Says(name, "%d running", len(nodes))
}

// Clock compares this machine's with the database's, or else with the audit log's last entry.
func Clock(ctx context.Context, database *db.DB) Check {
	if database.Shared() {
		asked := time.Now()
		now, err := database.Clock(ctx)
		if err != nil {
			return Failed.Says("clock", "%v", err)
		}
		return compareClocks("PostgreSQL's", asked, now, time.Now())
	}
	last, err := audit.LastAt(ctx, database)
	if err != nil {
		return Failed.Says("clock", "%v", err)
	} else if ahead := time.Until(last); ahead > toleratedSkew {
		return Failed.Says("clock", "the last audit entry lies %s in the future, so the clock has gone back", ahead.Round(time.Second))
	}
	return OK.Says("clock", "it is not behind the audit log")
}

const (
	toleratedSkew = 2 * time.Second
	// harmfulSkew eats up an attempt's grace, an authenticator's step and an app token's leeway.
	harmfulSkew = 30 * time.Second
)

// compareClocks judges a time that another clock gave between asked and answered.
func compareClocks(whose string, asked, theirs, answered time.Time) Check {
	status, skew := Warning, max(asked.Sub(theirs), theirs.Sub(answered))
	if skew <= toleratedSkew {
		return OK.Says("clock", "it agrees with %s", whose)
	} else if skew >= harmfulSkew {
		status = Failed
	}
	return status.Says("clock", "it differs from %s by %s; keep both on NTP", whose, skew.Round(time.Second))
}

// Outside tries every model and connection at once. Each connection's test goes on record.
func Outside(ctx context.Context, models *model.Store, connections []*catalog.Connection, g *gate.Gate, actor audit.Actor) []Check {
	var checks []*Check
	var trying sync.WaitGroup
	try := func(subject string, check func() Check) {
		found := new(Check)
		checks = append(checks, found)
		trying.Go(func() {
			*found = check()
			found.Subject = subject
		})
	}
	if len(models.Models()) == 0 {
		checks = append(checks, new(Warning.Says("model", "there is none, so members have forms and capabilities but no assistant")))
	}
	for _, m := range models.Models() {
		try(m.Code, func() Check { return tryModel(ctx, models, m) })
	}
	if embedder := models.Embedder(); embedder != nil {
		try("", func() Check {
			if _, err := models.Embed(ctx, embedder, "test"); err != nil {
				return Failed.Says("embedder", "%v", err)
			}
			return OK.Says("embedder", "it answers")
		})
	}
	for _, connection := range connections {
		if connection.Adapter != (catalog.Unbound{}).Describe().Vendor {
			try(connection.Code, func() Check { return tryConnection(ctx, g, actor, connection) })
		}
	}
	trying.Wait()
	found := make([]Check, len(checks))
	for i, check := range checks {
		found[i] = *check
	}
	return found
}

func tryModel(ctx context.Context, models *model.Store, m *model.Model) Check {
	verdict, err := models.Test(ctx, m)
	if err != nil {
		return Failed.Says("model", "%v", err)
	} else if !verdict.OK {
		return Failed.Says("model", "%v: %q", verdict.Finding, verdict.Evidence)
	}
	return OK.Says("model", "it streams, calls a tool and answers from the result, in %d ms", verdict.Milliseconds)
}

func tryConnection(ctx context.Context, g *gate.Gate, actor audit.Actor, connection *catalog.Connection) Check {
	_, err := g.TestAsNobody(ctx, actor, connection.Code)
	switch {
	case err == nil:
		return OK.Says("connection", "it answers")
	case connection.Auth.PerMember && connection.Live().Reachable():
		return Warning.Says("connection", "it takes each member's own credential, so test it in the console: %v", err)
	}
	return Failed.Says("connection", "%v", err)
}
