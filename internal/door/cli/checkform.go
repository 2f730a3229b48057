package cli

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/countersign/countersign/internal/assistant/collection/layout"
	"github.com/countersign/countersign/internal/assistant/extension"
	"github.com/countersign/countersign/internal/assistant/form/source"
	"github.com/countersign/countersign/internal/assistant/form/template"
)

var (
	formKeys = regexp.MustCompile(`(^|[\r\n])(submit|steps|fields) *:|"submit"\s*:`)
	uiKeys   = regexp.MustCompile(`(^|[\r\n])(rows|actions) *:|"type"\s*:\s*"(collection|editor)"|"rows"\s*:\s*\{(?s:.*)"actions"\s*:\s*\[`)
)

func isTemplate(text []byte) bool { return formKeys.Match(text) || uiKeys.Match(text) }

// checkTemplate takes the texts of a form or UI template from the skill that it lies in, if any.
func checkTemplate(path string, text []byte) findings {
	folder := source.Folder{Location: filepath.Dir(path)}
	if !exists(filepath.Join(folder.Location, "SKILL.md")) {
		folder.Location = filepath.Join(folder.Location, "..")
	}
	entries, _ := os.ReadDir(folder.Location) // without it there are no texts
	for _, entry := range entries {
		folder.Paths = append(folder.Paths, entry.Name())
	}
	folder.Read = func(name string) ([]byte, error) { return os.ReadFile(filepath.Join(folder.Location, name)) }
	texts, problems := source.ReadStrings(source.SkillStrings, folder)
	blocks := []source.Block{{File: path, Text: string(text)}}
	if uiKeys.Match(text) {
		_, more := source.ParseAll(blocks, texts, layout.Read)
		return findings{Kind: "ui", Problems: append(problems, more...)}
	}
	forms, more := template.ReadAll(blocks, texts)
	found := findings{Kind: "form", Problems: append(problems, more...), Forms: []string{}}
	for _, form := range forms {
		found.Forms = append(found.Forms, form.ID)
	}
	return found
}

func isExtension(path string) bool {
	return filepath.Base(path) == extension.FileName || strings.EqualFold(filepath.Ext(path), extension.Ending) || exists(filepath.Join(path, extension.FileName))
}

func checkExtension(path string) findings {
	read, problems := extension.Read(path)
	return findings{Kind: "extension", Problems: problems, Name: &read.ID, Description: &read.Description, Forms: read.FormIDs()}
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
