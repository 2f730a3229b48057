package gate_test

import (
	"encoding/json"
	"net/http/httptest"
	"testing"

	"github.com/countersign/countersign/adapter"
	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/gate/catalog"
	"github.com/countersign/countersign/internal/gate/gatetest"
	"github.com/countersign/countersign/internal/system/ruoyi"
	"github.com/countersign/countersign/internal/system/ruoyi/ruoyitest"
)

func TestALeaverIsDisabledBetweenSyncs(t *testing.T) {
	f, system := gatetest.New(t), ruoyitest.New()
	server := httptest.NewServer(system)
	defer server.Close()
	f.Adapters = []adapter.Adapter{ruoyi.Adapter{}}
	f.Restart()
	f.Edit(func(e *catalog.Editor) error {
		_, err := e.PutConnection("oa", catalog.ConnectionSpec{Adapter: "ruoyi", BaseURL: server.URL, Options: json.RawMessage(`{"roles":{"common":["sales"]}}`),
			Auth:    adapter.Auth{Type: "password", Settings: map[string]string{"clientId": ruoyitest.ClientID, "syncUsername": "admin"}},
			Secrets: map[string]string{"clientSecret": ruoyitest.ClientSecret, "syncPassword": ruoyitest.Password}}, nil)
		return err
	})
	if err := f.Gate.SyncAllMembers(t.Context()); err != nil {
		t.Fatal(err)
	}
	follow := func(wantEntries int) {
		t.Helper()
		before := len(system.Received("list-user-roles"))
		if err := f.Gate.FollowLeavers(t.Context()); err != nil {
			t.Fatal(err)
		}
		if entries, asked := len(f.Entries(audit.Filter{Action: "member.sync"})), len(system.Received("list-user-roles"))-before; entries != wantEntries || asked != 0 {
			t.Errorf("%d syncs are on record, want %d; %d users' roles were asked for", entries, wantEntries, asked)
		}
	}
	follow(1)
	system.Change(func() {
		system.Users[2].Disabled = true
		system.Users = append(system.Users, &ruoyitest.User{ID: 105, Login: "joiner"})
	})
	follow(2)
	if lina := f.Members.ByLogin("lina"); !f.Members.ByLogin("zhangwei").Disabled || lina.Disabled || !lina.HasRole("sales") || f.Members.ByLogin("joiner") != nil {
		t.Errorf("zhangwei is %+v, and lina %+v", f.Members.ByLogin("zhangwei"), lina)
	}
}
