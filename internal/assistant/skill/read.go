package skill

import (
	"archive/zip"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/simplifiedchinese"

	"github.com/countersign/countersign/internal/assistant/flow"
	"github.com/countersign/countersign/internal/fault"
)

const (
	fileName = "SKILL.md"
	// MaxBytes limits a skill's files together, and the zip that holds them.
	MaxBytes = 64 << 20
	maxFiles = 10_000
)

var (
	scriptEndings = []string{".py", ".sh", ".js", ".mjs", ".cjs", ".ts", ".ps1", ".bat", ".cmd", ".rb", ".php", ".pl", ".bash", ".zsh"}
	// namesTemplates finds a SKILL.md that cannot be read without the files beside it.
	namesTemplates = regexp.MustCompile(`amble-(form|ui)-ref`)
	// clutter is what operating systems and tools leave in a folder.
	clutter = []string{".git", ".DS_Store", "__MACOSX", "__pycache__", "node_modules", "Thumbs.db"}
)

// Upload is a file that was sent from a browser.
type Upload struct {
	Path    string `json:"path" maxLength:"1000"`
	Content []byte `json:"content"`
}

// Read reads a skill from a folder, a zip or a SKILL.md by itself. The skill can be used if the problems are OK.
func Read(location string) (Skill, fault.Problems) {
	info, err := os.Stat(location)
	if err != nil {
		return unreadable(location, err)
	}
	absolute, err := filepath.Abs(location)
	if err != nil {
		return unreadable(location, err)
	}
	var found folder
	if info.IsDir() {
		if err := found.walk(location); err != nil {
			return unreadable(location, err)
		}
		return found.read(location, filepath.Base(absolute), "folder")
	}
	if err := found.add(info.Name(), info.Mode(), func() (io.ReadCloser, error) { return os.Open(location) }); err != nil {
		return unreadable(location, err)
	}
	if strings.EqualFold(info.Name(), fileName) && namesTemplates.Match(found.files[0].content) {
		return Read(filepath.Dir(location))
	}
	return readOne(location, filepath.Base(filepath.Dir(absolute)), found.files[0].content)
}

// ReadUploads reads a skill from a zip, a SKILL.md, or the files of a folder.
func ReadUploads(uploads []Upload) (Skill, fault.Problems) {
	if len(uploads) == 1 && !strings.Contains(uploads[0].Path, "/") {
		name := uploads[0].Path
		return readOne(name, strings.TrimSuffix(name, path.Ext(name)), uploads[0].Content)
	}
	var found folder
	if problems := found.addUploads(uploads); problems != nil {
		return Skill{}, problems
	}
	return found.read("", "", "folder")
}

func (f *folder) addUploads(uploads []Upload) fault.Problems {
	for _, upload := range uploads {
		if err := f.add(upload.Path, 0, func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(upload.Content)), nil }); err != nil {
			return problemsOf(upload.Path, err)
		}
	}
	return nil
}

func readOne(location, folderName string, content []byte) (Skill, fault.Problems) {
	ending := filepath.Ext(location)
	if !strings.EqualFold(ending, ".zip") && !strings.EqualFold(ending, ".skill") {
		skill, problems := parse(content, location, folderName)
		if problems.OK() {
			problems = append(problems, skill.readTemplates(location, string(flow.Text(content)), nil)...)
		}
		return skill, problems
	}
	var found folder
	if err := found.unzip(content); err != nil {
		return unreadable(location, err)
	}
	return found.read(location, strings.TrimSuffix(filepath.Base(location), ending), "zip")
}

// folder is files that were read into memory, within the limits.
type folder struct {
	files []File
	bytes int
	// limit takes the place of MaxBytes, if it is set.
	limit int
	// extension is the id of that which the skill belongs to, if any.
	extension string
}

func isClutter(name string) bool {
	return slices.ContainsFunc(strings.Split(name, "/"), func(part string) bool { return slices.Contains(clutter, part) })
}

func (f *folder) room() int { return cmp.Or(f.limit, MaxBytes) - f.bytes }

func (f *folder) errFull(name string) error {
	return fmt.Errorf("%s makes the whole larger than %d MiB", name, cmp.Or(f.limit, MaxBytes)>>20)
}

