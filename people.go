package countersign

import (
	"context"

	"github.com/countersign/countersign/internal/identity"
	"github.com/countersign/countersign/internal/notify"
	"github.com/countersign/countersign/internal/system/sso"
)

// openPeople gives members their places to sign in, and the means to be told of their items.
func (s *server) openPeople(ctx context.Context) (err error) {
	s.signIn, err = sso.Open(ctx, sso.Config{DB: s.db, Log: s.log, Keys: s.keys, Members: s.members, Logger: s.logger,
		Reserved: func(code string) bool { return s.catalog.Now().Connection(code) != nil }})
	if err != nil {
		return err
	}
	s.catalog.Reserved = func(code string) bool { return s.signIn.Provider(code) != nil }
	s.members.Providers = func() []identity.Provider { return append(s.signIn.ForSignIn(), s.gate.SignInProviders()...) }
	s.notifier = &notify.Notifier{DB: s.db, Log: s.log, Keys: s.keys, Members: s.members, PublicURL: s.publicURL.String()}
	return nil
}
