package extract_test

import (
	"archive/zip"
	"bytes"
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/xuri/excelize/v2"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/unicode"

	"github.com/countersign/countersign/internal/assistant/knowledge/extract"
	"github.com/countersign/countersign/internal/fault"
)

func read(t *testing.T, name, data string) extract.Content {
	t.Helper()
	content, err := extract.File{Name: name, Data: []byte(data)}.Read(t.Context(), nil)
	if err != nil {
		t.Fatal(err)
	}
	return content
}

// expect compares passages, each as its place, a colon and its text.
func expect(t *testing.T, name, data string, want ...string) {
	t.Helper()
	var got []string
	for _, p := range read(t, name, data).Passages {
		got = append(got, p.Heading+p.Sheet+p.Rows+strings.TrimPrefix(fmt.Sprint(p.Page), "0")+": "+p.Text)
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", name, diff)
	}
}

func encoded(as encoding.Encoding, text string) string {
	text, _ = as.NewEncoder().String(text)
	return text
}

func zipped(parts map[string]string) string {
	var file bytes.Buffer
	archive := zip.NewWriter(&file)
	for name, text := range parts {
		part, _ := archive.Create(name)
		_, _ = part.Write([]byte(text))
	}
	_ = archive.Close()
	return file.String()
}

func workbook(fill func(*excelize.File), options ...excelize.Options) string {
	var file bytes.Buffer
	book := excelize.NewFile()
	fill(book)
	_ = book.Write(&file, options...)
	return file.String()
}

// pdf has a page for each content stream. Its one font is a Chinese one that is not embedded.
func pdf(trailer string, pages ...string) string {
	objects := []string{"<</Type/Catalog/Pages 2 0 R>>", "",
		"<</Type/Font/Subtype/Type0/BaseFont/STSong-Light/Encoding/UniGB-UCS2-H/DescendantFonts[<</Type/Font/Subtype/CIDFontType0/BaseFont/STSong-Light" +
			"/CIDSystemInfo<</Registry(Adobe)/Ordering(GB1)/Supplement 4>>>>]>>"}
	var kids, file, offsets strings.Builder
	for _, page := range pages {
		fmt.Fprintf(&kids, "%d 0 R ", len(objects)+1)
		objects = append(objects, fmt.Sprintf("<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Resources<</Font<</F 3 0 R>>>>/Contents %d 0 R>>", len(objects)+2),
			fmt.Sprintf("<</Length %d>>\nstream\n%s\nendstream", len(page), page))
	}
	objects[1] = fmt.Sprintf("<</Type/Pages/Kids[%s]/Count %d>>", &kids, len(pages))
	file.WriteString("%PDF-1.4\n")
	for i, object := range objects {
		fmt.Fprintf(&offsets, "%010d 00000 n \n", file.Len())
		fmt.Fprintf(&file, "%d 0 obj\n%s\nendobj\n", i+1, object)
	}
	return fmt.Sprintf("%sxref\n0 %d\n0000000000 65535 f \n%strailer\n<</Size %[2]d/Root 1 0 R%[4]s>>\nstartxref\n%d\n%%%%EOF\n",
		&file, len(objects)+1, &offsets, trailer, file.Len())
}

func printed(text string) string {
	return fmt.Sprintf("BT /F 12 Tf 50 700 Td <%x> Tj ET", encoded(unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM), text))
}

const picture = "50 50 400 600 re f"

func TestMarkdownKeepsHeadingsListsAndTablesHoweverItWasSaved(t *testing.T) {
	t.Parallel()
	const text = "# 制度\n## 差旅\n每晚 **550.00** 元。\n\n3. 申请\n4. 报销\n\n| 城市 | 限额 |\n|---|---|\n| 北京 | 550.00 |\n\n## 不得拆单\n## 餐费\n```\na  <b>\n```\n"
	for _, saved := range []string{text, strings.ReplaceAll(text, "# ", "#\u00a0"), "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n"), encoded(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), text)} {
		expect(t, "制度.MD", saved, "制度 › 差旅: 每晚 550.00 元。\n3. 申请\n4. 报销\n| 城市 | 限额 |\n| 北京 | 550.00 |",
			"制度 › 不得拆单: 不得拆单", "制度 › 餐费: a  <b>")
	}
}

