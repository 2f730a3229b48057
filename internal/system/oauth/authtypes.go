package oauth

import "github.com/countersign/countersign/adapter"

func text(zh, en string) adapter.Text { return adapter.Text{ZH: zh, EN: en} }

func required(field adapter.Field) adapter.Field {
	field.Required = true
	return field
}

var (
	authorisationURL = adapter.Field{Name: "authorizationUrl", Label: text("授权页地址", "Authorisation URL"), Kind: adapter.Address, Required: true}
	tokenURL         = adapter.Field{Name: "tokenUrl", Label: text("令牌地址", "Token URL"), Kind: adapter.Address, Required: true}
	clientID         = adapter.Field{Name: "clientId", Label: text("客户端 ID", "Client ID")}
	clientSecret     = adapter.Field{Name: "clientSecret", Label: text("客户端密钥", "Client secret"), Kind: adapter.Secret}
	scopes           = adapter.Field{Name: "scopes", Label: text("权限范围", "Scopes"), Help: text("用空格分隔。", "Separated by spaces.")}
	clientAuth       = adapter.Field{Name: "clientAuth", Label: text("密钥的发送方式", "How the secret is sent"), Default: "basic", Choices: []string{"basic", "post"},
		Help: text("basic：放在请求头里；post：放在表单里。", "basic: in a header. post: in the form.")}
	issuerURL = adapter.Field{Name: "issuer", Label: text("授权服务器", "Authorisation server"), Kind: adapter.Address,
		Help: text("登记该客户端的服务器（issuer）。密钥只发给它。", "The issuer that the client is registered with. The secret goes to no other.")}
	optionalClientID = adapter.Field{Name: clientID.Name, Label: clientID.Label,
		Help: text("留空则由 Countersign 自行登记。", "Leave it empty, and Countersign registers itself.")}

	forApplication, forMember = text("OAuth 2：客户端凭据", "OAuth 2: client credentials"), text("OAuth 2：成员各自授权", "OAuth 2: each member authorises")
)

// The auth types of [New], whose administrator names the server.
var (
	ClientCredentials = adapter.AuthType{Code: "oauth2_client", Name: forApplication, Renews: true,
		Fields: []adapter.Field{tokenURL, required(clientID), required(clientSecret), scopes, clientAuth, adapter.IdentityHeader}}
	AuthorisationCode = adapter.AuthType{Code: "oauth2", Name: forMember, Renews: true, Browser: true, Holder: adapter.EachMember,
		Fields: []adapter.Field{authorisationURL, tokenURL, required(clientID), clientSecret, scopes, clientAuth}}
)

// The auth types of a [Resource], which names its own server.
var (
	DiscoveredClientCredentials = adapter.AuthType{Code: ClientCredentials.Code, Name: forApplication, Renews: true,
		Fields: []adapter.Field{required(issuerURL), required(clientID), required(clientSecret), scopes, adapter.IdentityHeader}}
	DiscoveredAuthorisationCode = adapter.AuthType{Code: AuthorisationCode.Code, Name: forMember, Renews: true, Browser: true, Holder: adapter.EachMember,
		Fields: []adapter.Field{optionalClientID, clientSecret, issuerURL, scopes}}
)
