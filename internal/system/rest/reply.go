package rest

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"net/url"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/encoding/htmlindex"

	"github.com/countersign/countersign/adapter"
	"github.com/countersign/countersign/internal/exact"
	"github.com/countersign/countersign/internal/system/outbound"
)

const (
	// MaxReplyBytes limits what is read of one reply.
	MaxReplyBytes = 16 << 20
	// minScrubbedSecret keeps a very short secret from being found in ordinary data.
	minScrubbedSecret = 8
)

// readReply returns a successful reply as JSON: null if it is empty, and a string
// if it is text and allowText is set.
func readReply(response *http.Response, credential adapter.Credential, allowText bool) (json.RawMessage, error) {
	mediaType, parameters, _ := mime.ParseMediaType(response.Header.Get("Content-Type")) // often absent
	body, err := readText(response, parameters["charset"])
	body = scrub(body, credential)
	var reply json.RawMessage
	switch {
	case err != nil:
	case len(body) == 0:
		reply = json.RawMessage("null")
	case jsontext.Value(body).IsValid(jsontext.AllowDuplicateNames(true)):
		reply = body
	case mediaType == "text/html":
		err = errors.New("a web page, which may be its sign-in page")
	case IsJSON(mediaType) || !utf8.Valid(body):
		err = errors.New("something that is neither valid JSON nor text")
	default:
		if reply = exact.Encode(string(body)); !allowText {
			err = errors.New("text where JSON was expected")
		}
	}
	if response.StatusCode >= http.StatusMultipleChoices {
		return nil, statusError(response.StatusCode, reply)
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

// scrub removes the credential from a reply: some systems quote it in their errors.
func scrub(body []byte, credential adapter.Credential) []byte {
	forms := []string{credential.Secret}
	if credential.Username != "" {
		forms = append(forms, base64.StdEncoding.EncodeToString([]byte(credential.Username+":"+credential.Secret)))
	}
	for _, form := range forms {
		if len(form) >= minScrubbedSecret && bytes.Contains(body, []byte(form)) {
			body = bytes.ReplaceAll(body, []byte(form), []byte("[credential]"))
		}
	}
	return body
}

func statusError(status int, reply json.RawMessage) *adapter.Error {
	// 408 and nginx's 499 come from something that gave up waiting, not from a refusal.
	refused := status/100 == 4 && status != http.StatusRequestTimeout && status != 499
	message := strings.TrimSpace(fmt.Sprintf("the business system answered %d %s", status, http.StatusText(status)))
	if status/100 == 3 {
		message += ", a redirect that is not followed"
	}
	return &adapter.Error{Message: message, NotDone: refused, Reply: reply,
		Missing: status == http.StatusNotFound || status == http.StatusGone}
}

func transportError(err error, notDone bool) error {
	if err == nil {
		return nil
	}
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		err = wrapped.Err // the address holds the arguments
	}
	message := "the connection to the business system broke"
	switch {
	case errors.Is(err, outbound.ErrLinkLocal):
		message = "the connection's address is link-local, and is refused"
	case errors.Is(err, context.DeadlineExceeded):
		message = "the business system did not answer in time"
	case notDone:
		message = "the business system could not be reached"
	}
	return &adapter.Error{Message: message, NotDone: notDone, Cause: err}
}
