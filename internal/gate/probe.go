package gate

import (
	"context"
	"strings"

	"github.com/countersign/countersign/adapter"
	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/identity"
	"github.com/countersign/countersign/internal/system/openapi"
)

// DescribeModule fetches and reads a system's own description of one module. It reads no data.
func (g *Gate) DescribeModule(ctx context.Context, code, module string) (*openapi.Document, error) {
	connection, client, err := g.client(code)
	if err != nil {
		return nil, err
	}
	dialect, ok := client.(openapi.Dialect)
	if !ok {
		return nil, fault.Invalid.New("the adapter %s does not import by module", connection.Adapter)
	}
	var data []byte
	var filter openapi.Filter
	err = g.reach(ctx, connection, adapter.Member{}, false, func(ctx context.Context, _ adapter.Member) error {
		data, filter, err = dialect.Fetch(ctx, module)
		return err
	})
	if err != nil {
		return nil, forAdministrator(connection, err)
	}
	document := dialect.Read(module, data, filter)
	if document.Problems.OK() && len(document.Operations) == 0 {
		return nil, fault.Invalid.New("%s has no module %s, or has it turned off", connection.Name, module)
	}
	return document, document.Problems.Err()
}

// impersonator is a client whose app can log in as any user, and say whether they are shown a record.
type impersonator interface {
	Sees(ctx context.Context, user, form, number string) (bool, error)
}

// PermissionCheck names a record, a user who can open it in the system's own screens, and one who cannot.
type PermissionCheck struct {
	Form    string `json:"form" minLength:"1" maxLength:"100"`
	Number  string `json:"number" minLength:"1" maxLength:"200"`
	Allowed string `json:"allowed" minLength:"1" maxLength:"100"`
	Barred  string `json:"barred" minLength:"1" maxLength:"100"`
}

// PermissionFinding says whether a user's data permissions hold under an app login.
type PermissionFinding string

// The findings. An empty result proves nothing by itself, so the allowed user must see the record.
const (
	PermissionsHold    PermissionFinding = "held"
	PermissionsSkipped PermissionFinding = "skipped"
	PermissionsUnclear PermissionFinding = "unclear"
)

// CheckPermissions asks for one record as two users. The administrator learns only who is shown it.
func (g *Gate) CheckPermissions(ctx context.Context, caller identity.Caller, code string, check PermissionCheck) (PermissionFinding, error) {
	connection, client, err := g.client(code)
	if err != nil {
		return "", err
	}
	system, ok := client.(impersonator)
	if !ok || strings.TrimSpace(check.Allowed) == strings.TrimSpace(check.Barred) {
		return "", fault.Invalid.New("this check needs a connection with an app login, and two different users")
	}
	sees := func(user string) (shown bool, err error) {
		err = g.reach(ctx, connection, adapter.Member{}, false, func(ctx context.Context, _ adapter.Member) error {
			shown, err = system.Sees(ctx, strings.TrimSpace(user), strings.TrimSpace(check.Form), strings.TrimSpace(check.Number))
			return err
		})
		return shown, err
	}
	entry := audit.Entry{Actor: caller.Actor(), Action: "connection.check_permissions", Subject: code, Detail: check}
	allowed, err := sees(check.Allowed)
	var barred bool
	if err == nil {
		barred, err = sees(check.Barred)
	}
	finding := PermissionsUnclear
	switch {
	case err != nil:
		return "", g.log.Refuse(caller.Actor(), entry, forAdministrator(connection, err))
	case barred:
		finding = PermissionsSkipped
	case allowed:
		finding = PermissionsHold
	}
	entry.Detail = map[string]any{"check": check, "finding": finding}
	return finding, g.log.Append(entry)
}
