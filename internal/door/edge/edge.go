// Package edge is what stands between the network and every door: TLS, the
// client's address behind a proxy, security headers, and a probe of the way there.
package edge

import (
	"fmt"
	"maps"
	"net/http"
	"net/netip"
	"slices"
	"strings"
)

const forwardedFor = "X-Forwarded-For"

// Proxies are those whose X-Forwarded-For is believed.
type Proxies []netip.Prefix

// ParseProxies takes addresses and CIDR ranges.
func ParseProxies(given []string) (Proxies, error) {
	var proxies Proxies
	for _, text := range given {
		text = strings.TrimSpace(text)
		prefix, err := netip.ParsePrefix(text)
		if address, notOne := netip.ParseAddr(text); notOne == nil {
			prefix = netip.PrefixFrom(address.Unmap(), address.Unmap().BitLen())
		} else if err != nil {
			return nil, fmt.Errorf("%q is neither an IP address nor a range such as 10.0.0.0/24", text)
		}
		if prefix.Bits() == 0 {
			return nil, fmt.Errorf("%s would let any client choose its own address; name the proxies", text)
		}
		proxies = append(proxies, prefix)
	}
	return proxies, nil
}

func (p Proxies) trust(address netip.Addr) bool {
	return slices.ContainsFunc(p, func(prefix netip.Prefix) bool { return prefix.Contains(address) })
}

// Handler puts the client's address in RemoteAddr. It leaves X-Forwarded-For only where it was not believed.
func (p Proxies) Handler(next http.Handler) http.Handler {
	if len(p) == 0 {
		return next
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		client := parseHop(r.RemoteAddr)
		if !p.trust(client) {
			next.ServeHTTP(w, r)
			return
		}
		// Each proxy appends whom it heard from. All before the last stranger is that stranger's own claim.
		for hops := strings.Join(r.Header[forwardedFor], ","); p.trust(client); {
			comma := strings.LastIndexByte(hops, ',')
			hop := parseHop(hops[comma+1:])
			if !hop.IsValid() {
				break
			}
			client, hops = hop, hops[:max(comma, 0)]
		}
		r.RemoteAddr = netip.AddrPortFrom(client, 0).String()
		delete(r.Header, forwardedFor)
		next.ServeHTTP(w, r)
	})
}

// parseHop returns the zero address for what is none. Some balancers add the port.
func parseHop(text string) netip.Addr {
	text = strings.TrimSpace(text)
	address, err := netip.ParseAddr(text)
	if err != nil {
		withPort, _ := netip.ParseAddrPort(text)
		address = withPort.Addr()
	}
	return address.Unmap().WithZone("")
}

// Strict gives every reply the strictest headers, which a page then loosens as far as it must.
// There is no Cross-Origin-Opener-Policy: MCP clients ask for consent in a window that must answer its opener.
func Strict(next http.Handler, httpsOnly bool) http.Handler {
	strict := http.Header{
		"Content-Security-Policy":      {"default-src 'none'; frame-ancestors 'none'"},
		"Cross-Origin-Resource-Policy": {"same-origin"},
		"Permissions-Policy":           {"camera=(), microphone=(), geolocation=()"},
		"Referrer-Policy":              {"no-referrer"},
		"X-Content-Type-Options":       {"nosniff"},
		"X-Frame-Options":              {"DENY"},
	}
	if httpsOnly {
		strict.Set("Strict-Transport-Security", "max-age=31536000")
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		maps.Copy(w.Header(), strict)
		next.ServeHTTP(w, r)
	})
}
