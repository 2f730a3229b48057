package k3

import (
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/countersign/countersign/adapter"
	"github.com/countersign/countersign/appkit/k3wire"
	"github.com/countersign/countersign/internal/system/outbound"
)

const (
	maxPermissions        = 100
	maxDefaultRoles       = 10
	maxIntentParameters   = 16
	maxAppID              = 40 // it becomes a connection's code
	identifierRule        = "must be a lower-case letter and up to 63 lower-case letters, digits, _ and -"
	routeRule             = "must start with one /, and hold no backslash or white space"
	undeclaredEntityFault = "%q is not a declared entity"
)

var (
	identifier   = regexp.MustCompile(`^[a-z][a-z0-9_-]{0,63}$`)
	permissionID = regexp.MustCompile(`^[a-z][a-z0-9_.-]{0,63}$`)
	// fieldName keeps out what a query or a list of redacted fields would read as syntax.
	fieldName = regexp.MustCompile(`^[\pL\pN][\pL\pN_.-]{0,99}$|^_[\pL\pN][\pL\pN_.-]{0,98}$`)
	// hostName also keeps out what could not stand in a content security policy.
	hostName           = regexp.MustCompile(`^[a-z0-9-]+(\.[a-z0-9-]+)*$`)
	bridgeCapabilities = []string{"presence", "nav.open", "ui.toast", "ui.modal", "ui.resize", "draft.read"}
)

func (r *reader) check() {
	r.oneOf("protocol", r.Protocol, k3wire.Protocol, "k3/0.4")
	r.need(identifier.MatchString(r.ID), "id", identifierRule)
	r.need(len(r.ID) <= maxAppID, "id", "has at most %d characters here", maxAppID)
	r.need(!slices.Contains([]string{"core", "agent", "draft"}, r.ID), "id", "%q is reserved", r.ID)
	r.need(strings.TrimSpace(r.Version) != "", "version", "is missing")
	r.need(r.Level >= 0 && r.Level <= 3, "level", "must be from 0 to 3")
	r.checkWeb()
	r.checkPermissions()
	r.need(len(r.Nav) > 0, "nav", "needs at least one page")
	for i, page := range r.Nav {
		path := element("nav", i)
		r.need(page.Label != "", path+".label", "is missing")
		r.need(isRoute(page.Route), path+".route", routeRule)
		for j, id := range page.Permissions {
			r.need(slices.ContainsFunc(r.Permissions, func(p k3wire.Permission) bool { return p.ID == id }),
				element(path+".permissions", j), "%q is not a declared permission", id)
		}
	}
	for i := range r.Entities {
		r.checkEntity(element("entities", i), &r.Entities[i])
	}
	r.checkOps()
	for i, intent := range r.Intents {
		r.checkIntent(element("intents", i), intent)
	}
}

// oneOf takes an empty value only if that is among the choices.
func (r *reader) oneOf(path, value string, choices ...string) {
	r.need(slices.Contains(choices, value), path, "%q is not one of %s", value, strings.TrimPrefix(strings.Join(choices, ", "), ", "))
}

// isRoute refuses what a browser would read as another host.
func isRoute(route string) bool {
	return strings.HasPrefix(route, "/") && !strings.HasPrefix(route, "//") &&
		!strings.ContainsFunc(route, func(c rune) bool { return c == '\\' || unicode.IsSpace(c) || unicode.IsControl(c) })
}

// PageOrigin returns the origin of an app's pages as browsers spell it, or
// nothing if the address is not one that may be framed and given a token.
func PageOrigin(address string) string {
	parsed, err := outbound.ParseURL(address)
	if err != nil || strings.Trim(parsed.Path, "/") != "" || parsed.RawQuery != "" || parsed.Fragment != "" {
		return ""
	}
	host := strings.ToLower(parsed.Hostname())
	if !hostName.MatchString(host) || parsed.Scheme != "https" && !isLoopback(host) {
		return ""
	}
	if port := parsed.Port(); port != "" && adapter.Origin(parsed) != adapter.Origin(&url.URL{Scheme: parsed.Scheme, Host: host}) {
		host += ":" + port
	}
	return parsed.Scheme + "://" + host
}

func isLoopback(host string) bool {
	return host == "localhost" || host == "127.0.0.1" || strings.HasSuffix(host, ".localhost")
}