func (f *folder) add(name string, mode fs.FileMode, open func() (io.ReadCloser, error)) error {
	switch {
	case isClutter(name):
		return nil
	case !fs.ValidPath(name) || strings.ContainsAny(name, "\\\x00"):
		return fmt.Errorf("%q is not a path within the skill", name)
	case !mode.IsRegular():
		return fmt.Errorf("%s is not a regular file", name)
	case len(f.files) == maxFiles:
		return fmt.Errorf("%s is beyond the limit of %d files", name, maxFiles)
	}
	file, err := open()
	if err != nil {
		return err
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, int64(f.room()+1)))
	if len(content) > f.room() {
		return f.errFull(name)
	}
	f.bytes += len(content)
	added := NewFile(name, content)
	added.Executable = mode&0o100 != 0
	f.files = append(f.files, added)
	return err
}

// walk follows links that stay within the folder, as those of a mounted ConfigMap do, and refuses others.
func (f *folder) walk(location string) error {
	root, err := os.OpenRoot(location)
	if err != nil {
		return err
	}
	defer root.Close() //nolint:errcheck // only read
	return fs.WalkDir(root.FS(), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		} else if entry.IsDir() && (isClutter(name) || strings.HasPrefix(name, "..")) {
			return fs.SkipDir
		}
		info, err := root.Stat(name)
		if err != nil {
			return fmt.Errorf("%s is a link that leads to nothing within the folder", name)
		} else if info.IsDir() {
			return nil
		}
		return f.add(name, info.Mode(), func() (io.ReadCloser, error) { return root.Open(name) })
	})
}

func (f *folder) unzip(content []byte) error {
	archive, err := zip.NewReader(bytes.NewReader(content), int64(len(content)))
	if err != nil {
		return err
	}
	for _, file := range archive.File {
		// Windows writes backslashes, and names in its own code page.
		name := file.Name
		if !utf8.ValidString(name) {
			name, _ = simplifiedchinese.GB18030.NewDecoder().String(name) // it replaces what it cannot decode
		}
		// Even what would be left out must not escape or be a link: such an archive was not made for this.
		switch name = strings.ReplaceAll(name, `\`, "/"); {
		case !fs.ValidPath(path.Clean(name)) || strings.Index(name, ":") == 1:
			return fmt.Errorf("%q is not a path within the archive", name)
		case file.Mode()&fs.ModeSymlink != 0:
			return fmt.Errorf("%s is a link, which an archive cannot hold", name)
		case strings.HasSuffix(name, "/"):
			continue
		case !isClutter(name) && file.FileInfo().Size() > int64(f.room()): // which spares unpacking it
			return f.errFull(name)
		}
		if err := f.add(path.Clean(name), file.Mode(), file.Open); err != nil {
			return err
		}
	}
	return nil
}

func depth(file File) int { return strings.Count(file.Path, "/") }

func (f *folder) sortByDepth() {
	slices.SortFunc(f.files, func(a, b File) int { return cmp.Or(depth(a)-depth(b), cmp.Compare(a.Path, b.Path)) })
}

// read takes the topmost SKILL.md, with all that is beside and below it.
// Problems place it at location, and name stands in if it is at the top and gives none.
func (f *folder) read(location, name, kind string) (Skill, fault.Problems) {
	f.sortByDepth()
	mains := slices.DeleteFunc(slices.Clone(f.files), func(file File) bool { return !strings.EqualFold(path.Base(file.Path), fileName) })
	if len(mains) == 0 {
		return unreadable(location, errors.New("there is no "+fileName+" in this "+kind))
	}
	main := mains[0]
	if mains = slices.DeleteFunc(mains, func(file File) bool { return depth(file) > depth(main) }); len(mains) > 1 {
		return unreadable(location, fmt.Errorf("the %s holds %d skills, such as %s and %s; give each by itself", kind, len(mains), main.Path, mains[1].Path))
	}
	top, _ := path.Split(main.Path)
	if top != "" {
		name = path.Base(top)
	}
	skill, problems := parse(main.content, filepath.Join(location, main.Path), name)
	skill.Extension = f.extension
	for _, file := range f.files {
		if inner, within := strings.CutPrefix(file.Path, top); !within {
			problems.Warnf(filepath.Join(location, file.Path), 0, "this is outside the folder of the %s, and is left out", fileName)
		} else if strings.EqualFold(inner, flow.FileName) {
			problems = append(problems, skill.setFlow(file.content, filepath.Join(location, file.Path))...)
		} else if file.Path != main.Path {
			file.Path = inner
			skill.Files = append(skill.Files, file)
		}
	}
	problems = append(problems, skill.readTemplates(filepath.Join(location, main.Path), string(flow.Text(main.content)), nil)...)
	if at := slices.IndexFunc(skill.Files, File.IsScript); at >= 0 {
		problems.Warnf(filepath.Join(location, top, skill.Files[at].Path), 0, "scripts are kept, but never run; a skill acts only through its capabilities")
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
