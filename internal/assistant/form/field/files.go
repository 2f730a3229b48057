package field

import (
	"cmp"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/countersign/countersign/internal/exact"
)

// File is one upload in the value of an attachments field. Whoever stores uploads checks that it is the member's own.
type File struct {
	ID        string `json:"id"`
	Name      string `json:"name"`
	MediaType string `json:"mediaType"`
	Size      int64  `json:"size"`
	Digest    string `json:"digest"`
}

// Files reads the value of an attachments field. Of any other value it gives none.
func (f *Field) Files(value any) (files []File) {
	if f.Type != Attachments || json.Unmarshal(exact.Encode(value), &files) != nil {
		return nil
	}
	return files
}

// Accepts reports whether a file is of a kind that the field takes.
func (f *Field) Accepts(file File) bool {
	return len(f.Accept) == 0 || slices.ContainsFunc(f.Accept, func(kind string) bool {
		family, whole := strings.CutSuffix(kind, "*")
		return kind == file.MediaType || whole && strings.HasPrefix(file.MediaType, family) || kind[0] == '.' && strings.HasSuffix(strings.ToLower(file.Name), kind)
	})
}

func (f *Field) checkFiles(value any, by mode) (any, *Issue) {
	files := f.Files(value)
	whole := files != nil && !slices.ContainsFunc(files, func(file File) bool { return file.ID == "" || file.Name == "" || file.Digest == "" })
	return decoded(exact.Encode(files)), cmp.Or(unless(whole && by == drafted, NotFile), unless(len(files) <= f.MaxItems, TooMany, strconv.Itoa(f.MaxItems)),
		unless(!slices.ContainsFunc(files, func(file File) bool { return !f.Accepts(file) }), NotAccepted, strings.Join(f.Accept, ", ")))
}
