package openapi

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"strings"
	"unicode"
)

// maxCode leaves room for the connection's code, which the catalog puts in front.
const maxCode = 120

var (
	wordBoundary = regexp.MustCompile(`([a-z0-9])([A-Z])|([A-Z])([A-Z][a-z]{2})`)
	// springfoxSuffix ends the ids that Springfox makes, as in listUsingGET_3.
	springfoxSuffix = regexp.MustCompile(`Using(GET|PUT|POST|DELETE|PATCH|HEAD|OPTIONS)(_[0-9]+)?$`)
	// digestID is an id that a generator hashed, as swagger-php does.
	digestID = regexp.MustCompile(`^[0-9a-f-]{32,}$`)
)

// words splits a name in any casing into its lower-case ASCII words.
func words(name string) []string {
	return strings.FieldsFunc(strings.ToLower(wordBoundary.ReplaceAllString(name, "$1$3 $2$4")), func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < '0' || r > '9')
	})
}

func (e *entry) id() string {
	return springfoxSuffix.ReplaceAllString(clip(e.source.get("operationId").text(), maxTitle), "")
}

// giveCodes names each operation after its id, or else its method and path. Where
// several want one name none gets it, so the document's order decides nothing.
func giveCodes(entries []*entry) {
	taken := map[string]bool{}
	for _, name := range []func(*entry) string{codeFromID, codeFromPath, codeWithDigest} {
		wanted := map[string][]*entry{}
		for _, e := range entries {
			if e.code == "" {
				code := name(e)
				wanted[code] = append(wanted[code], e)
			}
		}
		for code, rivals := range wanted {
			if len(rivals) == 1 && code != "" && len(code) <= maxCode && !taken[code] {
				rivals[0].code, taken[code] = code, true
			}
		}
	}
}

func codeFromID(e *entry) string {
	id := e.id()
	code := strings.Join(words(id), "_")
	if code == "" || code[0] < 'a' || digestID.MatchString(id) || !isASCII(id) {
		return ""
	}
	return code
}

func codeFromPath(e *entry) string {
	if !isASCII(e.path) {
		return ""
	}
	return pathWords(e)
}

func codeWithDigest(e *entry) string {
	digest := sha256.Sum256([]byte(e.key()))
	return fmt.Sprintf("%.*s_%x", maxCode-13, pathWords(e), digest[:6])
}

func pathWords(e *entry) string {
	return strings.Join(words(strings.ToLower(e.method)+" "+strings.ReplaceAll(e.path, "{", " by ")), "_")
}

func isASCII(name string) bool {
	return !strings.ContainsFunc(name, func(r rune) bool { return r > unicode.MaxASCII })
}
