package skill

import (
	"archive/zip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/countersign/countersign/internal/fault"
)

const (
	fileName    = "SKILL.md"
	maxZipBytes = 64 << 20
	maxZipFiles = 10_000
	// maxFolderDepth is how far below the top of a zip its SKILL.md is looked for.
	maxFolderDepth = 3
)

var scriptEndings = []string{".py", ".sh", ".js", ".mjs", ".ts", ".ps1", ".bat", ".rb"}

// Read reads a skill from a folder, a SKILL.md or a zip. The skill can be used if the problems are OK.
func Read(location string) (Skill, fault.Problems) {
	info, err := os.Stat(location)
	if err != nil {
		return unreadable(location, err)
	}
	absolute, err := filepath.Abs(location)
	if err != nil {
		return unreadable(location, err)
	}
	switch ending := strings.ToLower(filepath.Ext(location)); {
	case info.IsDir():
		return ReadFolder(os.DirFS(location), location, filepath.Base(absolute))
	case ending != ".zip" && ending != ".skill":
		folder := filepath.Dir(location)
		return readFile(os.DirFS(folder), info.Name(), folder, filepath.Base(filepath.Dir(absolute)))
	case info.Size() > maxZipBytes:
		return unreadable(location, fmt.Errorf("the zip is larger than %d MiB", maxZipBytes>>20))
	}
	return readZip(location)
}

// ReadFolder reads the skill at the top of a file system. Problems place it at
// location, and name stands in if the skill gives none.
func ReadFolder(folder fs.FS, location, name string) (Skill, fault.Problems) {
	entries, err := fs.ReadDir(folder, ".")
	if err != nil {
		return unreadable(location, err)
	}
	for _, entry := range entries {
		if strings.EqualFold(entry.Name(), fileName) {
			return readFile(folder, entry.Name(), location, name)
		}
	}
	return unreadable(location, errors.New("there is no "+fileName+" in this folder"))
}

// readZip unpacks nothing but the SKILL.md, and that only into memory.
func readZip(location string) (Skill, fault.Problems) {
	archive, err := zip.OpenReader(location)
	if err != nil {
		return unreadable(location, err)
	}
	defer archive.Close() //nolint:errcheck // only read
	if len(archive.File) > maxZipFiles {
		return unreadable(location, fmt.Errorf("the zip holds more than %d files", maxZipFiles))
	}
	// Windows writes backslashes, and names in its own code page, which a file system's paths cannot hold.
	for _, file := range archive.File {
		file.Name = strings.ToValidUTF8(strings.ReplaceAll(file.Name, `\`, "/"), "_")
	}
	for depth := range maxFolderDepth + 1 {
		found, _ := fs.Glob(archive, strings.Repeat("*/", depth)+"[Ss][Kk][Ii][Ll][Ll].[Mm][Dd]") // the pattern is well formed
		if len(found) > 1 {
			return unreadable(location, fmt.Errorf("the zip holds %d skills, such as %s and %s; pack each by itself", len(found), found[0], found[1]))
		} else if len(found) == 0 {
			continue
		}
		inner, name := path.Dir(found[0]), strings.TrimSuffix(filepath.Base(location), filepath.Ext(location))
		if depth > 0 {
			name = path.Base(inner)
		}
		folder, err := fs.Sub(archive, inner)
		if err != nil {
			return unreadable(location, err)
		}
		return readFile(folder, path.Base(found[0]), filepath.Join(location, inner), name)
	}
	return unreadable(location, errors.New("there is no "+fileName+" in this zip"))
}

func readFile(folder fs.FS, name, location, folderName string) (Skill, fault.Problems) {
	shown := filepath.Join(location, name)
	if info, err := fs.Stat(folder, name); err == nil && !info.Mode().IsRegular() {
		return unreadable(shown, errors.New("this is not a regular file"))
	}
	file, err := folder.Open(name)
	if err != nil {
		return unreadable(shown, err)
	}
	defer file.Close() //nolint:errcheck // only read
	text, err := io.ReadAll(io.LimitReader(file, maxPromptBytes+1))
	if err != nil {
		return unreadable(shown, err)
	} else if len(text) > maxPromptBytes {
		return unreadable(shown, fmt.Errorf("the file is larger than %d KiB", maxPromptBytes>>10))
	}
	skill, problems := parse(text, shown, folderName)
	entries, _ := fs.ReadDir(folder, ".") // they only add warnings
	for _, entry := range entries {
		switch name := entry.Name(); {
		case name == "scripts" || slices.Contains(scriptEndings, path.Ext(name)):
			problems.Warnf(filepath.Join(location, name), 0, "scripts are never run; a skill acts only through its capabilities")
		case name == "references":
			problems.Warnf(filepath.Join(location, name), 0, "the assistant reads only %s; move into it what it must know", fileName)
		}
	}
	return skill, problems
}

func unreadable(location string, err error) (_ Skill, problems fault.Problems) {
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathError.Err
	}
	problems.Errorf(location, 0, "%v", err)
	return Skill{}, problems
}
