package openapi

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

const maxAddress = 2048

// server is where a document says that its API is. Requests take only its path:
// the host is always the connection's.
type server struct{ origin, path string }

func (r *reader) mainServer() server {
	if !r.swagger {
		s, _ := r.firstServer(r.root)
		return s
	}
	address := rooted(r.root.get("basePath").text())
	if host := strings.TrimSuffix(r.root.get("host").text(), "/"); strings.Contains(host, "://") {
		address = host + address
	} else if host != "" && slices.Contains(r.root.get("schemes").texts(), "https") {
		address = "https://" + host + address
	} else if host != "" {
		address = "http://" + host + address
	}
	return r.splitAddress(r.root.get("basePath"), address)
}

var (
	serverVariable = regexp.MustCompile(`\{[^{}]*\}`)
	// relativePath tells "api/v1" from a host without a scheme, and from a placeholder such as BASE_URL.
	relativePath = regexp.MustCompile(`^(\./|v[0-9]+$|(api|rest|v[0-9]+)(/|$))`)
)

func (r *reader) firstServer(owner *node) (s server, found bool) {
	servers := owner.get("servers").elements()
	if len(servers) == 0 {
		return s, false
	}
	address := serverVariable.ReplaceAllStringFunc(clip(servers[0].get("url").text(), maxAddress), func(variable string) string {
		if value := servers[0].get("variables").get(strings.Trim(variable, "{}")).get("default"); value != nil {
			return clip(value.text(), maxAddress)
		}
		return variable
	})
	return r.splitAddress(servers[0], address), true
}

func (r *reader) splitAddress(at *node, address string) (s server) {
	scheme, rest, absolute := strings.Cut(address, "//")
	switch {
	case absolute && (scheme == "" || strings.HasSuffix(scheme, ":")):
		host, path, _ := strings.Cut(rest, "/")
		host = host[strings.LastIndex(host, "@")+1:] // a sample credential
		if s.path = path; host != "" && !strings.ContainsAny(scheme+host, "{}") {
			s.origin = cmp.Or(scheme, "http:") + "//" + host
		}
	case relativePath.MatchString(address):
		s.path = strings.TrimPrefix(address, "./")
	default:
		_, s.path, _ = strings.Cut(address, "/")
	}
	s.path = strings.TrimRight(rooted(s.path), "/")
	if strings.ContainsAny(s.path, "{}?#") || strings.Contains(s.path+"/", "/../") || len(s.path) > maxAddress {
		r.warn(at, "the server's path %s cannot be used as it stands; put the real one into the connection's address", s.path)
		s.path = ""
	}
	return s
}

// basePaths returns the base path of an operation, which may name a server of its
// own, and what that server adds to the document's base path.
func (r *reader) basePaths(e *entry) (base, added string) {
	own, found := r.firstServer(e.source)
	if !found {
		if own, found = r.firstServer(e.item); !found {
			return r.server.path, ""
		}
	}
	if own.origin != "" && r.server.origin != "" && own.origin != r.server.origin {
		r.warn(e.source, "some operations name the server %s, but every call goes to the connection's address", own.origin)
	}
	if strings.HasPrefix(own.path+"/", r.server.path+"/") {
		return r.server.path, own.path[len(r.server.path):]
	}
	r.warn(e.source, "some operations lie under %s/ and others under %s/; give the connection an address without a path", own.path, r.server.path)
	return own.path, ""
}
