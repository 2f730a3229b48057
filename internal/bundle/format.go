// Package bundle reads configuration from YAML and applies it, all or nothing, and exports it.
//
// At start-up only the entries that changed since they were last applied take effect.
// A restart therefore undoes nothing that an administrator has done in the console,
// and approves no definition that has changed. A bundle removes nothing.
package bundle

import (
	"cmp"
	"encoding/json"
	"time"

	"github.com/countersign/countersign/adapter"
	"github.com/countersign/countersign/internal/assistant/model"
	"github.com/countersign/countersign/internal/assistant/skill"
	"github.com/countersign/countersign/internal/gate/catalog"
	"github.com/countersign/countersign/internal/identity"
)

const formatVersion = 1

// document is the file's format. Keys are the JSON names of the fields.
type document struct {
	Version       int                 `json:"version"`
	Settings      settingsEntry       `json:"settings"`
	Members       []memberEntry       `json:"members"`
	SignIn        *signInEntry        `json:"signIn"`
	Notifications *notificationsEntry `json:"notifications"`
	Models        []modelEntry        `json:"models"`
	Embeddings    *embeddingsEntry    `json:"embeddings"`
	Connections   []connectionEntry   `json:"connections"`
	Apps          []appEntry          `json:"apps"`
	Capabilities  []capabilityEntry   `json:"capabilities"`
	Knowledge     []documentEntry     `json:"knowledge"`
	WebSearch     *webSearchEntry     `json:"webSearch"`
	Skills        []skillEntry        `json:"skills"`
	Extensions    []skillEntry        `json:"extensions"`
	Agents        []agentEntry        `json:"agents"`
	Cases         []caseEntry         `json:"cases"`
}

// position is filled in by the decoder, and counts in no digest.
type position struct {
	line int
	// same is set if a sent bundle's entry says just what the server has.
	same bool
}

func (p *position) place() *position { return p }

// skillEntry is the path to a skill, by itself or with what its files cannot say.
type skillEntry struct {
	position
	Path string `json:"path"`
	// Extension is the id of that which it came with.
	Extension string `json:"extension"`
	Disabled  bool   `json:"disabled"`
	skill     skill.Skill
}

// settingsEntry keeps what was written, so that each setting is applied by itself.
type settingsEntry struct {
	position
	catalog.Settings
	written json.RawMessage
}

type memberEntry struct {
	position
	Login       string                   `json:"login"`
	Name        string                   `json:"name"`
	Roles       []string                 `json:"roles"`
	Manager     string                   `json:"manager"`
	Email       string                   `json:"email"`
	Disabled    bool                     `json:"disabled"`
	Test        bool                     `json:"test"`
	Password    *secretSource            `json:"password"`
	Identities  map[string]identityEntry `json:"identities"`
	Credentials map[string]secretsEntry  `json:"credentials"`
}

func (m *memberEntry) profile() identity.Profile {
	identities := map[string]string{}
	for connection, entry := range m.Identities {
		identities[connection] = cmp.Or(entry.id, entry.attributes["id"])
		for name, value := range entry.attributes {
			identities[connection+"."+name] = value
		}
	}
	return identity.Profile{Name: m.Name, Roles: m.Roles, Identities: identities, Manager: m.Manager, Email: m.Email, Disabled: m.Disabled}
}

// identityEntry is one id, or named attributes of which "id" is the default.
type identityEntry struct {
	id         string
	attributes map[string]string
}

// secretSource says where a secret is. It is never in the bundle.
type secretSource struct {
	position
	Env   string `json:"env"`
	File  string `json:"file"`
	value string
}

// reveal returns the secret, or nothing if none was named.
func (s *secretSource) reveal() string {
	if s == nil {
		return ""
	}
	return s.value
}

// given is [secretSource.reveal], or nil where a sent bundle leaves the stored secret as it is.
func (s *secretSource) given() *string {
	if s != nil && s.value == "" {
		return nil
	}
	return new(s.reveal())
}

// secretsEntry is a credential: a token, or a user name and a password.
type secretsEntry struct {
	Token    *secretSource `json:"token"`
	Username string        `json:"username"`
	Password *secretSource `json:"password"`
}

func (s secretsEntry) credential() adapter.Credential {
	return adapter.Credential{Username: s.Username, Secret: cmp.Or(s.Token.reveal(), s.Password.reveal())}
}

type modelEntry struct {
	position
	Code string `json:"code"`
	model.Spec
	APIKey *secretSource `json:"apiKey"`
}

type embeddingsEntry struct {
	position
	model.EmbedderSpec
	APIKey *secretSource `json:"apiKey"`
}

type agentEntry struct {
	position
	skill.Agent
}

type connectionEntry struct {
	position
	Code    string `json:"code"`
	Name    string `json:"name"`
	Adapter string `json:"adapter"`
	BaseURL string `json:"baseUrl"`
	Auth    struct {
		adapter.Auth
		secretsEntry
		Secrets map[string]*secretSource `json:"secrets"`
	} `json:"auth"`
	Headers map[string]string `json:"headers"`
	// SecretHeaders are more headers, whose values are kept out of the bundle.
	SecretHeaders map[string]*secretSource `json:"secretHeaders"`
	// SecretQuery is the address's query, where that holds a key, as some MCP servers' does.
	SecretQuery *secretSource `json:"secretQuery"`
	// CA names a PEM file.
	CA            string        `json:"ca"`
	Proxy         string        `json:"proxy"`
	ProxyUsername string        `json:"proxyUsername"`
	ProxyPassword *secretSource `json:"proxyPassword"`
	MaxConcurrent int           `json:"maxConcurrent"`
	// Sync registers the adapter's presets, or what the server offers.
	Sync     bool            `json:"sync"`
	Options  json.RawMessage `json:"options"`
	Timeout  string          `json:"timeout"`
	Roles    []string        `json:"roles"`
	External bool            `json:"external"`
	OpenAPI  string          `json:"openapi"`
	// Import narrows the document's operations.
	Import struct {
		Tags         []string `json:"tags"`
		PathPrefixes []string `json:"pathPrefixes"`
	} `json:"import"`
	// Operations names the file in which an export has them, each under its code.
	Operations string `json:"operations"`

	operations   []catalog.Portable
	timeout      time.Duration
	description  []byte
	certificates []byte
}

type capabilityEntry struct {
	position
	Code       string         `json:"code"`
	Connection string         `json:"connection"`
	Status     catalog.Status `json:"status"`
	// Operation names one that was imported. Template and InputSchema write one by hand.
	// With neither, the code is among its connection's operations.
	Operation   string          `json:"operation"`
	Template    json.RawMessage `json:"template"`
	InputSchema json.RawMessage `json:"inputSchema"`
	// Suggestions, unless it is false, gives the labels that are not written as the adapter suggests them.
	Suggestions *bool `json:"suggestions"`
	catalog.Review
	written []string
}
