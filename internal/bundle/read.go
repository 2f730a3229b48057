package bundle

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"time"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/countersign/countersign/internal/assistant/extension"
	"github.com/countersign/countersign/internal/assistant/skill"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/gate/catalog"
	"github.com/countersign/countersign/internal/identity"
	"github.com/countersign/countersign/internal/system/openapi"
)

const (
	maxBundleBytes = 32 << 20
	maxSecretBytes = 64 << 10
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
	// extensions has an element for each of the document's.
	extensions []extension.Extension
	// partial is set if a check has left an app's manifest unfetched.
	partial bool
}

// Read reads the bundle at path, with its secrets, skills and API descriptions.
func Read(path string, options Options) *Bundle {
	if options.Getenv == nil {
		options.Getenv = os.Getenv
	}
	b := &Bundle{file: path, options: options}
	root := b.parse()
	if root == nil {
		return b
	}
	d := decoder{file: path, problems: &b.Problems}
	d.decode(root, "a bundle", reflect.ValueOf(&b.document).Elem())
	if b.Version != formatVersion {
		b.errorf(root.Line, "a bundle starts with version: %d", formatVersion)
	}
	for _, source := range d.secrets {
		b.readSecret(source)
	}
	for i := range b.Connections {
		b.readConnection(&b.Connections[i])
	}
	for i := range b.Skills {
		var problems fault.Problems
		b.Skills[i].skill, problems = skill.Read(b.beside(b.Skills[i].path))
		b.Problems = append(b.Problems, problems...)
	}
	b.readExtensions()
	b.checkEntries()
	return b
}

func (b *Bundle) errorf(line int, format string, args ...any) {
	b.Problems.Errorf(b.file, line, format, args...)
}

// beside resolves a path, whichever slashes it was written with, from the bundle's folder.
func (b *Bundle) beside(path string) string {
	if path = filepath.FromSlash(strings.ReplaceAll(path, `\`, "/")); filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(filepath.Dir(b.file), path)
}

func (b *Bundle) parse() *yaml.Node {
	text, err := ReadText(b.file, maxBundleBytes)
	if err != nil {
		b.errorf(0, "%v", err)
		return nil
	}
	var first, second yaml.Node
	documents := yaml.NewDecoder(bytes.NewReader(text))
	if err = documents.Decode(&first); err == nil {
		if err = documents.Decode(&second); errors.Is(err, io.EOF) || err == nil && second.Content[0].ShortTag() == "!!null" {
			return first.Content[0]
		}
	}
	if located, ok := errors.AsType[*yaml.LoadError](err); ok {
		b.errorf(located.Mark.Line, "this is not valid YAML: %s", located.Message)
	} else if err == nil {
		b.errorf(second.Line, "a bundle is one YAML document, and a second one starts here")
	} else {
		b.errorf(1, "the bundle is empty")
	}
	return nil
}

// ReadText reads a text file of at most limit bytes.
func ReadText(path string, limit int64) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), limit+1))
	switch {
	case err != nil:
		return nil, err
	case int64(len(text)) > limit:
		return nil, fmt.Errorf("%s is larger than %d KiB", path, limit>>10)
	case !utf8.Valid(text):
		return nil, fmt.Errorf("%s is not UTF-8 text; save it as UTF-8", path)
	}
	return text, nil
}

func (b *Bundle) readSecret(source *secretSource) {
	missing := fmt.Errorf("the environment variable %s is not set, or empty", source.Env)
	if source.File == "" {
		source.value = b.options.Getenv(source.Env)
	} else if text, err := ReadText(b.beside(source.File), maxSecretBytes); err != nil {
		missing = err
	} else {
		source.value, missing = string(text), fmt.Errorf("%s is empty", source.File)
	}
	if source.value = strings.TrimRight(source.value, "\r\n"); source.value != "" {
		return
	}
	if !b.options.Checking {
		b.errorf(source.line, "%v", missing)
		return
	}
	b.Problems.Warnf(b.file, source.line, "%v; the server will need this secret", missing)
	source.value = "not at hand in a check"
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
		if c.certificates, err = ReadText(b.beside(c.CA), catalog.MaxCABytes); err != nil {
			b.errorf(c.line, "ca: %v", err)
		}
	}
	switch {
	case c.OpenAPI == "":
	case strings.Contains(c.OpenAPI, "://"):
		b.errorf(c.line, "openapi names a file, so that a start does not depend on another server; save the document beside the bundle")
	default:
		if c.description, err = ReadText(b.beside(c.OpenAPI), openapi.MaxBytes); err != nil {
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
	}
	for _, c := range b.Capabilities {
		if unique("capability", c.Code, c.line); (c.Operation == "") == (c.Template == nil) || c.Operation != "" && c.InputSchema != nil {
			b.errorf(c.line, "%s needs either an operation, or a template and its inputSchema", c.Code)
		}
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
