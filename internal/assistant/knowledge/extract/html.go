package extract

import (
	"bytes"
	"context"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	markdownhtml "github.com/yuin/goldmark/renderer/html"
	"golang.org/x/net/html"
	"golang.org/x/net/html/charset"
	"golang.org/x/text/transform"
)

// The HTML is only read for its text, so Markdown's own may pass.
var markdown = goldmark.New(goldmark.WithExtensions(extension.Table), goldmark.WithRendererOptions(markdownhtml.WithUnsafe()))

// frontMatter would pass for a heading.
var frontMatter = regexp.MustCompile(`(?s)\A---\n(\w+:.*?\n)---\n`)

func readMarkdown(_ context.Context, data []byte, to *builder) error {
	text, err := decode(data, transform.Nop)
	if err != nil {
		return err
	}
	if found := frontMatter.FindStringSubmatch(text); found != nil {
		to.lines(found[1])
		text = text[len(found[0]):]
	}
	text = strings.ReplaceAll(text, "\u00a0", " ") // copied from a web page, it would undo the heading or list that it follows
	var page bytes.Buffer
	if err := markdown.Convert([]byte(text), &page); err != nil {
		return err
	}
	return readPage(page.String(), to)
}

func readHTML(_ context.Context, data []byte, to *builder) error {
	declared := transform.Transformer(transform.Nop)
	// The library's guess for a page that declares nothing would garble Chinese.
	if encoding, name, _ := charset.DetermineEncoding(data, ""); name != "windows-1252" && name != "utf-8" && !utf8.Valid(data) {
		declared = encoding.NewDecoder()
	}
	text, err := decode(data, declared)
	if err != nil {
		return err
	}
	return readPage(text, to)
}

func readPage(text string, to *builder) error {
	root, err := html.Parse(strings.NewReader(text))
	if err != nil {
		return err
	}
	p := &pageReader{to: to}
	p.visit(root)
	p.endLine()
	return nil
}

var (
	unseen = strings.Fields("head script style template noscript svg nav iframe select")
	blocks = strings.Fields("p div br hr li ul ol dl dt dd blockquote section article header footer main aside figure figcaption address details summary table caption tr td th pre h1 h2 h3 h4 h5 h6")
)

type pageReader struct {
	// to is nil while the text of one element is gathered.
	to   *builder
	line strings.Builder
	// marker waits for the first line of a list's item.
	marker string
}

func (p *pageReader) visit(n *html.Node) {
	switch {
	case n.Type == html.TextNode:
		p.line.WriteString(n.Data)
	case n.Type == html.CommentNode, slices.Contains(unseen, n.Data), hidden(n):
	case slices.Contains(blocks, n.Data):
		p.endLine()
		p.block(n)
		p.endLine()
	case n.Data == "sup": // or 10² would read 102
		p.line.WriteString("^")
		p.children(n)
	case n.Data == "del", n.Data == "s": // what was struck out must not pass for current
		p.line.WriteString("~~" + textOf(n) + "~~")
	default:
		p.children(n)
		if address := attribute(n, "href"); strings.HasPrefix(address, "http") && !strings.HasSuffix(p.line.String(), address) {
			p.line.WriteString(" (" + address + ")")
		}
	}
}

func (p *pageReader) block(n *html.Node) {
	switch {
	case p.to == nil:
		p.children(n)
	case len(n.Data) == 2 && n.Data[0] == 'h' && n.Data != "hr":
		p.to.heading(int(n.Data[1]-'0'), textOf(n))
	case n.Data == "pre":
		p.to.lines(textOf(n))
	case n.Data == "ol", n.Data == "ul":
		p.list(n)
	case n.Data == "table" && !laysOut(n):
		var table grid
		p.table(n, &table)
		p.to.table(table.rows)
	default:
		p.children(n)
	}
}

func (p *pageReader) children(n *html.Node) {
	for child := range n.ChildNodes() {
		p.visit(child)
	}
}

func (p *pageReader) list(n *html.Node) {
	next := number(n, "start")
	for child := range n.ChildNodes() {
		if child.Type == html.ElementNode && child.Data == "li" {
			if p.marker = "- "; n.Data == "ol" {
				p.marker, next = strconv.Itoa(next)+". ", next+1
			}
		}
		p.visit(child)
	}
	p.marker = ""
}

func (p *pageReader) table(n *html.Node, table *grid) {
	for child := range n.ChildNodes() {
		switch {
		case child.Type != html.ElementNode, hidden(child):
		case child.Data == "td", child.Data == "th":
			table.addCell(textOf(child), number(child, "colspan"), number(child, "rowspan"))
		case child.Data == "caption":
			p.to.lines(oneLine(textOf(child)))
		case child.Data == "tr":
			table.newRow()
			fallthrough
		default:
			p.table(child, table)
		}
	}
}

// laysOut reports whether a table arranges a page, and is no table of data.
func laysOut(table *html.Node) bool {
	for n := range table.Descendants() {
		if n.Type == html.ElementNode && slices.Contains([]string{"table", "h1", "h2", "h3"}, n.Data) {
			return true
		}
	}
	return false
}

func (p *pageReader) endLine() {
	if p.to == nil {
		p.line.WriteString("\n")
		return
	}
	if text := oneLine(p.line.String()); text != "" {
		p.to.lines(p.marker + text)
		p.marker = ""
	}
	p.line.Reset()
}

func textOf(n *html.Node) string {
	var p pageReader
	p.children(n)
	return p.line.String()
}

func hidden(n *html.Node) bool {
	return slices.ContainsFunc(n.Attr, func(a html.Attribute) bool {
		return a.Key == "hidden" || a.Key == "style" && strings.Contains(strings.ReplaceAll(a.Val, " ", ""), "display:none")
	})
}

func attribute(n *html.Node, name string) string {
	for _, a := range n.Attr {
		if a.Key == name {
			return a.Val
		}
	}
	return ""
}

// number returns an attribute that counts from 1.
func number(n *html.Node, name string) int {
	value, _ := strconv.Atoi(attribute(n, name)) // absent, as a rule
	return max(value, 1)
}
