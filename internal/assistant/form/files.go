package form

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"encoding/hex"
	"errors"
	"fmt"
	"mime"
	"net/http"
	"path"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/countersign/countersign/adapter"
	"github.com/countersign/countersign/internal/assistant/form/field"
	"github.com/countersign/countersign/internal/db"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/gate/proposal"
	"github.com/countersign/countersign/internal/identity"
)

const (
	// MaxFileBytes limits one attachment, with room for a phone's photograph.
	MaxFileBytes   = 20 << 20
	maxFormBytes   = 100 << 20
	maxMemberBytes = 4 << 30
	maxFormFiles   = 200
	// looseFor is how long an upload is kept that no draft names.
	looseFor = 10 * time.Minute
)

// Upload is a file for one of the current step's fields.
type Upload struct {
	Field     string `json:"field"`
	Name      string `json:"name" minLength:"1" maxLength:"255"`
	MediaType string `json:"mediaType,omitempty" maxLength:"200"`
	Content   []byte `json:"content"`
}

func filePlace(id string) string    { return "form file/" + id }
func contentPlace(id string) string { return "form file content/" + id }

// Attach keeps a file, and returns what stands for it in the field's value.
func (e *Engine) Attach(ctx context.Context, caller identity.Caller, id string, upload Upload) (field.File, error) {
	in, err := e.own(ctx, caller, id)
	if err != nil {
		return field.File{}, err
	}
	file, f := describe(upload), field.Find(in.step().Fields, upload.Field)
	switch {
	case f == nil || f.Type != field.Attachments || in.Status != Editing:
		return file, fault.NotFound.New("this step has no field %.100q that takes files", upload.Field)
	case file.Size == 0:
		return file, fault.Invalid.New("%s is empty", file.Name)
	case file.Size > MaxFileBytes:
		return file, fault.TooLarge.New("%s is larger than %d MiB", file.Name, MaxFileBytes>>20)
	case !f.Accepts(file):
		return file, fault.Invalid.New("%s is not of a kind that this field takes: %s", file.Name, strings.Join(f.Accept, ", "))
	}
	keys := e.config.Keys
	content := keys.Seal(contentPlace(file.ID), upload.Content)
	return file, e.config.DB.Write(ctx, func(tx *db.Tx) error {
		if err := makeRoom(ctx, tx, in, file.Size); err != nil {
			return err
		}
		_, err := tx.Exec(ctx, `INSERT INTO form_files (id, form_id, member_id, size, created_at, description, content) VALUES ($1, $2, $3, $4, $5, $6, $7)`,
			file.ID, in.ID, in.MemberID, file.Size, tx.Now, keys.Seal(filePlace(file.ID), file), content)
		return err
	})
}

