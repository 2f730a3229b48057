package roster_test

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/xuri/excelize/v2"

	"github.com/countersign/countersign/adapter"
	"github.com/countersign/countersign/internal/assistant/knowledge/extract"
	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/gate/catalog"
	"github.com/countersign/countersign/internal/gate/gatetest"
	"github.com/countersign/countersign/internal/roster"
	"github.com/countersign/countersign/internal/system/kingdee"
)

type scene struct {
	*gatetest.Fixture
	t testing.TB
}

func newScene(t testing.TB) scene {
	s := scene{gatetest.New(t), t}
	s.Connect(catalog.ConnectionSpec{Name: "客户系统"}, nil)
	s.PublishCRM()
	s.Publish("by_number", "GET /bills", `"no":{"type":"string"}`, catalog.Review{Risk: adapter.Read, Roles: []string{"sales"},
		Scope: catalog.Scope{Parameter: "no", Attribute: "no"}})
	for _, login := range []string{"a", "b", "c"} {
		s.Member(login, "")
	}
	return s
}

func (s scene) upload(upload roster.Upload, name, data string) roster.Report {
	s.t.Helper()
	upload.File = extract.File{Name: name, Data: []byte(data)}
	report, err := roster.Roster{Log: s.Log, Members: s.Members, Catalog: s.Catalog}.Import(s.t.Context(), audit.Bundle, upload)
	if err != nil {
		s.t.Fatal(err)
	}
	return report
}

func (s scene) want(want ...string) {
	s.t.Helper()
	var got []string
	for _, m := range s.Members.Members() {
		got = append(got, fmt.Sprint(m.Login, " ", m.Name, " ", m.Identities, " ", m.Manager))
	}
	if diff := cmp.Diff(want, got); diff != "" {
		s.t.Fatalf("(-want +got):\n%s", diff)
	}
}

func workbook(rows ...[]any) string {
	var file bytes.Buffer
	book := excelize.NewFile()
	for i, row := range rows {
		_ = book.SetSheetRow("Sheet1", fmt.Sprint("B", i+1), &row)
	}
	_ = book.Write(&file)
	return file.String()
}

func TestAFileGivesTheSameResultHoweverItWasSaved(t *testing.T) {
	for name, data := range map[string]string{
		"clean.csv":   "login,name,manager,crm,crm.no\na,甲,b,9007199254740993,007\nb,乙,,2,\n",
		"excel.CSV":   "\ufeffLogin;Name;Manager;CRM;crm.no\r\n A ;甲;B;9007199254740993;007\r\nb;乙;;2;\r\n;;;;\r\n",
		"titled.csv":  "2027 年人员对照表\n\n账号,姓名,直属上级,客户系统,客户系统.no\na,甲,乙,9007199254740993,007\n账号,姓名,直属上级,客户系统,客户系统.no\nb,乙,,2\n",
		"twice.tsv":   "login\tname\tmanager\tcrm.id\tcrm.no\na\t甲\tb\t\t007\nb\t乙\t\t2\t\na\t甲\t\t9007199254740993\t\n",
		"typed.csv":   "login,name,manager,crm.ID,CRM. No\na,甲,b,\"=\"\"9007199254740993\"\"\",'007\nb,乙,,２,\n",
		"people.xlsx": workbook([]any{"名单"}, []any{"登录名", "姓名", "上级", "crm", "crm.no"}, []any{"a", "甲", "b", int64(9007199254740993), "007"}, []any{"b", "乙", nil, 2}),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newScene(t)
			report := s.upload(roster.Upload{}, name, data)
			s.want("a 甲 map[crm:9007199254740993 crm.no:007] b", "b 乙 map[crm:2] ", "c c map[] ")
			if !report.Applied || len(report.Problems) > 0 || !cmp.Equal(report.Unmapped, []roster.Unmapped{{Connection: "crm", Logins: []string{"c"}}}) {
				t.Errorf("got %+v", report)
			}
			if again := s.upload(roster.Upload{}, name, data); again.Unchanged != 2 || len(again.Changes) > 0 {
				t.Errorf("a second import gave %+v", again)
			}
		})
	}
}

