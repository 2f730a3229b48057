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
	"regexp"
	"slices"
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
// if it is text. A write's text counts only where the template expects it.
func readReply(response *http.Response, call adapter.Request, textExpected bool) (json.RawMessage, error) {
	mediaType, parameters, _ := mime.ParseMediaType(response.Header.Get("Content-Type")) // often absent
	body, err := readText(response, parameters["charset"])
	body = scrub(body, call.Member.Credential)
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
		failure := statusError(response.StatusCode, reply)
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

// scrub removes the credential from a reply: some systems quote it in their errors.
func scrub(body []byte, credential adapter.Credential) []byte {
	secrets := []string{credential.Secret}
	if credential.Username != "" {
		secrets = append(secrets, base64.StdEncoding.EncodeToString([]byte(credential.Username+":"+credential.Secret)))
	}
	for _, secret := range secrets {
		if len(secret) < minScrubbedSecret {
			continue
		}
		quoted := exact.Encode(secret)
		inJSON := string(quoted[1 : len(quoted)-1])
		for _, form := range slices.Compact([]string{secret, inJSON, strings.ReplaceAll(inJSON, "/", `\/`), url.QueryEscape(secret)}) {
			body = scrubForm(body, []byte(form))
		}
	}
	return body
}

// scrubForm spares a match that is only a part of a longer number, as a password
// of digits may be. Changing it would spoil the data and give the password away.
func scrubForm(body, form []byte) []byte {
	if !bytes.Contains(body, form) {
		return body
	}
	const mask, digits = "[credential]", "0123456789"
	if len(bytes.Trim(form, digits)) > 0 {
		return bytes.ReplaceAll(body, form, []byte(mask))
	}
	return digitRun.ReplaceAllFunc(body, func(run []byte) []byte {
		if bytes.Equal(run, form) {
			return []byte(mask)
		}
		return run
	})
}

var digitRun = regexp.MustCompile(`[0-9]+`)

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
