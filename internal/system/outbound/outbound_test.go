package outbound_test

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"slices"
	"strings"
	"testing"

	"github.com/countersign/countersign/adapter"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/system/outbound"
)

// pretend is a network in which nothing real is resolved or dialled: the address
// 192.0.2.1 leads to the test's own server, and any other nowhere.
type pretend struct {
	outbound.Network
	dialled []string
}

func newPretend(t *testing.T, handler http.HandlerFunc, names map[string]string) *pretend {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	p := &pretend{}
	p.Resolve = func(_ context.Context, host string) (addresses []netip.Addr, _ error) {
		for address := range strings.FieldsSeq(names[host]) {
			addresses = append(addresses, netip.MustParseAddr(address))
		}
		return addresses, nil
	}
	p.Dial = func(_ context.Context, address netip.AddrPort) (net.Conn, error) {
		if p.dialled = append(p.dialled, address.String()); address.Addr().String() != "192.0.2.1" {
			return nil, errors.New("no route")
		}
		return net.Dial("tcp", server.Listener.Addr().String())
	}
	return p
}

func (p *pretend) get(address string) error {
	client := p.Client()
	defer client.CloseIdleConnections()
	response, err := client.Get(address)
	if err != nil {
		return err
	}
	return response.Body.Close()
}

func TestLinkLocalIsNeverDialled(t *testing.T) {
	for _, address := range []string{"169.254.169.254", "169.254.0.1", "::ffff:169.254.169.254", "64:ff9b::a9fe:a9fe",
		"fe80::1", "fe80::1%eth0", "ff02::1", "fd00:ec2::254", "fd20:ce::254", "100.100.100.200"} {
		p := newPretend(t, http.NotFound, map[string]string{"crm.test": address, "mixed.test": "192.0.2.1 " + address})
		for _, host := range []string{"crm.test", "mixed.test", net.JoinHostPort(strings.ReplaceAll(address, "%", "%25"), "80")} {
			if err := p.get("http://" + host); !errors.Is(err, adapter.ErrLinkLocal) || len(p.dialled) > 0 {
				t.Errorf("%s at %s gave %v, and %v was dialled", host, address, err, p.dialled)
			}
		}
	}
}

func TestTheCheckedAddressesAreDialledInTurn(t *testing.T) {
	p := newPretend(t, http.NotFound, map[string]string{"crm.test": "10.0.0.1 ::1 ::ffff:192.0.2.1 192.0.2.2"})
	if err := p.get("http://crm.test:8080"); err != nil || !slices.Equal(p.dialled, []string{"10.0.0.1:8080", "[::1]:8080", "192.0.2.1:8080"}) {
		t.Errorf("got %v, and %v was dialled", err, p.dialled)
	}
	if err := p.get("http://nameless.test"); err == nil || !strings.Contains(err.Error(), "has no address") {
		t.Errorf("a name without an address gave %v", err)
	}
}

func TestDownload(t *testing.T) {
	p := newPretend(t, func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/moved":
			http.Redirect(w, r, "http://mirror.test/document", http.StatusFound)
		case "/trap":
			http.Redirect(w, r, "http://metadata.test/", http.StatusFound)
		case "/document":
			_, _ = io.WriteString(w, "0123456789")
		default:
			http.NotFound(w, r)
		}
	}, map[string]string{"docs.test": "192.0.2.1", "mirror.test": "192.0.2.1", "metadata.test": "169.254.169.254"})
	if document, err := p.Download(t.Context(), "http://docs.test/moved", 10); string(document) != "0123456789" || err != nil {
		t.Errorf("got %q and %v", document, err)
	}
	if _, err := p.Download(t.Context(), "http://docs.test/document", 9); !errors.Is(err, fault.TooLarge) {
		t.Errorf("a document past the limit gave %v", err)
	}
	for address, want := range map[string]string{
		"http://docs.test/trap": "link-local", "http://docs.test/gone": "404", "ftp://docs.test/": "starts with http",
		"docs.test/document": "starts with http", "http://a:b@docs.test/document": "password",
	} {
		if _, err := p.Download(t.Context(), address, 10); !errors.Is(err, fault.Invalid) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v, want %q", address, err, want)
		}
	}
	if dialled := slices.Compact(p.dialled); !slices.Equal(dialled, []string{"192.0.2.1:80"}) {
		t.Errorf("%v was dialled", dialled)
	}
}

func TestOrigin(t *testing.T) {
	for address, want := range map[string]string{
		"HTTP://CRM.test/api": "http://crm.test:80", "https://crm.test": "https://crm.test:443", "http://[::1]:9000/": "http://[::1]:9000",
	} {
		if parsed, err := outbound.ParseURL(address + " "); err != nil || adapter.Origin(parsed) != want {
			t.Errorf("%s gave %v and %v, want %s", address, parsed, err, want)
		}
	}
}
