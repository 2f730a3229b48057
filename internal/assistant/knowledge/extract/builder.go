package extract

import (
	"fmt"
	"iter"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	// passageBytes is about 400 Chinese characters, or 200 English words.
	passageBytes     = 1200
	maxHeadingLength = 120
	headingLevels    = 9
)

// builder gathers what a reader finds into passages. None crosses a heading, a page or a sheet.
type builder struct {
	Content
	progress func(done, total int)
	// keepsTables has tables go to sheets, in place of their passages.
	keepsTables bool
	sheets      []Sheet

	place    Place
	headings [headingLevels]string
	// bare is the last heading, until something stands under it.
	bare  string
	text  strings.Builder
	bytes int
}

// full says that reading can stop, since the file will be refused.
func (b *builder) full() bool { return b.bytes > maxTextBytes }

func (b *builder) add(place Place, text string) {
	if b.bytes += len(text) + len(place.Heading); !b.full() {
		b.Passages, b.bare = append(b.Passages, Passage{place, text}), ""
	}
}

func (b *builder) flush() {
	if text := strings.TrimSpace(b.text.String()); text != "" {
		b.add(b.place, text)
	}
	b.text.Reset()
}

// finish ends a section. One that is only a heading is kept, since people also use headings for whole clauses.
func (b *builder) finish() {
	if b.flush(); b.bare != "" {
		b.add(b.place, b.bare)
	}
}

// moveTo begins a page, a sheet or another part that has no heading.
func (b *builder) moveTo(place Place) {
	b.finish()
	b.place, b.headings = place, [headingLevels]string{}
}

// heading begins a section. Levels count from 1.
func (b *builder) heading(level int, text string) {
	if text = oneLine(text); text == "" || utf8.RuneCountInString(text) > maxHeadingLength {
		b.lines(text)
		return
	}
	if b.flush(); slices.ContainsFunc(b.headings[level-1:], filled) {
		b.finish()
	}
	clear(b.headings[level-1:])
	b.headings[level-1], b.bare = text, text
	b.place.Heading = strings.Join(slices.DeleteFunc(slices.Clone(b.headings[:]), empty), " › ")
}

// lines adds text. A line is cut only if it is longer than a passage.
func (b *builder) lines(text string) {
	for line := range strings.Lines(text) {
		for piece := range pieces(strings.TrimRightFunc(line, unicode.IsSpace), passageBytes) {
			if b.text.Len()+len(piece) > passageBytes {
				b.flush()
			}
			b.text.WriteString(piece + "\n")
		}
	}
}

// pieces cuts text to a size, if it can after a sentence, and else between words or characters.
func pieces(text string, size int) iter.Seq[string] {
	return func(yield func(string) bool) {
		for len(text) > size {
			end := cutPoint(text, size)
			if !yield(text[:end]) {
				return
			}
			text = text[end:]
		}
		if text != "" {
			yield(text)
		}
	}
}

func cutPoint(text string, size int) int {
	for _, marks := range [][]string{{"。", "！", "？", "；", ". ", "! ", "? "}, {"，", "、", " "}} {
		end := 0
		for _, mark := range marks {
			end = max(end, strings.LastIndex(text[:size], mark)+len(mark))
		}
		if end > size/2 {
			return end
		}
	}
	for !utf8.RuneStart(text[size]) {
		size--
	}
	return size
}

// row is a row of a table. Its number is 0 outside a spreadsheet.
type row struct {
	number int
	cells  []string
}

const (
	// maxHeaderRows is how far down a header is looked for.
	maxHeaderRows = 10
	// maxRowBytes keeps a wide row whole, beside its header.
	maxRowBytes = 4 * passageBytes
)

// table adds rows, and begins each of their passages with the header. The
// first also has the text before the table, which tends to say what it is.
func (b *builder) table(rows []row) {
	if rows = tidy(rows); len(rows) == 0 {
		return
	} else if b.keepsTables {
		b.keep(rows)
		return
	}
	var header, body strings.Builder
	count := headerRows(rows)
	for _, r := range rows[:count] {
		header.WriteString(r.String() + "\n")
	}
	if count == len(rows) || header.Len() > maxRowBytes {
		header.Reset()
		count = 0
	}
	first, last := rows[count].number, 0
	flush := func() {
		place := b.place
		if last > first {
			place.Rows = fmt.Sprintf("%d-%d", first, last)
		} else if last > 0 {
			place.Rows = fmt.Sprint(last)
		}
		b.add(place, b.text.String()+header.String()+strings.TrimSuffix(body.String(), "\n"))
		b.text.Reset()
		body.Reset()
	}
	for _, r := range rows[count:] {
		for piece := range pieces(r.String(), maxRowBytes) {
			if body.Len() > 0 && body.Len()+len(piece) > passageBytes {
				flush()
				first = r.number
			}
			body.WriteString(piece + "\n")
			last = r.number
		}
	}
	flush()
}

// tidy puts each cell on one line, and drops empty rows and the empty columns on the left.
func tidy(rows []row) []row {
	rows = slices.DeleteFunc(rows, func(r row) bool {
		for i, cell := range r.cells {
			r.cells[i] = oneLine(cell)
		}
		return r.width() == 0
	})
	margin := maxColumns
	for _, r := range rows {
		margin = min(margin, slices.IndexFunc(r.cells, filled))
	}
	for i := range rows {
		rows[i].cells = rows[i].cells[margin:]
	}
	return rows
}

// headerRows counts the rows down to the first that fills most columns. Those above it are titles or groups of columns.
func headerRows(rows []row) int {
	top := rows[:min(len(rows), maxHeaderRows)]
	widest := slices.MaxFunc(top, func(a, b row) int { return a.width() - b.width() }).width()
	return 1 + slices.IndexFunc(top, func(r row) bool { return 4*r.width() > 3*widest })
}

func (r row) width() (count int) {
	for _, cell := range r.cells {
		if filled(cell) {
			count++
		}
	}
	return count
}

func (r row) String() string {
	var cells []string
	for _, cell := range r.cells {
		cells = append(cells, strings.ReplaceAll(cell, "|", `\|`))
	}
	for empty(cells[len(cells)-1]) {
		cells = cells[:len(cells)-1]
	}
	return "| " + strings.Join(cells, " | ") + " |"
}

func empty(text string) bool  { return text == "" }
func filled(text string) bool { return text != "" }

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }
