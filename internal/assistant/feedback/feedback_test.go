package feedback_test

import (
	"bytes"
	"encoding/csv"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"

	"github.com/countersign/countersign/internal/assistant/chat/chattest"
	"github.com/countersign/countersign/internal/assistant/feedback"
	"github.com/countersign/countersign/internal/assistant/model"
	"github.com/countersign/countersign/internal/assistant/model/modeltest"
	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/identity"
)

func newBox(t *testing.T) (*chattest.Fixture, *feedback.Box, identity.Caller) {
	t.Parallel()
	f := chattest.New(t)
	f.AddModel(model.Price{})
	return f, &feedback.Box{DB: f.DB, Log: f.Log, Keys: f.Keys, Members: f.Members, Catalog: f.Catalog, Assistant: f.Assistant}, f.Member("owner", "1042")
}

func TestAMarkSharesOneExchangeAtTheMembersOwnWord(t *testing.T) {
	f, box, owner := newBox(t)
	ctx, conversation := t.Context(), f.Begin(owner)
	f.Ask(owner, conversation, "之前的问题", modeltest.Say("之前的回答"))
	turn := f.Ask(owner, conversation, "我的客户", modeltest.Use("crm_list_customers", ""), modeltest.Say("没有客户"))
	f.Ask(owner, conversation, "之后的问题", modeltest.Say("之后的回答"))

	token, _ := f.Token(owner, identity.Assistant)
	admin := f.Member("admin", "", "admin")
	if _, err := box.Put(ctx, token, conversation, turn, ""); !errors.Is(err, identity.ErrBrowserOnly) {
		t.Errorf("a token's mark gives %v", err)
	}
	if _, err := box.Put(ctx, admin, conversation, turn, ""); !errors.Is(err, fault.NotFound) {
		t.Errorf("an administrator's mark gives %v", err)
	}
	for _, note := range []string{"first", "其实有两个"} {
		_, err := box.Put(ctx, owner, conversation, turn, note)
		f.Check(err)
	}
	marks, err := box.List(ctx, feedback.Filter{})
	if f.Check(err); len(marks) != 1 || marks[0].Question != "我的客户" || marks[0].Answer != "没有客户" || marks[0].Note != "其实有两个" ||
		!slices.Equal(marks[0].Capabilities, []string{"crm_list_customers"}) {
		t.Errorf("the marks are %v", marks)
	}
	if stored := f.Stored("feedback", "audit_entries"); strings.Contains(stored, "没有客户") || strings.Contains(stored, "其实") {
		t.Error("a mark is stored in clear")
	}

	if err := box.Withdraw(ctx, admin, conversation, turn); !errors.Is(err, fault.NotFound) {
		t.Errorf("withdrawing another's mark gives %v", err)
	}
	f.Check(box.Withdraw(ctx, owner, conversation, turn))
	if marks, _ = box.List(ctx, feedback.Filter{}); len(marks) != 0 {
		t.Errorf("a withdrawn mark stays: %v", marks)
	}
}

func TestTextStaysTextInAnExport(t *testing.T) {
	f, box, owner := newBox(t)
	texts := [][2]string{ // as written, and in a CSV file
		{"=1+1", "'=1+1"}, {"+86 10", "'+86 10"}, {"\t@SUM(A1)", "\t'@SUM(A1)"}, {"＝1+1", "'＝1+1"}, {"a;=1+1", "a;'=1+1"},
		{"1234567890123456789", "'1234567890123456789"}, {"报销,\"两\"笔\n- 第一笔 😀", "报销,\"两\"笔\n- 第一笔 😀"},
	}
	for _, text := range slices.Backward(texts) {
		conversation := f.Begin(owner)
		_, err := box.Put(t.Context(), owner, conversation, f.Ask(owner, conversation, text[0], modeltest.Say(strings.Repeat("长", 33_000))), "")
		f.Check(err)
	}

	file, err := box.Export(t.Context(), owner, feedback.Export{Format: "csv", Language: "zh"})
	if f.Check(err); !bytes.HasPrefix(file, []byte("\ufeff时间,成员")) {
		t.Errorf("the file begins %.20q", file)
	}
	lines, err := csv.NewReader(bytes.NewReader(file)).ReadAll()
	f.Check(err)
	file, err = box.Export(t.Context(), owner, feedback.Export{Format: "xlsx", Language: "en"})
	f.Check(err)
	book, err := excelize.OpenReader(bytes.NewReader(file))
	f.Check(err)
	rows, err := book.GetRows(book.GetSheetName(0))
	f.Check(err)
	for i, text := range texts {
		cell, _ := excelize.CoordinatesToCellName(4, i+2)
		if kind, _ := book.GetCellType(book.GetSheetName(0), cell); kind != excelize.CellTypeInlineString || rows[i+1][3] != text[0] || lines[i+1][3] != text[1] {
			t.Errorf("%q became %q of type %v in xlsx, and %q in CSV", text[0], rows[i+1][3], kind, lines[i+1][3])
		}
	}
	if !strings.HasSuffix(rows[1][4], "长…") || len(f.Entries(audit.Filter{Action: "feedback.export"})) != 2 {
		t.Error("an answer was cut without a sign, or an export is not on record")
	}
}
