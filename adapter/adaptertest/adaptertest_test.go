package adaptertest_test

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/countersign/countersign/adapter"
	"github.com/countersign/countersign/adapter/adaptertest"
)

// faulty is an adapter with one of the faults that the contract is there to find.
type faulty struct {
	adapter.Endpoint
	fault string
}

func (faulty) Describe() adapter.Info {
	return adapter.Info{Vendor: "faulty", Name: adapter.Text{EN: "Faulty"}}
}

func (f faulty) Open(e adapter.Endpoint) (adapter.Client, error) { return faulty{e, f.fault}, nil }
func (f faulty) Prepare(json.RawMessage) (adapter.Call, error)   { return f, nil }
func (faulty) Check(map[string]any) error                        { return nil }
func (faulty) Close()                                            {}

func (f faulty) Test(ctx context.Context, _ adapter.Member) (string, error) {
	_, err := f.Do(ctx, adapter.Request{})
	return "", err
}

func (f faulty) Do(ctx context.Context, call adapter.Request) (json.RawMessage, error) {
	reply, err := f.send(ctx, call.Write)
	switch {
	case err != nil && f.fault == "retries":
		return f.send(ctx, call.Write)
	case err != nil && f.fault == "claims too much":
		return nil, &adapter.Error{Message: "it failed", NotDone: true}
	case err != nil && f.fault == "tells the address":
		return nil, &adapter.Error{Message: f.BaseURL + " failed"}
	}
	return reply, err
}

func (f faulty) send(ctx context.Context, write bool) (json.RawMessage, error) {
	request, _ := http.NewRequestWithContext(ctx, map[bool]string{false: http.MethodGet, true: http.MethodPost}[write], f.BaseURL, nil)
	response, err := f.HTTP.Do(request, write && f.fault != "follows redirects") //nolint:bodyclose // ReadBody does
	if err != nil {
		return nil, err
	}
	body, err := adapter.ReadBody(response)
	if err == nil && (response.StatusCode != http.StatusOK || !json.Valid(body)) {
		err = &adapter.Error{Message: "it gave no result"}
	}
	return body, err
}

func TestTheContractFindsFaults(t *testing.T) {
	if fault, isChild := os.LookupEnv("ADAPTER_FAULT"); isChild {
		adaptertest.Run(t, adaptertest.Subject{Adapter: faulty{fault: fault}, Read: adaptertest.Call{Template: "{}"}, Write: adaptertest.Call{Template: "{}"},
			IsWrite: func(r *http.Request, _ []byte) bool { return r.Method == http.MethodPost },
			System: func(*testing.T) http.Handler {
				return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "{}") })
			}})
		return
	}
	for fault, want := range map[string]string{"none": "PASS", "retries": "arrived 2 times", "follows redirects": "arrived 2 times",
		"claims too much": "reported as NotDone", "tells the address": "gives away"} {
		child := exec.Command(os.Args[0], "-test.run", t.Name())
		child.Env = append(os.Environ(), "ADAPTER_FAULT="+fault)
		if output, err := child.CombinedOutput(); (err == nil) != (fault == "none") || !strings.Contains(string(output), want) {
			t.Errorf("with the fault %q, the contract gave %v:\n%s", fault, err, output)
		}
	}
}
