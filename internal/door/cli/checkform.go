package cli

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/countersign/countersign/internal/assistant/extension"
	"github.com/countersign/countersign/internal/assistant/form/source"
	"github.com/countersign/countersign/internal/assistant/form/template"
)

// A collection or an editor has fields too, but no form has rows.
var (
	formKeys = regexp.MustCompile(`(^|[\r\n])(submit|steps|fields) *:|"submit"\s*:`)
	rowsKey  = regexp.MustCompile(`(^|[\r\n])rows *:`)
)

func isForm(text []byte) bool { return formKeys.Match(text) && !rowsKey.Match(text) }

// checkForm takes the form's texts from the skill that it lies in, if any.
func checkForm(path string, text []byte) findings {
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
	forms, more := template.ReadAll([]source.Block{{File: path, Text: string(text)}}, texts)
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
