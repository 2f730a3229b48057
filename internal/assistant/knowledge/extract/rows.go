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
	var sheets []Sheet
	err := f.read(ctx, &builder{onTable: func(place Place, rows []row) {
		sheet := Sheet{Name: place.Sheet, Rows: make([]Row, len(rows))}
		for i, r := range rows {
			sheet.Rows[i] = Row{r.number, r.cells}
		}
		sheets = append(sheets, sheet)
	}})
	return sheets, err
}
