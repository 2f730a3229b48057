package skill

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/countersign/countersign/internal/assistant/flow"
	"github.com/countersign/countersign/internal/db"
	"github.com/countersign/countersign/internal/fault"
)

// File is one of the files beside a SKILL.md. Its content is stored once, by digest.
type File struct {
	Path       string `json:"path"`
	Digest     string `json:"digest"`
	Size       int    `json:"size"`
	Text       bool   `json:"text,omitempty" doc:"Whether it is UTF-8 text, which the assistant can read."`
	Executable bool   `json:"executable,omitempty"`

	// content is set from reading the file until the skill is stored.
	content []byte
}

// NewFile returns a file that is stored with the skill which holds it.
func NewFile(name string, content []byte) File {
	digest := sha256.Sum256(content)
	return File{Path: name, Digest: hex.EncodeToString(digest[:]), Size: len(content),
		Text: utf8.Valid(content) && !bytes.ContainsRune(content, 0), content: append([]byte{}, content...)}
}

// IsScript reports whether the file is a program. None is ever run.
func (f File) IsScript() bool {
	return strings.HasPrefix(f.Path, "scripts/") || slices.Contains(scriptEndings, strings.ToLower(path.Ext(f.Path)))
}

// References lists the files that the assistant may read. Hidden ones, such as .env, are not among them.
func (s *Skill) References() []File {
	return slices.DeleteFunc(slices.Clone(s.Files), func(f File) bool { return !f.Text || f.IsScript() || strings.Contains("/"+f.Path, "/.") })
}

// Content returns what a stored file holds.
func (l *Library) Content(ctx context.Context, file File) ([]byte, error) {
	return contentOf(ctx, l.db, file)
}

func contentOf(ctx context.Context, q db.Querier, file File) (content []byte, err error) {
	err = q.QueryRowContext(ctx, `SELECT content FROM skill_files WHERE digest = $1`, file.Digest).Scan(&content)
	return content, err
}

func checkFiles(files []File) error {
	seen := map[string]bool{}
	for _, file := range files {
		if !fs.ValidPath(file.Path) || strings.Contains(file.Path, `\`) || strings.EqualFold(file.Path, fileName) || strings.EqualFold(file.Path, flow.FileName) || seen[file.Path] {
			return fault.Invalid.New("%q cannot be the path of one more file in the skill", file.Path)
		}
		seen[file.Path] = true
	}
	return nil
}

// storeFiles moves new files' content to the database, and checks that the rest are there.
func storeFiles(ctx context.Context, tx *db.Tx, files []File) error {
	for i, file := range files {
		var err error
		stored := file.content != nil
		if files[i].content = nil; stored {
			_, err = tx.Exec(ctx, `INSERT INTO skill_files (digest, content) VALUES ($1, $2) ON CONFLICT (digest) DO NOTHING`, file.Digest, file.content)
		} else {
			err = tx.QueryRowContext(ctx, `SELECT EXISTS (SELECT 1 FROM skill_files WHERE digest = $1)`, file.Digest).Scan(&stored)
		}
		if err != nil {
			return err
		} else if !stored {
			return fault.Invalid.New("the content of %s has not been imported", file.Path)
		}
	}
	return nil
}

// WithTexts returns the skill with text files added or replaced, by their paths.
func (s Skill) WithTexts(texts map[string]string) Skill {
	s.Files = slices.Clone(s.Files)
	for _, name := range slices.Sorted(maps.Keys(texts)) {
		file := NewFile(name, []byte(texts[name]))
		if at := slices.IndexFunc(s.Files, func(f File) bool { return f.Path == name }); at >= 0 {
			file.Executable = s.Files[at].Executable
			s.Files[at] = file
		} else {
			s.Files = append(s.Files, file)
		}
	}
	return s
}
