package soap_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/countersign/countersign/adapter"
	"github.com/countersign/countersign/adapter/adaptertest"
	"github.com/countersign/countersign/examples/soap"
	"github.com/countersign/countersign/examples/soap/acme"
)

func TestContract(t *testing.T) {
	adaptertest.Run(t, adaptertest.Subject{
		Adapter:  soap.Adapter{},
		Endpoint: adapter.Endpoint{Secrets: map[string]string{"licenceKey": "made-up-key"}},
		Member:   adapter.Member{Credential: adapter.Credential{Username: "api", Secret: "made-up-password"}},
		System:   func(*testing.T) http.Handler { return acme.New("made-up-password", "made-up-key") },
		Read:     adaptertest.Call{Template: `{"action": "FindOrders"}`},
		Write: adaptertest.Call{Template: `{"action": "AddRemark", "arguments": ["Salesperson", "Number", "Remark"]}`,
			Arguments: `{"Salesperson": "S01", "Number": "SO-1001", "Remark": "加急"}`},
		IsWrite: func(r *http.Request, _ []byte) bool { return strings.Contains(r.Header.Get("SOAPAction"), "AddRemark") },
	})
}
