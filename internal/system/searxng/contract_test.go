package searxng_test

import (
	"io"
	"net/http"
	"testing"

	"github.com/countersign/countersign/adapter/adaptertest"
	"github.com/countersign/countersign/internal/system/searxng"
)

func TestContract(t *testing.T) {
	adaptertest.Run(t, adaptertest.Subject{Adapter: searxng.Adapter{}, Read: adaptertest.Call{Template: `{}`, Arguments: `{"query":"报销"}`},
		System: func(*testing.T) http.Handler {
			return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, `{"results":[]}`) })
		}})
}
