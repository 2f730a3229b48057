package appkit

import (
	"bytes"
	"crypto/ed25519"
	"crypto/rand"
	"database/sql"
	"encoding/json"
	"errors"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/fstest"
	"time"

	"github.com/countersign/countersign/appkit/k3wire"
	"github.com/countersign/countersign/internal/db"
	"github.com/countersign/countersign/internal/db/dbtest"
)

type order struct {
	ID       string  `json:"id" title:"No."`
	Name     string  `json:"name" title:"Name" filter:"contains" context:"expose"`
	Owner    string  `json:"owner" title:"Owner" filter:"eq,in"`
	NetTotal Money   `json:"netTotal" title:"Total" filter:"eq,ne,lt,lte,gt,gte,between"`
	Urgent   bool    `json:"urgent" title:"Urgent" filter:"eq"`
	Card     *string `json:"card" title:"Card" db:"card_number" context:"redact"`
}

type size string

func (size) Choices() []Choice { return []Choice{{"s", "Small"}, {"l", "Large"}} }

type line struct {
	Order  string      `json:"order" title:"Order" ref:"order"`
	Weight json.Number `json:"weight,omitempty" title:"Weight" max:"0.3"`
}

type orderChange struct {
	ID       string  `json:"id" title:"Order" ref:"order" example:"1"`
	Name     *string `json:"name" title:"Name" min:"1" max:"5"`
	Owner    *string `json:"owner" title:"Owner"`
	NetTotal *Money  `json:"netTotal" title:"Total" min:"100" example:"9007199254740993"`
	Due      string  `json:"due,omitempty" title:"Due" format:"date"`
	Lines    []line  `json:"lines,omitempty" title:"Lines"`
}

type newOrder struct {
	Name  string `json:"name" title:"Name" example:"Ink"`
	Owner string `json:"owner" title:"Owner" example:"ann"`
	Size  size   `json:"size" title:"Size" member:"choose" example:"s"`
}

type onOrder struct {
	ID string `json:"id" title:"Order" ref:"order" example:"2"`
}

// shop is an app on the kit, with a stand-in for Countersign.
type shop struct {
	testing.TB
	db       *sql.DB
	postgres bool
	app      *App
	handler  http.Handler
	log      bytes.Buffer
	// during runs within the command "change", and effects counts what that does after a commit.
	during  func() error
	effects atomic.Int32

	countersign string
	mu          sync.Mutex
	keys        []k3wire.Key
	fetches     int
	access      []k3wire.Access
}

func newKey() k3wire.Key {
	_, private, _ := ed25519.GenerateKey(nil)
	return k3wire.Key{ID: rand.Text(), Private: private}
}

func newShop(t testing.TB) *shop {
	source, driver := dbtest.Source(t), "pgx"
	if !db.IsURL(source) {
		source, driver = source+"?_pragma=busy_timeout(10000)&_pragma=journal_mode(wal)&_pragma=synchronous(off)", "sqlite"
	}
	database, err := sql.Open(driver, source)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { database.Close() })
	s := &shop{TB: t, db: database, postgres: driver == "pgx", keys: []k3wire.Key{newKey()}, during: func() error { return nil }}
	s.exec(`CREATE TABLE orders (id TEXT PRIMARY KEY, name TEXT NOT NULL, owner TEXT NOT NULL, net_total BIGINT NOT NULL, urgent BOOLEAN NOT NULL, card_number TEXT)`)
	s.exec(`INSERT INTO orders VALUES ('1', 'Pens', 'ann', 500, TRUE, '4000123412'), ('2', '50% off', 'ann', 90, FALSE, NULL), ('3', 'Pencils', 'bo', 7000, FALSE, NULL)`)
	platform := httptest.NewServer(s)
	t.Cleanup(platform.Close)
	s.start(platform.URL)
	return s
}

func (s *shop) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case r.URL.Path == k3wire.KeySetPath:
		s.fetches++
		var set k3wire.KeySet
		for _, key := range s.keys {
			set.Keys = append(set.Keys, key.Public())
		}
		_, _ = w.Write(encode(set))
	case s.access == nil:
		w.WriteHeader(http.StatusUnauthorized)
	default:
		_, _ = w.Write(encode(map[string]any{"results": s.access}))
	}
}

