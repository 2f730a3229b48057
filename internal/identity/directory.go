package identity

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/countersign/countersign/adapter"
	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/db"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/secret"
)

// Directory holds the members and their passes.
type Directory struct {
	// OnReset runs in the transaction that ends a member's sign-ins because an
	// administrator changed the account. Set it before first use.
	OnReset func(ctx context.Context, tx *audit.Tx, memberID string) error
	// Providers lists the places where people can sign in. Set it before first use.
	Providers func() []Provider

	db   *db.DB
	log  *audit.Log
	keys *secret.Keys

	mu      sync.RWMutex
	byID    map[string]*Member
	byLogin map[string]*Member
	// reports lists the logins of those who report directly to a login.
	reports map[string][]string

	// seen maps the hashes of valid passes to *seenPass. A revocation replaces the
	// whole map, so that a look-up which raced it stores into the discarded one.
	seen     atomic.Pointer[sync.Map]
	watchers watchers
	throttle *throttle

	emergency atomic.Pointer[[]string]
}

// Open loads the members.
func Open(ctx context.Context, database *db.DB, log *audit.Log, keys *secret.Keys) (*Directory, error) {
	d := &Directory{db: database, log: log, keys: keys, throttle: newThrottle(database, keys),
		byID: map[string]*Member{}, byLogin: map[string]*Member{}, reports: map[string][]string{}}
	d.forgetPasses()
	return d, errors.Join(database.Follow(ctx, memberTopic, d.loadMembers), database.Follow(ctx, passTopic, d.loadPasses),
		database.Follow(ctx, emergencyTopic, d.loadEmergencyAdmins))
}

const memberTopic, passTopic = "member", "pass"

func (d *Directory) loadMembers(ctx context.Context, q db.Querier, id string) error {
	var where db.Where
	where.Equal("id", id)
	members, err := db.List(ctx, q, d.scanMember, selectMembers+where.String(), where.Args...)
	for _, member := range members {
		d.remember(member)
	}
	return err
}

// Member returns the member with an id, or nil.
func (d *Directory) Member(id string) *Member {
	d.mu.RLock()
	defer d.mu.RUnlock()
	return d.byID[id]
}

// ByLogin returns the member with a login, or nil.
func (d *Directory) ByLogin(login string) *Member {
	d.mu.RLock()
	defer d.mu.RUnlock()
	return d.byLogin[NormalLogin(login)]
}

// Members lists everyone, by login.
func (d *Directory) Members() []*Member {
	d.mu.RLock()
	defer d.mu.RUnlock()
	return slices.SortedFunc(maps.Values(d.byID), func(a, b *Member) int { return cmp.Compare(a.Login, b.Login) })
}

// Name returns the name of the member with an id, or nothing.
func (d *Directory) Name(id string) string {
	if member := d.Member(id); member != nil {
		return member.Name
	}
	return ""
}

// Add creates a member. Without a password they cannot sign in until it is reset.
func (d *Directory) Add(ctx context.Context, tx *audit.Tx, login string, profile Profile, password PasswordHash) (*Member, error) {
	return d.add(ctx, tx, login, profile, &Member{passwordHash: password})
}

func (d *Directory) add(ctx context.Context, tx *audit.Tx, login string, profile Profile, member *Member) (*Member, error) {
	if err := Check(login, profile); err != nil {
		return nil, err
	}
	login = NormalLogin(login)
	if _, err := d.load(ctx, tx, "login", login); err == nil {
		return nil, fault.Conflict.New("the login %q is taken", login)
	} else if !errors.Is(err, fault.NotFound) {
		return nil, err
	}
	member.ID, member.Login, member.Profile = db.NewID("mem"), login, profile.Normal(login)
	tx.Record(audit.Entry{Action: "member.add", Subject: member.ID, Detail: member})
	return member, d.save(ctx, tx, member)
}

// Update replaces a member's profile. Changing who they are on any connection,
// or disabling them, ends their sign-ins, tokens, rules, pending items and stored credentials.
// Whom it leaves disabled, no provider enables again.
func (d *Directory) Update(ctx context.Context, tx *audit.Tx, id string, profile Profile) (*Member, error) {
	return d.update(ctx, tx, id, profile, true)
}

// Amend is [Directory.Update] for a change that says nothing of whether the member is disabled.
func (d *Directory) Amend(ctx context.Context, tx *audit.Tx, id string, profile Profile) (*Member, error) {
	return d.update(ctx, tx, id, profile, false)
}

func (d *Directory) update(ctx context.Context, tx *audit.Tx, id string, profile Profile, overrule bool) (*Member, error) {
	member, err := d.load(ctx, tx, "id", id)
	if err != nil {
		return nil, err
	}
	for code, link := range member.Links {
		link.Left = link.Left && !overrule
		member.Links[code] = link
	}
	if err := Check(member.Login, profile); err != nil {
		return nil, err
	}
	before := member.Profile
	member.Profile = profile.Normal(member.Login)
	if id == tx.Actor.MemberID && (member.Disabled || !member.HasRole(RoleAdmin)) {
		return nil, fault.Invalid.New("you cannot disable yourself or give up your own admin role; ask another administrator")
	}
	if d.isEmergencyAdmin(member) && (member.Disabled || !member.HasRole(RoleAdmin)) {
		return nil, fault.Invalid.New("%s is an emergency administrator; take them off that list first", member.Login)
	}
	tx.Record(audit.Entry{Action: "member.update", Subject: id,
		Detail: map[string]any{"login": member.Login, "before": before, "after": member.Profile}})
	return d.saveProfile(ctx, tx, member, before, false, d.Name(tx.Actor.MemberID))
}

