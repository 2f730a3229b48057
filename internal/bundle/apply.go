package bundle

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/countersign/countersign/adapter"
	"github.com/countersign/countersign/internal/app"
	"github.com/countersign/countersign/internal/assistant/eval"
	"github.com/countersign/countersign/internal/assistant/knowledge"
	"github.com/countersign/countersign/internal/assistant/model"
	"github.com/countersign/countersign/internal/assistant/skill"
	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/db"
	"github.com/countersign/countersign/internal/exact"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/gate"
	"github.com/countersign/countersign/internal/gate/catalog"
	"github.com/countersign/countersign/internal/identity"
	"github.com/countersign/countersign/internal/notify"
	"github.com/countersign/countersign/internal/secret"
	"github.com/countersign/countersign/internal/system/sso"
)

// Installation is what a bundle configures.
type Installation struct {
	DB        *db.DB
	Log       *audit.Log
	Keys      *secret.Keys
	Members   *identity.Directory
	Catalog   *catalog.Catalog
	Gate      *gate.Gate
	Models    *model.Store
	Skills    *skill.Library
	Suites    *eval.Suites
	Knowledge *knowledge.Base
	Apps      *app.Registry
	SignIn    *sso.Providers
	Notifier  *notify.Notifier
}

// application is one run of [Bundle.Apply].
type application struct {
	*Bundle
	to Installation
	tx *audit.Tx
	// last has the digest of each entry as it was last applied, and next of those that differ now.
	last, next map[string]string
	// connections are those that the bundle's members may name, as they will be.
	connections map[string]*catalog.Connection
	// listed has what servers offer, by connection, and unlisted those that have yet to be asked.
	listed   map[string][]adapter.Operation
	unlisted []connectionEntry
	// state is the installation as edited so far. It is whole only for a sent bundle.
	state state
}

// Apply applies the entries that have changed, and returns their names. If there
// is any error among the bundle's problems, nothing changes.
func (b *Bundle) Apply(ctx context.Context, to Installation) (changed []string, err error) {
	if b.fetchApps(ctx, to.Apps); !b.Problems.OK() {
		return nil, b.Problems.Err()
	}
	return b.applyAll(ctx, to)
}

func (b *Bundle) isDryRun() bool { return b.sent != nil && b.sent.DryRun }

func (b *Bundle) applyAll(ctx context.Context, to Installation) (changed []string, err error) {
	a, changed, err := b.apply(ctx, to, nil)
	if err != nil {
		return nil, err
	}
	if listed := a.list(ctx); len(listed) > 0 {
		_, more, err := b.apply(ctx, to, listed)
		if err != nil {
			return nil, err
		}
		changed = append(changed, more...)
	}
	b.warnOfDrift()
	return changed, nil
}

func (b *Bundle) apply(ctx context.Context, to Installation, listed map[string][]adapter.Operation) (a *application, changed []string, err error) {
	a = &application{Bundle: b, to: to, state: newState(), listed: listed, last: map[string]string{}, next: map[string]string{}, connections: map[string]*catalog.Connection{}}
	err = to.Log.Configure(ctx, b.actor, func(tx *audit.Tx) error {
		a.tx = tx
		for _, step := range []func(context.Context) error{a.begin, a.applyCatalog, a.applyMembers, a.applySignIn, a.applyNotifications,
			a.applyModels, a.applyEmbeddings, a.applySkills, a.applyCases, a.end} {
			if err := a.note(0, step(ctx)); err != nil {
				return err
			}
		}
		if changed = slices.Sorted(maps.Keys(a.next)); !b.Problems.OK() || changed == nil {
			return b.Problems.Err()
		}
		tx.Record(audit.Entry{Action: "bundle.apply", Detail: map[string][]string{"entries": changed}})
		return a.storeDigests(ctx)
	})
	if errors.Is(err, errDryRun) {
		err = b.Problems.Err()
	}
	if err == nil {
		b.after = &a.state
	}
	return a, changed, err
}

func (a *application) begin(ctx context.Context) (err error) {
	if a.sent == nil {
		return a.loadDigests(ctx)
	}
	if a.state, err = a.to.state(ctx, a.tx); a.before == nil {
		a.before = new(a.state)
		a.before.members, a.before.models, a.before.providers = maps.Clone(a.state.members), maps.Clone(a.state.models), maps.Clone(a.state.providers)
	}
	return err
}

func (a *application) end(ctx context.Context) error {
	if a.sent == nil {
		return nil
	}
	if err := a.state.readStored(ctx, a.to, a.tx); err != nil || !a.sent.DryRun {
		return err
	}
	return errDryRun
}

