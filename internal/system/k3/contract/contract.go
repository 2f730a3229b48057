// Package contract tests a running app against the k3 protocol, and finds the level
// that it proves.
//
// The tests write, and do so outside the gate. So they never use an installation's
// keys: a [Tester] stands in for Countersign with keys of its own, and only a scratch
// copy of the app, started to trust it, will accept them.
package contract

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/countersign/countersign/appkit/k3wire"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/system/k3"
	"github.com/countersign/countersign/internal/system/outbound"
)

// check is one test. It returns what the app did wrong.
type check struct {
	id, title string
	test      func(*run) error
	// needed means that the checks after it would all fail for the same reason.
	needed bool
}

// levels has each level's checks, in the order that they run.
var levels = [][]check{embedChecks, slices.Concat(readChecks, tokenChecks()), awareChecks, slices.Concat(dryRunChecks, assertionChecks(), executeChecks)}

// run is one testing of one app.
type run struct {
	*Tester
	ctx      context.Context
	client   *http.Client
	origin   string
	manifest *k3wire.Manifest
	problems fault.Problems
	// executions runs each op's example, once however many checks look at the outcome.
	executions func() ([]execution, error)
}

// Run tests the app at an address, up to the level that its manifest claims. Every
// request goes to that address's origin, whatever the manifest says.
func (t *Tester) Run(ctx context.Context, address string) (k3wire.Report, error) {
	parsed, err := outbound.ParseURL(address)
	if err != nil {
		return k3wire.Report{}, err
	}
	r := &run{Tester: t, ctx: ctx, client: outbound.Network{}.Client(), origin: parsed.Scheme + "://" + parsed.Host}
	defer r.client.CloseIdleConnections()
	r.executions = sync.OnceValues(r.executeAll)
	manifest := t.Manifest
	if manifest == nil {
		served := r.send(http.MethodGet, k3wire.ManifestPath, nil, "Accept", jsonType)
		if err := served.want(http.StatusOK); err != nil {
			return k3wire.Report{}, fmt.Errorf("fetching the manifest: %w", err)
		}
		manifest = served.body
	}
	if r.manifest, r.problems = k3.ReadManifest("manifest", manifest); r.manifest == nil {
		return k3wire.Report{}, r.problems.Err()
	}
	t.serveFor(r.manifest)
	report := k3wire.Report{App: r.manifest.ID, Version: r.manifest.Version, TestedAt: time.Now().UTC().Truncate(time.Second)}
	if report.ManifestDigest, err = k3wire.ManifestDigest(manifest); err != nil {
		return report, err
	}
	for level, checks := range levels {
		for _, c := range checks {
			if level > max(r.manifest.Level, 0) {
				break
			}
			err := c.test(r)
			result := k3wire.Check{ID: c.id, Level: level, Title: c.title, Passed: err == nil}
			if err != nil {
				result.Detail = err.Error()
			}
			if report.Checks = append(report.Checks, result); err != nil && c.needed || ctx.Err() != nil {
				return report, ctx.Err()
			}
		}
	}
	return report, nil
}

// op is a manifest's op with its name.
type op struct {
	k3wire.Op
	name string
}

// ops lists the deletes last, since the other examples may need their records.
func (r *run) ops() []op {
	var ops []op
	for name, declared := range r.manifest.Ops {
		ops = append(ops, op{declared, name})
	}
	order := map[string]int{"create": -2, "update": -1, "delete": 1}
	slices.SortFunc(ops, func(a, b op) int { return cmp.Or(order[a.Kind]-order[b.Kind], cmp.Compare(a.name, b.name)) })
	return ops
}

// each stops at the first failure.
func each[T any](all []T, test func(T) error) error {
	for _, one := range all {
		if err := test(one); err != nil {
			return err
		}
	}
	return nil
}

func eachEntity(test func(*run, k3wire.Entity) error) func(*run) error {
	return func(r *run) error {
		return each(r.manifest.Entities, func(e k3wire.Entity) error { return about(e.Type, test(r, e)) })
	}
}

func eachOp(test func(*run, op) error) func(*run) error {
	return func(r *run) error { return each(r.ops(), func(o op) error { return about(o.name, test(r, o)) }) }
}

func about(name string, err error) error {
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}
