// Package extension imports an Ambleloft extension: its skills as they are, and its
// operations as capabilities that a reviewer binds to connections. Its code is never run.
package extension

import (
	"cmp"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/countersign/countersign/internal/assistant/form/source"
	"github.com/countersign/countersign/internal/assistant/form/template"
	"github.com/countersign/countersign/internal/assistant/skill"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/gate/catalog"
)

// The names of a manifest and of a packed extension.
const (
	FileName = "extension.json"
	Ending   = ".amble-extension"
)

// Extension is what Countersign takes from one.
type Extension struct {
	ID, Name, Description, Version string
	Operations                     []Operation
	Skills                         []skill.Skill
}

// Operation is one that the manifest declares.
type Operation struct {
	catalog.Declared
	Title, Description string
	forPages           bool
}

// Code is that of the operation's capability.
func (o Operation) Code() string { return template.Code(o.Operation) }

// Read reads an extension from its folder, its manifest or its zip. It can be used if the problems are OK.
func Read(location string) (Extension, fault.Problems) { return read(packageAt(location)) }

// Zipped returns what [Read] would read as a zip, to send it to a server.
func Zipped(location string) ([]byte, fault.Problems) {
	files, problems := packageAt(location)
	return files.Zipped(), problems
}

func packageAt(location string) (*skill.Package, fault.Problems) {
	if filepath.Base(location) == FileName {
		location = filepath.Dir(location)
	}
	return skill.ReadPackage(location)
}

// ReadUploads reads an extension from a zip, or the files of a folder.
func ReadUploads(uploads []skill.Upload) (Extension, fault.Problems) {
	return read(skill.UploadedPackage(uploads))
}

func read(files *skill.Package, problems fault.Problems) (x Extension, _ fault.Problems) {
	if !problems.OK() {
		return x, problems
	}
	files, found := files.Around(FileName)
	folder := files.Folder()
	if !found {
		problems.Errorf(folder.Location, 0, "there is no %s in it", FileName)
		return x, problems
	}
	text, _ := folder.Read(FileName) // it was found
	texts, problems := source.ReadStrings("extension.nls", folder)
	file := filepath.Join(folder.Location, FileName)
	root := source.ParseManifest(source.Block{File: file, Text: string(text)}, &problems)
	x = manifest{texts}.read(root)
	if main := root.Get("main"); main != nil && len(x.Operations) > 0 {
		problems.Warnf(file, main.Line, "handlers are not run; each operation waits for a reviewer to bind it to a connection")
	}
	root.Get("skills").Distinct(0, maxSkills, func(entry *source.Node) string {
		name := strings.TrimSuffix(strings.TrimPrefix(entry.Text(1, maxPath), "./"), "/")
		if !fs.ValidPath(name) {
			entry.Errorf("%.200q must be a folder within the extension", name)
			return name
		}
		read, found := files.Below(name).Skill(x.ID)
		if problems = append(problems, found...); found.OK() {
			problems = append(problems, x.add(read, file, entry.Line)...)
		}
		return name
	})
	return x, problems
}

// add checks a skill's forms against the manifest, and gives it the operations that are for models.
func (x *Extension) add(s skill.Skill, file string, line int) (problems fault.Problems) {
	if slices.ContainsFunc(x.Skills, func(other skill.Skill) bool { return other.Code == s.Code }) {
		problems.Errorf(file, line, "two skills have the name %s", s.Code)
	}
	for _, form := range s.Templates().Forms {
		if slices.Contains(x.FormIDs(), form.ID) {
			problems.Errorf(form.File, 0, "another skill of the extension has a form with the id %s", form.ID)
		}
		for _, use := range form.Uses {
			if why := x.fault(use); why != "" {
				problems.Errorf(form.File, use.Line, "%s", why)
			}
		}
	}
	for _, operation := range x.Operations {
		if !operation.PageOnly && !slices.Contains(s.Capabilities, operation.Code()) {
			s.Capabilities = append(s.Capabilities, operation.Code())
		}
	}
	x.Skills = append(x.Skills, s)
	return problems
}

func (x *Extension) fault(use template.Use) string {
	at := slices.IndexFunc(x.Operations, func(o Operation) bool { return o.Operation == use.Operation })
	switch {
	case !strings.Contains(use.Operation, "."): // one of the skill's own capabilities
		return ""
	case at < 0:
		return use.Operation + " is not one of the operations in " + FileName
	case !x.Operations[at].forPages:
		return use.Operation + " needs page in its exposeTo, for a form to use it"
	case x.Operations[at].ProjectScoped && use.Action != nil && use.Action.Input["projectId"].From != template.ProjectID:
		return use.Operation + " is projectScoped, so its input needs projectId: {from: " + template.ProjectID + "}"
	}
	return use.Fault(!x.Operations[at].Write)
}

// FormIDs lists the ids of its skills' forms.
func (x *Extension) FormIDs() []string {
	ids := []string{}
	for _, s := range x.Skills {
		ids = append(ids, s.FormIDs()...)
	}
	return ids
}

// Declare puts the extension's operations into the catalog.
func (x *Extension) Declare(e *catalog.Editor) (err error) {
	for _, o := range x.Operations {
		err = cmp.Or(err, e.Declare(o.Code(), o.Title, o.Description, o.Declared))
	}
	return err
}
