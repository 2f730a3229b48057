package skill

import (
	"archive/zip"
	"context"
	"io"
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/countersign/countersign/internal/assistant/flow"
	"github.com/countersign/countersign/internal/exact"
)

// Markdown returns the skill's SKILL.md. Of the front matter that it came with,
// only the keys whose values have changed are written anew.
func (s *Skill) Markdown() string {
	was, lines := &parser{seen: map[string]bool{}}, strings.Split(s.FrontMatter, "\n")
	entries := was.entries(lines, 0)
	for _, e := range entries {
		was.take(e)
	}
	var added []string
	old := was.skill.keys()
	for i, key := range s.keys() {
		at := slices.IndexFunc(entries, func(e entry) bool { return e.key == key.name })
		switch {
		case key.value == old[i].value, key.name == "code" && at < 0 && s.Code == s.Name:
		case at < 0:
			added = append(added, was.indent+key.line())
		default:
			e := entries[at]
			for n := range e.value {
				if line := lines[e.line+n]; !strings.HasPrefix(line, was.indent+"#") {
					lines[e.line+n] = dropped
				}
			}
			if key.value != "" {
				lines[e.line] = was.indent + key.line()
			}
		}
	}
	if s.FrontMatter == "" {
		lines = nil
	}
	lines = slices.DeleteFunc(append(lines, added...), func(line string) bool { return line == dropped })
	return "---\n" + strings.Join(lines, "\n") + "\n---\n" + s.Prompt + "\n"
}

// dropped marks a line to leave out. No SKILL.md that can be read holds it.
const dropped = "\x00"

type key struct{ name, value string }

func (s *Skill) keys() []key {
	return []key{{"name", s.Name}, {"code", s.Code}, {"description", s.Description},
		{"capabilities", strings.Join(s.Capabilities, ",")}, {"version", s.Version}}
}

// line quotes the value only if YAML would otherwise read something else.
func (k key) line() string {
	node := entry{value: []string{k.value}}.node()
	if node != nil && node.Kind == yaml.ScalarNode && node.Value == k.value && node.ShortTag() != "!!null" {
		return k.name + ": " + k.value
	}
	return k.name + ": " + string(exact.Encode(k.value))
}

// FolderName is the skill's code as a name that any file system takes.
func (s *Skill) FolderName() string {
	return strings.Map(func(r rune) rune {
		if strings.ContainsRune(`/\:*?"<>|`, r) {
			return '_'
		}
		return r
	}, s.Code)
}

// Zip writes a zip of the skill's folder.
func (l *Library) Zip(ctx context.Context, w io.Writer, s *Skill) error {
	archive := zip.NewWriter(w)
	own := []File{NewFile(fileName, []byte(s.Markdown()))}
	if s.Flow != "" {
		own = append(own, NewFile(flow.FileName, []byte(s.Flow)))
	}
	for _, file := range append(own, s.Files...) {
		header := &zip.FileHeader{Name: path.Join(s.FolderName(), file.Path), Method: zip.Deflate}
		if header.SetMode(0o644); file.Executable {
			header.SetMode(0o755)
		}
		entry, err := archive.CreateHeader(header)
		if err == nil && file.content == nil {
			file.content, err = l.Content(ctx, file)
		}
		if err == nil {
			_, err = entry.Write(file.content)
		}
		if err != nil {
			return err
		}
	}
	return archive.Close()
}
