package source

import (
	"errors"
	"io/fs"
	"path/filepath"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	markdown "github.com/yuin/goldmark/text"

	"github.com/countersign/countersign/internal/fault"
)

const (
	// maxFileBytes limits a file that a block names, and a SKILL.md that declares templates.
	maxFileBytes = 200_000
	maxTemplates = 100
)

// Folder is the files beside a SKILL.md.
type Folder struct {
	// Location comes before a file's path in problems.
	Location string
	Paths    []string
	// Read gives [fs.ErrNotExist] for a path that is not there.
	Read func(path string) ([]byte, error)
}

// Set is what one skill declares.
type Set struct {
	Forms, UI []Block
	Strings   Strings
}

// Discover finds the templates in the body of a SKILL.md. Only fenced blocks at
// its root count, so that a skill can quote an example in a list or a quotation.
func Discover(body Block, folder Folder) (set Set, problems fault.Problems) {
	set.Strings, problems = ReadStrings(SkillStrings, folder)
	if !strings.Contains(body.Text, "amble-") {
		return set, problems
	}
	text := []byte(body.Text)
	kinds := map[string]*[]Block{"amble-form": &set.Forms, "amble-ui": &set.UI}
	line, counted := body.Line, 0
	for node := goldmark.DefaultParser().Parse(markdown.NewReader(text)).FirstChild(); node != nil; node = node.NextSibling() {
		fence, fenced := node.(*ast.FencedCodeBlock)
		if !fenced {
			continue
		}
		language, refers := strings.CutSuffix(string(fence.Language(text)), "-ref")
		blocks := kinds[language]
		if blocks == nil {
			continue
		}
		line, counted = line+strings.Count(body.Text[counted:fence.Info.Segment.Start], "\n"), fence.Info.Segment.Start
		block, found := Block{body.File, line + 1, string(fence.Lines().Value(text))}, true
		if len(text) > maxFileBytes {
			problems.Errorf(body.File, block.Line, "a file that declares templates has at most %d bytes", maxFileBytes)
			break
		} else if len(set.Forms)+len(set.UI) == maxTemplates {
			problems.Errorf(body.File, block.Line, "a skill has at most %d templates", maxTemplates)
			break
		}
		if refers {
			block, found = folder.follow(block, &problems)
		}
		if found {
			*blocks = append(*blocks, block)
		}
	}
	return set, problems
}

func (f Folder) follow(reference Block, problems *fault.Problems) (Block, bool) {
	root := Parse(reference, nil, problems)
	if root == nil {
		return Block{}, false
	}
	root.Key = "the reference"
	node := root.Only("path").Need("path")
	path, given := node.text()
	if !given {
		return Block{}, false
	}
	if !fs.ValidPath(path) || path == "." || strings.Contains(path, `\`) {
		node.Errorf("the path %.200q must lead down from the skill's folder, as forms/travel.yaml does, without ./, ../ or backslashes", path)
		return Block{}, false
	}
	switch content, err := f.Read(path); {
	case errors.Is(err, fs.ErrNotExist):
		node.Errorf("the skill has no file %s", path)
	case err != nil:
		node.Errorf("%s cannot be read: %v", path, err)
	case len(content) > maxFileBytes:
		node.Errorf("%s has more than %d bytes", path, maxFileBytes)
	default:
		return Block{File: filepath.Join(f.Location, path), Text: string(content)}, true
	}
	return Block{}, false
}