func describe(upload Upload) field.File {
	name := strings.Join(strings.FieldsFunc(path.Base(strings.ReplaceAll(upload.Name, `\`, "/")), unicode.IsControl), " ")
	mediaType, _, err := mime.ParseMediaType(upload.MediaType)
	if err != nil || !strings.Contains(mediaType, "/") {
		mediaType, _, _ = strings.Cut(http.DetectContentType(upload.Content), ";")
	}
	digest := sha256.Sum256(upload.Content)
	return field.File{ID: db.NewID("fil"), Name: name, MediaType: mediaType, Size: int64(len(upload.Content)), Digest: hex.EncodeToString(digest[:])}
}

// makeRoom forgets the uploads that the member has removed from the form, and applies the limits.
func makeRoom(ctx context.Context, tx *db.Tx, in *instance, size int64) error {
	var loose db.Where
	loose.And("form_id = ? AND created_at < ?", in.ID, tx.Now.Later(-looseFor))
	for _, file := range in.files(in.Drafts) {
		loose.And("id <> ?", file.ID)
	}
	if _, err := tx.Exec(ctx, `DELETE FROM form_files`+loose.String(), loose.Args...); err != nil {
		return err
	}
	var count, inForm, inAll int64
	err := tx.QueryRowContext(ctx, `SELECT COUNT(*) FILTER (WHERE form_id = $1), COALESCE(SUM(size) FILTER (WHERE form_id = $1), 0), COALESCE(SUM(size), 0)
		FROM form_files WHERE member_id = $2`, in.ID, in.MemberID).Scan(&count, &inForm, &inAll)
	switch {
	case count >= maxFormFiles || inForm+size > maxFormBytes:
		return fault.TooLarge.New("a form takes at most %d files, of %d MiB in all", maxFormFiles, maxFormBytes>>20)
	case inAll+size > maxMemberBytes:
		return fault.TooLarge.New("your forms hold %d GiB of files, which is the limit; delete some old conversations", maxMemberBytes>>30)
	}
	return err
}

func (in *instance) files(among Answers) (files []field.File) {
	for step, f := range in.Template.Fields() {
		files = append(files, f.Files(among[step.ID][f.Name])...)
	}
	return files
}

// checkFiles adds an issue for each field that names anything but this form's uploads, as they were uploaded.
func (e *Engine) checkFiles(ctx context.Context, in *instance, issues field.Issues) error {
	if len(in.files(in.Values)) == 0 {
		return nil
	}
	uploaded, err := db.List(ctx, e.config.DB, db.Sealed[field.File](e.config.Keys, filePlace), `SELECT id, description FROM form_files WHERE form_id = $1`, in.ID)
	for _, f := range in.step().Fields {
		if slices.ContainsFunc(f.Files(in.Values[in.step().ID][f.Name]), func(file field.File) bool { return !slices.Contains(uploaded, file) }) {
			issues[f.Name] = field.NotFile.Issue()
		}
	}
	return err
}

// File returns one of the attachments of the caller's form.
func (e *Engine) File(ctx context.Context, caller identity.Caller, id, fileID string) (adapter.File, error) {
	if _, err := e.own(ctx, caller, id); err != nil {
		return adapter.File{}, err
	}
	return e.file(ctx, id, fileID)
}

func (e *Engine) file(ctx context.Context, id, fileID string) (file adapter.File, err error) {
	var description, content []byte
	err = e.config.DB.QueryRowContext(ctx, `SELECT description, content FROM form_files WHERE id = $1 AND form_id = $2`, fileID, id).Scan(&description, &content)
	if errors.Is(err, sql.ErrNoRows) {
		return file, fault.NotFound.New("the form has no such file")
	} else if err != nil {
		return file, err
	}
	var described field.File
	err = errors.Join(e.config.Keys.Open(filePlace(fileID), description, &described), e.config.Keys.Open(contentPlace(fileID), content, &file.Content))
	file.Name, file.MediaType = described.Name, described.MediaType
	return file, err
}

// standIn is what stands for a file in an item's input, so that the decision binds its digest.
func standIn(file field.File) string { return fmt.Sprintf("%s (sha256:%s)", file.Name, file.Digest) }

// standIns returns those of an answer's files. A field that takes one file gives that file, and not a list.
func standIns(f *field.Field, answer any) any {
	files := f.Files(answer)
	if f.MaxItems == 1 {
		return standIn(files[0])
	}
	names := make([]any, len(files))
	for i, file := range files {
		names[i] = standIn(file)
	}
	return names
}

// Release implements [gate.Forms].
func (e *Engine) Release(ctx context.Context, item proposal.Item) (map[string]adapter.File, error) {
	in, err := e.store.get(ctx, e.config.DB, item.Private.Form.FlowInstanceID)
	if err == nil {
		err = e.enabled(in)
	}
	if err != nil {
		return nil, err
	}
	files := map[string]adapter.File{}
	for _, file := range in.files(in.Values) {
		if !strings.Contains(string(item.Input), file.Digest) {
			continue
		}
		if files[standIn(file)], err = e.file(ctx, in.ID, file.ID); err != nil {
			return nil, err
		}
	}
	return files, nil
}
