package edge

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestOnlyATrustedProxyNamesTheClient(t *testing.T) {
	proxies, err := ParseProxies([]string{"10.0.0.0/24", " 2001:db8::1"})
	if err != nil {
		t.Fatal(err)
	}
	for name, c := range map[string]struct {
		peer   string
		header []string
		want   string
	}{
		"a stranger's claim":         {"192.0.2.9:1", []string{"192.0.2.1"}, "192.0.2.9"},
		"one proxy":                  {"10.0.0.1:1", []string{"192.0.2.1"}, "192.0.2.1"},
		"a claim before the client":  {"10.0.0.1:1", []string{"10.0.0.7, 192.0.2.2, 192.0.2.1"}, "192.0.2.1"},
		"two proxies, two lines":     {"[2001:db8::1]:1", []string{"192.0.2.1", "10.0.0.2"}, "192.0.2.1"},
		"ports and mapped addresses": {"[::ffff:10.0.0.1]:1", []string{"[2001:db8::9]:443,10.0.0.2:80"}, "2001:db8::9"},
		"only proxies":               {"10.0.0.1:1", []string{"10.0.0.2"}, "10.0.0.2"},
		"no address":                 {"10.0.0.1:1", []string{"192.0.2.1, unknown"}, "10.0.0.1"},
		"no header":                  {"10.0.0.1:1", nil, "10.0.0.1"},
	} {
		request, got := httptest.NewRequest(http.MethodGet, "/", nil), ""
		request.RemoteAddr, request.Header[forwardedFor] = c.peer, c.header
		proxies.Handler(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { got = parseHop(r.RemoteAddr).String() })).ServeHTTP(nil, request)
		if got != c.want {
			t.Errorf("%s: the client is %s, want %s", name, got, c.want)
		}
	}
}

func TestAProxyIsAnAddressOrARangeShortOfEveryone(t *testing.T) {
	for given, want := range map[string]string{"nginx": "neither an IP address", "10.0.0.1:80": "neither an IP address", "0.0.0.0/0": "any client", "::/0": "any client"} {
		if _, err := ParseProxies([]string{given}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v, want %q", given, err, want)
		}
	}
}
