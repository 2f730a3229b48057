package rest

import (
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"net/http"
	"strings"

	"github.com/countersign/countersign/adapter"
)

// CarriesHeader implements [adapter.HeaderCarrier].
func (o *operation) CarriesHeader(name string) bool {
	return adapter.SettableHeader(name) && !strings.EqualFold(name, o.client.auth.Header) && !strings.EqualFold(name, o.client.auth.IdentityHeader)
}

// addSafeguards gives a request the headers that the gate asks for.
func addSafeguards(request *http.Request, call adapter.Request) {
	if call.Attempt != nil {
		maps.Copy(request.Header, call.Attempt.Header)
	} else if call.Heard != nil {
		request.Header.Set("Accept-Encoding", "identity")
	}
}

// answer reads a reply, and judges it by the call's condition and the system's envelope.
func (o *operation) answer(response *http.Response, call adapter.Request) (json.RawMessage, error) {
	reply, err := readReply(response, call, o.template.TextReply)
	if failure, ok := errors.AsType[*adapter.Error](err); ok && call.Attempt != nil && call.Attempt.Conditional {
		failure.Stale = response.StatusCode == http.StatusPreconditionFailed || response.StatusCode == http.StatusConflict
	}
	if err != nil {
		return nil, err
	}
	envelope := cmp.Or(o.template.Envelope, o.client.envelope, &Envelope{})
	enveloped := envelope.Code != "" && response.StatusCode != http.StatusNoContent
	if enveloped {
		if failure := envelope.Judge(reply); failure != nil {
			return nil, failure
		}
	}
	if call.Heard != nil {
		*call.Heard = adapter.Heard{Header: response.Header, Success: enveloped}
	}
	return reply, nil
}