func (r *reader) checkWeb() {
	r.oneOf("embed", r.Embed, "", "iframe", "federation")
	if r.Embed == "federation" {
		r.warn("embed", "federation would run the app's code in Countersign's page, so the app is framed instead")
	}
	r.need(r.Web.URL == "" || PageOrigin(r.Web.URL) != "", "web.url", "must be an origin without a path: HTTPS, or HTTP on localhost, 127.0.0.1 or a name under .localhost")
	for i, name := range r.Web.Capabilities {
		r.oneOf(element("web.capabilities", i), name, bridgeCapabilities...)
	}
}

func (r *reader) checkPermissions() {
	if !r.need(len(r.Permissions) <= maxPermissions, "permissions", "has at most %d", maxPermissions) {
		return
	}
	seen := map[string]bool{}
	for i, permission := range r.Permissions {
		path := element("permissions", i)
		r.need(permissionID.MatchString(permission.ID), path+".id", "%s, or dots", identifierRule)
		r.need(!seen[permission.ID], path+".id", "%q is given twice", permission.ID)
		r.need(permission.Label != "", path+".label", "is missing")
		r.need(len(permission.Roles) <= maxDefaultRoles, path+".roles", "has at most %d", maxDefaultRoles)
		seen[permission.ID] = true
	}
}

func (r *reader) checkEntity(path string, e *k3wire.Entity) {
	r.need(identifier.MatchString(e.Type), path+".type", identifierRule)
	r.need(!slices.Contains([]string{"route", "do", "svc"}, e.Type), path+".type", "%q is reserved", e.Type)
	r.need(r.Entity(e.Type) == e, path+".type", "%q is given twice", e.Type)
	if r.Level >= 1 || e.Route != "" {
		r.checkEntityRoute(path+".route", e.Route, 1, "must hold {id}, and no other placeholder")
	}
	if r.Level >= 1 || e.ListRoute != "" {
		r.checkEntityRoute(path+".listRoute", e.ListRoute, 0, "cannot hold a placeholder")
	}
	for i, field := range e.Context.Redact {
		at := element(path+".context.redact", i)
		r.need(fieldName.MatchString(field), at, "%q is not a field's name", field)
		r.need(!slices.Contains(e.Context.Expose, field), at, "%q is also exposed", field)
	}
	arguments := map[string]bool{k3wire.LimitParameter: true, k3wire.CursorParameter: true}
	for _, field := range slices.Sorted(maps.Keys(e.Filterable)) {
		at := member(path+".filterable", field)
		r.need(fieldName.MatchString(field), at, "is not a field's name")
		for i, operator := range e.Filterable[field] {
			r.need(slices.Contains(k3wire.Operators, operator), element(at, i), "%q is not one of %s", operator, k3wire.Operators)
			name := filterArgument(field, operator)
			r.need(!arguments[name], element(at, i), "the list has another argument named %s", name)
			arguments[name] = true
		}
		if slices.Contains(e.Context.Redact, field) {
			r.warn(at, "is redacted, so the assistant cannot filter by it")
		}
	}
}

func (r *reader) checkEntityRoute(path, route string, ids int, rule string) {
	r.need(route != "", path, "is needed from level 1")
	r.need(isRoute(route), path, routeRule)
	if r.need(!strings.ContainsAny(strings.Replace(route, "{id}", "", ids), "{}") && strings.Count(route, "{id}") == ids, path, "%s", rule) && !readable(route) {
		r.warn(path, "has a ? or #, so it gives links but cannot be read by the assistant")
	}
}

func readable(route string) bool { return route != "" && !strings.ContainsAny(route, "?#") }

func (r *reader) checkIntent(path string, intent k3wire.Intent) {
	r.need(identifier.MatchString(intent.ID), path+".id", identifierRule)
	r.need(intent.Title != "", path+".title", "is missing")
	r.need(isRoute(intent.Route), path+".route", routeRule)
	r.need(intent.Entity == "" || r.Entity(intent.Entity) != nil, path+".entity", undeclaredEntityFault, intent.Entity)
	r.need(len(intent.Params) <= maxIntentParameters, path+".params", "has at most %d", maxIntentParameters)
	op, declared := r.Ops[intent.Op]
	if r.need(declared || intent.Op == "", path+".op", "%q is not a declared op", intent.Op); !declared {
		return
	}
	input := inputOf(op)
	for i, name := range intent.Params {
		property := input.property(name)
		r.need(property != nil && property["x-sensitive"] != true, element(path+".params", i), "%q is not an input of %s, or is sensitive", name, intent.Op)
	}
}
