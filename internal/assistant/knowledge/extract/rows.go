package extract

import (
	"context"
	"path"
	"slices"
	"strings"
)

// Sheet is the cells of a CSV file, or of one sheet of a workbook.
type Sheet struct {
	Name string
	Rows []Row
}

// Row is a row that is not empty, with its number in the spreadsheet.
type Row struct {
	Number int
	Cells  []string
}

// Sheets returns a spreadsheet's visible sheets, each cell on one line.
func (f File) Sheets(ctx context.Context) ([]Sheet, error) {
	if !slices.Contains([]string{".csv", ".tsv", ".xlsx"}, strings.ToLower(path.Ext(f.Name))) {
		return nil, f.named(ErrType.New("only CSV and xlsx files are read here; save it as one of those"))
	}
	found, err := job{File: f, Tables: true}.do(ctx, nil)
	return found.Sheets, err
}

func (b *builder) keep(rows []row) {
	sheet := Sheet{Name: b.place.Sheet, Rows: make([]Row, len(rows))}
	for i, r := range rows {
		sheet.Rows[i] = Row{r.number, r.cells}
		for _, cell := range r.cells {
			b.bytes += len(cell)
		}
	}
	b.sheets = append(b.sheets, sheet)
}
