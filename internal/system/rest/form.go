package rest

import (
	"mime/multipart"
	"net/http"
	"net/textproto"
	"slices"

	"github.com/countersign/countersign/adapter"
	"github.com/countersign/countersign/internal/exact"
)

// The headers that come with a form's write.
const (
	// FormHeader has the whole [adapter.Form], as JSON.
	FormHeader       = "Countersign-Form"
	SubmissionHeader = "Countersign-Submission-Id"
)

func setFormHeaders(header http.Header, attempt *adapter.Attempt) {
	if attempt != nil && attempt.Form != nil {
		header.Set(FormHeader, string(exact.Encode(attempt.Form)))
		header.Set(SubmissionHeader, attempt.Form.SubmissionID)
	}
}

// filesIn returns a value's files if it is one, or a list of them.
func filesIn(value any) (files []adapter.File) {
	switch value := value.(type) {
	case adapter.File:
		return []adapter.File{value}
	case []any:
		for _, element := range value {
			files = append(files, filesIn(element)...)
		}
	}
	return files
}

func withoutFiles(fields []placed) []placed {
	return slices.DeleteFunc(slices.Clone(fields), func(p placed) bool { return filesIn(p.value) != nil })
}

func writeFiles(writer *multipart.Writer, fields []placed) error {
	for _, field := range fields {
		for _, file := range filesIn(field.value) {
			part, err := writer.CreatePart(textproto.MIMEHeader{"Content-Type": {file.MediaType},
				"Content-Disposition": {`form-data; name="` + partName.Replace(field.Name) + `"; filename="` + partName.Replace(file.Name) + `"`}})
			if err == nil {
				_, err = part.Write(file.Content)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}
