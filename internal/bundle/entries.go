package bundle

import (
	"cmp"
	"fmt"
	"iter"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/countersign/countersign/internal/exact"
	"github.com/countersign/countersign/internal/identity"
)

// entry is an element of one of the document's lists, or a key such as settings.
type entry interface{ place() *position }

// listed is an entry of a list. Its name is the list's key, a slash, and its own: connections/crm.
type listed interface{ key() string }

func (m *memberEntry) key() string     { return identity.NormalLogin(m.Login) }
func (m *modelEntry) key() string      { return m.Code }
func (c *connectionEntry) key() string { return c.Code }
func (a *appEntry) key() string        { return cmp.Or(a.id, a.URL) }
func (c *capabilityEntry) key() string { return c.Code }
func (d *documentEntry) key() string   { return d.name() }
func (s *skillEntry) key() string      { return cmp.Or(s.skill.Code, s.Path) }
func (a *agentEntry) key() string      { return a.Code }
func (c *caseEntry) key() string       { return c.Agent + "/" + c.Name }

// attached is an entry whose files are a part of what it says.
type attached interface{ attachments() string }

func (c *connectionEntry) attachments() string { return string(c.certificates) }
func (d *documentEntry) attachments() string   { return "sha256 " + d.digest }

func (a *appEntry) attachments() string {
	return string(indented(a.document.Text)) + string(indented(a.proof))
}

func (s *skillEntry) attachments() string {
	var files []string
	for _, file := range s.skill.Files {
		files = append(files, fmt.Sprintf("%s: sha256 %s, executable %t\n", file.Path, file.Digest, file.Executable))
	}
	return s.skill.Markdown() + s.skill.Flow + strings.Join(slices.Sorted(slices.Values(files)), "")
}

// entries gives every entry with its name. It goes by the document's type, so a new key is among them at once.
func (d *document) entries() iter.Seq2[string, entry] {
	return func(yield func(string, entry) bool) {
		for key, value := range keysOf(reflect.ValueOf(d).Elem()) {
			switch {
			case isEmpty(value) || value.Kind() == reflect.Int:
			case value.Kind() == reflect.Slice:
				for _, element := range value.Seq2() {
					if e := element.Addr().Interface(); !yield(key+"/"+e.(listed).key(), e.(entry)) {
						return
					}
				}
			case !yield(key, reflect.Indirect(value).Addr().Interface().(entry)):
				return
			}
		}
	}
}

func shown(e entry) string {
	if files, ok := e.(attached); ok && files.attachments() != "" {
		return toYAML(e) + "---\n" + strings.TrimSuffix(files.attachments(), "\n") + "\n"
	}
	return toYAML(e)
}

// texts has each entry as text, and each of its connections' operations.
func (d *document) texts() map[string]string {
	texts := map[string]string{}
	for name, e := range d.entries() {
		texts[name] = shown(e)
	}
	for _, c := range d.Connections {
		for _, operation := range c.operations {
			texts["operations/"+operation.Code] = "connection: " + c.Code + "\n" + toYAML(exact.Encode(operation))
		}
	}
	return texts
}

// secretsIn finds the secrets that a part of a document names, by their paths in it.
func secretsIn(part any) map[string]*secretSource {
	found := map[string]*secretSource{}
	var walk func(string, reflect.Value)
	walk = func(path string, value reflect.Value) {
		if source, ok := reflect.TypeAssert[*secretSource](value); ok && source != nil {
			found[path] = source
			return
		}
		switch value = reflect.Indirect(value); {
		case value.Kind() == reflect.Struct:
			for key, field := range keysOf(value) {
				walk(path+"/"+key, field)
			}
		case value.Kind() == reflect.Map, value.Kind() == reflect.Slice && value.Type().Elem().Kind() != reflect.Uint8:
			for key, element := range value.Seq2() {
				walk(fmt.Sprint(path, "/", key), element)
			}
		}
	}
	walk("", reflect.ValueOf(part))
	return found
}

// Change is what a bundle does to one entry of the installation's export.
type Change struct {
	Entry  string `json:"entry" doc:"Such as settings or connections/crm."`
	Action string `json:"action" enum:"add,change,remove"`
	Diff   string `json:"diff" doc:"A unified diff of its YAML and its files."`
}

func changesBetween(before, after map[string]string) []Change {
	changes, all := []Change{}, maps.Clone(before)
	maps.Copy(all, after)
	for _, name := range slices.Sorted(maps.Keys(all)) {
		change := Change{Entry: name, Action: "change"}
		switch {
		case before[name] == after[name]:
			continue
		case before[name] == "":
			change.Action = "add"
		case after[name] == "":
			change.Action = "remove"
		}
		change.Diff = strings.TrimPrefix(udiff.Unified("a", "b", before[name], after[name]), "--- a\n+++ b\n")
		changes = append(changes, change)
	}
	return changes
}
