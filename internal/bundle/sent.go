package bundle

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/db"
	"github.com/countersign/countersign/internal/fault"
)

// A bundle that is sent to a running server is an administrator's act, like an edit
// in the console. It is compared with what is there now, and leaves no digests, so
// that the bundle which the server starts with does not undo it at the next start.

// Report says what a sent bundle did, or would do.
type Report struct {
	Applied  bool           `json:"applied" doc:"False after a dry run, and after an error, unless that came with an MCP server's tools, which are applied last."`
	Changes  []Change       `json:"changes"`
	Secrets  []string       `json:"secrets" doc:"Those that were sent, to be stored. They are never compared."`
	Extra    []string       `json:"extra" doc:"Entries that only the server has. A bundle removes nothing."`
	Problems fault.Problems `json:"problems"`
}

// Refused is the report on a bundle whose problems keep it from being applied.
func Refused(problems fault.Problems) Report {
	return Report{Changes: []Change{}, Secrets: []string{}, Extra: []string{}, Problems: problems}
}

// errDryRun rolls an application back.
var errDryRun = errors.New("dry run")

// Receive applies a parcel in an administrator's name, all or nothing. What is wrong with it is in the report.
func (to Installation) Receive(ctx context.Context, actor audit.Actor, parcel *Parcel) (Report, error) {
	b, report := parcel.open(), Refused(nil)
	b.actor = actor
	err := b.meet(ctx, to, &report)
	if err == nil && b.Problems.OK() {
		_, err = b.applyAll(ctx, to)
	}
	if report.Problems = append(fault.Problems{}, b.Problems...); !b.Problems.OK() {
		err = nil
	}
	if b.after != nil {
		report.Applied, report.Changes = !parcel.DryRun, changesBetween(b.before.export().texts(), b.after.export().texts())
	}
	return report, err
}

// narrow takes out what is skipped, and what only a member or an administrator in
// person may set: with a password, an admin token could sign in as anyone.
func (b *Bundle) narrow() {
	keys := maps.Collect(keysOf(reflect.ValueOf(&b.document).Elem()))
	delete(keys, "version")
	for _, key := range b.sent.Skip {
		if value, ok := keys[key]; ok {
			value.SetZero()
		} else {
			b.errorf(0, "there is no key %.100q to skip; a bundle has %s", key, strings.Join(slices.Sorted(maps.Keys(keys)), ", "))
		}
	}
	if at := slices.IndexFunc(b.Members, func(m memberEntry) bool { return m.Password != nil || m.Credentials != nil }); at >= 0 {
		b.Problems.Warnf(b.file, b.Members[at].line, "members' passwords and credentials are left out: only the bundle that a server starts with sets them")
	}
	for i := range b.Members {
		m := &b.Members[i]
		line := m.position
		*m = memberOf(m.key(), m.profile().Normal(m.key()), m.Test)
		m.position = line
	}
}

// meet fits the bundle to the installation, and marks the entries that say what it has already.
func (b *Bundle) meet(ctx context.Context, to Installation, report *Report) error {
	moved := b.readdress()
	if !b.Problems.OK() {
		return nil
	}
	b.fetchApps(ctx, to.Apps)
	var here map[string]entry
	err := to.DB.Snapshot(ctx, func(q db.Querier) error {
		now, err := to.state(ctx, q)
		here = maps.Collect(now.export().entries())
		return err
	})
	b.keepPeople(here)
	for name, e := range b.entries() {
		own, sent := here[name], false
		if delete(here, name); !moved[e] {
			b.settleLocal(name, e, own)
		}
		for path, source := range secretsIn(e) {
			if source.value != "" {
				report.Secrets, sent = append(report.Secrets, cmp.Or(source.Env, source.File)), true
			} else if own == nil || secretsIn(own)[path] == nil || usernameOf(e) != usernameOf(own) {
				b.errorf(source.line, "the server has no such secret for %s; set %s", name, cmp.Or(source.Env, source.File))
			}
		}
		e.place().same = own != nil && !sent && shown(e) == shown(own)
	}
	for _, name := range slices.Sorted(maps.Keys(here)) {
		if key, _, _ := strings.Cut(name, "/"); name != "settings" && !slices.Contains(b.sent.Skip, key) {
			report.Extra = append(report.Extra, name)
		}
	}
	report.Secrets = append([]string{}, slices.Compact(slices.Sorted(slices.Values(report.Secrets)))...)
	return err
}

// usernameOf returns the name that goes with a connection's password. The two are stored as one.
func usernameOf(e entry) string {
	if c, ok := e.(*connectionEntry); ok {
		return c.Auth.Username
	}
	return ""
}

// differing leaves out the entries that a sent bundle need not apply.
func differing[E any, P interface {
	*E
	entry
}](entries []E) []E {
	return slices.DeleteFunc(slices.Clone(entries), func(e E) bool { return P(&e).place().same })
}