// start starts the app anew, on the same database.
func (s *shop) start(countersign string) {
	s.countersign = countersign
	s.app = New(Config{ID: "shop", Version: "1", URL: "http://shop.localhost", Countersign: countersign, DB: s.db, Bridge: []string{"presence"},
		Pages: fstest.MapFS{"index.html": {Data: []byte(`<script src="{{.Bridge}}"></script>`)}}, Logger: slog.New(slog.NewTextHandler(&s.log, nil))})
	read := s.app.Permission(k3wire.Permission{ID: "order.read", Label: "Read", Scoped: true, Defaults: []string{k3wire.RoleMember}})
	edit := s.app.Permission(k3wire.Permission{ID: "order.edit", Label: "Edit", Scoped: true, Defaults: []string{"buyer"}})
	orders := Declare[order](s.app, Entity{Type: "order", Title: "Order", Nav: "Orders", Table: "orders", Route: "/orders", Permission: read, Owner: "owner"})
	Create(orders, Op{Name: "add", Permission: edit}, func(c *Call, in newOrder) (string, error) {
		id := NewID()
		return id, c.Exec(`INSERT INTO orders VALUES ($1, $2, $3, 0, FALSE, NULL)`, id, in.Name, in.Owner)
	})
	Update(orders, Op{Name: "change", Title: "Change", Permission: edit}, func(c *Call, o order, in orderChange) error {
		c.Consequence(c.Say("通知%s", "Tells %s", o.Owner))
		c.AfterCommit(func() { s.effects.Add(1) })
		if in.Name != nil && *in.Name == "early" {
			if err := s.during(); err != nil {
				return err
			}
		}
		err := c.Exec(`UPDATE orders SET name = COALESCE($2, name), owner = COALESCE($3, owner), net_total = COALESCE($4, net_total) WHERE id = $1`,
			o.ID, in.Name, in.Owner, in.NetTotal)
		if err != nil || in.Name == nil || *in.Name != "late" {
			return err
		}
		return s.during()
	})
	Delete(orders, Op{Name: "remove", Permission: edit, Verify: true, NotForAssistant: true}, func(c *Call, o order, _ onOrder) error {
		return c.Exec(`DELETE FROM orders WHERE id = $1`, o.ID)
	})
	var err error
	if s.handler, err = s.app.Handler(s.Context()); err != nil {
		s.Fatal(err)
	}
}

func (s *shop) exec(statement string) {
	s.Helper()
	if _, err := s.db.ExecContext(s.Context(), statement); err != nil {
		s.Fatal(err)
	}
}

func (s *shop) wantName(want string) {
	s.Helper()
	var name string
	if err := s.db.QueryRowContext(s.Context(), `SELECT name FROM orders WHERE id = '1'`).Scan(&name); err != nil || name != want {
		s.Errorf("the order is called %q, and not %q: %v", name, want, err)
	}
}

// ann holds both permissions, for all records.
func ann() k3wire.Claims {
	return k3wire.Claims{Subject: "ann", Tenant: "default", Audience: k3wire.Audience{"shop"}, Expires: time.Now().Add(time.Hour).Unix(),
		Roles: []string{k3wire.RoleMember}, Permissions: map[string]k3wire.Scope{"order.read": k3wire.All, "order.edit": k3wire.All}}
}

type answer struct {
	testing.TB
	k3wire.Result
	status int
	body   string
}

func (a answer) want(status int, parts ...string) answer {
	a.Helper()
	var missing error
	for _, part := range parts {
		if !strings.Contains(a.body, part) {
			missing = errors.Join(missing, errors.New(part))
		}
	}
	if a.status != status || missing != nil {
		a.Fatalf("got %d %s\nwant %d, with %v", a.status, a.body, status, missing)
	}
	return a
}

func (s *shop) send(method, path, body, header, token string) answer {
	request, recorder := httptest.NewRequestWithContext(s.Context(), method, path, strings.NewReader(body)), httptest.NewRecorder()
	request.Header.Set("Accept", "application/json")
	request.Header.Set("Accept-Language", "en-GB")
	request.Header.Set(header, token)
	s.handler.ServeHTTP(recorder, request)
	got := answer{TB: s, status: recorder.Code, body: recorder.Body.String()}
	_ = json.Unmarshal(recorder.Body.Bytes(), &got.Result)
	return got
}

// page sends a request with an app token: a POST if it has a body.
func (s *shop) page(claims k3wire.Claims, path, body string) answer {
	method := map[bool]string{true: http.MethodGet, false: http.MethodPost}[body == ""]
	return s.send(method, path, body, k3wire.AppTokenHeader, s.keys[0].Sign(k3wire.AppToken, claims))
}

func (s *shop) assert(claims k3wire.Claims, op, phase, input string) answer {
	claims.Op = op
	claims.InputDigest, _ = k3wire.Digest([]byte(input))
	return s.send(http.MethodPost, "/k3/apps/shop/ops/"+op+"/"+phase, `{"input":`+input+`}`, k3wire.AssertionHeader, s.keys[0].Sign(k3wire.Assertion, claims))
}

func (s *shop) dryRun(claims k3wire.Claims, op, input string) answer {
	claims.Via = k3wire.ViaDryRun
	return s.assert(claims, op, k3wire.PhaseDryRun, input)
}

func (s *shop) execute(claims k3wire.Claims, op, input, key, version string) answer {
	claims.Via, claims.IdempotencyKey, claims.BaseVersion = k3wire.ViaDraft, key, version
	return s.assert(claims, op, k3wire.PhaseExecute, input)
}
