package bundle

import (
	"bytes"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/countersign/countersign/adapter"
	"github.com/countersign/countersign/internal/app"
	"github.com/countersign/countersign/internal/exact"
	"github.com/countersign/countersign/internal/gate/catalog"
	"github.com/countersign/countersign/internal/system/k3"
)

func (x *exporter) addCatalog(s state) {
	byConnection := map[string][]*catalog.Capability{}
	for _, c := range s.catalog.Capabilities() {
		byConnection[c.Connection] = append(byConnection[c.Connection], c)
	}
	for _, connection := range s.catalog.Connections() {
		entry, offered := x.connectionOf(connection), map[string]adapter.Operation{}
		if a := s.app(connection.Code); a != nil {
			x.Apps = append(x.Apps, x.appOf(a))
			for _, operation := range k3.Operations(a.Manifest, a.Address != "") {
				offered[operation.Key] = operation
			}
		}
		for _, c := range byConnection[connection.Code] {
			review, d := capabilityEntry{Code: c.Code, Connection: c.Connection, Status: c.Status, Review: c.Review}, c.Definition
			// An app's manifest defines its operations, and may name other addresses elsewhere.
			if o, ok := offered[d.Operation]; ok && bytes.Equal(exact.Encode([]any{o.Title, o.Description, o.Template, o.InputSchema}), exact.Encode([]any{d.Title, d.Description, d.Template, d.InputSchema})) {
				review.Operation = d.Operation
			} else {
				entry.operations = append(entry.operations, c.Portable())
			}
			if d.SuggestedLabels != nil { // or one that the reviewer took away would come back
				review.Suggestions = new(false)
			}
			if c.Reviewed {
				x.Capabilities = append(x.Capabilities, review)
			}
		}
		if entry.operations != nil {
			entry.Operations = x.path("connections", connection.Code+".json")
		}
		x.Connections = append(x.Connections, entry)
	}
}

func (x *exporter) connectionOf(c *catalog.Connection) connectionEntry {
	entry := connectionEntry{Code: c.Code, Name: c.Name, Adapter: c.Adapter, BaseURL: c.BaseURL, Headers: maps.Clone(c.Headers), Proxy: c.Proxy, ProxyUsername: c.ProxyUsername,
		MaxConcurrent: c.MaxConcurrent, Options: c.Options, Roles: c.Roles, External: c.External, certificates: []byte(c.CA)}
	if c.TimeoutSeconds > 0 {
		entry.timeout = time.Duration(c.TimeoutSeconds * float64(time.Second))
		entry.Timeout = entry.timeout.String()
	}
	entry.SecretHeaders = map[string]*secretSource{}
	for _, name := range slices.Sorted(maps.Keys(c.Headers)) {
		if secretHeader.MatchString(name) {
			entry.SecretHeaders[name] = x.secret(true, c.Code, name)
			delete(entry.Headers, name)
		}
	}
	if address, query, _ := strings.Cut(c.BaseURL, "?"); secretQuery.MatchString(query) {
		entry.BaseURL, entry.SecretQuery = address, x.secret(true, c.Code, "query")
	}
	entry.CA = x.file("connections", c.Code+".pem", entry.certificates)
	entry.Auth.Auth, entry.Auth.Secrets = c.Auth, map[string]*secretSource{}
	if entry.Auth.Username = c.AsNobody().Credential.Username; entry.Auth.Username == "" {
		entry.Auth.Token = x.secret(c.HasCredential, c.Code, "token")
	} else {
		entry.Auth.Password = x.secret(c.HasCredential, c.Code, "password")
	}
	for _, name := range c.HasSecrets {
		if source := x.secret(true, c.Code, name); name == catalog.ProxyPassword {
			entry.ProxyPassword = source
		} else {
			entry.Auth.Secrets[name] = source
		}
	}
	return entry
}

func (x *exporter) appOf(a *app.App) appEntry {
	entry := appEntry{URL: a.Source, Address: a.Address, Grants: a.Grants, id: a.ID, document: a.Document()}
	if report := a.Proof(); report != nil {
		entry.proof = exact.Encode(report)
	}
	entry.Manifest, entry.Proof = x.file("apps", a.ID+".json", indented(entry.document.Text)), x.file("apps", a.ID+".proof.json", indented(entry.proof))
	return entry
}
