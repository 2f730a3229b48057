package eval

import (
	"cmp"
	"context"
	"strconv"

	"github.com/countersign/countersign/internal/db"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/identity"
)

func runPlace(id string) string { return "run/" + id }

func resultPlace(run string) func(position string) string {
	return func(position string) string { return "result/" + run + "/" + position }
}

// Runs lists an agent's last runs, newest first, without their results.
func (s *Suites) Runs(ctx context.Context, agent string) ([]Run, error) {
	return s.runs(ctx, "agent", agent)
}

// Run returns a run with its results so far. What was read was decided by the
// roles of the administrator who began it, so no other sees the answers.
func (s *Suites) Run(ctx context.Context, reader identity.Caller, id string) (Run, error) {
	runs, err := s.runs(ctx, "id", id)
	if len(runs) == 0 {
		return Run{}, cmp.Or[error](err, fault.NotFound.New("there is no such run"))
	}
	run := runs[0]
	run.Results, err = db.List(ctx, s.config.DB, db.Sealed[Result](s.config.Keys, resultPlace(id)),
		`SELECT position, content FROM eval_results WHERE run_id = $1 AND position < $2 ORDER BY position`, id, run.Passed+run.Failed+run.Skipped)
	if reader.Member.ID != run.TesterID {
		for i := range run.Results {
			run.Results[i].Answer = ""
		}
	}
	return run, err
}

func (s *Suites) runs(ctx context.Context, column, value string) ([]Run, error) {
	// Held so that no run begins or leaves between its row being read and its job being looked for.
	s.mu.Lock()
	defer s.mu.Unlock()
	runs, err := db.List(ctx, s.config.DB, db.Sealed[Run](s.config.Keys, runPlace), `SELECT id, content FROM eval_runs WHERE `+column+` = $1 ORDER BY id DESC`, value)
	if err != nil {
		return nil, err
	}
	gone, err := s.config.DB.Gone(ctx)
	for i, run := range runs {
		if run.State == Running && s.running[run.ID] == nil && (run.Node == s.config.DB.Node() || gone(run.Node)) {
			runs[i].State = Stopped // by a crash
		}
	}
	return runs, err
}

func (s *Suites) addRun(ctx context.Context, tx *db.Tx, run Run) error {
	_, err := tx.Exec(ctx, `DELETE FROM eval_runs WHERE agent = $1
		AND id NOT IN (SELECT id FROM eval_runs WHERE agent = $1 ORDER BY id DESC LIMIT $2)`, run.Agent, runsKept-1)
	if err == nil {
		_, err = tx.Exec(ctx, `INSERT INTO eval_runs (id, agent, content) VALUES ($1, $2, $3)`, run.ID, run.Agent, s.config.Keys.Seal(runPlace(run.ID), run))
	}
	return err
}

func (s *Suites) updateRun(ctx context.Context, tx *db.Tx, run Run) error {
	_, err := tx.Exec(ctx, `UPDATE eval_runs SET content = $1 WHERE id = $2`, s.config.Keys.Seal(runPlace(run.ID), run), run.ID)
	return err
}

func (s *Suites) addResult(ctx context.Context, run *Run, position int, result Result) error {
	switch result.Verdict {
	case Passed:
		run.Passed++
	case Failed:
		run.Failed++
	case Skipped:
		run.Skipped++
	}
	return s.config.DB.Write(ctx, func(tx *db.Tx) error {
		_, err := tx.Exec(ctx, `INSERT INTO eval_results (run_id, position, content) VALUES ($1, $2, $3)`,
			run.ID, position, s.config.Keys.Seal(resultPlace(run.ID)(strconv.Itoa(position)), result))
		if err != nil {
			return err
		}
		return s.updateRun(ctx, tx, *run)
	})
}
