package outbound

import (
	"bytes"
	"encoding/base64"
	"encoding/json/jsontext"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode/utf16"

	"github.com/countersign/countersign/adapter"
)

// minScrubbedSecret keeps a very short secret from being found in ordinary data.
const minScrubbedSecret = 8

// Scrub removes the credential from a reply: some systems quote it in their errors.
func Scrub(body []byte, credential adapter.Credential) []byte {
	secrets := []string{credential.Secret}
	if credential.Username != "" {
		secrets = append(secrets, base64.StdEncoding.EncodeToString([]byte(credential.Username+":"+credential.Secret)))
	}
	for _, secret := range secrets {
		if len(secret) < minScrubbedSecret {
			continue
		}
		quoted, _ := jsontext.AppendQuote(nil, secret) // it replaces what is not UTF-8, as a server would
		inJSON := string(quoted[1 : len(quoted)-1])
		for _, form := range slices.Compact([]string{secret, inJSON, strings.ReplaceAll(inJSON, "/", `\/`), url.QueryEscape(secret)}) {
			body = scrubForm(body, []byte(form))
		}
		body = scrubEscaped(body, secret)
	}
	return body
}

const mask = "[credential]"

// escapable finds what some JSON encoder writes as \uXXXX: Go's does so with &, Gson with =, Python's with 密.
var escapable = regexp.MustCompile(`[^\w.-]`)

// scrubEscaped removes a secret in which any of those characters stands as an escape.
func scrubEscaped(body []byte, secret string) []byte {
	if !bytes.Contains(body, []byte(`\u`)) || !escapable.MatchString(secret) {
		return body
	}
	var pattern strings.Builder
	for _, c := range secret {
		literal := regexp.QuoteMeta(string(c))
		if !escapable.MatchString(string(c)) {
			pattern.WriteString(literal)
			continue
		}
		pattern.WriteString(`(?:`)
		for _, unit := range utf16.AppendRune(nil, c) {
			fmt.Fprintf(&pattern, `\\u(?i:%04x)`, unit)
		}
		pattern.WriteString(`|\\?` + literal + `)`)
	}
	return regexp.MustCompile(pattern.String()).ReplaceAllLiteral(body, []byte(mask))
}

// scrubForm spares a match that is only a part of a longer number, as a password
// of digits may be. Changing it would spoil the data and give the password away.
func scrubForm(body, form []byte) []byte {
	if !bytes.Contains(body, form) {
		return body
	}
	const digits = "0123456789"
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
