package bundle

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/countersign/countersign/adapter"
	"github.com/countersign/countersign/internal/app"
	"github.com/countersign/countersign/internal/exact"
	"github.com/countersign/countersign/internal/gate/catalog"
)

// Local says what becomes of the values that belong to one installation: how it reaches its
// systems, who its members are, and where it has chosen caution. Staging's would send
// production's calls to the wrong system or in the wrong name, or erase its records early.
type Local string

// Without either, a bundle that differs in such a value is refused.
const (
	KeepLocal    Local = "keep"
	ReplaceLocal Local = "replace"
)

// localValues points into an entry: at such values, at what stays with them, and at its secrets.
type localValues struct{ compared, carried, secrets []any }

// localOf gives those of an entry, given what the server has in its place.
func localOf(e, own entry) (values localValues) {
	switch e := e.(type) {
	case *connectionEntry:
		auth := &e.Auth
		auth.Type = cmp.Or(auth.Type, adapter.NoAuth.Code)
		return localValues{[]any{&e.BaseURL, &auth.Auth, &auth.Username, &e.Options, &e.Headers, &e.Proxy, &e.ProxyUsername},
			[]any{&e.CA, &e.certificates}, []any{&auth.Token, &auth.Password, &auth.Secrets, &e.ProxyPassword, &e.SecretHeaders, &e.SecretQuery}}
	case *modelEntry:
		return localValues{[]any{&e.BaseURL}, []any{&e.Spec}, []any{&e.APIKey}}
	case *embeddingsEntry:
		return localValues{[]any{&e.BaseURL}, []any{&e.EmbedderSpec}, []any{&e.APIKey}}
	case *appEntry: // its manifest names addresses too
		var pages string
		if e.document.Manifest != nil {
			pages = e.document.Manifest.Web.URL
		}
		return localValues{compared: []any{&e.URL, &e.Address, &pages}, carried: []any{&e.document, &e.proof, &e.Proof}}
	case *memberEntry:
		values.compared = []any{&e.Name, &e.Roles, &e.Identities, &e.Manager, &e.Email, &e.Disabled}
	case *signInEntry:
		values.compared = []any{&e.Providers, &e.EmergencyAdmins}
	case *notificationsEntry:
		values.compared = []any{&e.Spec}
	case *capabilityEntry:
		if own.(*capabilityEntry).Status == catalog.Withdrawn {
			values.compared = []any{&e.Status}
		}
	}
	return values
}

// localSettings gives those among the keys that a bundle writes.
func localSettings(s *settingsEntry, written []string) (values localValues) {
	for key, value := range keysOf(reflect.ValueOf(&s.Settings).Elem()) {
		if slices.Contains(written, key) && slices.Contains([]string{"adoption", "lowered", "retention", "twoPersonReview"}, key) {
			values.compared = append(values.compared, value.Addr().Interface())
		}
	}
	return values
}

func (b *Bundle) settleLocal(name string, e, own entry) {
	if b.sent.Local == ReplaceLocal {
		return
	} else if own == nil {
		b.refuseNewLocal(name, e)
		return
	}
	to, from := localOf(e, own), localOf(own, own)
	if settings, ok := e.(*settingsEntry); ok {
		written := exact.Keys(settings.written)
		to, from = localSettings(settings, written), localSettings(own.(*settingsEntry), written)
	}
	same := func(a, b any) bool {
		return isEmpty(reflect.ValueOf(a).Elem()) && isEmpty(reflect.ValueOf(b).Elem()) || toYAML(a) == toYAML(b)
	}
	switch {
	case slices.EqualFunc(to.compared, from.compared, same):
	case b.sent.Local == KeepLocal:
		// Where both have the same secrets, the sender may be giving new ones.
		if slices.Equal(slices.Sorted(maps.Keys(secretsIn(e))), slices.Sorted(maps.Keys(secretsIn(own)))) {
			to.secrets = nil
		}
		kept := slices.Concat(from.compared, from.carried, from.secrets)
		for i, value := range slices.Concat(to.compared, to.carried, to.secrets) {
			reflect.ValueOf(value).Elem().Set(reflect.ValueOf(kept[i]).Elem())
		}
	default:
		b.errorf(e.place().line, "%s has another address, profile or precaution on this server; say whether to keep or replace such local values (--local)", name)
	}
}

func (b *Bundle) refuseNewLocal(name string, e entry) {
	switch e := e.(type) {
	case *memberEntry:
		if !e.Test {
			b.errorf(e.line, "%s is not on this server; leave members as they are (--local keep), or take the bundle's (--local replace)", name)
		}
	case *signInEntry, *notificationsEntry, *webSearchEntry:
		b.errorf(e.place().line, "%s would take the bundle's addresses; leave it out (--skip), or take them (--local replace)", name)
	case *connectionEntry, *modelEntry, *embeddingsEntry, *appEntry:
		if c, ok := e.(*connectionEntry); !ok || c.BaseURL != "" {
			b.errorf(e.place().line, "%s is new here; give it this installation's address (--address), or take the bundle's (--local replace)", name)
		}
	}
}

// keepPeople lets nobody in from elsewhere but the test members, whom cases need, and no way to sign in or be told.
func (b *Bundle) keepPeople(here map[string]entry) {
	if b.sent.Local == KeepLocal {
		b.Members = slices.DeleteFunc(b.Members, func(m memberEntry) bool { return !m.Test || here["members/"+m.key()] != nil })
		b.SignIn, b.Notifications = nil, nil
		maps.DeleteFunc(here, func(_ string, e entry) bool {
			switch e.(type) {
			case *memberEntry, *signInEntry, *notificationsEntry:
				return true
			}
			return false
		})
	}
}

// readdress gives entries the addresses that the sender has named, and returns those entries.
func (b *Bundle) readdress() map[entry]bool {
	moved, entries := map[entry]bool{}, maps.Collect(b.entries())
	for _, name := range slices.Sorted(maps.Keys(b.sent.Addresses)) {
		address := b.sent.Addresses[name]
		switch e := entries[name].(type) {
		case *connectionEntry:
			if e.BaseURL = address; strings.Contains(address, "?") {
				e.SecretQuery = nil
			}
		case *modelEntry:
			e.BaseURL = address
		case *embeddingsEntry:
			e.BaseURL = address
		case *appEntry:
			e.URL, e.Address, e.Manifest, e.document = address, "", "", app.Document{}
			moved[entries["connections/"+e.id]] = true
		default:
			b.errorf(0, "the bundle has no connection, model, embeddings or app named %.100q to give an address; names read connections/crm", name)
		}
		moved[entries[name]] = true
	}
	return moved
}
