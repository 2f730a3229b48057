// Package ruoyi is the adapter for RuoYi Office and the yudao (芋道) server that it
// is built on. It is the http adapter with RuoYi's envelope, times and tokens, and
// also a place where members sign in.
package ruoyi

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/countersign/countersign/adapter"
	"github.com/countersign/countersign/internal/identity"
	"github.com/countersign/countersign/internal/system/rest"
)

const (
	// Vendor is what a connection gives as its adapter.
	Vendor = "ruoyi"
	// prefix starts the path of every call.
	prefix = "/admin-api"
	// defaultZone is the one that the server's own configuration names.
	defaultZone = "Asia/Shanghai"
)

// Who may sign in to Countersign with a RuoYi account.
const (
	nobody   = "nobody"
	members  = "members"
	everyone = "everyone"
)

// Adapter implements [adapter.Adapter].
type Adapter struct{}

// Describe implements [adapter.Adapter].
func (Adapter) Describe() adapter.Info {
	text := func(zh, en string) adapter.Text { return adapter.Text{ZH: zh, EN: en} }
	fields := []adapter.Field{
		{Name: "tenantId", Default: "1", Label: text("租户编号", "Tenant id")},
		{Name: "clientId", Required: true, Label: text("客户端编号", "Client id"),
			Help: text("在 RuoYi 的“OAuth 2.0 → 应用管理”中新建，授权类型勾选 password 和 refresh_token。", "Add one in RuoYi under OAuth 2.0, with the grants password and refresh_token.")},
		{Name: "clientSecret", Required: true, Kind: adapter.Secret, Label: text("客户端密钥", "Client secret")},
		{Name: "syncUsername", Label: text("同步账号", "Account for syncing members"),
			Help: text("填写后，每小时同步成员、上级和离职人员。", "With one, members, managers and leavers are synced every hour.")},
		{Name: "syncPassword", Kind: adapter.Secret, Label: text("同步账号的密码", "Its password")},
	}
	return adapter.Info{Vendor: Vendor, Name: text("RuoYi Office / 芋道", "RuoYi Office / yudao"),
		AuthTypes: []adapter.AuthType{
			{Code: "password", Name: text("RuoYi 账号和密码", "RuoYi login and password"), Holder: adapter.EachMember, Renews: true, Fields: fields,
				Credential: []adapter.Field{{Name: "username", Required: true, Label: text("RuoYi 账号", "RuoYi login")},
					{Name: "secret", Required: true, Kind: adapter.Secret, Label: text("密码", "Password")}}},
			{Code: "sso", Name: text("在 RuoYi 的页面上登录", "On RuoYi's own page"), Holder: adapter.EachMember, Renews: true, Browser: true,
				Fields: slices.Insert(slices.Clone(fields), 3, adapter.Field{Name: "frontEnd", Required: true, Kind: adapter.Address, Label: text("RuoYi 前端地址", "Address of RuoYi's pages"),
					Help: text("应用还需勾选 authorization_code，并把 Countersign 的地址列为重定向地址。", "The client also needs the grant authorization_code, and Countersign's address as a redirect URI.")})},
		},
		Options: []adapter.Field{
			{Name: "signIn", Default: nobody, Choices: []string{nobody, members, everyone}, Label: text("谁可以用 RuoYi 账号登录", "Who may sign in with a RuoYi account"),
				Help: text("nobody：不允许。members：已有此连接身份的成员。everyone：任何人，首次登录即成为成员。", "members: those with an identity on this connection. everyone: a first sign-in also makes a member.")},
			{Name: "roles", Kind: adapter.JSON, Label: text("角色映射", "Roles"),
				Help: text(`RuoYi 的角色标识对应这里的哪些角色，如 {"crm_admin": ["sales"]}。`, `The roles here for each of RuoYi's, as in {"crm_admin": ["sales"]}.`)},
			{Name: "timeZone", Default: defaultZone, Label: text("RuoYi 服务器的时区", "Time zone of RuoYi's server")},
		}}
}

type options struct {
	SignIn   string              `json:"signIn"`
	Roles    map[string][]string `json:"roles"`
	TimeZone string              `json:"timeZone"`
}

type client struct {
	options
	endpoint adapter.Endpoint
	// root is the server's address, without the prefix.
	root string
	zone *time.Location
	// asUser sends a bearer token, and asClient the client's id and secret.
	asUser, asClient adapter.Client
}

// envelope lists the codes that come before any work, and the ten-digit ones by which
// a service refuses. A system error (500) or a missing table (501) may come half way.
const envelope = `{"envelope": {"code": "code", "success": [0], "refused": [400, 401, 403, 404, 405, 423, 429, 900, 901, "??????????"]}}`

// Open implements [adapter.Adapter].
func (Adapter) Open(endpoint adapter.Endpoint) (_ adapter.Client, err error) {
	c := &client{endpoint: endpoint, root: strings.TrimSuffix(strings.TrimRight(endpoint.BaseURL, "/"), prefix)}
	if err := c.readOptions(); err != nil {
		return nil, err
	}
	if _, err := strconv.ParseUint(endpoint.Setting("tenantId"), 10, 63); err != nil {
		return nil, errors.New("tenantId is the tenant's number, and not its name")
	}
	if endpoint.Setting("syncUsername") != "" && endpoint.Setting("syncPassword") == "" {
		return nil, errors.New("the account for syncing members needs its password")
	}
	open := func(auth adapter.AuthType) (adapter.Client, error) {
		return rest.Adapter{}.Open(adapter.Endpoint{BaseURL: c.root, Auth: adapter.Auth{Type: auth.Code}, Options: json.RawMessage(envelope), HTTP: endpoint.HTTP})
	}
	if c.asUser, err = open(adapter.Bearer); err == nil {
		c.asClient, err = open(adapter.Basic)
	}
	if err != nil {
		return nil, err
	}
	return c, nil
}

func (c *client) readOptions() (err error) {
	if len(c.endpoint.Options) > 0 {
		decoder := json.NewDecoder(bytes.NewReader(c.endpoint.Options))
		decoder.DisallowUnknownFields()
		if err := decoder.Decode(&c.options); err != nil {
			return fmt.Errorf(`the options are signIn, timeZone and roles, such as {"common": ["sales"]}: %w`, err)
		}
	}
	if c.SignIn = cmp.Or(c.SignIn, nobody); !slices.Contains([]string{nobody, members, everyone}, c.SignIn) {
		return fmt.Errorf("signIn is %q, and not %s, %s or %s", c.SignIn, nobody, members, everyone)
	}
	if c.zone, err = time.LoadLocation(cmp.Or(c.TimeZone, defaultZone)); err != nil {
		return fmt.Errorf("timeZone: %w", err)
	}
	return identity.CheckRoles(c.rolesFor(slices.Collect(maps.Keys(c.Roles))))
}

func (c *client) Close() {}

// Test shows that the server knows the client, by asking it about a token that cannot exist.
func (c *client) Test(ctx context.Context, as adapter.Member) (string, error) {
	err := c.oauth(ctx, http.MethodPost, "/system/oauth2/check-token", values{"token": "none"}, nil)
	if codeOf(err) != unauthenticated {
		return "", err
	}
	if as.Credential.Refresh == "" {
		return "RuoYi knows the client", nil
	}
	account, err := c.account(ctx, as.Credential)
	return "RuoYi knows the client, and knows you as " + account.Login, err
}
