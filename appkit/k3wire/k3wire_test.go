package k3wire_test

import (
	"crypto/ed25519"
	"errors"
	"net/url"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/countersign/countersign/appkit/k3wire"
)

func TestDigestMatchesTheProtocolsVector(t *testing.T) {
	const want = "sha256:c19d346cac98ee4daa837c342bc3c9df49e8d4568c4e006dded48c37179b0a97"
	for input, same := range map[string]bool{
		`{ "title": "R&D 周会", "room": "r-12", "hours": 1.50 }`:               true,
		`{"room":"x","hours":1.50,"room":"r-12","title":"R\u0026D \u5468会"}`: true,
		`{ "title": "R&D 周会", "room": "r-12", "hours": 1.5 }`:                false,
	} {
		if got, err := k3wire.Digest([]byte(input)); err != nil || (got == want) != same {
			t.Errorf("%s: got %s, %v", input, got, err)
		}
	}
	if _, err := k3wire.Digest([]byte(`{} {}`)); err == nil {
		t.Error("two values have a digest")
	}
}

func TestManifestDigestIgnoresOnlyAddresses(t *testing.T) {
	here, _ := k3wire.ManifestDigest([]byte(`{"id":"a","opsApi":"http://localhost:1/k3","web":{"url":"http://localhost:1"}}`))
	there, _ := k3wire.ManifestDigest([]byte(`{"web":{"url":"https://a.example"},"id":"a","opsApi":"/k3"}`))
	other, _ := k3wire.ManifestDigest([]byte(`{"id":"b","web":{}}`))
	if here != there || here == other {
		t.Errorf("got %s, %s and %s", here, there, other)
	}
}

func TestVerify(t *testing.T) {
	newKey := func(id string) k3wire.Key {
		_, private, _ := ed25519.GenerateKey(nil)
		return k3wire.Key{ID: id, Private: private}
	}
	key, now := newKey("one"), time.Unix(1_800_000_000, 0)
	set := k3wire.KeySet{Keys: []k3wire.PublicKey{key.Public()}}
	claims := k3wire.Claims{Subject: "m", Audience: k3wire.Audience{"crm"}, Expires: now.Unix() - 29, Permissions: map[string]k3wire.Scope{}}
	token := key.Sign(k3wire.AppToken, claims)
	if got, err := set.Verify(token, k3wire.AppToken, now); err != nil || !reflect.DeepEqual(got, claims) {
		t.Fatalf("got %+v, %v", got, err)
	}
	for reason, refused := range map[string]string{
		"type":      key.Sign(k3wire.Assertion, claims),
		"signature": newKey("one").Sign(k3wire.AppToken, claims),
		"expired":   key.Sign(k3wire.AppToken, k3wire.Claims{}),
		"yet":       key.Sign(k3wire.AppToken, k3wire.Claims{Expires: now.Unix() + 99, NotBefore: now.Unix() + 31}),
		"JWS":       token + ".",
	} {
		if _, err := set.Verify(refused, k3wire.AppToken, now); err == nil || !strings.Contains(err.Error(), reason) {
			t.Errorf("%s: got %v", reason, err)
		}
	}
	if _, err := set.Verify(newKey("two").Sign(k3wire.AppToken, claims), k3wire.AppToken, now); !errors.Is(err, k3wire.ErrUnknownKey) {
		t.Errorf("another key: got %v", err)
	}
}

func TestParseFilters(t *testing.T) {
	declared := map[string][]k3wire.Operator{"status": {k3wire.Eq, k3wire.In}, "amount": {k3wire.Between}}
	parse := func(text string) ([]k3wire.Filter, error) {
		query, _ := url.ParseQuery(text)
		return k3wire.ParseFilters(query, declared)
	}
	got, err := parse("status[in]=a,b&status[in]=c&limit=5&status=d")
	want := []k3wire.Filter{{Field: "status", Operator: k3wire.Eq, Values: []string{"d"}}, {Field: "status", Operator: k3wire.In, Values: []string{"a,b", "c"}}}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, %v", got, err)
	}
	for _, refused := range []string{"phone=1", "status[ne]=a", "status=a&status=b", "amount[between]=1", "status[in=a"} {
		if _, err := parse(refused); err == nil {
			t.Errorf("%s was accepted", refused)
		}
	}
}

func TestALevelNeedsAllBelowIt(t *testing.T) {
	pass := func(level int) k3wire.Check { return k3wire.Check{Level: level, Passed: true} }
	for want, checks := range map[int][]k3wire.Check{
		-1: {{Level: 0}, pass(0), pass(1)},
		0:  {pass(0), pass(2), pass(3)},
		2:  {pass(0), pass(1), pass(2), pass(3), {Level: 3}},
	} {
		if got := (k3wire.Report{Checks: checks}).Proved(); got != want {
			t.Errorf("got %d, want %d", got, want)
		}
	}
}
