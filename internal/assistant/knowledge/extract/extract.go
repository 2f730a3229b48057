// Package extract turns a file into passages: pieces of text that can be read
// and cited by themselves, each with its place in the file.
package extract

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"path"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	textunicode "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/countersign/countersign/internal/fault"
)

const (
	// MaxBytes is the largest file that is read.
	MaxBytes = 32 << 20
	// maxExpandedBytes bounds what a docx or xlsx unpacks to, and maxTextBytes all the passages of a file.
	maxExpandedBytes = 64 << 20
	maxTextBytes     = 16 << 20
	maxNameLength    = 200
	timeLimit        = 5 * time.Minute
	// maxMemoryBytes is for one file, and maxAtOnce says how many are read at a time.
	maxMemoryBytes = 512 << 20
	maxAtOnce      = 3
)

// Why a file cannot be read. Each has the parameter name.
var (
	ErrType      = fault.Define("file_type", http.StatusUnsupportedMediaType)
	ErrTooLarge  = fault.Define("file_too_large", http.StatusRequestEntityTooLarge)
	ErrBroken    = fault.Define("file_broken", http.StatusUnprocessableEntity)
	ErrEncrypted = fault.Define("file_encrypted", http.StatusUnprocessableEntity)
	ErrScanned   = fault.Define("file_scanned", http.StatusUnprocessableEntity)
	ErrEncoding  = fault.Define("file_encoding", http.StatusUnprocessableEntity)
	ErrEmpty     = fault.Define("file_empty", http.StatusUnprocessableEntity)
)

// File is a file as it was uploaded.
type File struct {
	Name string `json:"name" doc:"Its ending says how it is read."`
	Data []byte `json:"data"`
}

// Place says where in a file a passage stands. What does not apply is empty.
type Place struct {
	Heading string `json:"heading,omitempty"`
	Page    int    `json:"page,omitempty"`
	Sheet   string `json:"sheet,omitempty"`
	// Rows are those of a spreadsheet, as in "2-14".
	Rows string `json:"rows,omitempty"`
}

// Passage is a piece of a file. A piece of a table has the table's header.
type Passage struct {
	Place
	Text string `json:"text"`
}

// Content is what a file says.
type Content struct {
	Passages []Passage
	// UnreadPages counts the pages of a PDF that gave no text, such as scans.
	UnreadPages int
}

type reader func(ctx context.Context, data []byte, to *builder) error

var readers = map[string]reader{
	".md": readMarkdown, ".markdown": readMarkdown, ".txt": readText, ".html": readHTML, ".htm": readHTML,
	".docx": readDocx, ".xlsx": readXlsx, ".csv": readCSV, ".tsv": readCSV, ".pdf": readPDF,
}

var slots = make(chan struct{}, maxAtOnce)

func (f File) reader() reader { return readers[strings.ToLower(path.Ext(f.Name))] }

// Check reports what can be seen to be wrong with a file without reading it.
func (f File) Check() error {
	switch {
	case f.Name == "" || utf8.RuneCountInString(f.Name) > maxNameLength || strings.ContainsFunc(f.Name, unicode.IsControl):
		return fault.Invalid.New("a file's name is one line of up to %d characters", maxNameLength)
	case f.reader() == nil:
		return f.named(ErrType.New("only Markdown, txt, HTML, docx, xlsx, CSV and PDF files are read; save it as one of those"))
	case len(f.Data) > MaxBytes:
		return f.named(ErrTooLarge.New("the file is larger than %d MiB; split it", MaxBytes>>20))
	case len(f.Data) == 0:
		return f.named(errEmpty())
	}
	return nil
}

// Read returns a file's passages. What is wrong with the file is a fault that names
// the cause. It tells progress, which may be nil, of each page of a PDF.
func (f File) Read(ctx context.Context, progress func(done, total int)) (Content, error) {
	found, err := job{File: f}.do(ctx, progress)
	return found.Content, err
}

func (j job) do(ctx context.Context, progress func(done, total int)) (found outcome, err error) {
	if err := j.Check(); err != nil {
		return found, err
	}
	select {
	case slots <- struct{}{}:
		defer func() { <-slots }()
	case <-ctx.Done():
		return found, ctx.Err()
	}
	limited, cancel := context.WithTimeout(ctx, timeLimit)
	defer cancel()
	// PDFium has a sandbox already, which each new process would take seconds to compile.
	if ownProgram == "" || strings.EqualFold(path.Ext(j.Name), ".pdf") {
		found = j.run(limited, progress)
	} else {
		found, err = j.runApart(limited)
	}
	switch {
	case ctx.Err() != nil:
		return outcome{}, ctx.Err()
	case limited.Err() != nil:
		return outcome{}, j.named(ErrTooLarge.New("the file takes more than %.0f minutes to read; split it", timeLimit.Minutes()))
	case found.Refusal != nil:
		return outcome{}, j.named(found.Refusal)
	}
	return found, err
}

func (j job) run(ctx context.Context, progress func(done, total int)) outcome {
	to := &builder{progress: progress, keepsTables: j.Tables}
	err := j.readInto(ctx, to)
	known, isKnown := errors.AsType[*fault.Error](err)
	switch {
	case to.full():
		known = ErrTooLarge.New("the file holds more than %d MiB of text; split it", maxTextBytes>>20)
	case isKnown:
	case err != nil:
		known = ErrBroken.New("the file is damaged, or is not what the ending of its name says: %.200s", err)
	case to.Passages == nil && !j.Tables:
		known = errEmpty()
	default:
		return outcome{Content: to.Content, Sheets: to.sheets}
	}
	return outcome{Refusal: known}
}

// readInto takes a parser's panic for a damaged file, so that no upload can end the server.
func (f File) readInto(ctx context.Context, to *builder) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%v", cause)
		}
	}()
	err = f.reader()(ctx, f.Data, to)
	to.finish()
	return err
}

func (f File) named(problem *fault.Error) error {
	problem.Message = f.Name + ": " + problem.Message
	return problem.With("name", f.Name)
}

func errEmpty() *fault.Error { return ErrEmpty.New("the file holds no text") }

func errEncrypted() error {
	return ErrEncrypted.New("the file is protected by a password; save a copy without one")
}

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// decode returns text in the encoding that its byte-order mark names, or else in otherwise.
func decode(data []byte, otherwise transform.Transformer) (string, error) {
	text, _, err := transform.Bytes(textunicode.BOMOverride(otherwise), data)
	if err != nil || !utf8.Valid(text) || bytes.IndexByte(text, 0) >= 0 {
		return "", ErrEncoding.New(`the file is not UTF-8 text; save it as UTF-8 (in Excel, as "CSV UTF-8" or xlsx)`)
	}
	return lineEnds.Replace(string(text)), nil
}

func readText(_ context.Context, data []byte, to *builder) error {
	text, err := decode(data, transform.Nop)
	to.lines(text)
	return err
}
