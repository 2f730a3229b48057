package rest_test

import (
	"encoding/json"
	"net/http"
	"testing"

	"github.com/countersign/countersign/adapter"
	"github.com/countersign/countersign/adapter/adaptertest"
	"github.com/countersign/countersign/internal/system/rest"
)

func TestATemplatesEnvelopeReplacesTheConnections(t *testing.T) {
	const reply = `{"head":{"ok":true},"code":"sorry, ask 张三"}`
	s := newSystem(t, answer(http.StatusOK, rest.JSON, reply))
	client := adaptertest.Open(t, rest.Adapter{}, adapter.Endpoint{BaseURL: s.URL, Options: json.RawMessage(`{"envelope":{"code":"code","success":[0]}}`)})
	if failed := fail(t, prepare(t, client, `{"method":"GET","path":"/"}`), with(t, `{}`)); failed.NotDone || failed.Message != "the business system answered with an error" {
		t.Errorf("got %+v", failed)
	}
	for _, envelope := range []string{`{"code":"head.ok","success":[true]}`, `{"code":""}`} {
		if got := succeed(t, prepare(t, client, `{"method":"GET","path":"/","envelope":`+envelope+`}`), with(t, `{}`)); got != reply {
			t.Errorf("%s gave %s", envelope, got)
		}
	}
	for _, envelope := range []string{`{"code":"code"}`, `{"success":[0]}`, `{"code":"c","success":["["]}`, `{"code":"c","success":[0],"data":"d"}`} {
		if _, err := client.Prepare(json.RawMessage(`{"method":"GET","path":"/","envelope":` + envelope + `}`)); err == nil {
			t.Errorf("%s was accepted", envelope)
		}
	}
}