func TestAFaultyFileChangesNothingAndNamesItsRow(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	for data, want := range map[string]string{
		"who,crm\na,1\n":                         "no column is headed login",
		"login,crm,CRM\na,1,2\n":                 ":1: error: two columns mean crm",
		"login,crm\nb,2\na,9.0072E+15\n":         ":3: error: 9.0072E+15 is what a spreadsheet",
		"login,crm\nb,2\na,1042.0\n":             ":3: error: 1042.0 looks like",
		"login,crm\nb,2\na,\"1,042\"\n":          ":3: error: 1,042 looks like",
		"login;crm\nb;2\na;1.042\n":              ":3: error: 1.042 looks like",
		"login;crm\nb;2\na;1 042\n":              ":3: error: 1 042 looks like",
		"login,crm\nb,2\na,#N/A\n":               ":3: error: #N/A is",
		"login,crm\nb,2\na,1,042\n":              ":3: error: the row has more cells",
		"login,crm\na,1\na,2\n":                  ":3: error: a has another crm in row 2",
		"login,crm\na,1\nb,1\n":                  "a and b would both be 1 on crm",
		"login,manager\na,b\nb,c\nc,a\n":         ":2: error: a would report to themselves, by way of b",
		"login,manager\nb,c\na,a\n":              ":3: error: the manager \"a\" must be the login of someone else",
		"login,manager\nb,c\na,nobody\n":         ":3: error: the manager \"nobody\" is no member's",
		"login,name,manager\na,同,\nb,同,\nc,,同\n": ":4: error: 2 members are called 同",
	} {
		if report := s.upload(roster.Upload{}, "x.csv", data); report.Applied || !strings.Contains(fmt.Sprint(report.Problems), want) {
			t.Errorf("%q gave %v, want %s", data, report.Problems, want)
		}
		s.want("a a map[] ", "b b map[] ", "c c map[] ")
	}
}

func TestExactALongNumberThatAWorkbookHasRoundedIsRefused(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	if report := s.upload(roster.Upload{}, "x.xlsx", workbook([]any{"login", "crm"}, []any{"a", 1.10101199003071e+17})); !strings.Contains(fmt.Sprint(report.Problems), "enter it as text") {
		t.Errorf("got %+v", report)
	}
	s.upload(roster.Upload{}, "x.xlsx", workbook([]any{"login", "crm"}, []any{"a", "110101199003071000"}, []any{"b", "'1.0"}, []any{"c", "01.002"}))
	s.want("a a map[crm:110101199003071000] ", "b b map[crm:1.0] ", "c c map[crm:01.002] ")
}

func TestAnAppLoginNeedsEveryMembersIdentity(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	s.Adapters = []adapter.Adapter{kingdee.Adapter{}}
	s.Restart()
	s.Edit(func(e *catalog.Editor) error {
		_, connecting := e.PutConnection("erp", catalog.ConnectionSpec{Adapter: "kingdee", BaseURL: s.CRM.URL, Secrets: map[string]string{"appSecret": "made-up"},
			Auth: adapter.Auth{Type: "sign", Settings: map[string]string{"acctId": "1", "appId": "2"}}}, nil)
		_, defining := e.Define("stock", "erp", catalog.Definition{InputSchema: []byte(`{"type":"object"}`),
			Template: []byte(`{"operation":"query","formId":"STK_Inventory","order":["FID"],"fields":[{"key":"FBaseQty","name":"quantity"}]}`)})
		_, reviewing := e.Review("stock", 0, catalog.Published, catalog.Review{Risk: adapter.Read})
		return errors.Join(connecting, defining, reviewing)
	})
	report := s.upload(roster.Upload{}, "x.csv", "login,crm,erp\na,1,张三\nb,2,\nc,3,李四\n")
	if diff := cmp.Diff([]roster.Unmapped{{Connection: "erp", Logins: []string{"b"}}}, report.Unmapped); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestStrangersAreAddedOnlyWhenAskedAndADashRemoves(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	const data = "login,crm,manager,phone\na,1,b,138\nd,4,a,139\n"
	if report := s.upload(roster.Upload{Add: true, DryRun: true}, "x.csv", data); report.Applied || len(report.Changes) != 2 {
		t.Errorf("got %+v", report)
	}
	s.want("a a map[] ", "b b map[] ", "c c map[] ")
	if report := s.upload(roster.Upload{}, "x.csv", data); len(report.Problems) != 2 {
		t.Errorf("got %v", report.Problems)
	}
	s.want("a a map[crm:1] b", "b b map[] ", "c c map[] ")
	s.upload(roster.Upload{Add: true}, "x.csv", "login,crm,manager\na,-,-\nd,4,a\nTotal,5\n")
	s.want("a a map[] ", "b b map[] ", "c c map[] ", "d d map[crm:4] a")
}

func BenchmarkImport(b *testing.B) {
	for _, count := range []int{500, 5000} {
		b.Run(fmt.Sprint(count, " members"), func(b *testing.B) {
			s, data := newScene(b), []byte("login,crm,manager\nm0,0,a\n")
			for i := 1; i < count; i++ {
				data = fmt.Appendf(data, "m%d,%[1]d,m%d\n", i, i/8)
			}
			for b.Loop() {
				if report := s.upload(roster.Upload{Add: true, DryRun: true}, "x.csv", string(data)); len(report.Changes) != count {
					b.Fatal(report.Problems)
				}
			}
		})
	}
}
