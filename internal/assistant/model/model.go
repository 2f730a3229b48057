package model

import (
	"cmp"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/countersign/countersign/adapter"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/system/outbound"
)

// The protocols.
const (
	OpenAI    = "openai"
	Anthropic = "anthropic"
)

// The provider profiles, which adapt requests to what one provider accepts.
const (
	profileGeneric = "generic"
	profileOpenAI  = "openai"
	profileGemini  = "gemini"
)

const (
	defaultWindow = 32_768
	minWindow     = 2048
	maxWindow     = 10_000_000
	// usualReplyTokens is the room that is kept for a reply, if the window allows.
	usualReplyTokens = 8192
	defaultTimeout   = 2 * time.Minute
	maxTimeout       = time.Hour
)

var profilesByHost = map[string]string{"api.openai.com": profileOpenAI, "generativelanguage.googleapis.com": profileGemini}

// Spec is what an administrator says about a model.
type Spec struct {
	Protocol        string  `json:"protocol" enum:"openai,anthropic"`
	BaseURL         string  `json:"baseUrl" doc:"Such as https://api.deepseek.com/v1."`
	Model           string  `json:"model" doc:"The provider's name for it."`
	Default         bool    `json:"default,omitempty" doc:"Whether agents that name no model use this one."`
	Fallback        string  `json:"fallback,omitempty" doc:"The code of the model to ask when this one fails."`
	ContextWindow   int     `json:"contextWindow,omitempty" doc:"In tokens; the default is 32768."`
	MaxOutputTokens int     `json:"maxOutputTokens,omitempty" doc:"Limits one reply; the default is the provider's, or 8192 for Anthropic."`
	Profile         string  `json:"profile,omitempty" enum:"generic,openai,gemini" doc:"The default follows from the address and the name."`
	TimeoutSeconds  float64 `json:"timeoutSeconds,omitempty" doc:"How long the model may stay silent; the default is 120."`
	Price           Price   `json:"price,omitzero" required:"false"`
}

// Model is one model on one server. A value that a [Store] hands out is never changed.
type Model struct {
	Code string `json:"code"`
	Spec
	// HasKey says whether an API key is stored. It is never returned.
	HasKey bool `json:"hasKey"`

	key      string
	endpoint *url.URL
	protocol protocol
}

var (
	modelCode = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9._-]{0,63}$`)
	printable = regexp.MustCompile(`^[ -~]*$`)
)

// prepare tidies and checks the model, and derives the rest.
func (m *Model) prepare() error {
	m.BaseURL, m.Model, m.key = strings.TrimSpace(m.BaseURL), strings.TrimSpace(m.Model), strings.TrimSpace(m.key)
	m.Protocol, m.HasKey = cmp.Or(m.Protocol, OpenAI), m.key != ""
	m.protocol = map[string]protocol{OpenAI: openAI{}, Anthropic: anthropic{}}[m.Protocol]
	if err := m.check(); err != nil {
		return err
	}
	base, err := outbound.ParseURL(m.BaseURL)
	if err != nil {
		return err
	}
	for name := range base.Query() {
		if name != "api-version" {
			return fault.Invalid.New("a model's address takes no query but api-version; give a key as the API key")
		}
	}
	base.Path, base.RawPath = m.protocol.path(strings.TrimRight(base.Path, "/")), ""
	m.endpoint = base
	return nil
}

func (m *Model) check() error {
	switch {
	case !modelCode.MatchString(m.Code):
		return fault.Invalid.New("the model's code %q must be a letter and up to 63 letters, digits and . _ -", m.Code)
	case m.protocol == nil:
		return fault.Invalid.New("the protocol %q is not openai or anthropic", m.Protocol)
	case m.Model == "":
		return fault.Invalid.New("the model %s needs the provider's name for it, such as deepseek-chat", m.Code)
	case !slices.Contains([]string{"", profileGeneric, profileOpenAI, profileGemini}, m.Profile):
		return fault.Invalid.New("the profile %q is not generic, openai or gemini", m.Profile)
	case m.Fallback == m.Code:
		return fault.Invalid.New("the model %s cannot be its own fallback", m.Code)
	case m.window() < minWindow || m.window() > maxWindow:
		return fault.Invalid.New("the context window must be between %d and %d tokens", minWindow, maxWindow)
	case m.MaxOutputTokens < 0 || m.MaxOutputTokens > m.window()/2:
		return fault.Invalid.New("maxOutputTokens can be at most half of the context window, which is %d", m.window())
	case m.TimeoutSeconds < 0 || m.TimeoutSeconds > maxTimeout.Seconds():
		return fault.Invalid.New("the timeout must be between 0 and %.0f seconds", maxTimeout.Seconds())
	case !printable.MatchString(m.key):
		return fault.Invalid.New("the API key holds a line break or a character that is not ASCII; copy it again")
	}
	return m.Price.check()
}

func (m *Model) window() int { return cmp.Or(m.ContextWindow, defaultWindow) }

func (m *Model) replyTokens() int {
	return cmp.Or(m.MaxOutputTokens, min(usualReplyTokens, m.window()/4))
}

// Room is how many tokens a request may take, and still leave enough for the reply.
func (m *Model) Room() int { return m.window() - m.replyTokens() }

func (m *Model) timeout() time.Duration {
	return cmp.Or(time.Duration(m.TimeoutSeconds*float64(time.Second)), defaultTimeout)
}

func (m *Model) profile() string {
	if m.Profile == "" && strings.Contains(strings.ToLower(m.Model), "gemini") {
		return profileGemini
	}
	return cmp.Or(m.Profile, profilesByHost[m.endpoint.Hostname()], profileGeneric)
}

// author identifies whose reasoning and signatures a message holds. They go back to no one else.
func (m *Model) author() string {
	return m.Protocol + " " + adapter.Origin(m.endpoint) + " " + m.Model
}
