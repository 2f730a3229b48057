package tests

import (
	"bytes"
	"cmp"
	"encoding/json"
	"hash/crc32"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/countersign/countersign/internal/exact"
)

// addressKey matches every key under which the API takes somewhere to call.
var addressKey = regexp.MustCompile(`(?i)(urls?|address|addresses|host|proxy|issuer|server|endpoint|webhook|settings|options)$`)

// pinned returns a value in which every text under such a key, or that looks like an address, is the mock's address.
func pinned(value any, isAddress bool, mock string) any {
	switch value := value.(type) {
	case object:
		for key, inner := range value {
			value[key] = pinned(inner, isAddress || addressKey.MatchString(key), mock)
		}
	case []any:
		for i, inner := range value {
			value[i] = pinned(inner, isAddress, mock)
		}
	case string:
		if isAddress || strings.Contains(value, "//") {
			return mock
		}
	}
	return value
}

// fence stands between the generator and the product. It pins addresses, signs in,
// aims half of the requests at things that exist, and notes the server's errors.
type fence struct {
	*busyOffice
	mock   string
	routes []route
	// spared turns requests about the owner's account to another member's: a reset would end the run's sign-in.
	spared *strings.Replacer

	mu       sync.Mutex
	statuses map[int]int
}

func (f *fence) aim(method, path string) string {
	if method == http.MethodDelete || crc32.ChecksumIEEE([]byte(path))%2 == 0 {
		return path
	}
	named := strings.NewReplacer("/capabilities/{code}", "/capabilities/office_list_todos", "/connections/{code}", "/connections/mock",
		"/skills/{code}", "/skills/todos", "/agents/{code}", "/agents/office", "{number}", "1")
	for _, r := range f.routes {
		if !strings.Contains(r.Path, "{") && r.Path == path {
			break
		} else if r.Method != method || !regexp.MustCompile(`^`+regexp.MustCompile(`\{\w+\}`).ReplaceAllString(r.Path, `[^/]+`)+`$`).MatchString(path) {
			continue
		}
		if own, owned := f.own(r.Path); owned {
			return own
		} else if existing := named.Replace(r.Path); !strings.Contains(existing, "{") {
			return existing
		}
	}
	return path
}

func (f *fence) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	var value any
	decoder := json.NewDecoder(bytes.NewReader(body))
	if decoder.UseNumber(); decoder.Decode(&value) == nil {
		body = exact.Encode(pinned(value, false, f.mock))
	} else {
		body = bytes.ReplaceAll(body, []byte("/"), nil) // what cannot be pinned names no address
	}
	path := r.URL.EscapedPath()
	if below, ok := strings.CutPrefix(path, "/api/v1"); ok {
		path = "/api/v1" + f.spared.Replace(f.aim(r.Method, below))
	}
	request, err := http.NewRequestWithContext(r.Context(), r.Method, f.URL+path+"?"+r.URL.RawQuery, bytes.NewReader(body))
	if err != nil {
		w.WriteHeader(http.StatusBadRequest)
		return
	}
	request.Header.Set("Content-Type", r.Header.Get("Content-Type"))
	f.mu.Lock()
	defer f.mu.Unlock()
	response, err := f.owner.HTTP.Do(request)
	if err != nil {
		f.t.Errorf("%s %s with %.1000q: %v", r.Method, request.URL, body, err)
		return
	}
	defer response.Body.Close()
	answer, _ := io.ReadAll(response.Body)
	mediaType := response.Header.Get("Content-Type")
	if f.statuses[response.StatusCode]++; response.StatusCode >= 500 || response.StatusCode >= 400 && mediaType != "application/problem+json" {
		f.t.Errorf("%s %s with %.1000s answered %d %s", r.Method, request.URL.RequestURI(), body, response.StatusCode, answer)
	}
	w.Header().Set("Content-Type", mediaType)
	w.WriteHeader(response.StatusCode)
	_, _ = w.Write(answer)
}

func TestSchemathesisFindsNoServerError(t *testing.T) {
	tool := os.Getenv("COUNTERSIGN_SCHEMATHESIS")
	if tool == "" {
		t.Skip("COUNTERSIGN_SCHEMATHESIS is not set")
	}
	t.Parallel()
	// It answers as a business system, a model and a document's server all could.
	mock := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, `{}`)
	}))
	t.Cleanup(mock.Close)
	f := &fence{busyOffice: newBusyOffice(t), mock: mock.URL, statuses: map[int]int{}}
	f.owner.Post("/admin/connections", object{"code": "mock", "adapter": "http", "baseUrl": mock.URL, "auth": object{"type": "none"}}).Want(http.StatusOK)
	f.owner.HTTP.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	f.routes = routesOf(t, f.owner)
	members := map[string]string{}
	for _, login := range []string{"admin", "lina"} {
		members[login] = f.SignIn(login, password).Get("/me").Want(http.StatusOK).Text("member.id")
	}
	f.spared = strings.NewReplacer("/members/"+members["admin"], "/members/"+members["lina"])
	front := httptest.NewServer(f)
	t.Cleanup(front.Close)

	command := exec.Command(tool, "run", front.URL+"/api/v1/openapi.json", "--checks", "not_a_server_error", "--phases", cmp.Or(os.Getenv("COUNTERSIGN_SCHEMATHESIS_PHASES"), "fuzzing"),
		"--max-examples", cmp.Or(os.Getenv("COUNTERSIGN_SCHEMATHESIS_EXAMPLES"), "3"), "--seed", "1", "--no-shrink", "--suppress-health-check", "all",
		"--generation-database", "none", "--request-timeout", "60", "--warnings", "off", "--no-color",
		// The first would end the run's sign-in, and the second is a stream without an end.
		"--exclude-operation-id", "signOut", "--exclude-operation-id", "followConversation",
		// These rightly answer 502, since the mock is no identity provider.
		"--exclude-path-regex", "/admin/sign-in/providers/.*/(test|sync)")
	command.Dir = t.TempDir()
	if output, err := command.CombinedOutput(); err != nil {
		t.Errorf("%v: %s", err, output[max(len(output)-4000, 0):])
	}
	f.owner.Get("/me").Want(http.StatusOK) // or the rest was only refused
	if t.Logf("answers by status: %v", f.statuses); f.statuses[http.StatusOK] < len(f.routes)/2 {
		t.Error("too few requests got through")
	}
}
