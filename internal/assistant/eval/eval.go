// Package eval keeps acceptance tests for agents, and replays them.
//
// A case goes through the same conversation loop and gate as a member's message.
// It is replayed only as a test member, because its answer is shown to an
// administrator. Nobody can sign in as a test member, so nobody can apply what
// a case proposes, and it is discarded when the case ends.
package eval

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"

	"github.com/countersign/countersign/internal/assistant/chat"
	"github.com/countersign/countersign/internal/assistant/feedback"
	"github.com/countersign/countersign/internal/assistant/skill"
	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/db"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/gate"
	"github.com/countersign/countersign/internal/gate/catalog"
	"github.com/countersign/countersign/internal/identity"
	"github.com/countersign/countersign/internal/secret"
)

const maxCasesPerAgent = 500

// Config is what cases are kept in and replayed through.
type Config struct {
	DB        *db.DB
	Log       *audit.Log
	Keys      *secret.Keys
	Members   *identity.Directory
	Catalog   *catalog.Catalog
	Gate      *gate.Gate
	Library   *skill.Library
	Assistant *chat.Assistant
	Logger    *slog.Logger
}

// Suites holds each agent's cases and runs.
type Suites struct {
	config Config
	// turn lets one case be replayed at a time, so that none clears up after another.
	turn chan struct{}

	mu sync.Mutex
	// running holds the runs under way, by id. It is nil once closing.
	running map[string]*job
}

// Open clears up after the cases that the last server left under way.
func Open(ctx context.Context, c Config) (*Suites, error) {
	s := &Suites{config: c, turn: make(chan struct{}, 1), running: map[string]*job{}}
	c.DB.OnSignal(stopSignal, func(id string) {
		if j := s.job(id); j != nil {
			j.stop()
		}
	})
	return s, c.DB.Alone(ctx, replayLock, func(ctx context.Context) (err error) {
		for _, member := range c.Members.Members() {
			if member.Test {
				err = errors.Join(err, s.clearUp(ctx, member))
			}
		}
		return err
	})
}

const (
	// replayLock does for the nodes what [Suites.turn] does within one.
	replayLock = "replaying a case"
	stopSignal = "stop-run"
)

func casePlace(id string) string { return "case/" + id }

// Cases lists an agent's cases in the order in which they were added.
func (s *Suites) Cases(ctx context.Context, agent string) ([]Case, error) {
	return s.cases(ctx, s.config.DB, "agent", agent)
}

// All returns the cases of every agent that exists.
func (s *Suites) All(ctx context.Context, q db.Querier) ([]Case, error) {
	return db.List(ctx, q, db.Sealed[Case](s.config.Keys, casePlace), `SELECT id, content FROM eval_cases WHERE agent = '' OR agent IN (SELECT code FROM agents)`)
}

func (s *Suites) cases(ctx context.Context, q db.Querier, column, value string) ([]Case, error) {
	return db.List(ctx, q, db.Sealed[Case](s.config.Keys, casePlace), `SELECT id, content FROM eval_cases WHERE `+column+` = $1 ORDER BY id`, value)
}

// Suite is an agent that has cases.
type Suite struct {
	Agent string `json:"agent"`
	Cases int    `json:"cases"`
}

// List returns the suites of the agents that exist.
func (s *Suites) List(ctx context.Context) ([]Suite, error) {
	return db.List(ctx, s.config.DB, func(row db.Row) (suite Suite, err error) {
		err = row.Scan(&suite.Agent, &suite.Cases)
		return suite, err
	}, `SELECT agent, COUNT(*) FROM eval_cases WHERE agent = '' OR agent IN (SELECT code FROM agents) GROUP BY agent ORDER BY agent`)
}

// Add adds a case, whose name must be new to its agent.
func (s *Suites) Add(ctx context.Context, tx *audit.Tx, spec Spec) (Case, error) {
	return s.save(ctx, tx, spec, func(*Case) string { return "" })
}

// Set adds a case, or replaces its agent's case of that name.
func (s *Suites) Set(ctx context.Context, tx *audit.Tx, spec Spec) (Case, error) {
	return s.save(ctx, tx, spec, func(namesake *Case) string { return namesake.ID })
}

