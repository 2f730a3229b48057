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
	// springfoxSuffix ends the ids that Springfox makes, as in listUsingGET_3.
	springfoxSuffix = regexp.MustCompile(`Using(GET|PUT|POST|DELETE|PATCH|HEAD|OPTIONS)(_[0-9]+)?$`)
	// digestID is an id that a generator hashed, as swagger-php does.
	digestID = regexp.MustCompile(`^[0-9a-f-]{32,}$`)
)

// words splits a name in any casing into its lower-case ASCII words. An acronym
// stays whole, also in the plural: getAPIKeyIDs has four.
func words(name string) []string {
	within := func(i int, from, to byte) bool { return i >= 0 && i < len(name) && from <= name[i] && name[i] <= to }
	lower := func(i int) bool { return within(i, 'a', 'z') }
	spaced := make([]byte, 0, len(name)+8)
	for i := range len(name) {
		switch {
		case lower(i) || within(i, '0', '9'):
			spaced = append(spaced, name[i])
		case !within(i, 'A', 'Z'):
			spaced = append(spaced, ' ')
		case !within(i-1, 'A', 'Z') && !within(i-1, '0', '9') || lower(i+1) && (name[i+1] != 's' || lower(i+2)):
			spaced = append(spaced, ' ', name[i]-'A'+'a')
		default:
			spaced = append(spaced, name[i]-'A'+'a')
		}
	}
	return strings.Fields(string(spaced))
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