// saveProfile stores a member whose profile was another before. by is the name of who changed it.
// moved means that another server now vouches for them, which whoever named it may control.
func (d *Directory) saveProfile(ctx context.Context, tx *audit.Tx, member *Member, before Profile, moved bool, by string) (*Member, error) {
	renamed := moved || !maps.Equal(before.Identities, member.Identities)
	if renamed {
		member.Notice = &Notice{Kind: "identity_changed", By: by, At: tx.Now}
	}
	if renamed || member.Disabled && !before.Disabled {
		if err := d.reset(ctx, tx, member); err != nil {
			return nil, err
		}
	}
	return member, d.save(ctx, tx, member)
}

// reset ends everything that was granted to the member as they were.
func (d *Directory) reset(ctx context.Context, tx *audit.Tx, member *Member) error {
	member.credentials = nil
	if err := d.RemoveAuthenticator(ctx, tx, member.ID); err != nil {
		return err
	}
	if err := d.revoke(ctx, tx, `member_id = $1`, member.ID); err != nil || d.OnReset == nil {
		return err
	}
	return d.OnReset(ctx, tx, member.ID)
}

// SetCredential stores a member's own credential for a connection at origin. An
// empty secret removes it.
func (d *Directory) SetCredential(ctx context.Context, tx *audit.Tx, memberID, connection, origin string, credential adapter.Credential) error {
	member, err := d.load(ctx, tx, "id", memberID)
	if err != nil {
		return err
	}
	action := "credential.set"
	member.credentials[connection] = boundCredential{credential, origin}
	if credential.Secret == "" {
		action = "credential.remove"
		delete(member.credentials, connection)
	}
	tx.Record(audit.Entry{Action: action, Subject: connection, Detail: map[string]string{"login": member.Login}})
	return d.save(ctx, tx, member)
}

// RenewCredential replaces a credential with what the system gave for it, or with
// nothing. It fails with a conflict if the old one has been removed or replaced meanwhile.
func (d *Directory) RenewCredential(ctx context.Context, tx *audit.Tx, memberID, connection string, old, next adapter.Credential) error {
	member, err := d.load(ctx, tx, "id", memberID)
	if err != nil {
		return err
	}
	stored, action := member.credentials[connection], "credential.renew"
	if stored.Secret != old.Secret {
		return fault.Conflict.New("the credential changed while it was being renewed")
	}
	member.credentials[connection] = boundCredential{next, stored.Origin}
	if next.Secret == "" {
		action = "credential.expire"
		delete(member.credentials, connection)
	}
	tx.Record(audit.Entry{Action: action, Subject: connection, Detail: map[string]string{"login": member.Login}})
	return d.save(ctx, tx, member)
}

// DismissNotice records that the member has seen their notice.
func (d *Directory) DismissNotice(ctx context.Context, tx *audit.Tx, memberID string) error {
	member, err := d.load(ctx, tx, "id", memberID)
	if err != nil || member.Notice == nil {
		return err
	}
	tx.Record(audit.Entry{Action: "notice.dismiss", Subject: memberID, Detail: member.Notice})
	member.Notice = nil
	return d.save(ctx, tx, member)
}

const selectMembers = `SELECT id, login, profile, password_hash, credentials FROM members`

// load returns a private copy, as the transaction sees it.
func (d *Directory) load(ctx context.Context, tx *audit.Tx, column, value string) (*Member, error) {
	member, err := d.scanMember(tx.QueryRowContext(ctx, selectMembers+` WHERE `+column+` = $1`, value))
	if errors.Is(err, sql.ErrNoRows) {
		return nil, fault.NotFound.New("there is no member %q", value)
	}
	return member, err
}

func (d *Directory) scanMember(row db.Row) (*Member, error) {
	m := &Member{}
	var sealed []byte
	if err := row.Scan(&m.ID, &m.Login, db.JSON(m), &m.passwordHash, &sealed); err != nil {
		return nil, err
	}
	err := d.keys.Open("credentials/"+m.ID, sealed, &m.credentials)
	if m.credentials == nil {
		m.credentials = map[string]boundCredential{}
	}
	return m, err
}

func (d *Directory) save(ctx context.Context, tx *audit.Tx, m *Member) error {
	tx.Changed(memberTopic, m.ID, func() { d.remember(m) })
	_, err := tx.Exec(ctx, `INSERT INTO members (id, login, profile, password_hash, credentials) VALUES ($1, $2, $3, $4, $5)
		ON CONFLICT (id) DO UPDATE SET profile = $3, password_hash = $4, credentials = $5`,
		m.ID, m.Login, db.JSON(m), string(m.passwordHash), d.keys.Seal("credentials/"+m.ID, m.credentials))
	if err != nil {
		return err
	}
	return d.keepApart(ctx, tx, m)
}

func (d *Directory) remember(m *Member) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.noteManager(m)
	d.byID[m.ID], d.byLogin[m.Login] = m, m
}
