package bundle

import (
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/identity"
)

// A member's profile, password and credentials are entries of their own, so that
// a new role does not also undo the password that the member has chosen since.
func (a *application) applyMembers(ctx context.Context) error {
	passwords := a.hashChangedPasswords()
	for i, m := range a.Members {
		if m.same {
			continue
		}
		if err := a.note(m.line, a.applyMember(ctx, m, passwords[i])); err != nil {
			return err
		}
	}
	return nil
}

func (m *memberEntry) entryName() string { return "member " + m.key() }

func (a *application) hashChangedPasswords() []identity.PasswordHash {
	hashes := make([]identity.PasswordHash, len(a.Members))
	var hashing sync.WaitGroup
	for i, m := range a.Members {
		if password := m.Password.reveal(); password != "" && a.changed(m.entryName()+" password", password) && !a.options.Checking {
			hashing.Go(func() { hashes[i] = identity.HashPassword(password) })
		}
	}
	hashing.Wait()
	return hashes
}

func (a *application) applyMember(ctx context.Context, m memberEntry, password identity.PasswordHash) (err error) {
	members, profile := a.to.Members, m.profile()
	member, profileChanged := members.ByLogin(m.Login), a.changed(m.entryName(), profile)
	switch {
	case m.Test && m.Password != nil:
		return fault.Invalid.New("%s is a test member, who cannot sign in and so takes no password", m.Login)
	case member == nil && m.Test:
		member, err = members.AddTest(ctx, a.tx, m.Login, profile)
	case member == nil:
		member, err = members.Add(ctx, a.tx, m.Login, profile, password)
	case member.Test != m.Test:
		return fault.Invalid.New("whether %s is a test member was fixed when they were added; use another login", m.Login)
	default:
		if profileChanged {
			member, err = members.Update(ctx, a.tx, member.ID, profile)
		}
		if password != "" && err == nil {
			err = members.ResetPassword(ctx, a.tx, member.ID, password)
		}
	}
	if err != nil {
		return err
	}
	a.state.members[member.Login] = member
	for _, code := range slices.Sorted(maps.Keys(m.Credentials)) {
		connection, credential := a.connections[code], m.Credentials[code].credential()
		if connection == nil || !connection.Auth.PerMember {
			return fault.Invalid.New("%s has a credential for %s, which is no connection with perMember auth", m.Login, code)
		}
		// A new identity or password ends stored credentials, so it brings the bundle's back.
		if !a.changed(m.entryName()+" credential "+code, credential, connection.Origin(), profile.Identities, profile.Disabled, m.Password.reveal()) {
			continue
		}
		if err := connection.CheckCredential(credential); err != nil {
			return err
		}
		if err := members.SetCredential(ctx, a.tx, member.ID, code, connection.Origin(), credential); err != nil {
			return err
		}
	}
	return nil
}
