package bundle

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/countersign/countersign/internal/assistant/extension"
	"github.com/countersign/countersign/internal/assistant/skill"
	"github.com/countersign/countersign/internal/fault"
)

// source has all that a bundle refers to, by the paths that it writes. It is the
// disk for a bundle at hand, and a [Parcel] for one that was sent: no other code
// of this package opens a file or reads the environment.
type source interface {
	// file returns at most limit+1 bytes, so that its caller can tell one that is too large.
	file(path string, limit int64) ([]byte, error)
	skill(path, ofExtension string) (skill.Skill, fault.Problems)
	extension(path string) (extension.Extension, fault.Problems)
	// secret returns nothing for one that is not set.
	secret(*secretSource) (string, error)
}

// disk is the machine that has the bundle's file.
type disk struct {
	bundle string
	getenv func(string) string
}

func newDisk(bundle string, options Options) disk {
	if options.Getenv == nil {
		return disk{bundle, os.Getenv}
	}
	return disk{bundle, options.Getenv}
}

// beside resolves a path, whichever slashes it was written with, from a bundle's folder.
func beside(bundle, path string) string {
	if path = filepath.FromSlash(strings.ReplaceAll(path, `\`, "/")); filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(filepath.Dir(bundle), path)
}

func (d disk) file(path string, limit int64) ([]byte, error) {
	return readFile(beside(d.bundle, path), limit)
}

func (d disk) skill(path, ofExtension string) (skill.Skill, fault.Problems) {
	if ofExtension == "" {
		return skill.Read(beside(d.bundle, path))
	}
	files, problems := skill.ReadPackage(beside(d.bundle, path))
	if !problems.OK() {
		return skill.Skill{}, problems
	}
	return files.Skill(ofExtension)
}

func (d disk) extension(path string) (extension.Extension, fault.Problems) {
	return extension.Read(beside(d.bundle, path))
}

func (d disk) secret(s *secretSource) (string, error) {
	if s.File == "" {
		return d.getenv(s.Env), nil
	}
	text, err := ReadText(beside(d.bundle, s.File), maxSecretBytes)
	return string(text), err
}

func readFile(path string, limit int64) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, limit+1))
}

// ReadText reads a text file of at most limit bytes.
func ReadText(path string, limit int64) ([]byte, error) {
	data, err := readFile(path, limit)
	if err != nil {
		return nil, err
	}
	return asText(path, data, limit)
}

func asText(name string, data []byte, limit int64) ([]byte, error) {
	text, err := io.ReadAll(transform.NewReader(bytes.NewReader(data), unicode.BOMOverride(transform.Nop)))
	switch {
	case int64(len(data)) > limit:
		return nil, fmt.Errorf("%s is larger than %d KiB", name, limit>>10)
	case err != nil || !utf8.Valid(text):
		return nil, fmt.Errorf("%s is not UTF-8 text; save it as UTF-8", name)
	}
	return text, nil
}
