package bundle

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"reflect"
	"strings"
	"time"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"

	"github.com/countersign/countersign/internal/assistant/extension"
	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/bulk"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/gate/catalog"
	"github.com/countersign/countersign/internal/identity"
	"github.com/countersign/countersign/internal/system/openapi"
	"github.com/countersign/countersign/internal/yamlfault"
)

const (
	maxBundleBytes = 32 << 20
	maxSecretBytes = 64 << 10
	// maxOperationsBytes is above an API description's limit, since each schema is written out.
	maxOperationsBytes = 128 << 20
	maxOperations      = 100_000
	// standIn takes the place of a secret in a run that keeps nothing.
	standIn = "not at hand in a check"
	// standInURL does so for a secret that must be an address. Such a run calls none.
	standInURL = "https://stand-in.invalid"
)

// Options say how to read a bundle.
type Options struct {
	// Getenv finds {env: NAME}. The default is the process's environment.
	Getenv func(string) string
	// Checking makes a secret that cannot be found a warning, so that a bundle can
	// be checked away from its server. Do not apply such a bundle for real.
	Checking bool
}

// Bundle is a file with everything that it refers to.
type Bundle struct {
	// Problems lists what was found in reading, and then in applying.
	Problems fault.Problems

	document
	file    string
	options Options
	source  source
	actor   audit.Actor
	// sent is set for a bundle that is sent to a running server, and before and after once it has been applied there.
	sent          *Terms
	before, after *state
	// extensions has an element for each of the document's.
	extensions []extension.Extension
	// partial is set if a check has left an app's manifest unfetched.
	partial bool
}

// Read reads the bundle at path, with its secrets, skills and API descriptions.
func Read(path string, options Options) *Bundle {
	b := &Bundle{file: path, options: options, source: newDisk(path, options), actor: audit.Bundle}
	b.read(ReadText(path, maxBundleBytes))
	return b
}

func (b *Bundle) read(text []byte, unreadable error) {
	if unreadable != nil {
		b.errorf(0, "%v", unreadable)
		return
	}
	root := b.parse(text)
	if root == nil {
		return
	}
	if line, err := new(size).add(root, 0); err != nil {
		b.errorf(line, "%v", err)
		return
	}
	d := decoder{file: b.file, problems: &b.Problems}
	d.decode(root, "a bundle", reflect.ValueOf(&b.document).Elem())
	if b.Version != formatVersion {
		b.errorf(root.Line, "a bundle starts with version: %d", formatVersion)
	}
	if b.sent != nil {
		b.narrow()
	}
	wanted := map[*secretSource]bool{}
	for _, source := range secretsIn(&b.document) {
		wanted[source] = true
	}
	for _, source := range d.secrets {
		if wanted[source] {
			b.readSecret(source)
		}
	}
	for i := range b.Connections {
		b.readConnection(&b.Connections[i])
	}
	for i := range b.Apps {
		b.readApp(&b.Apps[i])
	}
	for i := range b.Knowledge {
		b.readDocument(&b.Knowledge[i])
	}
	for i := range b.Skills {
		var problems fault.Problems
		entry := &b.Skills[i]
		entry.skill, problems = b.source.skill(entry.Path, entry.Extension)
		entry.skill.Disabled, b.Problems = entry.Disabled, append(b.Problems, problems...)
	}
	b.readExtensions()
	b.checkEntries()
}

func (b *Bundle) errorf(line int, format string, args ...any) {
	b.Problems.Errorf(b.file, line, format, args...)
}

func (b *Bundle) readText(path string, limit int64) ([]byte, error) {
	data, err := b.source.file(path, limit)
	if err != nil {
		return nil, err
	}
	return asText(beside(b.file, path), data, limit)
}

func (b *Bundle) parse(text []byte) *yaml.Node {
	if bulk.YAMLExceeds(text, maxValues) {
		b.errorf(0, "%v", errTooManyValues)
		return nil
	}
	var first, second yaml.Node
	documents := yaml.NewDecoder(bytes.NewReader(text))
	err := documents.Decode(&first)
	if err == nil {
		if err = documents.Decode(&second); errors.Is(err, io.EOF) || err == nil && second.Content[0].ShortTag() == "!!null" {
			return first.Content[0]
		}
	}
	switch {
	case err == nil:
		b.errorf(second.Line, "a bundle is one YAML document, and a second one starts here")
	case errors.Is(err, io.EOF):
		b.errorf(1, "the bundle is empty")
	default:
		line, why := yamlfault.Explain(text, err)
		b.errorf(line, "this is not valid YAML: %s", why)
	}
	return nil
}

