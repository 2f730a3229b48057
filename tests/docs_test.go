package tests

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	table "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/text"

	"github.com/countersign/countersign/internal/door/api"
)

// manualPage is what a page of the manual says that can be checked.
type manualPage struct {
	links, anchors []string
	spans          []codeSpan
	blocks         []codeBlock
}

// codeSpan is inline code. In a table that is headed "below `/api/v1`", base is that path.
type codeSpan struct{ text, base string }

type codeBlock struct{ language, text string }

var (
	notInAnchor = regexp.MustCompile(`[^\pL\pN _-]`)
	tableBase   = regexp.MustCompile(`below (/api/v1\S*)`)
)

// readManual returns every page, by its path in the repository.
func readManual(t *testing.T) map[string]manualPage {
	pages := map[string]manualPage{}
	for _, pattern := range []string{"*.md", "docs/*.md", "web/*.md", "examples/*/*.md", "internal/system/k3/scaffold/template/*.md"} {
		paths, _ := filepath.Glob(filepath.Join("..", pattern))
		for _, path := range paths {
			source, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			pages[filepath.ToSlash(path[len("../"):])] = parseManualPage(source)
		}
	}
	return pages
}

func parseManualPage(source []byte) (page manualPage) {
	var textOf func(ast.Node) string
	textOf = func(node ast.Node) (all string) {
		if leaf, ok := node.(*ast.Text); ok {
			return strings.ReplaceAll(string(leaf.Value(source)), "\n", " ")
		}
		for child := node.FirstChild(); child != nil; child = child.NextSibling() {
			all += textOf(child)
		}
		return all
	}
	var base string
	document := goldmark.New(goldmark.WithExtensions(extension.Table)).Parser().Parse(text.NewReader(source))
	_ = ast.Walk(document, func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if !entering {
			return ast.WalkContinue, nil
		} else if node.Parent() == document {
			base = ""
		}
		switch node := node.(type) {
		case *table.TableHeader:
			if found := tableBase.FindStringSubmatch(textOf(node.FirstChild())); found != nil {
				base = found[1]
			}
		case *ast.Heading:
			page.anchors = append(page.anchors, strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(textOf(node)), ""), " ", "-"))
		case *ast.Link:
			page.links = append(page.links, string(node.Destination))
		case *ast.Image:
			page.links = append(page.links, string(node.Destination))
		case *ast.CodeSpan:
			page.spans = append(page.spans, codeSpan{textOf(node), base})
		case *ast.FencedCodeBlock:
			page.blocks = append(page.blocks, codeBlock{string(node.Language(source)), string(node.Lines().Value(source))})
		}
		return ast.WalkContinue, nil
	})
	return page
}

// code returns the page's inline code, and each line of its blocks as if it were that.
func (p manualPage) code() []codeSpan {
	all := slices.Clone(p.spans)
	for _, block := range p.blocks {
		for line := range strings.Lines(strings.ReplaceAll(block.text, "\\\n", "")) {
			all = append(all, codeSpan{text: strings.TrimSpace(line)})
		}
	}
	return all
}

func TestTheManualsLinksLeadSomewhere(t *testing.T) {
	t.Parallel()
	pages := readManual(t)
	for path, page := range pages {
		for _, link := range page.links {
			if strings.Contains(link, "://") {
				continue
			}
			file, anchor, _ := strings.Cut(link, "#")
			target := filepath.ToSlash(filepath.Join(filepath.Dir(path), cmp.Or(file, filepath.Base(path))))
			if _, err := os.Stat(filepath.Join("..", target)); err != nil {
				t.Errorf("%s links to %s, which does not exist", path, link)
			} else if anchor != "" && !slices.Contains(pages[target].anchors, anchor) {
				t.Errorf("%s links to %s, which has no such heading", path, link)
			}
		}
	}
}

func TestTheManualsPagesAreAllInBothReadmes(t *testing.T) {
	t.Parallel()
	pages := readManual(t)
	for _, readme := range []string{"README.md", "README.zh.md"} {
		for path := range pages {
			if folder := filepath.Dir(path); (folder == "docs" || folder == ".") && path != readme && !slices.Contains(pages[readme].links, path) {
				t.Errorf("%s does not link to %s", readme, path)
			}
		}
	}
}

