// Package kingdee is the adapter for the WebAPI of Kingdee Cloud Galaxy (金蝶云星空).
//
// Its templates can query, save and draft, and nothing else. They name fields
// and arguments; the adapter writes the filter and the flags of a save itself,
// so that neither a model nor a template can approve or pay.
package kingdee

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"strconv"
	"strings"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/countersign/countersign/adapter"
	"github.com/countersign/countersign/internal/system/outbound"
)

// The auth types.
const (
	byPassword  = "password"
	byAppSecret = "appSecret"
	bySign      = "sign"
	byHeaders   = "signedHeaders"
)

// Adapter implements [adapter.Adapter].
type Adapter struct{}

// Describe implements [adapter.Adapter].
func (Adapter) Describe() adapter.Info {
	common := []adapter.Field{
		{Name: "acctId", Required: true, Label: adapter.Text{ZH: "数据中心 ID", EN: "Data centre id"}},
		{Name: "lcid", Default: "2052", Label: adapter.Text{ZH: "语言", EN: "Language"},
			Help: adapter.Text{ZH: "2052 为简体中文，1033 为英文。", EN: "2052 is Simplified Chinese, and 1033 English."}},
	}
	app := func(code string, name adapter.Text, more ...adapter.Field) adapter.AuthType {
		return adapter.AuthType{Code: code, Name: name, NeedsIdentity: true, Fields: append([]adapter.Field{common[0], common[1],
			{Name: "appId", Required: true, Label: adapter.Text{ZH: "应用 ID", EN: "App id"},
				Help: adapter.Text{ZH: "见金蝶的“第三方系统登录授权”。成员的身份填其金蝶用户名。", EN: "From 第三方系统登录授权 in Kingdee. A member's identity is their Kingdee user name."}},
			{Name: "appSecret", Required: true, Kind: adapter.Secret, Label: adapter.Text{ZH: "应用密钥", EN: "App secret"}},
		}, more...)}
	}
	return adapter.Info{Vendor: "kingdee", Name: adapter.Text{ZH: "金蝶云星空", EN: "Kingdee Cloud Galaxy"}, AuthTypes: []adapter.AuthType{
		app(bySign, adapter.Text{ZH: "应用签名登录", EN: "App login, signed"}),
		app(byAppSecret, adapter.Text{ZH: "应用密钥登录", EN: "App login, with the secret"}),
		app(byHeaders, adapter.Text{ZH: "签名请求头", EN: "Signed headers"},
			adapter.Field{Name: "orgNum", Default: "0", Label: adapter.Text{ZH: "组织编码", EN: "Organisation number"}}),
		{Code: byPassword, Name: adapter.Text{ZH: "各自的用户名和密码", EN: "Each member's own password"}, Fields: common, Holder: adapter.EachMember,
			Credential: []adapter.Field{
				{Name: "username", Required: true, Label: adapter.Text{ZH: "金蝶用户名", EN: "Kingdee user name"}},
				{Name: "secret", Required: true, Kind: adapter.Secret, Label: adapter.Text{ZH: "密码", EN: "Password"}},
			}},
	}}
}

// Open implements [adapter.Adapter].
func (Adapter) Open(endpoint adapter.Endpoint) (adapter.Client, error) {
	base, err := outbound.ParseURL(endpoint.BaseURL)
	if err != nil {
		return nil, err
	}
	if base.RawQuery != "" || base.Fragment != "" {
		return nil, errors.New("the address ends with the site's folder, as in https://erp.example/k3cloud")
	}
	if base.Path = strings.TrimRight(base.Path, "/"); base.Path == "" {
		base.Path = "/k3cloud"
	}
	c := &client{http: endpoint.HTTP, base: base, mode: endpoint.Auth.Type,
		app: app{acctID: endpoint.Setting("acctId"), id: endpoint.Setting("appId"), secret: endpoint.Setting("appSecret"), orgNum: endpoint.Setting("orgNum")}}
	if c.app.lcid, err = strconv.Atoi(endpoint.Setting("lcid")); err != nil {
		return nil, errors.New("lcid must be a number, such as 2052")
	}
	if c.mode == byHeaders {
		if _, _, err := c.app.gateway(); err != nil {
			return nil, err
		}
	}
	c.sessions, err = lru.New[user, *session](maxSessions)
	return c, err
}

type client struct {
	http     *adapter.HTTP
	base     *url.URL
	mode     string
	app      app
	sessions *lru.Cache[user, *session]
}

func (c *client) Close() {}

// Test runs a query, since signed headers have no login call that could fail.
func (c *client) Test(ctx context.Context, as adapter.Member) (string, error) {
	who, err := c.userOf(as)
	if err != nil {
		return "", err
	}
	_, err = c.rows(ctx, who, billQuery{FormID: "ORG_Organizations", FieldKeys: "FNumber", Limit: 1})
	if refusal, ok := errors.AsType[*status](err); err != nil && (!ok || refusal.MsgCode != forbidden) {
		return "", err
	}
	return fmt.Sprintf("Kingdee took the login of %s", who.name), nil
}

// Sees reports whether a Kingdee user, logged in by the app, is shown the record
// with a number. It is the check for an app login that skips data permissions.
func (c *client) Sees(ctx context.Context, name, formID, number string) (bool, error) {
	if c.mode == byPassword {
		return false, badArguments(errors.New("this connection has no app login: each member's own password carries their permissions"))
	}
	who, err := c.userOf(adapter.Member{Identity: name})
	if err != nil {
		return false, err
	}
	if !formName.MatchString(formID) {
		return false, badArguments(fmt.Errorf("%.100q is not the id of a form", formID))
	}
	field := "FBillNo"
	if strings.HasPrefix(strings.ToUpper(formID), "BD_") {
		field = "FNumber"
	}
	rows, err := c.rows(ctx, who, billQuery{FormID: formID, FieldKeys: field, FilterString: field + " = " + quote(number), Limit: 1})
	if refusal, ok := errors.AsType[*status](err); ok && refusal.MsgCode == forbidden {
		return false, nil
	}
	return len(rows) > 0, err
}

func badArguments(err error) error {
	return &adapter.Error{Message: err.Error(), NotDone: true, BadArguments: true}
}
