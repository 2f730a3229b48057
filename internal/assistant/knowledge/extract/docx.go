package extract

import (
	"archive/zip"
	"bytes"
	"cmp"
	"context"
	"encoding/xml"
	"errors"
	"io"
	"io/fs"
	"strconv"
	"strings"
)

// compoundFile begins the old Office formats, and the new ones once they are encrypted.
var compoundFile = []byte("\xd0\xcf\x11\xe0")

// openOffice opens a docx or xlsx. The archive's reader holds each part to the size that it declares.
func openOffice(data []byte) (*zip.Reader, error) {
	if bytes.HasPrefix(data, compoundFile) {
		if bytes.Contains(data, []byte("E\x00n\x00c\x00r\x00y\x00p\x00t\x00e\x00d\x00P\x00")) {
			return nil, errEncrypted()
		}
		return nil, ErrType.New("the file is in the old doc or xls format; save it as docx or xlsx")
	}
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return nil, err
	}
	left := uint64(maxExpandedBytes)
	for _, part := range archive.File {
		if part.UncompressedSize64 > left {
			return nil, ErrTooLarge.New("the file unpacks to more than %d MiB; split it", maxExpandedBytes>>20)
		}
		left -= part.UncompressedSize64
	}
	return archive, nil
}

func readDocx(_ context.Context, data []byte, to *builder) error {
	archive, err := openOffice(data)
	if err != nil {
		return err
	}
	levels, err := styleLevels(archive)
	if err != nil {
		return err
	}
	for i, name := range []string{"word/document.xml", "word/footnotes.xml", "word/endnotes.xml"} {
		part, err := fs.ReadFile(archive, name)
		if err == nil {
			to.moveTo(Place{})
			err = (&wordReader{to: to, levels: levels}).read(xml.NewDecoder(bytes.NewReader(part)))
		}
		if err != nil && (i == 0 || !errors.Is(err, fs.ErrNotExist)) {
			return err
		}
	}
	return nil
}

// styleLevels returns the level of each style that makes a heading. Its id says nothing: in Chinese Word it is "1".
func styleLevels(archive *zip.Reader) (map[string]int, error) {
	type value struct {
		Val string `xml:"val,attr"`
	}
	var sheet struct {
		Styles []struct {
			ID      string `xml:"styleId,attr"`
			Name    value  `xml:"name"`
			Outline value  `xml:"pPr>outlineLvl"`
		} `xml:"style"`
	}
	levels := map[string]int{}
	part, err := fs.ReadFile(archive, "word/styles.xml")
	if errors.Is(err, fs.ErrNotExist) {
		return levels, nil
	}
	err = cmp.Or(err, xml.Unmarshal(part, &sheet))
	for _, style := range sheet.Styles {
		named, _ := strconv.Atoi(strings.TrimPrefix(strings.ToLower(style.Name.Val), "heading ")) // 0 for other styles
		levels[style.ID] = cmp.Or(outlineLevel(style.Outline.Val), named)
	}
	return levels, err
}

func outlineLevel(value string) int {
	level, err := strconv.Atoi(value)
	if err != nil {
		return 0
	}
	return level + 1
}

// wordReader reads a document as it is with its tracked changes accepted.
type wordReader struct {
	to     *builder
	levels map[string]int

	// text is the open paragraph or, in a table, the open cell. An inner table is part of its cell.
	text  strings.Builder
	level int
	// inText says that characters are the document's, and no field code.
	inText bool

	depth     int
	table     *grid
	columns   int
	continued bool
}

func (w *wordReader) read(decoder *xml.Decoder) error {
	for {
		token, err := decoder.Token()
		switch token := token.(type) {
		case xml.StartElement:
			switch token.Name.Local {
			case "Fallback", "del", "moveFrom", "pPrChange", "tcPrChange":
				err = decoder.Skip()
			default:
				w.start(token)
			}
		case xml.EndElement:
			w.end(token.Name.Local)
		case xml.CharData:
			if w.inText {
				w.text.Write(token)
			}
		}
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

func (w *wordReader) start(element xml.StartElement) {
	var value string
	for _, a := range element.Attr {
		if a.Name.Local == "val" {
			value = a.Value
		}
	}
	switch name := element.Name.Local; {
	case name == "t":
		w.inText = true
	case name == "tab" && value == "": // with a value it defines a tab stop
		w.text.WriteString("\t")
	case name == "br", name == "cr":
		w.text.WriteString("\n")
	case name == "noBreakHyphen":
		w.text.WriteString("-")
	case name == "pStyle":
		w.level = w.levels[value]
	case name == "outlineLvl":
		w.level = outlineLevel(value)
	case name == "tbl":
		if w.depth++; w.depth == 1 {
			w.table = &grid{}
		}
	case w.depth != 1:
	case name == "tr":
		w.table.newRow()
	case name == "gridBefore":
		skipped, _ := strconv.Atoi(value)
		w.table.addCell("", skipped, 1)
	case name == "gridSpan":
		w.columns, _ = strconv.Atoi(value)
	case name == "vMerge":
		w.continued = value != "restart"
	}
}

func (w *wordReader) end(name string) {
	switch {
	case name == "t":
		w.inText = false
	case name == "p" && w.depth > 0:
		w.text.WriteString("\n")
		w.level = 0
	case name == "p":
		if w.level >= 1 && w.level <= headingLevels {
			w.to.heading(w.level, w.text.String())
		} else {
			w.to.lines(w.text.String())
		}
		w.text.Reset()
		w.level = 0
	case name == "tc" && w.depth == 1:
		text := w.text.String()
		if w.continued {
			text = w.table.above()
		}
		w.table.addCell(text, w.columns, 1)
		w.text.Reset()
		w.columns, w.continued = 1, false
	case name == "tbl":
		if w.depth--; w.depth == 0 {
			w.to.table(w.table.rows)
		}
	}
}
