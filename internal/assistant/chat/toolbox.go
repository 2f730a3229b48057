package chat

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/countersign/countersign/adapter"
	"github.com/countersign/countersign/internal/assistant/model"
	"github.com/countersign/countersign/internal/assistant/skill"
	"github.com/countersign/countersign/internal/gate/catalog"
)

const (
	// maxOffered leaves places for the assistant's own tools.
	maxOffered           = model.MaxTools - 8
	maxFound             = 8
	maxDescriptionLength = 800
)

// toolbox is the capabilities that an agent can call for a member now.
type toolbox struct {
	capabilities []*catalog.Capability
	skills       []*skill.Skill
}

func (t *turn) toolbox(now standing) toolbox {
	offered := slices.DeleteFunc(t.config.Gate.Offered(now.member), func(c *catalog.Capability) bool { return !now.reaches(c.Code) })
	return toolbox{offered, now.skills}
}

// choose returns all the tools, if they are few enough and fit in tokens. Otherwise
// it returns the search tool, what the model has found with it, and as many whole skills as then fit.
func (b toolbox) choose(found []string, tokens int) []model.Tool {
	all := selection{tokens: tokens}
	if len(b.capabilities) <= maxOffered && all.add(b.capabilities...) {
		return all.tools
	}
	some := selection{tokens: tokens - findTools.Tokens()}
	for _, code := range slices.Backward(found) {
		some.add(b.named(code)...)
	}
	for _, s := range b.skills {
		some.add(b.named(s.Capabilities...)...)
	}
	slices.SortFunc(some.tools, func(a, b model.Tool) int { return cmp.Compare(a.Name, b.Name) })
	return append(some.tools, findTools)
}

func (b toolbox) named(codes ...string) (capabilities []*catalog.Capability) {
	for _, code := range codes {
		at, ok := slices.BinarySearchFunc(b.capabilities, code, func(c *catalog.Capability, code string) int { return cmp.Compare(c.Code, code) })
		if ok {
			capabilities = append(capabilities, b.capabilities[at])
		}
	}
	return capabilities
}

// selection is tools, and the tokens that are left for more.
type selection struct {
	tools  []model.Tool
	tokens int
}

// add adds all the capabilities, or none.
func (s *selection) add(capabilities ...*catalog.Capability) bool {
	tools, left := s.tools, s.tokens
	for _, capability := range capabilities {
		compiled, err := capability.Compiled()
		if err != nil || slices.ContainsFunc(tools, func(t model.Tool) bool { return t.Name == capability.ToolName() }) {
			continue // one that does not compile cannot be called either
		}
		tool := model.Tool{Name: capability.ToolName(), Description: describe(capability), Schema: compiled.Input.Schema}
		if tools, left = append(tools, tool), left-tool.Tokens(); left < 0 || len(tools) > maxOffered {
			return false
		}
	}
	s.tools, s.tokens = tools, left
	return true
}

func describe(c *catalog.Capability) string {
	text := c.Title()
	if more := c.Description(); more != "" && more != text {
		text += fmt.Sprintf("\n%.*s", maxDescriptionLength, more)
	}
	switch c.Review.Risk {
	case adapter.Read:
		return text
	case adapter.Write:
		return text + "\nOnly proposes the change, for the member to confirm."
	default:
		return text + "\nNever runs: only the member may do this. Calling it shows them where."
	}
}

// search returns the capabilities that best match a query. A term counts for more
// the fewer capabilities have it, and a capability also has the words of its skills.
func (b toolbox) search(query string) []*catalog.Capability {
	texts := make(map[string]string, len(b.capabilities))
	for _, c := range b.capabilities {
		texts[c.Code] = fold(strings.Join(append([]string{c.Code, c.Title(), c.Description()}, c.Definition.Tags...), " "))
	}
	for _, s := range b.skills {
		about := fold(" " + s.Name + " " + s.Description)
		for _, c := range b.named(s.Capabilities...) {
			texts[c.Code] += about
		}
	}
	scores := map[string]float64{}
	for _, term := range terms(fmt.Sprintf("%.200s", query)) {
		matches := slices.DeleteFunc(slices.Clone(b.capabilities), func(c *catalog.Capability) bool { return !strings.Contains(texts[c.Code], term) })
		for _, c := range matches {
			scores[c.Code] += 1 / float64(len(matches))
		}
	}
	best := slices.DeleteFunc(slices.Clone(b.capabilities), func(c *catalog.Capability) bool { return scores[c.Code] == 0 })
	slices.SortStableFunc(best, func(x, y *catalog.Capability) int {
		return cmp.Or(cmp.Compare(scores[y.Code], scores[x.Code]), cmp.Compare(len(texts[x.Code]), len(texts[y.Code])))
	})
	return best[:min(len(best), maxFound)]
}

func fold(text string) string { return strings.ToLower(norm.NFKC.String(text)) }

// terms returns a query's words and, since Chinese has no spaces, their overlapping pairs of Chinese characters.
func terms(query string) (found []string) {
	for word := range strings.FieldsFuncSeq(fold(query), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		found = append(found, word)
		for runes := []rune(word); len(runes) > 1; runes = runes[1:] {
			if unicode.Is(unicode.Han, runes[0]) {
				found = append(found, string(runes[:2]))
			}
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(found)))
}
