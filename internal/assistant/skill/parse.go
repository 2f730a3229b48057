package skill

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"

	"github.com/countersign/countersign/internal/assistant/flow"
	"github.com/countersign/countersign/internal/fault"
)

var (
	fence = regexp.MustCompile(`^-{3,}\s*$`)
	// keyLine also takes the colon of a Chinese keyboard, and one without a space after it.
	keyLine = regexp.MustCompile(`^([A-Za-z][\w-]*)[ \t]*[:：](.*)$`)
	// yamlKeyLine takes any key of front matter that is valid as a whole, in quotes or not.
	yamlKeyLine = regexp.MustCompile(`^["']?(.*?)["']?[ \t]*:((?:[ \t].*)?)$`)
	// notice is a comment, such as a licence, that may stand before the front matter.
	notice         = regexp.MustCompile(`^<!--(?s:.*?)-->\s*\n`)
	capabilityCode = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9_-]*$`)
	lineEnds       = strings.NewReplacer("\r\n", "\n", "\r", "\n")
)

// parser reads one SKILL.md, in the dialect of AgentOS or that of Agent Skills.
type parser struct {
	file     string
	problems fault.Problems
	skill    Skill
	seen     map[string]bool
	// indent is that of the front matter's keys.
	indent string
}

// entry is one top-level key of the front matter, with the lines that belong to it.
type entry struct {
	key  string
	line int
	// value starts with what follows the colon.
	value []string
	// wellFormed is false if the colon is not the one that YAML wants.
	wellFormed bool
}

func parse(data []byte, file, folderName string) (Skill, fault.Problems) {
	p := &parser{file: file, seen: map[string]bool{}}
	if len(data) > maxPromptBytes {
		return unreadable(file, fmt.Errorf("the file is larger than %d KiB", maxPromptBytes>>10))
	}
	lines := strings.Split(lineEnds.Replace(string(flow.Text(data))), "\n")
	if bad := slices.IndexFunc(lines, func(line string) bool { return !utf8.ValidString(line) || strings.Contains(line, "\x00") }); bad >= 0 {
		p.problems.Errorf(file, bad+1, "this line is not UTF-8 text; save the file as UTF-8")
		return Skill{}, p.problems
	}
	first := slices.IndexFunc(lines, func(line string) bool { return strings.TrimSpace(line) != "" })
	if first < 0 {
		p.problems.Errorf(file, 1, "the file is empty")
		return Skill{}, p.problems
	}
	first += strings.Count(notice.FindString(strings.Join(lines[first:], "\n")+"\n"), "\n")
	if first < len(lines) && fence.MatchString(lines[first]) {
		length := slices.IndexFunc(lines[first+1:], fence.MatchString)
		if length < 0 {
			p.problems.Errorf(file, first+1, "the front matter that starts here has no closing ---")
			return Skill{}, p.problems
		}
		for _, e := range p.entries(lines[first+1:][:length], first+2) {
			p.take(e)
		}
		p.skill.FrontMatter, lines = strings.Join(lines[first+1:][:length], "\n"), slices.Delete(lines, first, first+length+2)
	}
	p.skill.Prompt = strings.TrimSpace(strings.Join(lines, "\n"))
	p.complete(folderName)
	return p.skill, p.problems
}

func (p *parser) complete(folderName string) {
	s := &p.skill
	if s.Name == "" {
		s.Name = cmp.Or(s.Code, folderName)
		p.problems.Warnf(p.file, 1, "there is no name, so the skill is called %q", s.Name)
	}
	if s.Description == "" {
		p.problems.Warnf(p.file, 1, "there is no description, which tells the assistant when to use the skill")
	}
	if len(s.Capabilities) > AdvisedCapabilities {
		p.problems.Warnf(p.file, 1, "there are %d capabilities; past about %d a model chooses less well, so consider splitting the skill", len(s.Capabilities), AdvisedCapabilities)
	}
	s.Code = cmp.Or(s.Code, s.Name)
	if err := s.check(); err != nil && p.problems.OK() {
		p.problems.Errorf(p.file, 1, "%v", err)
	}
}

// entries splits the front matter, so that one line of bad YAML spoils no other.
func (p *parser) entries(lines []string, firstLine int) (entries []entry) {
	keyed := linesWithKeys(lines)
	for i, line := range lines {
		trimmed := strings.TrimSpace(line)
		if entries == nil {
			p.indent = line[:len(line)-len(strings.TrimLeftFunc(line, unicode.IsSpace))]
		}
		line = strings.TrimPrefix(line, p.indent)
		var match []string
		if keyed == nil {
			match = keyLine.FindStringSubmatch(line)
		} else if keyed[i] {
			match = yamlKeyLine.FindStringSubmatch(line)
		}
		switch {
		case match != nil:
			wellFormed := strings.HasSuffix(strings.TrimSuffix(line, match[2]), ":") && (match[2] == "" || strings.ContainsAny(match[2][:1], " \t"))
			entries = append(entries, entry{strings.ToLower(match[1]), firstLine + i, []string{match[2]}, wellFormed})
		case entries != nil:
			last := &entries[len(entries)-1]
			last.value = append(last.value, line)
		case trimmed != "" && trimmed[0] != '#':
			p.problems.Errorf(p.file, firstLine+i, "front matter is made of lines such as `name: value`")
		}
	}
	return entries
}

// linesWithKeys says on which lines YAML finds the top-level keys. It is nil unless all is valid.
func linesWithKeys(lines []string) map[int]bool {
	var document yaml.Node
	if err := yaml.Unmarshal([]byte(strings.Join(lines, "\n")), &document); err != nil || len(document.Content) == 0 {
		return nil
	}
	top, keyed := document.Content[0], map[int]bool{}
	// YAML also counts these as the ends of lines.
	if top.Kind != yaml.MappingNode || top.Style == yaml.FlowStyle || strings.ContainsAny(strings.Join(lines, ""), "\u0085\u2028\u2029") {
		return nil
	}
	for pair := range slices.Chunk(top.Content, 2) {
		keyed[pair[0].Line-1] = true
	}
	return keyed
}

func (p *parser) take(e entry) {
	texts := map[string]*string{"name": &p.skill.Name, "code": &p.skill.Code, "description": &p.skill.Description, "version": &p.skill.Version}
	field, node := texts[e.key], e.node()
	if field != nil || e.key == "capabilities" {
		if p.seen[e.key] {
			p.problems.Errorf(p.file, e.line, "%s is given twice", e.key)
		} else if !e.wellFormed {
			p.problems.Warnf(p.file, e.line, "YAML wants `%s: ` with a plain colon and a space; it was read as if it had them", e.key)
		}
		p.seen[e.key] = true
	}
	switch {
	case e.key == "capabilities":
		p.takeCapabilities(e, node)
	case field != nil:
		*field = p.text(e, node)
	case node == nil:
		p.problems.Warnf(p.file, e.line, "%s is not valid YAML; Countersign does not use it", e.key)
	case e.key == "allowed-tools":
		p.problems.Warnf(p.file, e.line, "allowed-tools grants nothing here; a skill acts only through its capabilities")
	case strings.HasPrefix(e.key, "capabil") && strings.ContainsAny(e.key, "-_"):
		p.problems.Warnf(p.file, e.line, "Countersign does not use %s; what a skill calls goes under capabilities", e.key)
	case strings.HasPrefix(e.key, "capabil"):
		p.problems.Errorf(p.file, e.line, "there is no key %s; did you mean capabilities?", e.key)
	}
}

// node returns the entry's value, or nil if it is not valid YAML.
func (e entry) node() *yaml.Node {
	var document yaml.Node
	if err := yaml.Unmarshal([]byte("key: "+strings.Join(e.value, "\n")), &document); err != nil {
		return nil
	}
	return document.Content[0].Content[1]
}

func (p *parser) text(e entry, node *yaml.Node) string {
	if node == nil || node.Kind != yaml.ScalarNode || node.Anchor != "" || node.Style&yaml.TaggedStyle != 0 {
		p.problems.Warnf(p.file, e.line, "%s is not valid YAML text, so it was read as it is written; put it in quotes", e.key)
		lines := slices.DeleteFunc(slices.Clone(e.value), func(line string) bool { return strings.HasPrefix(line, "#") })
		return strings.Join(strings.Fields(strings.Join(lines, " ")), " ")
	}
	if node.ShortTag() == "!!null" && node.LineComment == "" {
		return ""
	}
	if e.key == "description" && node.Style == 0 && node.LineComment != "" {
		p.problems.Warnf(p.file, e.line, "YAML takes %q for a comment; to keep it, put the description in quotes", node.LineComment)
	}
	return strings.TrimSpace(node.Value)
}

// takeCapabilities never guesses, because the list says what an agent can call, and who can call it.
func (p *parser) takeCapabilities(e entry, node *yaml.Node) {
	parts := []*yaml.Node{node}
	if node != nil && node.Kind == yaml.SequenceNode {
		parts = node.Content
	}
	var codes []string
	for _, part := range parts {
		if part == nil || part.Kind != yaml.ScalarNode {
			p.problems.Errorf(p.file, e.line, "capabilities must be codes with commas between them, or a YAML list of codes")
			return
		}
		if part.ShortTag() != "!!null" {
			codes = append(codes, strings.FieldsFunc(part.Value, isSeparator)...)
		}
	}
	for _, code := range codes {
		if !capabilityCode.MatchString(code) {
			p.problems.Errorf(p.file, e.line, "%.100q in capabilities is not the code of a capability", code)
		}
	}
	p.skill.Capabilities = distinct(codes)
}

func isSeparator(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(",，、;；", r) }
