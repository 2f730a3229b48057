package skill

import (
	"bytes"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/countersign/countersign/internal/assistant/form/source"
	"github.com/countersign/countersign/internal/fault"
)

const (
	// MaxPackedBytes limits the zip of a package.
	MaxPackedBytes   = 100 << 20
	maxUnpackedBytes = 250 << 20
)

// Package is a folder or a zip that holds skills among other files, as an extension does.
// It is read into memory and never unpacked to disk.
type Package struct {
	folder
	location string
}

// ReadPackage reads a folder or a zip.
func ReadPackage(location string) (*Package, fault.Problems) {
	p := &Package{folder{limit: maxUnpackedBytes}, location}
	info, err := os.Stat(location)
	if err == nil && info.IsDir() {
		err = p.walk(location)
	} else if err == nil {
		archive := folder{limit: MaxPackedBytes}
		if err = archive.add(info.Name(), info.Mode(), func() (io.ReadCloser, error) { return os.Open(location) }); err == nil {
			err = p.unzip(archive.files[0].content)
		}
	}
	return p, problemsOf(location, err)
}

// UploadedPackage reads a zip, or the files of a folder.
func UploadedPackage(uploads []Upload) (*Package, fault.Problems) {
	p := &Package{limit: maxUnpackedBytes}
	if len(uploads) == 1 && bytes.HasPrefix(uploads[0].Content, []byte("PK")) {
		p.location = uploads[0].Path
		return p, problemsOf(p.location, p.unzip(uploads[0].Content))
	}
	return p, p.addUploads(uploads)
}

func problemsOf(location string, err error) (problems fault.Problems) {
	if err != nil {
		_, problems = unreadable(location, err)
	}
	return problems
}

// Around returns the part of the package in which the topmost file of a name lies, or false.
func (p *Package) Around(name string) (*Package, bool) {
	p.sortByDepth()
	at := slices.IndexFunc(p.files, func(file File) bool { return path.Base(file.Path) == name })
	if at < 0 {
		return p, false
	}
	return p.Below(path.Dir(p.files[at].Path)), true
}

// Below returns the part of the package in one of its folders.
func (p *Package) Below(name string) *Package {
	if name == "." {
		return p
	}
	below := &Package{location: filepath.Join(p.location, name)}
	for _, file := range p.files {
		var within bool
		if file.Path, within = strings.CutPrefix(file.Path, name+"/"); within {
			below.files = append(below.files, file)
		}
	}
	return below
}

// Folder returns the package's files, to be read as templates or strings.
func (p *Package) Folder() source.Folder {
	listed := source.Folder{Location: p.location}
	contents := map[string][]byte{}
	for _, file := range p.files {
		listed.Paths, contents[file.Path] = append(listed.Paths, file.Path), file.content
	}
	listed.Read = func(name string) ([]byte, error) {
		if content, found := contents[name]; found {
			return content, nil
		}
		return nil, fs.ErrNotExist
	}
	return listed
}

// Skill reads the package as one skill of an extension.
func (p *Package) Skill(extension string) (Skill, fault.Problems) {
	p.extension = extension
	return p.read(p.location, filepath.Base(p.location), "folder")
}
