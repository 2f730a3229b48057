package roster

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/countersign/countersign/internal/assistant/knowledge/extract"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/gate/catalog"
	"github.com/countersign/countersign/internal/identity"
)

const (
	// maxTitleRows is how far down the header is looked for.
	maxTitleRows = 10
	maxRows      = 50_000
	// cleared in a cell removes a value, where a blank one keeps it.
	cleared = "-"
)

// The columns that are no identity. The space keeps them apart from connections' codes.
const (
	loginColumn   = " login"
	nameColumn    = " name"
	managerColumn = " manager"
)

var headings = map[string][]string{
	loginColumn:   {"login", "username", "user name", "account", "登录名", "账号", "帐号", "用户名"},
	nameColumn:    {"name", "姓名"},
	managerColumn: {"manager", "reports to", "上级", "直属上级", "主管"},
}

// totals are what a report has in the first column of its last row.
var totals = []string{"total", "totals", "sum", "合计", "总计", "小计"}

// line is one member's row, by column. Blank cells are left out.
type line struct {
	number int
	login  string
	cells  map[string]string
}

type reading struct {
	file        string
	connections []*catalog.Connection
	known       map[string]string
	problems    *fault.Problems
}

// lines reads every sheet that has a login column.
func (r reading) lines(sheets []extract.Sheet) (lines []line) {
	found := false
	for _, sheet := range sheets {
		at := slices.IndexFunc(sheet.Rows[:min(len(sheet.Rows), maxTitleRows)], func(row extract.Row) bool {
			return slices.ContainsFunc(row.Cells, func(cell string) bool { return r.column(cell) == loginColumn })
		})
		if at < 0 {
			if len(sheets) > 1 {
				r.problems.Warnf(r.file, 0, "the sheet %s has no login column, and is left out", sheet.Name)
			}
			continue
		}
		if found = true; len(lines)+len(sheet.Rows) > maxRows {
			r.problems.Errorf(r.file, 0, "there are more than %d rows; split the file", maxRows)
			return nil
		}
		columns := r.columns(sheet.Rows[at])
		for _, row := range sheet.Rows[at+1:] {
			if l, ok := r.line(columns, row); ok {
				lines = append(lines, l)
			}
		}
	}
	if !found {
		r.problems.Errorf(r.file, 0, "no column is headed login or 登录名")
	}
	return lines
}

func (r reading) columns(header extract.Row) []string {
	columns := make([]string, len(header.Cells))
	for i, heading := range header.Cells {
		switch column := r.column(heading); {
		case column != "" && slices.Contains(columns, column):
			r.problems.Errorf(r.file, header.Number, "two columns mean %s; remove one", strings.TrimSpace(column))
		case column == "" && heading != "":
			r.problems.Warnf(r.file, header.Number, "the column %.100q is not login, name, manager or a connection, and is left out", heading)
		default:
			columns[i] = column
		}
	}
	return columns
}

// column returns what a heading means: one of our columns, a key of a member's identities, or nothing.
func (r reading) column(heading string) string {
	heading = strings.TrimSpace(norm.NFKC.String(heading))
	for column, words := range headings {
		if slices.Contains(words, strings.ToLower(heading)) {
			return column
		}
	}
	for _, byCode := range []bool{true, false} {
		for _, c := range r.connections {
			name := c.Code
			if !byCode {
				name = norm.NFKC.String(c.Name)
			}
			switch rest := heading[min(len(name), len(heading)):]; {
			case !strings.EqualFold(name, heading[:len(heading)-len(rest)]):
			case rest == "" || folded(rest) == ".id":
				return c.Code
			case len(rest) > 1 && rest[0] == '.':
				return cmp.Or(r.known[folded(c.Code+rest)], c.Code+"."+strings.TrimSpace(rest[1:]))
			}
		}
	}
	return ""
}

// folded makes one of salesNo, SALESNO and Sales No.
func folded(key string) string { return strings.ToLower(spacing.Replace(key)) }

var (
	spacing = strings.NewReplacer(" ", "", "_", "", "-", "")
	// mangled finds what a spreadsheet leaves of a long number, or of a failed formula.
	mangled = regexp.MustCompile(`^\d(\.\d+)?[eE]\+\d+$|^#[A-Z/0]+[!?]?$`)
	// formatted finds a whole number that is shown as an amount: 1,042, 1.042 or 1042.0. Identities compare as text.
	formatted = regexp.MustCompile(`^[1-9]\d{0,2}([,. '’]\d{3})+([.,]0+)?$|^[1-9]\d*[.,]0+$`)
	// asText finds the two ways in which people and exports keep a spreadsheet from taking a cell for a number.
	asText = regexp.MustCompile(`^(?:="(.+)"|'(\d[^']*))$`)
	// fullWidth finds a code that was typed without leaving a Chinese input method.
	fullWidth = regexp.MustCompile(`^[\w０-９Ａ-Ｚａ-ｚ－＿.-]+$`)
)

// valueOf returns what a cell stands for.
func valueOf(column, cell string) (string, error) {
	if fullWidth.MatchString(cell) {
		cell = norm.NFKC.String(cell)
	}
	switch text := asText.FindStringSubmatch(cell); {
	case text != nil:
		return text[1] + text[2], nil
	case mangled.MatchString(cell):
		return "", fmt.Errorf("%.100s is what a spreadsheet leaves of a long number or a failed formula; enter it as text", cell)
	case column != nameColumn && formatted.MatchString(cell):
		return "", fmt.Errorf("%.100s looks like a number in a spreadsheet's format; give its plain digits or, if it is meant as it stands, put ' before it", cell)
	}
	return cell, nil
}

func (r reading) line(columns []string, row extract.Row) (line, bool) {
	l := line{number: row.Number, cells: map[string]string{}}
	for i, cell := range row.Cells {
		switch {
		case cell == "":
		case i >= len(columns):
			r.problems.Errorf(r.file, row.Number, "the row has more cells than the header; quote any that hold the separator")
			return l, false
		case columns[i] != "":
			var err error
			if l.cells[columns[i]], err = valueOf(columns[i], cell); err != nil {
				r.problems.Errorf(r.file, row.Number, "%v", err)
				return l, false
			}
		}
	}
	if r.column(l.cells[loginColumn]) == loginColumn { // the header again, as on a printed page
		return l, false
	}
	if l.login = identity.NormalLogin(l.cells[loginColumn]); l.login == "" && len(l.cells) > 0 {
		r.problems.Warnf(r.file, row.Number, "the row has no login, and is left out")
	}
	delete(l.cells, loginColumn)
	return l, l.login != ""
}
