// Package roster imports members' identities and managers from a spreadsheet, and
// reports who still lacks an identity that they need.
package roster

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/countersign/countersign/internal/assistant/knowledge/extract"
	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/gate/catalog"
	"github.com/countersign/countersign/internal/identity"
)

// Roster is where an import goes.
type Roster struct {
	Log     *audit.Log
	Members *identity.Directory
	Catalog *catalog.Catalog
}

// Upload is a spreadsheet with a row for each member.
type Upload struct {
	extract.File
	Add    bool `json:"add,omitempty" doc:"Adds the logins that are nobody's yet. They then need a password link."`
	DryRun bool `json:"dryRun,omitempty" doc:"Reports what would change."`
}

// Report says what an import did, or would do. If a problem is an error, it does nothing.
type Report struct {
	Applied   bool           `json:"applied"`
	Changes   []Change       `json:"changes"`
	Unchanged int            `json:"unchanged"`
	Problems  fault.Problems `json:"problems"`
	Unmapped  []Unmapped     `json:"unmapped" doc:"As it stands after the import."`
}

// Change is one member before and after.
type Change struct {
	Login  string            `json:"login"`
	Before *identity.Profile `json:"before,omitempty" doc:"Absent for a new member."`
	After  identity.Profile  `json:"after"`
	line   int
}

var errRolledBack = errors.New("rolled back")

// Import applies a spreadsheet, whole or not at all.
func (r Roster) Import(ctx context.Context, actor audit.Actor, upload Upload) (Report, error) {
	report := Report{Changes: []Change{}, Problems: fault.Problems{}}
	sheets, err := upload.Sheets(ctx)
	if err != nil {
		return report, err
	}
	lines := reading{upload.Name, r.Catalog.Now().Connections(), r.knownKeys(), &report.Problems}.lines(sheets)
	err = r.Log.Configure(ctx, actor, func(tx *audit.Tx) error {
		p := newPlan(r.Members.Members(), upload, &report)
		p.take(lines)
		report.Unmapped = r.unmapped(p.after)
		if err := r.save(ctx, tx, upload.Name, &report); err != nil {
			return err
		}
		if upload.DryRun || !report.Problems.OK() {
			return errRolledBack
		}
		tx.Record(audit.Entry{Action: "member.import", Subject: upload.Name, Detail: map[string]int{"changed": len(report.Changes)}})
		return nil
	})
	slices.SortStableFunc(report.Problems, func(a, b fault.Problem) int { return a.Line - b.Line })
	if report.Applied = err == nil; errors.Is(err, errRolledBack) {
		err = nil
	}
	return report, err
}

// knownKeys returns the keys of identities that are in use, by their folded spelling. A scope's spelling wins.
func (r Roster) knownKeys() map[string]string {
	known := map[string]string{}
	for _, member := range r.Members.Members() {
		for key := range member.Identities {
			known[folded(key)] = key
		}
	}
	for _, key := range slices.Sorted(maps.Keys(r.needs())) {
		known[folded(key)] = key
	}
	return known
}

func (r Roster) save(ctx context.Context, tx *audit.Tx, file string, report *Report) (err error) {
	for _, change := range report.Changes {
		if change.Before == nil {
			_, err = r.Members.Add(ctx, tx, change.Login, change.After, "")
		} else {
			_, err = r.Members.Amend(ctx, tx, r.Members.ByLogin(change.Login).ID, change.After)
		}
		if refusal, ok := errors.AsType[*fault.Error](err); ok {
			report.Problems.Errorf(file, change.line, "%s", refusal.Message)
		} else if err != nil {
			return err
		}
	}
	return nil
}

// plan works out what the members will be.
type plan struct {
	Upload
	*Report
	before, after map[string]*identity.Member
}

func newPlan(members []*identity.Member, upload Upload, report *Report) plan {
	p := plan{Upload: upload, Report: report, before: map[string]*identity.Member{}}
	for _, member := range members {
		p.before[member.Login] = member
	}
	p.after = maps.Clone(p.before)
	return p
}

