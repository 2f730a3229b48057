// Package skill holds the skills and the agents that are made of them, and reads
// SKILL.md files.
//
// Like the catalog, a [Library] hands out an immutable [Snapshot], and an
// [Editor] changes a copy that replaces it when its transaction commits.
package skill

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/countersign/countersign/internal/exact"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/gate/catalog"
	"github.com/countersign/countersign/internal/identity"
	"github.com/countersign/countersign/internal/pattern"
)

const (
	maxNameLength = 100
	// maxPromptBytes limits a SKILL.md, and an agent's prompt.
	maxPromptBytes = 512 << 10
	maxStarters    = 24
	// AdvisedCapabilities is about as many as a model chooses among well. A larger skill is better split.
	AdvisedCapabilities = 10
)

// Skill says when to use it, which capabilities it needs and how to go about it.
type Skill struct {
	Code         string   `json:"code"`
	Name         string   `json:"name"`
	Description  string   `json:"description,omitempty"`
	Version      string   `json:"version,omitempty"`
	Capabilities []string `json:"capabilities,omitempty"`
	Prompt       string   `json:"prompt,omitempty"`
	Flow         string   `json:"flow,omitempty" doc:"The text of its flow.json, if it has fixed steps."`
	// FrontMatter is that of the imported SKILL.md, with its comments and the keys that Countersign does not use.
	FrontMatter string `json:"frontMatter,omitempty"`
	Files       []File `json:"files,omitempty"`
	Extension   string `json:"extension,omitempty" doc:"The id of the extension that it came with."`
	Disabled    bool   `json:"disabled,omitempty" doc:"No conversation uses it, and its open forms cannot be submitted."`

	templates *Templates
}

// Missing lists the skill's capabilities that are not published. It is usable only if there are none.
func (s *Skill) Missing(in *catalog.Snapshot) []string {
	return slices.DeleteFunc(append([]string{}, s.Capabilities...), func(code string) bool {
		capability := in.Capability(code)
		return capability != nil && capability.Status == catalog.Published
	})
}

// Usable keeps the skills that are enabled, and whose capabilities are all published.
func Usable(skills []*Skill, in *catalog.Snapshot) []*Skill {
	return slices.DeleteFunc(slices.Clone(skills), func(s *Skill) bool { return s.Disabled || len(s.Missing(in)) > 0 })
}

// Agent is a system prompt, skills, and the roles that may use it.
type Agent struct {
	Code        string   `json:"code"`
	Name        string   `json:"name"`
	Description string   `json:"description,omitempty"`
	Prompt      string   `json:"prompt,omitempty"`
	Skills      []string `json:"skills,omitempty"`
	// Model is a model's code; empty means the default model.
	Model string `json:"model,omitempty"`
	// Roles may use the agent; empty means everyone.
	Roles    []string  `json:"roles,omitempty"`
	Starters []Starter `json:"starters,omitempty"`
}

// General reports whether this is the built-in agent, which has no code and can
// call whatever its member is offered.
func (a *Agent) General() bool { return a.Code == "" }

// Starter is a button in an empty conversation. It sends a message or runs a capability or a flow.
type Starter struct {
	Label      Label           `json:"label"`
	Roles      []string        `json:"roles,omitempty" doc:"Empty: everyone."`
	Text       string          `json:"text,omitempty" doc:"The message to send."`
	Capability string          `json:"capability,omitempty" doc:"The capability to run."`
	Flow       string          `json:"flow,omitempty" doc:"The code of the skill whose flow to run."`
	Arguments  json.RawMessage `json:"arguments,omitempty"`
}

// Label is a text in both languages. Given one, an [Editor] fills in the other with it.
type Label struct {
	ZH string `json:"zh"`
	EN string `json:"en"`
}

var agentCode = pattern.UpTo(64, `^[\pL\pN][\pL\pN._-]*$`)

func isName(text string) bool {
	return text != "" && utf8.RuneCountInString(text) <= maxNameLength && !strings.ContainsFunc(text, unicode.IsControl)
}

func (s *Skill) check() error {
	if !isName(s.Code) || !isName(s.Name) || strings.Trim(s.Code, ".") == "" {
		return fault.Invalid.New("a skill's name and code are each one line of at most %d characters", maxNameLength)
	}
	for _, code := range s.Capabilities {
		if !capabilityCode.MatchString(code) {
			return fault.Invalid.New("%.100q is not the code of a capability", code)
		}
	}
	return checkFiles(s.Files)
}

func (a *Agent) check() error {
	switch {
	case !agentCode.MatchString(a.Code):
		return fault.Invalid.New("the agent's code %q must be up to 64 letters, digits and . _ -", a.Code)
	case !isName(a.Name):
		return fault.Invalid.New("the name of the agent %s must be one line of at most %d characters", a.Code, maxNameLength)
	case len(a.Prompt) > maxPromptBytes:
		return fault.Invalid.New("the prompt of the agent %s is larger than %d KiB", a.Code, maxPromptBytes>>10)
	case len(a.Starters) > maxStarters:
		return fault.Invalid.New("the agent %s has more than %d starters", a.Code, maxStarters)
	}
	for i, starter := range a.Starters {
		if err := starter.check(); err != nil {
			return fault.Invalid.New("starter %d of the agent %s: %v", i+1, a.Code, err)
		}
	}
	return identity.CheckRoles(a.Roles)
}

func (s Starter) check() error {
	switch {
	case !isName(s.Label.ZH) || !isName(s.Label.EN):
		return fault.Invalid.New("it needs a label of one line, in zh, en or both")
	case len(slices.DeleteFunc([]string{s.Text, s.Capability, s.Flow}, func(given string) bool { return given == "" })) != 1:
		return fault.Invalid.New("give either a text or a capability or a flow")
	case s.Arguments != nil && s.Text != "":
		return fault.Invalid.New("arguments go with a capability or a flow")
	case s.Arguments != nil && !exact.IsObject(s.Arguments):
		return fault.Invalid.New("its arguments must be an object")
	}
	return identity.CheckRoles(s.Roles)
}

func (l Label) completed() Label { return Label{cmp.Or(l.ZH, l.EN), cmp.Or(l.EN, l.ZH)} }