func TestHTMLGivesWhatAReaderSees(t *testing.T) {
	t.Parallel()
	const page = `<meta charset="gbk"><title>t</title><script>alert(1)</script><nav>首页</nav><h1>标准</h1><p>限额<del>500</del><b>550</b> 元<p hidden>旧</p>
		<table><tr><th>地区<th colspan=2>城市<th>限额<tr><td rowspan=2>华东<td>上海<td>浦东<td>550<tr><td>杭州<td><td>420</table>`
	for _, saved := range []string{page, encoded(simplifiedchinese.GBK, page)} {
		expect(t, "a.html", saved, "标准: 限额~~500~~550 元\n| 地区 | 城市 |  | 限额 |\n| 华东 | 上海 | 浦东 | 550 |\n| 华东 | 杭州 |  | 420 |")
	}
}

func TestDocxIsReadWithItsChangesAccepted(t *testing.T) {
	t.Parallel()
	cell := func(properties, text string) string {
		return "<w:tc><w:tcPr>" + properties + "</w:tcPr><w:p><w:r><w:t>" + text + "</w:t></w:r></w:p></w:tc>"
	}
	expect(t, "a.docx", zipped(map[string]string{
		"word/styles.xml": `<w:styles xmlns:w="w"><w:style w:styleId="1"><w:name w:val="heading 1"/></w:style></w:styles>`,
		"word/document.xml": `<w:document xmlns:w="w"><w:body><w:p><w:pPr><w:pStyle w:val="1"/></w:pPr><w:r><w:t>住宿</w:t></w:r></w:p>
			<w:p><w:r><w:t>每晚</w:t></w:r><w:del><w:r><w:delText>500</w:delText></w:r></w:del><w:ins><w:r><w:t>550</w:t></w:r></w:ins><w:r><w:instrText>PAGE</w:instrText></w:r></w:p>
			<w:tbl><w:tr>` + cell("", "地区") + cell("", "城市") + `</w:tr><w:tr>` + cell(`<w:vMerge w:val="restart"/>`, "华东") + cell("", "上海") +
			`</w:tr><w:tr>` + cell("<w:vMerge/>", "") + cell("", "杭州") + `</w:tr></w:tbl></w:body></w:document>`,
	}), "住宿: 每晚550\n| 地区 | 城市 |\n| 华东 | 上海 |\n| 华东 | 杭州 |")
}

func TestCSVReadsAlikeWithAnySeparator(t *testing.T) {
	t.Parallel()
	for _, saved := range []string{
		"id,金额\n9007199254740993,\"1,200.50\"\n007,0.10\n",
		"\ufeffid;金额\r\n9007199254740993;1,200.50\r\n007;0.10\r\n;\r\n",
		"sep=;\nid;金额\n9007199254740993;1,200.50\n007;0.10",
		"id\t金额\t\n9007199254740993\t1,200.50\t\n007\t0.10\t\n",
	} {
		expect(t, "a.csv", saved, "2-3: | id | 金额 |\n| 9007199254740993 | 1,200.50 |\n| 007 | 0.10 |")
	}
}

func TestExactCellsKeepTheirDigits(t *testing.T) {
	t.Parallel()
	expect(t, "a.xlsx", workbook(func(book *excelize.File) {
		_ = book.SetSheetRow("Sheet1", "B2", &[]any{"id", "amount", "rate", "day", "group"})
		_ = book.SetSheetRow("Sheet1", "B3", &[]any{int64(9007199254740993), 292, 7.1234, time.Date(2026, 3, 4, 0, 0, 0, 0, time.UTC), "A"})
		_ = book.SetSheetRow("Sheet1", "B4", &[]any{"007", 0.30000000000000004, 1e-7})
		_ = book.MergeCell("Sheet1", "F3", "F4")
		twoPlaces, _ := book.NewStyle(&excelize.Style{NumFmt: 2})
		date, _ := book.NewStyle(&excelize.Style{NumFmt: 14})
		_ = book.SetCellStyle("Sheet1", "C3", "D4", twoPlaces)
		_ = book.SetCellStyle("Sheet1", "E3", "E3", date)
		_, _ = book.NewSheet("hidden")
		_ = book.SetCellValue("hidden", "A1", "secret")
		_ = book.SetSheetVisible("hidden", false)
	}), "Sheet13-4: | id | amount | rate | day | group |\n| 9007199254740993 | 292.00 | 7.1234 | 2026-03-04 | A |\n| 007 | 0.30 | 0.0000001 |  | A |")
}

