package extract

import (
	"bytes"
	"cmp"
	"context"
	"encoding/csv"
	"errors"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/xuri/excelize/v2"
	"golang.org/x/text/transform"
)

// maxCells bounds a sheet, in which one far cell implies all those before it.
const maxCells = 4 << 20

func errCells() error { return ErrTooLarge.New("a sheet has more than %d cells; split it", maxCells) }

func readCSV(_ context.Context, data []byte, to *builder) error {
	text, err := decode(data, transform.Nop)
	if err != nil {
		return err
	}
	separator := separatorOf(text)
	if first, rest, _ := strings.Cut(text, "\n"); len(first) == len("sep=;") && strings.HasPrefix(first, "sep=") {
		text, separator = rest, rune(first[len(first)-1])
	}
	rows, err := records(text, separator)
	to.table(rows)
	return err
}

func csvReader(text string, separator rune) *csv.Reader {
	reader := csv.NewReader(strings.NewReader(text))
	reader.Comma, reader.FieldsPerRecord, reader.TrimLeadingSpace = separator, -1, separator != '\t'
	return reader
}

func records(text string, separator rune) (rows []row, err error) {
	reader := csvReader(text, separator)
	reader.LazyQuotes = true // as in 5" pipe
	for cells, inner := 0, 0; cells <= maxCells; {
		start := reader.InputOffset()
		record, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return rows, nil
		} else if err != nil {
			return nil, err
		}
		// A spreadsheet counts empty lines as rows, but not the lines within a cell.
		line, _ := reader.FieldPos(0)
		number, within := line-inner, strings.Count(strings.Join(record, ""), "\n")
		if within > 0 {
			if _, err := csvReader(text[start:reader.InputOffset()], separator).Read(); errors.Is(err, csv.ErrQuote) {
				return rows, ErrBroken.New(`row %d has a quotation mark (") that is not closed, which would take the rows after it into one cell`, number)
			}
		}
		rows, cells, inner = append(rows, row{number, record}), cells+len(record), inner+within
	}
	return nil, errCells()
}

// separatorOf returns the separator under which most of the first rows have one width.
func separatorOf(text string) rune {
	const sampleBytes = 32 << 10
	best, most := ',', 0
	for _, separator := range "\t;,|" { // where two fit, commas are those of numbers
		rows, _ := records(text[:min(len(text), sampleBytes)], separator)
		widths := map[int]int{}
		for _, r := range rows {
			if widths[len(r.cells)]++; len(r.cells) > 1 && widths[len(r.cells)] > most {
				best, most = separator, widths[len(r.cells)]
			}
		}
	}
	return best
}

func readXlsx(ctx context.Context, data []byte, to *builder) error {
	if _, err := openOffice(data); err != nil {
		return err
	}
	// With equal limits, nothing is unpacked to a temporary file.
	book, err := excelize.OpenReader(bytes.NewReader(data), excelize.Options{UnzipSizeLimit: maxExpandedBytes, UnzipXMLSizeLimit: maxExpandedBytes,
		ShortDatePattern: "yyyy-mm-dd", CultureInfo: excelize.CultureNameZhCN})
	if err != nil {
		return err
	}
	defer book.Close() //nolint:errcheck // it was only read
	for _, sheet := range book.GetSheetList() {
		if visible, _ := book.GetSheetVisible(sheet); !visible || to.full() {
			continue
		}
		rows, err := sheetRows(ctx, book, sheet)
		if err != nil {
			return err
		}
		if err := fillMerged(book, sheet, rows); err != nil {
			return err
		}
		if to.keepsTables {
			markRounded(book, sheet, rows)
		}
		to.moveTo(Place{Sheet: sheet})
		to.table(rows)
	}
	return nil
}

// sheetRows reads a sheet twice over, as it is shown and as it is stored.
func sheetRows(ctx context.Context, book *excelize.File, sheet string) (rows []row, err error) {
	shown, err := book.Rows(sheet)
	stored, storedErr := book.Rows(sheet)
	if err := cmp.Or(err, storedErr); err != nil {
		return nil, err
	}
	for count := 0; shown.Next() && stored.Next(); {
		cells, err := shown.Columns()
		values, storedErr := stored.Columns(excelize.Options{RawCellValue: true})
		if err := cmp.Or(err, storedErr, ctx.Err()); err != nil {
			return nil, err
		}
		if count += len(values); count > maxCells {
			return nil, errCells()
		}
		for i := range min(len(cells), len(values)) {
			cells[i] = withAllDigits(cells[i], values[i])
		}
		rows = append(rows, row{len(rows) + 1, cells})
	}
	return rows, cmp.Or(shown.Error(), shown.Close(), stored.Close())
}

// withAllDigits returns a cell as it is shown, unless that is a plain number which has lost digits.
func withAllDigits(shown, stored string) string {
	value, err := strconv.ParseFloat(stored, 64)
	if err != nil || shown == stored {
		return shown
	}
	if strings.ContainsAny(stored, ".eE") {
		// Past a spreadsheet's 15 digits there is only the noise of binary fractions.
		value, _ = strconv.ParseFloat(strconv.FormatFloat(value, 'g', 15, 64), 64)
		stored = strconv.FormatFloat(value, 'f', -1, 64)
	}
	plain := strings.TrimSpace(strings.ReplaceAll(shown, ",", ""))
	if seen, err := strconv.ParseFloat(plain, 64); err == nil && (seen != value || strings.ContainsAny(plain, "eE") || len(stored) > 15) {
		return stored
	}
	return shown
}

// rounded finds a number with nothing but zeros past the 15 digits that a spreadsheet keeps.
var rounded = regexp.MustCompile(`^[1-9]\d{14}0+$`)

// markRounded gives such a number its exponent back, unless its cell is text: those zeros may have been any digits.
func markRounded(book *excelize.File, sheet string, rows []row) {
	for _, r := range rows {
		for i, cell := range r.cells {
			if !rounded.MatchString(cell) {
				continue
			}
			name, _ := excelize.CoordinatesToCellName(i+1, r.number) // it was read from there
			if kind, _ := book.GetCellType(sheet, name); kind == excelize.CellTypeUnset || kind == excelize.CellTypeNumber {
				r.cells[i] = cell[:1] + "." + cell[1:15] + "E+" + strconv.Itoa(len(cell)-1)
			}
		}
	}
}

// fillMerged repeats a merged cell in each of its rows.
func fillMerged(book *excelize.File, sheet string, rows []row) error {
	merged, err := book.GetMergeCells(sheet, true)
	for _, area := range merged {
		column, top, _ := excelize.CellNameToCoordinates(area.GetStartAxis())
		_, bottom, _ := excelize.CellNameToCoordinates(area.GetEndAxis())
		if top < 1 || top > len(rows) || column > min(len(rows[top-1].cells), maxColumns) {
			continue
		}
		for i := top; i < min(bottom, len(rows)); i++ {
			if rows[i].width() > 0 {
				rows[i].cells = slices.Concat(rows[i].cells, make([]string, max(column-len(rows[i].cells), 0)))
				rows[i].cells[column-1] = rows[top-1].cells[column-1]
			}
		}
	}
	return err
}
