package outbound

import (
	"bytes"
	"encoding/base64"
	"encoding/json/jsontext"
	"net/url"
	"regexp"
	"slices"
	"strings"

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