func TestEveryPassageOfATableHasItsHeader(t *testing.T) {
	t.Parallel()
	var table, rows strings.Builder
	for i := range 500 {
		fmt.Fprintf(&table, "P%d,%d.50,box\n", i, i)
	}
	passages := read(t, "a.csv", "Prices,2026\n\npart,price,unit\n"+table.String()).Passages
	for _, p := range passages {
		body, ok := strings.CutPrefix(p.Text, "| Prices | 2026 |\n| part | price | unit |\n")
		if rows.WriteString(body + "\n"); !ok {
			t.Fatalf("no header in %q", p.Text)
		}
	}
	got := strings.NewReplacer(" | ", ",", "| ", "", " |", "").Replace(rows.String())
	if len(passages) < 5 || got != table.String() || !strings.HasSuffix(passages[len(passages)-1].Rows, "-503") {
		t.Errorf("got %v", passages)
	}
}

func TestLongTextIsCutBetweenSentencesAndLosesNothing(t *testing.T) {
	t.Parallel()
	for _, unit := range []string{"报销须在三十天内提交。", "字"} {
		text, joined := strings.Repeat(unit, 2000), ""
		for _, p := range read(t, "a.txt", text).Passages {
			if joined += p.Text; len(p.Text) > 1200 || !strings.HasSuffix(p.Text, unit) {
				t.Fatalf("cut as %q", p.Text)
			}
		}
		if joined != text {
			t.Errorf("%d bytes of %d are left", len(joined), len(text))
		}
	}
}

func TestPDFGivesChineseByPageAndCountsPagesWithoutText(t *testing.T) {
	t.Parallel()
	file := pdf("", printed("差旅费用报销制度"), picture, printed("每晚限额五百元"))
	expect(t, "a.pdf", file, "1: 差旅费用报销制度", "3: 每晚限额五百元")
	if unread := read(t, "a.pdf", file).UnreadPages; unread != 1 {
		t.Errorf("%d pages are said to be unread", unread)
	}

	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	if _, err := (extract.File{Name: "a.pdf", Data: []byte(file)}).Read(ctx, func(int, int) { stop() }); !errors.Is(err, context.Canceled) {
		t.Errorf("reading that was stopped gave %v", err)
	}
}

func TestAFileThatCannotBeReadNamesTheCause(t *testing.T) {
	t.Parallel()
	key := "<" + strings.Repeat("ab", 32) + ">"
	for _, test := range []struct {
		name, data string
		want       *fault.Code
	}{
		{"slides.pptx", "x", extract.ErrType},
		{"old.docx", "\xd0\xcf\x11\xe0", extract.ErrType},
		{"blank.md", " \n\n", extract.ErrEmpty},
		{"gbk.csv", encoded(simplifiedchinese.GBK, "城市,限额"), extract.ErrEncoding},
		{"gbk.html", encoded(simplifiedchinese.GBK, "<p>城市限额"), extract.ErrEncoding},
		{"open.csv", "a,b\n1,\"x\n2,y\n3,\"z\"\n", extract.ErrBroken},
		{"cut.docx", zipped(map[string]string{"word/document.xml": "<document><p><t>a"}), extract.ErrBroken},
		{"text.xlsx", "a,b", extract.ErrBroken},
		{"text.pdf", "no PDF", extract.ErrBroken},
		{"scan.pdf", pdf("", picture), extract.ErrScanned},
		{"locked.pdf", pdf("/Encrypt<</Filter/Standard/V 1/R 2/P -4/O"+key+"/U"+key+">>", printed("密")), extract.ErrEncrypted},
		{"locked.xlsx", workbook(func(*excelize.File) {}, excelize.Options{Password: "p"}), extract.ErrEncrypted},
		{"large.txt", strings.Repeat("a", extract.MaxBytes+1), extract.ErrTooLarge},
		{"packed.docx", zipped(map[string]string{"word/document.xml": strings.Repeat(" ", 65<<20)}), extract.ErrTooLarge},
	} {
		_, err := extract.File{Name: test.name, Data: []byte(test.data)}.Read(t.Context(), nil)
		if !errors.Is(err, test.want) || !strings.HasPrefix(err.Error(), test.name+": ") {
			t.Errorf("%s gave %v, want %v", test.name, err, test.want)
		}
	}
}