var (
	// commandLine finds what follows the program's name, up to where the shell takes over.
	commandLine = regexp.MustCompile(`^(?:\w+=\S+ )*(?:\./|go run \./cmd/|source <\()?countersign ([^#|>;&)]*)`)
	commandFlag = regexp.MustCompile(`--[a-z-]+`)
)

func TestTheManualsCommandsAndFlagsExist(t *testing.T) {
	t.Parallel()
	helps := map[string]string{}
	help := func(command string) string {
		if helps[command] == "" {
			helps[command], _ = runCommand(t, append(strings.Fields(command), "--help")...)
		}
		return helps[command]
	}
	subcommands := func(command string) (names []string) {
		_, list, _ := strings.Cut(help(command), "Available Commands:\n")
		list, _, _ = strings.Cut(list, "\n\n")
		for line := range strings.Lines(list) {
			names = append(names, strings.Fields(line)[0])
		}
		return names
	}
	checked := 0
	for path, page := range readManual(t) {
		for _, span := range page.code() {
			line := span.text
			if found := commandLine.FindStringSubmatch(line); found != nil {
				line = found[1]
			} else if first, _, more := strings.Cut(line, " "); !more || !slices.Contains(page.spans, span) || !slices.Contains(subcommands(""), first) {
				continue // prose may leave the program's name out
			}
			checked++
			command := ""
			for word := range strings.FieldsSeq(line) {
				if names := subcommands(command); names == nil || word[0] == '-' {
					break
				} else if !slices.Contains(names, word) {
					t.Errorf("%s: `%s` names no command", path, span.text)
					break
				}
				command += " " + word
			}
			for _, flag := range commandFlag.FindAllString(line, -1) {
				if !slices.Contains(commandFlag.FindAllString(help(command), -1), flag) {
					t.Errorf("%s: countersign%s has no flag %s", path, command, flag)
				}
			}
		}
	}
	if checked == 0 {
		t.Error("no command line was found")
	}
}

var (
	// namedRoute finds a path that starts a word or follows the default address, with its method if it has one.
	namedRoute = regexp.MustCompile(`(?:^|\s|:8080|address>)(?:(GET|POST|PUT|PATCH|DELETE) )?(/[\w{}<>./-]*)`)
	parameter  = regexp.MustCompile(`\{\w+\}`)
)

func TestTheManualsRoutesExist(t *testing.T) {
	t.Parallel()
	var described struct{ Paths map[string]map[string]any }
	if document, err := api.Description(); err != nil || json.Unmarshal(document, &described) != nil {
		t.Fatal("the API's description cannot be read: ", err)
	}
	described.Paths[api.Prefix+"/openapi.json"] = map[string]any{"get": true}
	// Without a method, a path may stand for all that are below it.
	exists := func(method, path string) bool {
		for pattern, operations := range described.Paths {
			if method == "" && strings.HasPrefix(pattern+"/", strings.TrimSuffix(path, "/")+"/") {
				return true
			}
			matches, _ := filepath.Match(parameter.ReplaceAllString(pattern, "*"), path)
			if matches && (method == "" || operations[strings.ToLower(method)] != nil) {
				return true
			}
		}
		return false
	}
	checked := 0
	for file, page := range readManual(t) {
		for _, span := range page.code() {
			for _, found := range namedRoute.FindAllStringSubmatch(span.text, -1) {
				method, path := found[1], found[2]
				switch top, _, _ := strings.Cut(path[1:], "/"); {
				case strings.HasPrefix(path, api.Prefix):
				case span.base != "":
					path = span.base + path
				case top == "admin" || method != "" && exists("", api.Prefix+"/"+top):
					path = api.Prefix + path
				default:
					continue // a page, or another system's route
				}
				if checked++; !exists(method, path) {
					t.Errorf("%s: the API has no %s %s", file, method, path)
				}
			}
		}
	}
	if checked == 0 {
		t.Error("no route was found")
	}
}
