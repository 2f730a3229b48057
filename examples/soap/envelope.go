package soap

import (
	"encoding/json"
	"encoding/xml"
	"net/http"
	"regexp"
	"strings"

	"github.com/countersign/countersign/adapter"
)

const (
	namespace         = "urn:acme:erp"
	soapNamespace     = "http://schemas.xmlsoap.org/soap/envelope/"
	securityNamespace = "http://docs.oasis-open.org/wss/2004/01/oasis-200401-wss-wssecurity-secext-1.0.xsd"
)

var (
	elementName = regexp.MustCompile(`^[A-Za-z_][\w.-]*$`)
	notInXML    = regexp.MustCompile(`[\x00-\x08\x0B\x0C\x0E-\x1F\x{FFFE}\x{FFFF}]`)
)

// element is any XML. The encoder escapes its text, so that no argument can add markup.
type element struct {
	XMLName  xml.Name
	Text     string    `xml:",chardata"`
	Children []element `xml:",any"`
}

func leaf(name, text string) element { return element{XMLName: xml.Name{Local: name}, Text: text} }

func branch(space, name string, children ...element) element {
	return element{XMLName: xml.Name{Space: space, Local: name}, Children: children}
}

func (e element) child(name string) element {
	for _, child := range e.Children {
		if child.XMLName.Local == name {
			return child
		}
	}
	return element{}
}

func (c client) envelope(action string, fields []element, credential adapter.Credential) []byte {
	text, _ := xml.Marshal(branch(soapNamespace, "Envelope", // elements always encode
		branch(soapNamespace, "Header",
			branch(securityNamespace, "Security", branch(securityNamespace, "UsernameToken", leaf("Username", credential.Username), leaf("Password", credential.Secret))),
			branch(namespace, "Context", leaf("Company", c.Setting("company")), leaf("LicenceKey", c.Setting("licenceKey")))),
		branch(soapNamespace, "Body", branch(namespace, action, fields...))))
	return text
}

// readReply returns the records in an action's response. Values stay text, so that amounts keep their digits.
func readReply(status int, body []byte, action string) ([]map[string]string, error) {
	var envelope element
	if xml.Unmarshal(body, &envelope) != nil {
		envelope = element{}
	}
	fault, response := envelope.child("Body").child("Fault"), envelope.child("Body").child(action+"Response")
	switch {
	case fault.Children != nil:
		// SOAP sends every fault as a 500. Only one that blames the request proves that nothing happened.
		code := fault.child("faultcode").Text
		code = code[strings.Index(code, ":")+1:]
		// The system's own words go into Reply, which the gate redacts, and not into Message.
		reply, _ := json.Marshal(map[string]string{"message": fault.child("faultstring").Text}) // strings always encode
		return nil, &adapter.Error{Message: "Acme ERP answered with a fault", Reply: reply, Unauthorised: code == "FailedAuthentication",
			NotDone: strings.HasPrefix(code, "Client") || code == "FailedAuthentication"}
	case status >= http.StatusMultipleChoices:
		return nil, adapter.StatusError(status, nil)
	case response.XMLName.Local == "":
		return nil, &adapter.Error{Message: "Acme ERP's answer is not the SOAP response that was expected"}
	}
	records := make([]map[string]string, len(response.Children))
	for i, record := range response.Children {
		records[i] = map[string]string{}
		for _, field := range record.Children {
			records[i][field.XMLName.Local] = field.Text
		}
	}
	return records, nil
}
