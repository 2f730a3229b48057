package outbound

import (
	"net/http"

	"github.com/countersign/countersign/adapter"
)

// Sign presents a credential, if there is one, as auth says.
func Sign(request *http.Request, auth adapter.Auth, credential adapter.Credential) {
	switch {
	case credential.Secret == "":
	case auth.Type == "header":
		request.Header.Set(auth.Header, auth.Prefix+credential.Secret)
	case auth.Type == "bearer":
		request.Header.Set("Authorization", "Bearer "+credential.Secret)
	case auth.Type == "basic":
		request.SetBasicAuth(credential.Username, credential.Secret)
	}
}
