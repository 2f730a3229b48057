package rest

import (
	"bytes"
	"encoding/json"
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/htmlindex"

	"github.com/countersign/countersign/adapter"
	"github.com/countersign/countersign/internal/exact"
	"github.com/countersign/countersign/internal/system/outbound"
)

// MaxReplyBytes limits what is read of one reply.
const MaxReplyBytes = adapter.MaxReplyBytes

// readReply returns a successful reply as JSON: null if it is empty, and a string
// if it is text. A write's text counts only where the template expects it.
func readReply(response *http.Response, call adapter.Request, textExpected bool) (json.RawMessage, error) {
	mediaType, parameters, _ := mime.ParseMediaType(response.Header.Get("Content-Type")) // often absent
	body, err := readText(response, parameters["charset"])
	body = outbound.Scrub(body, call.Member.Credential)
	// Spring labels a bare text as JSON if JSON was asked for, and Express labels it HTML.
	mislabelled := textExpected && !bytes.ContainsAny(body, "{[<")
	var reply json.RawMessage
	switch {
	case err != nil:
	case len(body) == 0:
		reply = json.RawMessage("null")
	case jsontext.Value(body).IsValid(jsontext.AllowDuplicateNames(true)):
		reply = body
	case mediaType == "text/html" && !mislabelled:
		err = errors.New("a web page, which may be its sign-in page")
	case !utf8.Valid(body):
		err = errors.New("a file, or text that is not UTF-8 and names no charset")
	case IsJSON(mediaType) && !mislabelled:
		err = errors.New("JSON that is not valid")
	default:
		if reply = exact.Encode(string(body)); call.Write && !textExpected {
			err = errors.New("text where JSON was expected")
		}
	}
	if response.StatusCode >= http.StatusMultipleChoices {
		failure := adapter.StatusError(response.StatusCode, reply)
		failure.Issues = issuesIn(reply)
		return nil, failure
	}
	if err != nil {
		return nil, &adapter.Error{Message: "the business system answered with " + err.Error(), Reply: reply}
	}
	return reply, nil
}

func readText(response *http.Response, charset string) ([]byte, error) {
	var reader io.Reader = response.Body
	if charset != "" && !strings.EqualFold(charset, "utf-8") {
		if encoding, err := htmlindex.Get(charset); err == nil {
			reader = encoding.NewDecoder().Reader(reader)
		}
	}
	buffer := bytes.NewBuffer(make([]byte, 0, min(max(response.ContentLength, 0), MaxReplyBytes)+bytes.MinRead))
	if size, err := buffer.ReadFrom(io.LimitReader(reader, MaxReplyBytes+1)); err != nil {
		return nil, errors.New("a reply that broke off or did not end in time")
	} else if size > MaxReplyBytes {
		return nil, fmt.Errorf("more than %d MiB; ask for fewer records", MaxReplyBytes>>20)
	}
	return bytes.TrimSpace(bytes.TrimPrefix(buffer.Bytes(), []byte("\ufeff"))), nil
}
