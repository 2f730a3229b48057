package identity

import "slices"

// Team returns a member and all who report to them, directly or not, the member
// first. Leavers stay in it, since their records do. Someone who reports to
// themselves by way of others has no team: a slip in a list of managers must not
// show them their superior's records.
func (d *Directory) Team(leader *Member) []*Member {
	d.mu.RLock()
	defer d.mu.RUnlock()
	team := []*Member{leader}
	for i := 0; i < len(team); i++ {
		for _, login := range d.reports[team[i].Login] {
			if login == leader.Login {
				return team[:1]
			}
			// What a test member reads is shown to an administrator.
			if report := d.byLogin[login]; report.Test == leader.Test {
				team = append(team, report)
			}
		}
	}
	return team
}

// noteManager keeps d.reports in step with a member who is about to be remembered.
func (d *Directory) noteManager(m *Member) {
	if old := d.byLogin[m.Login]; old != nil && old.Manager != "" {
		d.reports[old.Manager] = slices.DeleteFunc(d.reports[old.Manager], func(login string) bool { return login == m.Login })
	}
	if m.Manager != "" {
		d.reports[m.Manager] = append(d.reports[m.Manager], m.Login)
	}
}
