package feedback

import (
	"bytes"
	"context"
	"encoding/csv"
	"regexp"
	"strings"
	"time"
	"unicode/utf16"

	"github.com/xuri/excelize/v2"

	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/identity"
)

// maxExported keeps a file within what a spreadsheet opens readily.
const maxExported = 50_000

// Export says what file to make.
type Export struct {
	// Format is "xlsx" or "csv", and Language, that of the headings, "zh" or "en".
	Format, Language string
	// Agent keeps to one agent's answers.
	Agent string
}

var headings = map[string][]string{
	"en": {"Time", "Member", "Agent", "Question", "Answer", "Note", "Capabilities", "Turn"},
	"zh": {"时间", "成员", "智能体", "问题", "回答", "说明", "能力", "轮次"},
}

var columnWidths = []float64{20, 14, 14, 40, 70, 40, 28, 36}

// Export returns the marks as a file, once that is on record.
func (b *Box) Export(ctx context.Context, caller identity.Caller, export Export) ([]byte, error) {
	marks, err := b.List(ctx, Filter{Agent: export.Agent, Limit: maxExported + 1})
	if err != nil {
		return nil, err
	} else if len(marks) > maxExported {
		return nil, fault.TooLarge.New("an export holds at most %d answers; choose one agent, or remove old ones", maxExported)
	}
	rows, zone := [][]string{headings[export.Language]}, b.Catalog.Now().Zone
	for _, m := range marks {
		rows = append(rows, []string{m.At.In(zone).Format(time.DateTime), m.MemberName, m.Agent, m.Question, m.Answer, m.Note, strings.Join(m.Capabilities, ", "), m.Turn})
	}
	write := writeWorkbook
	if export.Format == "csv" {
		write = writeCSV
	}
	file, err := write(rows)
	if err != nil {
		return nil, err
	}
	return file, b.Log.Append(audit.Entry{Actor: caller.Actor(), Action: "feedback.export", Subject: export.Agent,
		Detail: map[string]any{"format": export.Format, "answers": len(marks)}})
}

// notText matches what a spreadsheet would run as a formula, or read as a number or a date.
var notText = regexp.MustCompile(`^[\s\p{Z}]*([=+\-@＝＋－＠]|\d[\d\s.,:/%eE+-]*$)`)

// formulaInside matches where a spreadsheet that splits at semicolons or tabs, and so
// ignores the quotes, would find a cell that begins as a formula does.
var formulaInside = regexp.MustCompile(`([;\t\r\n]"*)([=@]|[+-]\S)`)

func writeCSV(rows [][]string) ([]byte, error) {
	for _, row := range rows[1:] {
		for i := 1; i < len(row); i++ { // the time is ours
			if row[i] = formulaInside.ReplaceAllString(row[i], "$1'$2"); notText.MatchString(row[i]) {
				row[i] = "'" + row[i]
			}
		}
	}
	file := bytes.NewBufferString("\ufeff") // without it, Excel reads the system's code page
	writer := csv.NewWriter(file)
	writer.UseCRLF = true
	err := writer.WriteAll(rows)
	return file.Bytes(), err
}

func writeWorkbook(rows [][]string) ([]byte, error) {
	book := excelize.NewFile()
	defer book.Close() //nolint:errcheck // it only removes temporary files
	const asText = 49  // so that a cell stays text when it is edited
	style, err := book.NewStyle(&excelize.Style{NumFmt: asText, Alignment: &excelize.Alignment{WrapText: true, Vertical: "top"}})
	if err != nil {
		return nil, err
	}
	sheet, err := book.NewStreamWriter(book.GetSheetName(0))
	if err != nil {
		return nil, err
	}
	for i, width := range columnWidths {
		if err := sheet.SetColWidth(i+1, i+1, width); err != nil {
			return nil, err
		}
	}
	for i, row := range rows {
		cells := make([]any, len(row))
		for j, text := range row {
			cells[j] = excelize.Cell{StyleID: style, Value: fitCell(text)}
		}
		first, _ := excelize.CoordinatesToCellName(1, i+1) // within the sheet, by maxExported
		if err := sheet.SetRow(first, cells); err != nil {
			return nil, err
		}
	}
	if err := sheet.Flush(); err != nil {
		return nil, err
	}
	file, err := book.WriteToBuffer()
	if err != nil {
		return nil, err
	}
	return file.Bytes(), nil
}

// fitCell shows where a text is longer than a cell can be.
func fitCell(text string) string {
	units := utf16.Encode([]rune(text))
	if len(units) <= excelize.TotalCellChars {
		return text
	}
	return string(utf16.Decode(units[:excelize.TotalCellChars-1])) + "…"
}