func (b *Bundle) readSecret(source *secretSource) {
	value, missing := b.source.secret(source)
	if source.value = strings.TrimRight(value, "\r\n"); source.value != "" || missing == nil && b.sent != nil {
		return
	}
	if missing == nil && source.File == "" {
		missing = fmt.Errorf("the environment variable %s is not set, or empty", source.Env)
	} else if missing == nil {
		missing = fmt.Errorf("%s is empty", source.File)
	}
	if !b.options.Checking {
		b.errorf(source.line, "%v", missing)
		return
	}
	b.Problems.Warnf(b.file, source.line, "%v; the server will need this secret", missing)
	source.value = standIn
}

// readOperations refuses an unknown key, as the bundle itself does.
func (b *Bundle) readOperations(c *connectionEntry) error {
	text, err := b.readText(c.Operations, maxOperationsBytes)
	if err != nil {
		return err
	}
	var compact bytes.Buffer // as they are stored, and compared
	if err := json.Compact(&compact, text); err != nil {
		return err
	}
	var counted []struct{}                        // which take no memory
	_ = json.Unmarshal(compact.Bytes(), &counted) // the next decoding reports any fault
	if len(counted) > maxOperations {
		return fmt.Errorf("there are more than %d operations", maxOperations)
	}
	operations := json.NewDecoder(&compact)
	operations.DisallowUnknownFields()
	return operations.Decode(&c.operations)
}

func (b *Bundle) readConnection(c *connectionEntry) {
	var err error
	if c.timeout, err = time.ParseDuration(strings.ReplaceAll(c.Timeout, " ", "")); err != nil && c.Timeout != "" {
		b.errorf(c.line, "the timeout %q needs a number and a unit, as in 10s or 500ms", c.Timeout)
	}
	// A secret that would not be sent means that the entry does not say what its author thinks.
	if auth := c.Auth; auth.credential().Secret != "" && (auth.Type == "" || auth.Type == "none" || auth.PerMember) {
		b.errorf(c.line, "%s has a shared secret, so its auth needs a type (header, bearer or basic) and no perMember", c.Code)
	}
	if c.CA != "" {
		if c.certificates, err = b.readText(c.CA, catalog.MaxCABytes); err != nil {
			b.errorf(c.line, "ca: %v", err)
		}
	}
	if c.Operations != "" {
		if err := b.readOperations(c); err != nil {
			b.errorf(c.line, "operations: %s: %v", c.Operations, err)
		}
	}
	switch {
	case c.OpenAPI == "":
	case strings.Contains(c.OpenAPI, "://"):
		b.errorf(c.line, "openapi names a file, so that a start does not depend on another server; save the document beside the bundle")
	default:
		if c.description, err = b.readText(c.OpenAPI, openapi.MaxBytes); err != nil {
			b.errorf(c.line, "openapi: %v", err)
		}
	}
}

func (b *Bundle) checkEntries() {
	seen := map[string]int{}
	unique := func(noun, code string, line int) {
		if first, twice := seen[noun+" "+code]; twice && code != "" {
			b.errorf(line, "the %s %s is given twice, first on line %d", noun, code, first)
		}
		seen[noun+" "+code] = line
	}
	for _, m := range b.Members {
		unique("member", identity.NormalLogin(m.Login), m.line)
		if err := identity.Check(m.Login, m.profile()); err != nil {
			b.errorf(m.line, "%v", err)
		}
		if m.Password != nil && utf8.RuneCountInString(m.Password.value) < identity.MinPasswordLength && m.Password.value != "" {
			b.Problems.Warnf(b.file, m.line, "the password of %s has fewer than %d characters", m.Login, identity.MinPasswordLength)
		}
	}
	for _, m := range b.Models {
		unique("model", m.Code, m.line)
	}
	for _, c := range b.Connections {
		unique("connection", c.Code, c.line)
		for _, operation := range c.operations {
			unique("operation", operation.Code, c.line)
		}
	}
	for _, c := range b.Capabilities {
		_, exported := seen["operation "+c.Code]
		if unique("capability", c.Code, c.line); c.Template == nil && (c.InputSchema != nil || c.Operation == "" && !exported) || c.Template != nil && c.Operation != "" {
			b.errorf(c.line, "%s needs either an operation, or a template and its inputSchema", c.Code)
		}
	}
	for _, d := range b.Knowledge {
		unique("document", d.name(), d.line)
	}
	for _, s := range b.Skills {
		unique("skill", s.skill.Code, s.line)
	}
	for _, c := range b.Cases {
		unique("case", c.key(), c.line)
	}
	for _, a := range b.Agents {
		unique("agent", a.Code, a.line)
	}
}
