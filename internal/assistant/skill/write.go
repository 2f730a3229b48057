package skill

import (
	"archive/zip"
	"bytes"
	"cmp"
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
	if err := l.ZipInto(ctx, archive, s.FolderName(), s); err != nil {
		return err
	}
	return archive.Close()
}

// ZipInto adds a stored skill to an archive, as a folder.
func (l *Library) ZipInto(ctx context.Context, archive *zip.Writer, folder string, s *Skill) (err error) {
	for _, file := range s.allFiles() {
		if file.content == nil {
			file.content, err = l.Content(ctx, file)
		}
		if err = cmp.Or(err, ZipFile(archive, path.Join(folder, file.Path), file.content, file.Executable)); err != nil {
			return err
		}
	}
	return nil
}

func (s *Skill) allFiles() []File {
	own := []File{NewFile(fileName, []byte(s.Markdown()))}
	if s.Flow != "" {
		own = append(own, NewFile(flow.FileName, []byte(s.Flow)))
	}
	return append(own, s.Files...)
}

// Zipped returns a skill that has just been read as a zip, to send it to a server.
func (s *Skill) Zipped() []byte { return zipped(s.allFiles()) }

// Zipped returns the package as a zip, to send it to a server.
func (p *Package) Zipped() []byte { return zipped(p.files) }

func zipped(files []File) []byte {
	var content bytes.Buffer
	archive := zip.NewWriter(&content)
	for _, file := range files {
		_ = ZipFile(archive, file.Path, file.content, file.Executable) // a buffer takes everything
	}
	_ = archive.Close()
	return content.Bytes()
}

// ZipFile adds a file without a date, so that the same files give the same zip.
func ZipFile(archive *zip.Writer, name string, content []byte, executable bool) error {
	header := &zip.FileHeader{Name: name, Method: zip.Deflate}
	if header.SetMode(0o644); executable {
		header.SetMode(0o755)
	}
	entry, err := archive.CreateHeader(header)
	if err == nil {
		_, err = entry.Write(content)
	}
	return err
}