// changed reports whether an entry differs from when it was last applied. For a sent bundle, all do.
func (a *application) changed(name string, content ...any) bool {
	digest := a.to.Keys.Digest("bundle", string(exact.Encode(content)))
	if a.last[name] == digest {
		return false
	}
	a.next[name] = digest
	return true
}

// note makes a refusal one of the bundle's problems, so that the rest are found too. Other errors end the run.
func (a *application) note(line int, err error) error {
	if errors.Is(err, errNoted) {
		return nil
	}
	if refusal, ok := errors.AsType[*fault.Error](err); ok {
		a.errorf(line, "%s", refusal.Message)
		return nil
	}
	return err
}

// errNoted abandons an edit whose problems are listed already.
var errNoted = errors.New("the bundle has errors")

func (a *application) loadDigests(ctx context.Context) error {
	_, err := db.List(ctx, a.tx, func(row db.Row) (name string, err error) {
		var digest string
		err = row.Scan(&name, &digest)
		a.last[name] = digest
		return name, err
	}, `SELECT name, digest FROM bundle_entries`)
	return err
}

func (a *application) storeDigests(ctx context.Context) error {
	if a.sent != nil {
		return nil
	}
	for name, digest := range a.next {
		_, err := a.tx.Exec(ctx, `INSERT INTO bundle_entries (name, digest) VALUES ($1, $2)
			ON CONFLICT (name) DO UPDATE SET digest = $2`, name, digest)
		if err != nil {
			return err
		}
	}
	return nil
}

func (a *application) applyModels(ctx context.Context) error {
	return a.to.Models.Edit(ctx, a.tx, func(e *model.Editor) error {
		for _, m := range differing(a.Models) {
			if a.changed("model "+m.Code, m.Spec, m.APIKey.reveal()) {
				put, err := e.Put(m.Code, m.Spec, m.APIKey.given())
				if err == nil {
					a.state.models[put.Code] = put
				} else if err := a.note(m.line, err); err != nil {
					return err
				}
			}
		}
		for code := range a.state.models { // a new default demotes the old one
			a.state.models[code] = e.Model(code)
		}
		return nil
	})
}

func (a *application) applyEmbeddings(ctx context.Context) error {
	entry := a.Embeddings
	if entry == nil || entry.same || !a.changed("embeddings", entry.EmbedderSpec, entry.APIKey.reveal()) {
		return nil
	}
	a.state.embedder = &model.Embedder{EmbedderSpec: entry.EmbedderSpec, HasKey: entry.APIKey != nil}
	return a.note(entry.line, a.to.Models.SetEmbedder(ctx, a.tx, entry.EmbedderSpec, entry.APIKey.given()))
}

func (a *application) applySkills(ctx context.Context) error {
	return a.to.Skills.Edit(ctx, a.tx, func(e *skill.Editor) (err error) {
		a.state.library = e.Now()
		for _, s := range differing(a.Skills) {
			put := e.ImportSkill // so that a start does not enable what an administrator has disabled
			if s.Disabled || a.sent != nil {
				put = e.PutSkill
			}
			if a.changed("skill "+s.skill.Code, s.skill) {
				err = errors.Join(err, a.note(s.line, put(s.skill)))
			}
		}
		for _, agent := range differing(a.Agents) {
			if a.changed("agent "+agent.Code, agent.Agent) {
				err = errors.Join(err, a.note(agent.line, e.PutAgent(agent.Agent)))
			}
		}
		if opened := e.Opened(); a.sent != nil && !a.sent.Open && opened != nil {
			a.errorf(0, "no agent's roles would limit %s any more; to go ahead, say so (--open)", strings.Join(opened, ", "))
		}
		return err
	})
}

// warnOfDrift says where the installation is not what the bundle leads its reader to expect.
func (b *Bundle) warnOfDrift() {
	now := b.after.catalog
	for _, entry := range b.Capabilities {
		if c := now.Capability(entry.Code); entry.Status == catalog.Published && c != nil && now.Endorser(c) != "" {
			b.Problems.Warnf(b.file, entry.line, "%s waits for a second administrator to publish it in the console", entry.Code)
		} else if entry.Status == catalog.Published && (c == nil || c.Status != catalog.Published) {
			b.Problems.Warnf(b.file, entry.line, "%s has been withdrawn or has changed since this entry published it; review it in the console", entry.Code)
		}
	}
	for _, entry := range b.Skills {
		for _, code := range entry.skill.Capabilities {
			if c := now.Capability(code); c == nil {
				b.Problems.Warnf(b.file, entry.line, "the skill %s names %s, which is no capability", entry.skill.Code, code)
			} else if c.Status != catalog.Published {
				b.Problems.Warnf(b.file, entry.line, "the skill %s is not usable until %s is published", entry.skill.Code, code)
			}
		}
	}
}