func (p plan) take(lines []line) {
	lines = p.merge(lines)
	for _, l := range lines {
		p.after[l.login] = l.laidOver(p.before[l.login])
	}
	// Managers come second, since one may be named before their own row.
	named := p.index(func(m *identity.Member) []string { return []string{m.Name} })
	for _, l := range lines {
		p.setManager(l, named)
	}
	holders := p.index(ownIdentities)
	for _, l := range lines {
		change, old := Change{Login: l.login, After: p.after[l.login].Profile, line: l.number}, p.before[l.login]
		if old != nil {
			change.Before = &old.Profile
		}
		if old != nil && reflect.DeepEqual(old.Profile, change.After) {
			p.Unchanged++
			continue
		}
		p.checkCircle(l)
		p.checkShared(l, holders)
		p.Changes = append(p.Changes, change)
	}
}

// merge joins the rows of one login, and leaves out logins that are nobody's.
func (p plan) merge(lines []line) (merged []line) {
	first := map[string]line{}
	for _, l := range lines {
		earlier, repeated := first[l.login]
		switch {
		case p.before[l.login] == nil && slices.Contains(totals, l.login):
			p.Problems.Warnf(p.Name, l.number, "the row %q is taken for a total, and is left out", l.login)
		case p.before[l.login] == nil && !p.Add:
			p.Problems.Warnf(p.Name, l.number, "there is no member %.100q, so the row is left out", l.login)
		case !repeated:
			first[l.login], merged = l, append(merged, l)
		default:
			for column, value := range l.cells {
				if earlier.cells[column] = cmp.Or(earlier.cells[column], value); earlier.cells[column] != value {
					p.Problems.Errorf(p.Name, l.number, "%s has another %s in row %d", l.login, strings.TrimSpace(column), earlier.number)
				}
			}
		}
	}
	return merged
}

func (l line) laidOver(old *identity.Member) *identity.Member {
	member := identity.Member{Login: l.login, Name: l.login, Roles: []string{identity.RoleMember}}
	if old != nil {
		member = *old
	}
	member.Identities = maps.Collect(maps.All(member.Identities))
	for column, value := range l.cells {
		switch {
		case column == managerColumn, column == nameColumn && value == cleared:
		case column == nameColumn:
			member.Name = value
		case value == cleared:
			delete(member.Identities, column)
		default:
			member.Identities[column] = value
		}
	}
	return &member
}

// index lists members' logins, sorted, by each of their keys.
func (p plan) index(keys func(*identity.Member) []string) map[string][]string {
	index := map[string][]string{}
	for _, login := range slices.Sorted(maps.Keys(p.after)) {
		for _, key := range keys(p.after[login]) {
			index[key] = append(index[key], login)
		}
	}
	return index
}

func (p plan) setManager(l line, named map[string][]string) {
	switch given, member := l.cells[managerColumn], p.after[l.login]; {
	case given == "":
	case given == cleared:
		member.Manager = ""
	case p.after[identity.NormalLogin(given)] != nil:
		member.Manager = identity.NormalLogin(given)
	case len(named[given]) == 1:
		member.Manager = named[given][0]
	case len(named[given]) > 1:
		p.Problems.Errorf(p.Name, l.number, "%d members are called %s; give the manager's login", len(named[given]), given)
	default:
		p.Problems.Errorf(p.Name, l.number, "the manager %.100q is no member's login or name", given)
	}
}

// maxLevels is deeper than any organisation, and ends the walk into a circle that others form.
const maxLevels = 100

func (p plan) checkCircle(l line) {
	above := p.after[p.after[l.login].Manager]
	for level := 0; above != nil && above.Login != l.login && level < maxLevels; level++ {
		above = p.after[above.Manager]
	}
	if above != nil && above.Login == l.login && above.Manager != l.login {
		p.Problems.Errorf(p.Name, l.number, "%s would report to themselves, by way of %s", l.login, above.Manager)
	}
}

// ownIdentities leaves out named attributes, which may be a department's, and leavers, whose records someone takes over.
func ownIdentities(m *identity.Member) (keys []string) {
	for connection, id := range m.Identities {
		if !m.Disabled && !strings.Contains(connection, ".") {
			keys = append(keys, id+" on "+connection)
		}
	}
	return keys
}

// checkShared refuses what a cell dragged down a column leaves: one member reading another's records.
func (p plan) checkShared(l line, holders map[string][]string) {
	for _, key := range ownIdentities(p.after[l.login]) {
		if old := p.before[l.login]; len(holders[key]) > 1 && (old == nil || !slices.Contains(ownIdentities(old), key)) {
			other := holders[key][slices.IndexFunc(holders[key], func(login string) bool { return login != l.login })]
			p.Problems.Errorf(p.Name, l.number, "%s and %s would both be %s; if that is meant, set it in the member's own form", l.login, other, key)
		}
	}
}
