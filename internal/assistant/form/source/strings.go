package source

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/language"

	"github.com/countersign/countersign/internal/exact"
	"github.com/countersign/countersign/internal/fault"
)

// SkillStrings is how the names of a skill's string files start.
const SkillStrings = "skill.nls"

const (
	maxLocales = 32
	maxKeys    = 2000
)

var (
	stringsLimits = limits{bytes: 256 << 10, nodes: 4 * maxKeys, depth: 2}
	keyed         = regexp.MustCompile(`^%([^%\s]+)%$`)
	placeholder   = regexp.MustCompile(`\{\w+\}`)
	displayed     = []string{"title", "description", "label", "help", "placeholder"}
)

// Strings holds texts by locale and key. The default locale is "".
type Strings map[string]map[string]string

func keyOf(text string) (string, bool) {
	if !keyed.MatchString(text) {
		return "", false
	}
	return text[1 : len(text)-1], true
}

func stringsFile(stem, locale string) string {
	return strings.TrimSuffix(stem+"."+locale, ".") + ".json"
}

// ReadStrings reads <stem>.json and each <stem>.<locale>.json of a folder.
func ReadStrings(stem string, folder Folder) (all Strings, problems fault.Problems) {
	paths := slices.DeleteFunc(slices.Sorted(slices.Values(folder.Paths)), func(path string) bool {
		return !strings.HasPrefix(path, stem+".") || !strings.HasSuffix(path, ".json") || path == stringsFile(stem, "")
	})
	switch {
	case len(paths) > maxLocales:
		problems.Errorf(filepath.Join(folder.Location, paths[maxLocales]), 0, "there are more than %d locales", maxLocales)
		return nil, problems
	case !slices.Contains(folder.Paths, stringsFile(stem, "")):
		if len(paths) > 0 {
			problems.Errorf(filepath.Join(folder.Location, paths[0]), 0, "a translation needs the default texts in %s", stringsFile(stem, ""))
		}
		return nil, problems
	}
	all = Strings{"": folder.texts(stringsFile(stem, ""), nil, &problems)}
	for _, path := range paths {
		tag, err := language.Parse(strings.TrimSuffix(strings.TrimPrefix(path, stem+"."), ".json"))
		if err != nil || all[tag.String()] != nil {
			problems.Errorf(filepath.Join(folder.Location, path), 0, "the name must hold a language tag that no other file has, as %s does", stringsFile(stem, "zh-Hans"))
			continue
		}
		all[tag.String()] = folder.texts(path, all[""], &problems)
	}
	return all, problems
}

// texts reads one file, which must agree with the defaults if there are any.
func (f Folder) texts(path string, defaults map[string]string, problems *fault.Problems) map[string]string {
	file, texts := filepath.Join(f.Location, path), map[string]string{}
	content, err := f.Read(path)
	if err != nil {
		problems.Errorf(file, 0, "this cannot be read: %v", err)
		return texts
	}
	root := (&document{File: file, Text: string(content), limits: stringsLimits, problems: problems}).parse()
	if root != nil {
		root.Key = "the file"
	}
	for _, entry := range root.Entries(maxKeys) {
		texts[entry.Key], _ = entry.text()
		if original, known := defaults[entry.Key]; defaults != nil && !known {
			entry.Errorf("%s has no default text", entry.Key)
		} else if known && !slices.Equal(placeholders(original), placeholders(texts[entry.Key])) {
			entry.Errorf("%s must have the placeholders of its default text: %v", entry.Key, placeholders(original))
		}
	}
	return texts
}

func placeholders(text string) []string {
	return slices.Compact(slices.Sorted(slices.Values(placeholder.FindAllString(text, -1))))
}

// fallbacks lists where to look for a locale's texts: its own tag, its language and
// script, its language, the default. Who asks for a bare language is also given any
// region's texts in its script, so that zh finds zh-CN and never zh-TW.
func (s Strings) fallbacks(locale string) []string {
	tag := language.Make(locale)
	base, _ := tag.Base()
	script, _ := tag.Script()
	order := []string{tag.String(), base.String() + "-" + script.String(), base.String()}
	for _, other := range slices.Sorted(maps.Keys(s)) {
		if theirs, _ := language.Make(other).Script(); strings.HasPrefix(other, tag.String()+"-") && theirs == script {
			order = append(order, other)
		}
	}
	if locale == "" {
		order = nil
	}
	return append(order, "")
}

func (s Strings) resolve(text string, order []string) string {
	if key, translated := keyOf(text); translated {
		for _, locale := range order {
			if found, ok := s[locale][key]; ok {
				return found
			}
		}
	}
	return text
}

// Lacks reports whether a text is a %key% that has no default.
func (s Strings) Lacks(text string) bool {
	key, translated := keyOf(text)
	_, known := s[""][key]
	return translated && !known
}

// Text resolves a text that is exactly %key%, and returns any other as it is.
func (s Strings) Text(text, locale string) string { return s.resolve(text, s.fallbacks(locale)) }

// UsedBy keeps the texts that a template names, to be frozen with it.
func (s Strings) UsedBy(template any) Strings {
	used := Strings{}
	rewrite(decoded(template), false, func(text string) string {
		key, translated := keyOf(text)
		for locale, texts := range s {
			if found, ok := texts[key]; ok && translated {
				if used[locale] == nil {
					used[locale] = map[string]string{}
				}
				used[locale][key] = found
			}
		}
		return text
	})
	return used
}

// Localise returns a copy of a template with what members read in their
// language. Ids, values, prompts and what is sent to an operation stay as they are.
func Localise[T any](template T, strings Strings, locale string) (localised T) {
	order := strings.fallbacks(locale)
	value := rewrite(decoded(template), false, func(text string) string { return strings.resolve(text, order) })
	if err := json.Unmarshal(exact.Encode(value), &localised); err != nil {
		panic("source: a template does not read its own JSON: " + err.Error())
	}
	return localised
}

func decoded(template any) any {
	value, _ := exact.Decode(exact.Encode(template)) // our own JSON
	return value
}

// rewrite replaces each display string. Below valueLabels, every string is one.
func rewrite(value any, display bool, replace func(string) string) any {
	switch value := value.(type) {
	case string:
		if display {
			return replace(value)
		}
	case []any:
		for _, element := range value {
			rewrite(element, display, replace)
		}
	case map[string]any:
		for key, element := range value {
			if display || key != "input" && key != "optionsFrom" {
				value[key] = rewrite(element, display || key == "valueLabels" || slices.Contains(displayed, key), replace)
			}
		}
	}
	return value
}

// Digest names a normalised template: the SHA-256 of its compact JSON with sorted keys.
func Digest(template any) string {
	canonical, _ := exact.Canonical(exact.Encode(template)) // our own JSON
	digest := sha256.Sum256(canonical)
	return hex.EncodeToString(digest[:])
}
