package sieve

import (
	"bytes"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/countersign/countersign/internal/exact"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // the command line can still override these
	_ = flag.Set("rapid.checks", "2000")
	_ = flag.Set("rapid.nofailfile", "true")
	os.Exit(m.Run())
}

func redaction(t testing.TB, fields ...string) *Redaction {
	r, err := NewRedaction(fields)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func scope(t testing.TB, records, owner string) *Scope {
	s, err := NewScope(records, owner)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestScope(t *testing.T) {
	for _, c := range []struct {
		name, records, owner, reply, want string
		err                               error
	}{
		{"nothing dropped keeps the total", "$.list[*]", "o", `{"total":1,"list":[{"o":"7"}]}`, `{"total":1,"list":[{"o":"7"}]}`, nil},
		{"a drop takes the siblings", "$.list[*]", "o", `{"total":2,"list":[{"o":"8"},{"o":"7"}],"sum":9}`, `{"list":[{"o":"7"}]}`, nil},
		{"at every level", "$.data.list[*]", "o", `{"code":0,"data":{"n":2,"list":[{"o":7},{"o":8}]}}`, `{"data":{"list":[{"o":7}]}}`, nil},
		{"in groups", "$.g[*].l[*]", "o", `{"g":[{"n":1,"l":[{"o":8}]},{"n":1,"l":[{"o":7}]}]}`, `{"g":[{"l":[]},{"l":[{"o":7}]}]}`, nil},
		{"owners compare as text", "$[*]", "o", `[{"o":7},{"o":"\u0037"},{"o":7.0},{"o":"07"},{"o":" 7"},{"o":[7]}]`, `[{"o":7},{"o":"\u0037"}]`, nil},
		{"no owner", "$[*]", "o", `[{},{"o":null},{"O":"7"},7,"7",null,{"x":{"o":"7"}}]`, `[]`, nil},
		{"two owners", "$[*]", "o", `[{"o":"7","o":"8"},{"o":"8","o":"7"}]`, `[]`, nil},
		{"a nested owner", "$[*]", "user.login", `[{"user":{"login":"7"}},{"user":null}]`, `[{"user":{"login":"7"}}]`, nil},
		{"one of several owners", "$[*]", "team[*].id", `[{"team":[{"id":8},{"id":7}]},{"team":[]}]`, `[{"team":[{"id":8},{"id":7}]}]`, nil},
		{"a list named without [*]", "$.list", "o", `{"n":2,"list":[{"o":7},{"o":8}]}`, `{"list":[{"o":7}]}`, nil},
		{"an empty list as null", "$.list[*]", "o", `{"list":null,"others":[1]}`, `{"list":null}`, nil},
		{"a repeated list", "$.list[*]", "o", `{"list":[],"list":[{"o":8}]}`, `{"list":[],"list":[]}`, nil},
		{"one record", "$", "o", `{"o":"7"}`, `{"o":"7"}`, nil},
		{"someone else's record", "$", "o", `{"o":"8"}`, "", ErrNotOwned},
		{"in an envelope", "$.data", "o", `{"code":0,"data":{"o":"8"}}`, "", ErrNotOwned},
		{"the records are elsewhere", "$.list[*]", "o", `{"rows":[{"o":8}]}`, "", ErrNoRecords},
		{"the records are no list", "$.list[*]", "o", `{"list":{"a":{"o":7}}}`, "", ErrNoRecords},
		{"an object for a list", "$[*]", "o", `{"list":[{"o":8}]}`, "", ErrNoRecords},
		{"a list for an object", "$.list[*]", "o", `[{"o":8}]`, "", ErrNoRecords},
		{"text", "$", "o", `"o,7"`, "", ErrUnreadable},
		{"cut short", "$[*]", "o", `[{"o":7},{"o":`, "", ErrUnreadable},
		{"a second value", "$[*]", "o", `[] [{"o":8}]`, "", ErrUnreadable},
		{"too deep", "$", "o", `{"o":7,"x":` + strings.Repeat("[", 300) + strings.Repeat("]", 300) + `}`, "", ErrUnreadable},
	} {
		result, err := Pass([]byte(c.reply), scope(t, c.records, c.owner), []string{"7"}, nil)
		if !errors.Is(err, c.err) || string(result.JSON) != c.want {
			t.Errorf("%s: got %s, %v; want %s, %v", c.name, result.JSON, err, c.want, c.err)
		}
	}
}

func TestRedaction(t *testing.T) {
	for _, c := range []struct{ name, field, reply, want string }{
		{"any depth and any value", "phone", `[{"phone":1,"a":{"phone":{"b":[2]}}}]`, `[{"phone":M,"a":{"phone":M}}]`},
		{"any spelling", "id_card", `{"idCard":1,"ID-CARD":2,"id\u005fcard":3,"id_cards":4}`, `{"idCard":M,"ID-CARD":M,"id\u005fcard":M,"id_cards":4}`},
		{"Chinese, escaped or not", "电话", `{"电话":1,"\u7535\u8bdd":2}`, `{"电话":M,"\u7535\u8bdd":M}`},
		{"twice", "phone", `{"phone":1,"phone":2}`, `{"phone":M,"phone":M}`},
		{"a path", "$.list[*].name", `{"name":1,"list":[{"name":2}]}`, `{"name":1,"list":[{"name":M}]}`},
		{"a path without its [*]", "$.list.name", `{"list":[{"name":2}]}`, `{"list":[{"name":M}]}`},
		{"descendants", "$..bank.no", `{"no":1,"a":[{"bank":{"no":2}}]}`, `{"no":1,"a":[{"bank":{"no":M}}]}`},
		{"dotted names", "bank.no", `{"no":1,"a":[{"bank":{"no":2}}],"bank.no":3}`, `{"no":1,"a":[{"bank":{"no":M}}],"bank.no":M}`},
		{"a list's elements", "phones[*]", `{"a":{"phones":[1,2]}}`, `{"a":{"phones":[M,M]}}`},
		{"an index", "$.row[1]", `{"row":[1,2,3]}`, `{"row":[1,M,3]}`},
		{"JSON inside text", "phone", `{"x":"{\"phone\":1,\"n\":2}"}`, `{"x":"{\"phone\":\"[redacted]\",\"n\":2}"}`},
		{"twice inside", "phone", `["\"{\\\"phone\\\":1}\""]`, `["\"{\\\"phone\\\":\\\"[redacted]\\\"}\""]`},
		{"with an escaped brace", "phone", `["\u007b\"phone\":1}"]`, `["{\"phone\":\"[redacted]\"}"]`},
		{"JSON in prose", "phone", `{"x":"log: {\"phone\":1}"}`, `{"x":M}`},
		{"JSON cut short", "电话", `{"x":"{\"\\u7535\\u8bdd\":\"13"}`, `{"x":M}`},
		{"harmless text", "phone", `{"a":"call by phone","b":"{ \"n\": 1 }","c":"{name}"}`, `{"a":"call by phone","b":"{ \"n\": 1 }","c":"{name}"}`},
		{"digits stay", "phone", `[9007199254740993, 0.10, 1E400]`, `[9007199254740993,0.10,1E400]`},
	} {
		result, err := Pass([]byte(c.reply), nil, nil, redaction(t, c.field))
		if want := strings.ReplaceAll(c.want, "M", quotedMask); err != nil || string(result.JSON) != want {
			t.Errorf("%s: got %s, %v; want %s", c.name, result.JSON, err, want)
		}
	}
}

func TestBoundedJSONInsideTextCannotMultiply(t *testing.T) {
	// With these escapes each level adds a little, where the usual ones double.
	escape := strings.NewReplacer(`\`, `\u005c`, `"`, `\u0022`).Replace
	reply := `{"phone":"13800000000"}`
	for range 20 {
		reply = `{"note":"` + escape(reply) + `"}`
	}
	result, err := Pass([]byte(reply), nil, nil, redaction(t, "phone"))
	if err != nil || len(result.JSON) > len(reply) || bytes.Contains(result.JSON, []byte("138")) {
		t.Fatalf("%d bytes became %d: %.200s, %v", len(reply), len(result.JSON), result.JSON, err)
	}
}

func TestARedactedOwnerStillScopes(t *testing.T) {
	result, err := Pass([]byte(`[{"user":{"id":7}},{"user":{"id":8}}]`), scope(t, "$[*]", "user.id"), []string{"7"}, redaction(t, "user"))
	if err != nil || string(result.JSON) != `[{"user":"[redacted]"}]` || result.Dropped != 1 {
		t.Fatalf("got %s, %d dropped, %v", result.JSON, result.Dropped, err)
	}
}

func TestProbes(t *testing.T) {
	r := redaction(t, "phone", "$.bank.accountNo", "身份证", "Home Address")
	for arguments, want := range map[string]bool{
		`{"phone":1}`: true, `{"phoneLike":1}`: true, `{"contact__phone__startswith":1}`: true, `{"filter[phone]":1}`: true,
		`{"phones":[]}`: true, `{"account_no":1}`: true, `{"身份证号":1}`: true, `{"where":{"and":[{"phone":{"gt":1}}]}}`: true,
		`{"sort":"-phone"}`: true, `{"orderBy":["name","phone"]}`: true, `{"sortingFields":[{"field":"accountNo"}]}`: true,
		`{"q":"phone:138"}`: true, `{"q":"c.phone like '1%'"}`: true, `{"$filter":"startswith(Phone,'1')"}`: true,
		`{"searchType":"phone"}`: true, `{"o":"name,-phone"}`: true, `{"args":[["c.phone","like","1"]]}`: true,
		`{"filter":"{\"\\u0070hone\":1}"}`: true, `{"q":"{\"\\u8eab份证\":1}"}`: true, `{"query":"startswith(phone,'1')"}`: true,
		`{"q":"phone between 1 and 2"}`: true, `{"q":"phone not like '1%'"}`: true, `{"q":"phone is null"}`: true,
		`{"sort":"Home Address"}`: true, `{"homeAddress":1}`: true,
		`{"q":"substringof('1',phone)"}`: true, `{"q":"'1' = phone"}`: true, `{"q":"phone.startsWith('1')"}`: true, `{"q":"sort:phone"}`: true,
		`{"q":"a order by phone"}`: true, `{"q":"[[\"phone\",\"like\",1]]"}`: true, `{"q":"\u0060phone\u0060 rlike 1"}`: true,
		`{"q":"phone/**/like 1"}`: true, `{"q":"%70hone%3D1"}`: true, `{"sort":"ｐｈｏｎｅ"}`: true, `{"ｐｈｏｎｅ":1}`: true,
		`{"q":"\"phone case\" (black), 50%"}`: false, `{"q":"contact by phone"}`: false, `{"q":"身份证复印件（正面）"}`: false,
		`{"q":"the phone is broken"}`: false, `{"q":"cases, phone cases"}`: false, `{"q":"身份证复印件"}`: false,
		`{"q":"phone case"}`: false, `{"headphones":1}`: false, `{"sort":"name"}`: false, `{"account":1}`: false,
	} {
		value, _ := exact.Decode([]byte(arguments))
		for name, value := range value.(map[string]any) {
			if r.Probes(name, value) != want {
				t.Errorf("%s: got %v", arguments, !want)
			}
		}
	}
}

func TestPathsThatCannotBeFollowedAreRefused(t *testing.T) {
	for _, field := range []string{"", "_", "$", "$[*]", "$.a[?@.b]", "$.a[1:2]", "$.a[-1]", "$['a','b']", "$.a[",
		"phone，email", "电话、手机", "phone, email", "phone;email", "*phone", "*.phone", "list[0].phone"} {
		if _, err := NewRedaction([]string{field}); err == nil {
			t.Errorf("%q is accepted", field)
		}
	}
}

func values(depth int) *rapid.Generator[any] {
	scalar := rapid.SampledFrom([]any{nil, true, []string{"7"}, "8", "文\n\"", json.Number("7"), json.Number("12345678901234567890.10")})
	if depth == 0 {
		return scalar
	}
	return rapid.OneOf(scalar, rapid.SliceOfN(values(depth-1), 0, 3).AsAny(), objects(depth-1).AsAny())
}

func objects(depth int) *rapid.Generator[map[string]any] {
	return rapid.MapOfN(rapid.SampledFrom([]string{"o", "phone", "list", "x"}), values(depth), 0, 4)
}

func maskTree(value any) any {
	switch value := value.(type) {
	case map[string]any:
		for name, child := range value {
			if value[name] = maskTree(child); name == "phone" {
				value[name] = Mask
			}
		}
	case []any:
		for i, child := range value {
			value[i] = maskTree(child)
		}
	}
	return value
}

func TestThePassAgreesWithDecodingTheWholeReply(t *testing.T) {
	s, r := scope(t, "$.list[*]", "o"), redaction(t, "phone")
	rapid.Check(t, func(t *rapid.T) {
		reply, records := objects(2).Draw(t, "siblings"), rapid.SliceOf(objects(2)).Draw(t, "records")
		list, kept := []any{}, []any{}
		for _, record := range records {
			if list = append(list, record); exact.Text(record["o"]) == "7" {
				kept = append(kept, record)
			}
		}
		reply["list"] = list
		text, _ := json.MarshalIndent(reply, "", " ")
		if len(kept) < len(list) {
			reply = map[string]any{"list": kept}
		}
		result, err := Pass(text, s, []string{"7"}, r)
		if want := exact.Encode(maskTree(reply)); err != nil || !bytes.Equal(result.JSON, want) || result.Dropped != len(list)-len(kept) {
			t.Fatalf("got %s, %v; want %s", result.JSON, err, want)
		}
	})
}

// BenchmarkPass scopes and redacts about 5 MB, beside merely validating it.
func BenchmarkPass(b *testing.B) {
	s, r := scope(b, "$.list[*]", "owner"), redaction(b, "phone", "ssn")
	for name, record := range map[string]string{
		"flat":    `{"id":"cus_%d","owner":"%d","name":"Example Customer","email":"someone@example.com","phone":"+1-202-555-0100","plan":"enterprise","balance":1234500}`,
		"chinese": `{"编号":%d,"owner":%d,"客户":"远山科技有限公司","备注":"对方财务称本月内安排付款，\n下周再跟进一次。","phone":"010-5550-0101"}`,
		"nested":  `{"id":%d,"owner":%d,"a":{"b":[{"c":{"d":[1,2,3],"ssn":"000-12-0001"}},{"c":{"d":[],"e":null}}]}}`,
	} {
		for _, owners := range []int{1, 10} {
			var records []string
			for i := range 5 << 20 / len(record) {
				records = append(records, fmt.Sprintf(record, i, 7+i%owners/9))
			}
			reply := []byte(`{"total":1,"list":[` + strings.Join(records, ",") + `]}`)
			for method, run := range map[string]func() bool{
				"pass":                func() bool { _, err := Pass(reply, s, []string{"7"}, r); return err == nil },
				"baseline-json.Valid": func() bool { return json.Valid(reply) },
			} {
				b.Run(fmt.Sprintf("%s/dropping=%v/%s", name, owners > 1, method), func(b *testing.B) {
					b.SetBytes(int64(len(reply)))
					for b.Loop() {
						if !run() {
							b.Fatal("the reply was not accepted")
						}
					}
				})
			}
		}
	}
}
