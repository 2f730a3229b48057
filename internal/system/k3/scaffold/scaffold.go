// Package scaffold writes a new app that is built on appkit.
package scaffold

import (
	"bytes"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/module"
)

//go:embed template
var template embed.FS

// kitFolder takes a copy of appkit. So the app builds without fetching Countersign's
// module, and with the very kit that belongs to the program which wrote it.
const kitFolder = "third_party/countersign"

const driver = "modernc.org/sqlite"

// driverModules are all that the driver's packages import, on any system.
var driverModules = []string{driver, "modernc.org/libc", "modernc.org/mathutil", "modernc.org/memory", "github.com/dustin/go-humanize",
	"github.com/google/uuid", "github.com/mattn/go-isatty", "github.com/ncruces/go-strftime", "github.com/remyoudompheng/bigfft", "golang.org/x/sys"}

// usableID is narrower than the protocol's rule, since the id is a host name and a module path too.
var usableID = regexp.MustCompile(`^[a-z]([a-z0-9-]{0,30}[a-z0-9])?$`)

// Write writes an app into a folder that is new or empty. The source is
// Countersign's own, with appkit, go.mod, go.sum and LICENSE.
func Write(folder, id string, source fs.FS) error {
	if !usableID.MatchString(id) || slices.Contains([]string{"core", "agent", "draft"}, id) {
		return fmt.Errorf("%q cannot be an app's id: give --id with up to 32 small letters, digits and hyphens, a letter first, and not core, agent or draft", id)
	}
	if entries, err := os.ReadDir(folder); len(entries) > 0 {
		return fmt.Errorf("%s is not empty", folder)
	} else if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	files, err := moduleFiles(id, source)
	if err != nil {
		return err
	}
	err = errors.Join(
		eachFile(template, "template", func(name string, text []byte) {
			files[strings.TrimSuffix(strings.TrimPrefix(name, "template/"), ".txt")] = bytes.ReplaceAll(text, []byte("APP_ID"), []byte(id))
		}),
		eachFile(source, ".", func(name string, text []byte) {
			if name == "LICENSE" || path.Ext(name) == ".go" && !strings.HasSuffix(name, "_test.go") {
				files[path.Join(kitFolder, name)] = text
			}
		}))
	if err != nil {
		return err
	}
	for name, text := range files {
		name = filepath.Join(folder, filepath.FromSlash(name))
		if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o755), os.WriteFile(name, text, 0o644)); err != nil { //nolint:gosec // source code is no secret
			return err
		}
	}
	return nil
}

func eachFile(files fs.FS, root string, take func(name string, text []byte)) error {
	return fs.WalkDir(files, root, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		text, err := fs.ReadFile(files, name)
		take(name, text)
		return err
	})
}

// moduleFiles pins the driver as Countersign does, with its checksums.
func moduleFiles(id string, source fs.FS) (map[string][]byte, error) {
	modText, modErr := fs.ReadFile(source, "go.mod")
	sumText, sumErr := fs.ReadFile(source, "go.sum")
	ours, err := modfile.Parse("go.mod", modText, nil)
	if err := errors.Join(modErr, sumErr, err); err != nil {
		return nil, err
	}
	kit, app := ours.Module.Mod.Path, new(modfile.File)
	required := []*modfile.Require{{Mod: module.Version{Path: kit, Version: "v0.0.0"}}}
	for _, r := range ours.Require {
		if slices.Contains(driverModules, r.Mod.Path) {
			required = append(required, &modfile.Require{Mod: r.Mod, Indirect: r.Mod.Path != driver})
		}
	}
	if err := errors.Join(app.AddModuleStmt("example.com/"+id), app.AddGoStmt(ours.Go.Version)); err != nil {
		return nil, err
	}
	app.SetRequireSeparateIndirect(required)
	if err := app.AddReplace(kit, "", "./"+kitFolder, ""); err != nil {
		return nil, err
	}
	var sums []byte
	for line := range bytes.Lines(sumText) {
		if name, _, _ := bytes.Cut(line, []byte(" ")); slices.Contains(driverModules, string(name)) {
			sums = append(sums, line...)
		}
	}
	return map[string][]byte{"go.mod": modfile.Format(app.Syntax), "go.sum": sums,
		kitFolder + "/go.mod": fmt.Appendf(nil, "module %s\n\ngo %s\n", kit, ours.Go.Version)}, nil
}
