package adapter

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Info is what an adapter says about itself. The console draws its connection form from it.
type Info struct {
	// Vendor is what a connection gives as its adapter, as in "acme_erp".
	Vendor string `json:"vendor"`
	Name   Text   `json:"name"`
	// AuthTypes are the ways to sign in, of which the first is the default. None means only [NoAuth].
	AuthTypes []AuthType `json:"authTypes"`
	// Options are the keys of [Endpoint.Options] that the console asks for.
	Options []Field `json:"options,omitempty"`
	// Syncs means that its [Lister] asks the server, and is run again on a schedule, which
	// sends a capability back to review if its template has changed.
	// Otherwise a Lister gives presets, which administrators may edit.
	Syncs bool `json:"syncs,omitempty"`
	// Managed means that another part of Countersign makes its connections.
	Managed bool `json:"managed,omitempty"`
}

// Text is a label in Chinese and English. One is enough.
type Text struct {
	ZH string `json:"zh,omitempty"`
	EN string `json:"en,omitempty"`
}

// AuthType is one way to sign in to a system.
type AuthType struct {
	Code string `json:"code"`
	Name Text   `json:"name"`
	// Fields are given once, by the administrator; see [Endpoint.Setting].
	Fields []Field `json:"fields,omitempty"`
	// Credential labels the parts of a [Credential] that its holder types: "username" and "secret".
	Credential []Field `json:"credential,omitempty"`
	Holder     Holder  `json:"holder,omitempty" enum:"member,either"`
	// NeedsIdentity refuses members who have no identity on the connection.
	NeedsIdentity bool `json:"needsIdentity,omitempty"`
	// Renews means that the client is a [Renewer], and Browser that it is an [Authoriser].
	Renews  bool `json:"renews,omitempty"`
	Browser bool `json:"browser,omitempty"`
}

// Holder says whose the credential is.
type Holder string

// The holders. With Either, the administrator chooses.
const (
	Shared     Holder = ""
	EachMember Holder = "member"
	Either     Holder = "either"
)

// Field is one input of a form.
type Field struct {
	Name     string    `json:"name"`
	Label    Text      `json:"label"`
	Help     Text      `json:"help,omitzero" required:"false"`
	Kind     FieldKind `json:"kind,omitempty" enum:"secret,address,json"`
	Required bool      `json:"required,omitempty"`
	Default  string    `json:"default,omitempty"`
	Choices  []string  `json:"choices,omitempty"`
}

// FieldKind says what a field holds.
type FieldKind string

// The kinds of field.
const (
	Plain FieldKind = ""
	// Secret is stored encrypted, and never shown again.
	Secret FieldKind = "secret"
	// Address is a URL that credentials are sent to. When its origin changes, they must be given again.
	Address FieldKind = "address"
	// JSON is an option that is not a string.
	JSON FieldKind = "json"
)

// AuthType returns the auth type with a code, or the default for an empty one.
func (i Info) AuthType(code string) (AuthType, error) {
	types, codes := i.AuthTypes, []string{}
	if len(types) == 0 {
		types = []AuthType{NoAuth}
	}
	for _, authType := range types {
		if code == "" || code == authType.Code {
			return authType, nil
		}
		codes = append(codes, authType.Code)
	}
	return AuthType{}, fmt.Errorf("the auth type %q is not one of %s's: %s", code, i.Vendor, strings.Join(codes, ", "))
}

// Open checks an endpoint against an adapter's auth types, fills in their defaults, and opens it.
func Open(a Adapter, endpoint Endpoint) (Client, error) {
	authType, err := a.Describe().AuthType(endpoint.Auth.Type)
	if err != nil {
		return nil, err
	}
	endpoint.Auth.Type = authType.Code
	if err := cmp.Or(authType.complete(&endpoint), endpoint.Auth.check()); err != nil {
		return nil, err
	}
	client, err := a.Open(endpoint)
	if err != nil {
		return nil, err
	}
	_, renews := client.(Renewer)
	if _, authorises := client.(Authoriser); authType.Renews && !renews || authType.Browser && !authorises {
		client.Close()
		return nil, fmt.Errorf("the adapter's client lacks the methods that its auth type %s promises", authType.Code)
	}
	return client, nil
}

func (t AuthType) complete(e *Endpoint) error {
	for name := range e.Auth.Settings {
		if i := slices.IndexFunc(t.Fields, func(f Field) bool { return f.Name == name }); i < 0 {
			return fmt.Errorf("auth of type %s has no setting %q", t.Code, name)
		} else if t.Fields[i].Kind == Secret {
			return fmt.Errorf("%s is a secret, so it goes under secrets and not under settings", name)
		}
	}
	settings := map[string]string{}
	maps.Copy(settings, e.Auth.Settings)
	e.Auth.Settings = settings
	for _, field := range t.Fields {
		switch value := e.Setting(field.Name); {
		case value == "" && field.Default != "":
			settings[field.Name] = field.Default
		case value == "" && field.Required:
			return fmt.Errorf("auth of type %s needs %s", t.Code, field.Name)
		case value != "" && field.Choices != nil && !slices.Contains(field.Choices, value):
			return fmt.Errorf("%s must be one of %s", field.Name, strings.Join(field.Choices, ", "))
		}
	}
	return nil
}
