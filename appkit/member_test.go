package appkit

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/countersign/countersign/appkit/k3wire"
)

func TestAsTheMemberASelfScopeCoversOnlyTheirRecords(t *testing.T) {
	s, bo := newShop(t), ann()
	bo.Subject, bo.Permissions["order.edit"] = "bo", k3wire.Self
	s.execute(bo, "change", rename, "k", "").want(403)
	s.execute(bo, "add", `{"name":"a","owner":"ann","size":"s"}`, "k", "").want(403)
	s.page(bo, "/orders", "").want(200, `"total":3`)

	bo.Permissions["order.read"] = k3wire.Self
	s.page(bo, "/orders", "").want(200, `"total":1`, "Pencils")
	s.page(bo, "/orders?owner=ann", "").want(200, `{"items":[]}`)
	s.page(bo, "/orders/1", "").want(404)
	for _, input := range []string{rename, `{"id":"pen"}`, `{"id":"3","lines":[{"order":"pen"}]}`} {
		if got := s.dryRun(bo, "change", input); strings.Contains(got.body, "Pens") || got.Issues == nil {
			t.Errorf("%s: %s", input, got.body)
		}
	}
	s.wantName("Pens")
	s.execute(bo, "change", `{"id":"3","owner":"ann"}`, "k", "").want(200, `"after":"ann"`)
}

func TestAPagesPermissionsComeFromTheAccessCheck(t *testing.T) {
	s, claims := newShop(t), ann()
	claims.Session = "sign-in"
	s.page(claims, "/orders", "").want(401, "sign-in has ended")
	s.access = []k3wire.Access{{Managed: true}, {Managed: true}}
	s.page(claims, "/orders", "").want(403)
	s.access[0] = k3wire.Access{Managed: true, Allowed: true, Self: true}
	s.page(claims, "/orders", "").want(200, `"total":2`)
	s.access[0] = k3wire.Access{Managed: true, Allowed: true, Units: []string{"north"}}
	s.page(claims, "/orders", "").want(403)

	// So do an assertion's, if it has none. The default roles decide what is not managed.
	claims.Session, claims.Permissions, s.access = "", nil, make([]k3wire.Access, 2)
	s.dryRun(claims, "change", rename).want(403)
	claims.Roles = append(claims.Roles, "buyer")
	s.dryRun(claims, "change", rename).want(200)
}

func TestATokenMustNameAMember(t *testing.T) {
	s := newShop(t)
	for _, spoil := range []func(*k3wire.Claims){
		func(c *k3wire.Claims) { c.Subject = "" },
		func(c *k3wire.Claims) { c.Subject = "app:other" },
		func(c *k3wire.Claims) { c.Tenant = "" },
	} {
		claims := ann()
		spoil(&claims)
		s.page(claims, "/orders", "").want(401)
		s.execute(claims, "change", rename, "k", "").want(403)
	}
	s.wantName("Pens")
}

func TestKeysAreFetchedSparinglyAndRevokedOnesLapse(t *testing.T) {
	s, now := newShop(t), time.Now()
	s.app.platform.now = func() time.Time { return now }
	read := func(key k3wire.Key, status, fetches int) {
		t.Helper()
		s.send(http.MethodGet, "/orders", "", k3wire.AppTokenHeader, key.Sign(k3wire.AppToken, ann())).want(status)
		if s.fetches != fetches {
			t.Fatalf("%d fetches, and not %d", s.fetches, fetches)
		}
	}
	first, second := s.keys[0], newKey()
	read(first, 200, 1)
	read(first, 200, 1)
	read(newKey(), 401, 2)
	s.keys = []k3wire.Key{second, first}
	read(second, 401, 2)
	now = now.Add(refetchInterval)
	read(second, 200, 3)
	read(first, 200, 3)
	s.keys, now = s.keys[:1], now.Add(keyLifetime)
	read(first, 401, 4)

	s.app.platform.url, now = "no address", now.Add(keyLifetime)
	read(second, 401, 4)
}