// Update replaces the case with an id.
func (s *Suites) Update(ctx context.Context, tx *audit.Tx, id string, spec Spec) (Case, error) {
	if found, err := s.cases(ctx, tx, "id", id); len(found) == 0 {
		return Case{}, cmp.Or(err, errNoCase())
	}
	return s.save(ctx, tx, spec, func(*Case) string { return id })
}

// AddMarked adds the case of an inaccurate answer. If the question is a case
// already, that case comes to fail on this answer too.
func (s *Suites) AddMarked(ctx context.Context, tx *audit.Tx, mark feedback.Mark) (Case, error) {
	spec := fromMark(mark)
	others, err := s.cases(ctx, tx, "agent", spec.Agent)
	if err != nil {
		return Case{}, err
	}
	if at := slices.IndexFunc(others, func(c Case) bool { return c.Question == spec.Question }); at >= 0 {
		same := others[at]
		if !slices.Contains(same.Expect.Lacks, spec.Expect.Lacks[0]) {
			same.Expect.Lacks = append(same.Expect.Lacks, spec.Expect.Lacks[0])
		}
		return s.Set(ctx, tx, same.Spec)
	}
	for name, n := spec.Name, 2; slices.ContainsFunc(others, func(c Case) bool { return c.Name == spec.Name }); n++ {
		spec.Name = fmt.Sprintf("%s (%d)", name, n)
	}
	return s.Add(ctx, tx, spec)
}

// save stores a case. Given the case that has its name, or an empty one, replaces says which id it takes over.
func (s *Suites) save(ctx context.Context, tx *audit.Tx, spec Spec, replaces func(namesake *Case) string) (Case, error) {
	if err := cmp.Or(spec.check(), s.checkNames(ctx, tx, &spec)); err != nil {
		return Case{}, err
	}
	others, err := s.cases(ctx, tx, "agent", spec.Agent)
	if err != nil {
		return Case{}, err
	}
	namesake := &Case{}
	if at := slices.IndexFunc(others, func(c Case) bool { return c.Name == spec.Name }); at >= 0 {
		namesake = &others[at]
	}
	id := replaces(namesake)
	if namesake.ID != "" && namesake.ID != id {
		return Case{}, fault.Conflict.New("the agent has a case named %q already", spec.Name)
	} else if id == "" && len(others) >= maxCasesPerAgent {
		return Case{}, fault.Invalid.New("an agent has at most %d cases", maxCasesPerAgent)
	}
	saved := Case{cmp.Or(id, db.NewID("cas")), spec}
	tx.Record(audit.Entry{Action: "case.save", Subject: spec.Agent, Detail: map[string]string{"case": saved.ID}})
	_, err = tx.Exec(ctx, `INSERT INTO eval_cases (id, agent, content) VALUES ($1, $2, $3) ON CONFLICT (id) DO UPDATE SET agent = $2, content = $3`,
		saved.ID, spec.Agent, s.config.Keys.Seal(casePlace(saved.ID), saved))
	return saved, err
}

// checkNames asks the transaction, since a bundle adds an agent together with its cases.
func (s *Suites) checkNames(ctx context.Context, tx *audit.Tx, spec *Spec) error {
	var exists bool
	if err := tx.QueryRowContext(ctx, `SELECT EXISTS (SELECT 1 FROM agents WHERE code = $1)`, spec.Agent).Scan(&exists); err != nil {
		return err
	} else if !exists && spec.Agent != "" {
		return fault.Invalid.New("there is no agent %.100q", spec.Agent)
	}
	if spec.Member = identity.NormalLogin(spec.Member); spec.Member == "" {
		return nil
	}
	return s.config.Members.CheckTest(ctx, tx, spec.Member)
}

// Remove removes a case.
func (s *Suites) Remove(ctx context.Context, tx *audit.Tx, id string) error {
	found, err := s.cases(ctx, tx, "id", id)
	if len(found) == 0 {
		return cmp.Or(err, errNoCase())
	}
	tx.Record(audit.Entry{Action: "case.remove", Subject: found[0].Agent, Detail: map[string]string{"case": id}})
	_, err = tx.Exec(ctx, `DELETE FROM eval_cases WHERE id = $1`, id)
	return err
}

func errNoCase() error { return fault.NotFound.New("there is no such case") }
