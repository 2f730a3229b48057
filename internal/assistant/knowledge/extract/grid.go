package extract

// maxColumns bounds a table of a page or a document, whose cells can claim any span.
const maxColumns = 256

// grid lays out a table whose cells span rows and columns. A cell's text stands
// in each row that it spans, so that a row can be read without those above it.
type grid struct {
	rows []row
	// spans holds, by column, what comes down from the rows above.
	spans [maxColumns]struct {
		text    string
		lastRow int
	}
}

func (g *grid) newRow() {
	g.rows = append(g.rows, row{})
	g.fillSpans()
}

func (g *grid) addCell(text string, columns, rows int) {
	if g.rows == nil {
		g.newRow()
	}
	cells := &g.rows[len(g.rows)-1].cells
	for i := 0; i == 0 || i < columns && len(*cells) < maxColumns; i++ {
		if column := len(*cells); column < maxColumns {
			g.spans[column].text, g.spans[column].lastRow = text, len(g.rows)+rows-1
		}
		*cells, text = append(*cells, text), ""
	}
	g.fillSpans()
}

func (g *grid) fillSpans() {
	cells := &g.rows[len(g.rows)-1].cells
	for len(*cells) < maxColumns && g.spans[len(*cells)].lastRow >= len(g.rows) {
		*cells = append(*cells, g.spans[len(*cells)].text)
	}
}

// above returns the text of the cell over the next one.
func (g *grid) above() string {
	if len(g.rows) == 0 {
		return ""
	}
	return g.spans[min(len(g.rows[len(g.rows)-1].cells), maxColumns-1)].text
}
