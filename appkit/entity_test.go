package appkit

import (
	"encoding/json"
	"fmt"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/countersign/countersign/appkit/k3wire"
)

func TestTextStaysTextInAFilter(t *testing.T) {
	s := newShop(t)
	for text, want := range map[string]string{"PEN": "13", "%": "2", "_": "", "!": "", "' OR 1=1 --": "", "": "123"} {
		var list k3wire.List[order]
		_ = json.Unmarshal([]byte(s.page(ann(), "/orders?name[contains]="+url.QueryEscape(text), "").want(200).body), &list)
		var ids []string
		for _, o := range list.Items {
			ids = append(ids, o.ID)
		}
		if got := strings.Join(ids, ""); got != want {
			t.Errorf("%q found %q, and not %q", text, got, want)
		}
	}
	for _, query := range []string{"card=4000123412", "name=Pens", "netTotal=1.5", "urgent=maybe", "owner=%00", "cursor=%ff", "limit=0", "limit=201",
		"owner=ann;x", "owner=%zz", strings.Repeat("owner[in]=a&", maxFilterValues+1)} {
		s.page(ann(), "/orders?"+query, "").want(400, `"error"`)
	}
	s.page(ann(), "/nothing", "").want(404, `"error"`)
}

func TestTheManifestComesFromTheDeclarations(t *testing.T) {
	newShop(t).page(ann(), k3wire.ManifestPath, "").want(200, `"level":3`, `"opsApi":"http://shop.localhost/k3/apps/shop"`,
		`"context":{"expose":["name"],"redact":["card"]}`,
		`"size":{"type":"string","title":"Size","enum":["s","l"],"x-enumLabels":["Small","Large"]}},"required":["name","owner","size"]`,
		`"intervention":{"choose":["size"]}`, `"netTotal":{"type":"integer","title":"Total","minimum":100,"x-format":"money"}`,
		`"example":{"id":"1","netTotal":9007199254740993}`, `"agentDraftable":false,"intervention":{"verify":true}`)
}

func declareUpdate[Input any](s *shop) {
	Update(Records[order]{s.app.entities["order"]}, Op{Name: "new", Permission: "order.edit"}, func(*Call, order, Input) error { return nil })
}

func TestAMistakenDeclarationIsNamedAtOnce(t *testing.T) {
	for want, declare := range map[string]func(*shop){
		"needs a json tag and a title tag": declareUpdate[struct{ ID string }],
		`needs a required string field "id"`: declareUpdate[struct {
			Order string `json:"order" title:"Order"`
		}],
		"is of type float64": declareUpdate[struct {
			Rate float64 `json:"rate" title:"Rate"`
		}],
		"for a time, use a string": declareUpdate[struct {
			At time.Time `json:"at" title:"At"`
		}],
		"needs a Permission that is declared": func(s *shop) { Declare[order](s.app, Entity{Type: "other"}) },
		"the assistant cannot hold":           func(s *shop) { Declare[order](s.app, Entity{Type: "other", Permission: "order.edit"}) },
		`must be "expose" or "redact"`: func(s *shop) {
			Declare[struct {
				ID string `json:"id" title:"No." context:"redacted"`
			}](s.app, Entity{Type: "other", Permission: "order.read"})
		},
	} {
		t.Run(want, func(t *testing.T) {
			defer func() {
				if got := fmt.Sprint(recover()); !strings.Contains(got, want) {
					t.Errorf("got %s", got)
				}
			}()
			declare(newShop(t))
		})
	}
}

func TestAMisspeltColumnOrReferenceStopsTheStart(t *testing.T) {
	s := newShop(t)
	declareUpdate[struct {
		onOrder
		Buyer string `json:"buyer" title:"Buyer" ref:"persn"`
	}](s)
	if _, err := s.app.Handler(t.Context()); err == nil || !strings.Contains(err.Error(), "persn") {
		t.Errorf("got %v", err)
	}
	s.start(s.countersign)
	s.exec(`ALTER TABLE orders RENAME COLUMN net_total TO total`)
	if _, err := s.app.Handler(t.Context()); err == nil || !strings.Contains(err.Error(), "net_total") {
		t.Errorf("got %v", err)
	}
}
