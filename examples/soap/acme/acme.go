// Package acme is a made-up ERP with a SOAP interface. It keeps its orders in memory.
package acme

import (
	"encoding/xml"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
)

// ERP has one account, "api", in the company 001.
type ERP struct {
	password, licenceKey string

	mu     sync.Mutex
	orders []order
}

type order struct {
	XMLName                                       xml.Name `xml:"Order"`
	Number, Customer, Amount, Salesperson, Remark string
}

// New returns an ERP with three orders.
func New(password, licenceKey string) *ERP {
	return &ERP{password: password, licenceKey: licenceKey, orders: []order{
		{Number: "SO-1001", Customer: "华东机械", Amount: "12800.50", Salesperson: "S01"},
		{Number: "SO-1002", Customer: "R&D Supplies", Amount: "930.00", Salesperson: "S01"},
		{Number: "SO-1003", Customer: "南方电子", Amount: "47000.00", Salesperson: "S02"},
	}}
}

type envelope struct {
	XMLName    xml.Name `xml:"http://schemas.xmlsoap.org/soap/envelope/ Envelope"`
	Username   string   `xml:"Header>Security>UsernameToken>Username"`
	Password   string   `xml:"Header>Security>UsernameToken>Password"`
	Company    string   `xml:"Header>Context>Company"`
	LicenceKey string   `xml:"Header>Context>LicenceKey"`
	Body       struct {
		Call request `xml:",any"`
	}
}

type request struct {
	XMLName                               xml.Name
	Salesperson, Customer, Number, Remark string
}

func (e *ERP) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var in envelope
	err := xml.NewDecoder(http.MaxBytesReader(w, r.Body, 1<<20)).Decode(&in)
	action, body := in.Body.Call.XMLName.Local, ""
	switch {
	case err != nil || r.Header.Get("SOAPAction") != `"urn:acme:erp/`+action+`"`:
		body = fault("s:Client", "the request is not valid")
	case in.Username != "api" || in.Password != e.password || in.Company != "001" || in.LicenceKey != e.licenceKey:
		body = fault("wsse:FailedAuthentication", "the account or the licence is wrong")
	default:
		body = e.run(in.Body.Call)
	}
	w.Header().Set("Content-Type", "text/xml; charset=utf-8")
	if strings.HasPrefix(body, "<s:Fault>") {
		w.WriteHeader(http.StatusInternalServerError)
	}
	fmt.Fprintf(w, `%s<s:Envelope xmlns:s="http://schemas.xmlsoap.org/soap/envelope/"><s:Body>%s</s:Body></s:Envelope>`, xml.Header, body)
}

func (e *ERP) run(call request) string {
	e.mu.Lock()
	defer e.mu.Unlock()
	var records []byte
	switch call.XMLName.Local {
	case "Ping":
		records = []byte("<Server><Version>7.2</Version></Server>")
	case "FindOrders":
		records, _ = xml.Marshal(slices.DeleteFunc(slices.Clone(e.orders), func(o order) bool { // orders always encode
			return call.Salesperson != "" && o.Salesperson != call.Salesperson || !strings.Contains(o.Customer, call.Customer)
		}))
	case "AddRemark":
		i := slices.IndexFunc(e.orders, func(o order) bool { return o.Number == call.Number && o.Salesperson == call.Salesperson })
		if i < 0 {
			return fault("s:Client.NoOrder", "the salesperson has no such order")
		}
		e.orders[i].Remark += call.Remark
		records, _ = xml.Marshal(e.orders[i])
	default:
		return fault("s:Client", "there is no such action")
	}
	return fmt.Sprintf(`<%[1]sResponse xmlns="urn:acme:erp">%[2]s</%[1]sResponse>`, call.XMLName.Local, records)
}

func fault(code, reason string) string {
	return "<s:Fault><faultcode>" + code + "</faultcode><faultstring>" + reason + "</faultstring></s:Fault>"
}
