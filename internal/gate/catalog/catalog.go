// Package catalog holds the organisation's settings, connections and capabilities.
//
// Readers take an immutable [Snapshot], so a call costs no lock and no query.
// An [Editor] changes a copy, which replaces the snapshot when its transaction commits.
package catalog

import (
	"bytes"
	"cmp"
	"context"
	"database/sql"
	"errors"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/countersign/countersign/adapter"
	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/db"
	"github.com/countersign/countersign/internal/exact"
	"github.com/countersign/countersign/internal/gate/sieve"
	"github.com/countersign/countersign/internal/secret"
)

// Catalog is the current snapshot and the way to change it.
type Catalog struct {
	// OnChange runs in the transaction that changes or removes a capability which
	// was published. Set it before first use.
	OnChange func(ctx context.Context, tx *audit.Tx, code string) error
	// Reserved reports the codes that no connection may take, since members have other identities under them. Set it before first use.
	Reserved func(code string) bool

	keys       *secret.Keys
	adapters   map[string]adapter.Adapter
	current    atomic.Pointer[Snapshot]
	agentRoles atomic.Pointer[map[string][]string]
}

// Snapshot is the catalog at one moment.
type Snapshot struct {
	Settings Settings
	// Zone is the organisation's time zone.
	Zone *time.Location

	connections  map[string]*Connection
	capabilities map[string]*Capability
	sorted       func() []*Capability
}

// Open loads the catalog.
func Open(ctx context.Context, database *db.DB, keys *secret.Keys, adapters ...adapter.Adapter) (*Catalog, error) {
	c := &Catalog{keys: keys, adapters: map[string]adapter.Adapter{}}
	for _, protocol := range adapters {
		c.adapters[protocol.Describe().Vendor] = protocol
	}
	c.SetAgentRoles(nil)
	c.current.Store(newSnapshot(DefaultSettings(), nil, nil))
	return c, database.Follow(ctx, topic, c.load)
}

const topic = "catalog"

// load keeps the connections that have not changed, with their pools and tokens.
func (c *Catalog) load(ctx context.Context, q db.Querier, _ string) error {
	before, s := c.Now(), newSnapshot(DefaultSettings(), map[string]*Connection{}, map[string]*Capability{})
	err := q.QueryRowContext(ctx, `SELECT value FROM settings WHERE name = 'organisation'`).Scan(db.JSON(&s.Settings))
	if err != nil && !errors.Is(err, sql.ErrNoRows) {
		return err
	}
	if s.Zone, err = s.Settings.check(); err != nil {
		return err
	}
	connections, err := db.List(ctx, q, c.scanConnection, `SELECT definition, secret FROM connections`)
	if err != nil {
		return err
	}
	capabilities, err := db.List(ctx, q, func(row db.Row) (capability Capability, err error) {
		err = row.Scan(db.JSON(&capability))
		capability.shareWithPin()
		return capability, err
	}, `SELECT definition FROM capabilities`)
	if err != nil {
		return err
	}
	for _, connection := range connections {
		if old := before.connections[connection.Code]; old != nil && bytes.Equal(old.stored(), connection.stored()) {
			connection = old
		} else {
			connection.open(c.adapters)
		}
		s.connections[connection.Code] = connection
	}
	for _, capability := range capabilities {
		s.put(capability)
	}
	c.current.Store(s)
	for code, old := range before.connections {
		if s.connections[code] != old {
			old.close()
		}
	}
	return nil
}

func (c *Connection) stored() []byte {
	return exact.Encode([]any{c.ConnectionSpec, c.credential, c.Secrets})
}

func (c *Catalog) scanConnection(row db.Row) (*Connection, error) {
	connection := &Connection{}
	var sealed []byte
	if err := row.Scan(db.JSON(connection), &sealed); err != nil {
		return nil, err
	}
	var secrets connectionSecrets
	err := c.keys.Open("connection/"+connection.Code, sealed, &secrets)
	connection.credential, connection.Secrets = secrets.Credential, secrets.Fields
	return connection, err
}

// Close releases the connections' idle resources.
func (c *Catalog) Close() {
	for _, connection := range c.Now().connections {
		connection.close()
	}
}

// Now returns the current snapshot.
func (c *Catalog) Now() *Snapshot { return c.current.Load() }

// Adapters describes this program's adapters, by vendor.
func (c *Catalog) Adapters() (all []adapter.Info) {
	for _, vendor := range slices.Sorted(maps.Keys(c.adapters)) {
		all = append(all, infoOf(c.adapters[vendor]))
	}
	return all
}

// SetAgentRoles gives, for each capability that appears only in role-limited
// agents, the roles of those agents.
func (c *Catalog) SetAgentRoles(byCapability map[string][]string) { c.agentRoles.Store(&byCapability) }

// Roles returns who may use a capability: its own roles, or else those of its agents. Empty means everyone.
func (c *Catalog) Roles(capability *Capability) []string {
	if len(capability.Review.Roles) > 0 {
		return capability.Review.Roles
	}
	return (*c.agentRoles.Load())[capability.Code]
}

func newSnapshot(settings Settings, connections map[string]*Connection, capabilities map[string]*Capability) *Snapshot {
	return &Snapshot{Settings: settings, connections: connections, capabilities: capabilities,
		sorted: sync.OnceValue(func() []*Capability {
			return slices.SortedFunc(maps.Values(capabilities), func(a, b *Capability) int { return cmp.Compare(a.Code, b.Code) })
		})}
}

func (s *Snapshot) put(capability Capability) *Capability {
	connection := s.connections[capability.Connection]
	capability.compile = sync.OnceValues(func() (*Compiled, error) { return compile(&capability, connection) })
	redaction, _ := sieve.NewRedaction(capability.Review.Redact) // checked at review
	capability.secret = sieve.ByName(redaction.Names(), sensitiveNames(capability.Definition.InputSchema))
	s.capabilities[capability.Code] = &capability
	return &capability
}

// Connection returns the connection with a code, or nil.
func (s *Snapshot) Connection(code string) *Connection { return s.connections[code] }

// Connections lists all connections, by code.
func (s *Snapshot) Connections() []*Connection {
	return slices.SortedFunc(maps.Values(s.connections), func(a, b *Connection) int { return cmp.Compare(a.Code, b.Code) })
}

// Capability returns the capability with a code, or nil.
func (s *Snapshot) Capability(code string) *Capability { return s.capabilities[code] }

// Capabilities lists all capabilities, by code. The list is shared: do not change it.
func (s *Snapshot) Capabilities() []*Capability { return s.sorted() }

// Tool returns the capability with a tool name, or nil.
func (s *Snapshot) Tool(name string) *Capability {
	if capability := s.capabilities[name]; capability != nil || len(name) != maxToolName {
		return capability
	}
	for _, capability := range s.capabilities {
		if capability.ToolName() == name {
			return capability
		}
	}
	return nil
}

// Pin returns what publishing a capability now would fix.
func (s *Snapshot) Pin(c *Capability) *Pin {
	return &Pin{s.connections[c.Connection].address(), c.Definition.Template, c.Definition.InputSchema}
}
