package tests

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/pkoukk/tiktoken-go"
	loader "github.com/pkoukk/tiktoken-go-loader"

	"github.com/countersign/countersign/internal/assistant/model/modeltest"
	"github.com/countersign/countersign/internal/exact"
)

// recordShapes make the records of lists, with made-up values.
func recordShapes(random *rand.Rand) map[string]func(id int) object {
	one := func(values ...string) string { return values[random.IntN(len(values))] }
	moment := func() string { return time.Unix(1790000000+random.Int64N(9e6), 0).UTC().Format(time.RFC3339) }
	amount := func() string { return fmt.Sprintf("%d.%02d", random.IntN(90000), random.IntN(100)) }
	company := func() string {
		return one("远山", "青禾", "北辰", "海川", "云帆") + one("科技", "贸易", "物流", "制造") + "有限公司"
	}
	person := func() object {
		n := random.IntN(3)
		return object{"id": 70 + n, "displayName": []string{"张伟", "李娜", "王芳"}[n], "active": true}
	}
	return map[string]func(int) object{
		"flat": func(id int) object {
			return object{"id": id, "name": company(), "email": fmt.Sprint("office", id, "@example.com"), "phone": fmt.Sprint(random.Int32()),
				"plan": one("free", "team", "enterprise"), "balance": amount(), "updatedAt": moment(), "note": one("下周再跟进", "已报价", "")}
		},
		"wide": func(id int) object {
			return object{"id": id, "customerName": company(), "followUpStatus": random.IntN(2) == 0, "contactLastTime": nil, "contactNextTime": nil,
				"ownerUserName": "张伟", "ownerUserDeptName": "销售一部", "lockStatus": false, "dealStatus": random.IntN(2) == 0, "industryId": random.IntN(9),
				"level": random.IntN(4), "source": random.IntN(6), "areaName": one("北京", "上海", "深圳"), "totalPrice": json.Number(amount()),
				"remark": nil, "createTime": 1790000000000 + random.Int64N(9e9), "creatorName": one("张伟", "李娜")}
		},
		"nested": func(id int) object {
			return object{"id": id, "status": object{"value": one("open", "paid")}, "approver": person(),
				"customer": object{"name": company(), "address": object{"city": one("北京", "上海"), "country": "CN"}, "contact": person()},
				"total":    object{"amount": amount(), "currency": "CNY"}}
		},
		"ragged": func(id int) object {
			record := object{"id": id, "title": one("打印机故障", "申请权限", "VPN drops"), "state": one("open", "closed"), "createdAt": moment()}
			for _, name := range []string{"assignee", "reviewer"} {
				if random.IntN(2) == 0 {
					record[name] = person()
				}
			}
			return record
		},
		"lines": func(id int) object {
			var lines []object
			for n := range 1 + random.IntN(6) {
				lines = append(lines, object{"lineNumber": n + 1, "materialCode": fmt.Sprint("M", random.IntN(999)), "quantity": random.IntN(50), "unit": "件", "unitPrice": amount()})
			}
			return object{"id": id, "supplierName": company(), "orderedAt": moment(), "lines": lines}
		},
		"prose": func(id int) object {
			return object{"id": id, "author": one("张伟", "李娜"), "text": company() + one("对报价仍有疑问，希望在月底前再安排一次现场演示，", "已确认第二批货物的交付时间，") +
				one("并要求补充售后服务条款与培训计划。", "但发票抬头需要变更，请财务同事协助处理。") + "预计金额" + amount() + "元。"}
		},
	}
}

// BenchmarkTokens counts, with the tokeniser o200k_base, what the model is sent of a list of 30 records, beside the compact JSON that the gate released.
func BenchmarkTokens(b *testing.B) {
	tiktoken.SetBpeLoader(loader.NewOfflineLoader())
	tokeniser := must(tiktoken.GetEncoding(tiktoken.MODEL_O200K_BASE))
	var list, told atomic.Value
	crm := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, "%s", list.Load())
	}))
	defer crm.Close()
	s, _, _ := serveModel(b, crm.URL, func(w http.ResponseWriter, r *http.Request) {
		if messages := (modeltest.Request{Body: string(must(io.ReadAll(r.Body)))}).Messages(); len(messages) == 2 {
			sendDelta(w, listDelta)
		} else {
			told.Store(messages[len(messages)-1].Content)
			sendDelta(w, `{"content":"好。"}`)
		}
		sendDone(w)
	})
	member, shapes := s.SignIn("owner", password), recordShapes(rand.New(rand.NewPCG(1, 2)))
	for _, name := range slices.Sorted(maps.Keys(shapes)) {
		b.Run(name, func(b *testing.B) {
			records := make([]object, 30)
			for i := range records {
				records[i] = shapes[name](1001 + i)
				records[i]["owner"] = "1042"
			}
			list.Store(exact.Encode(object{"total": len(records), "list": records}))
			path := beginConversation(member)
			member.Post(path+"/messages", object{"text": "列出来"}).Want(http.StatusAccepted)
			openLines(member, http.MethodGet, path+"/events", nil).until(b, turnDone)
			sent, plain := told.Load().(string), string(exact.Encode(object{"source": 1, "result": member.Get(path + "/sources/1").Value("result")}))
			if modeltest.Unfold(sent) != plain {
				b.Fatalf("the model was sent %s of %s", sent, plain)
			}
			reportBeside(b, "tokens", float64(len(tokeniser.EncodeOrdinary(sent))), "json", float64(len(tokeniser.EncodeOrdinary(plain))))
		})
	}
}
