package bundle

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"strings"

	"github.com/countersign/countersign/internal/exact"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/gate/catalog"
	"github.com/countersign/countersign/internal/system/openapi"
)

func (a *application) applyCatalog(ctx context.Context) error {
	return a.to.Catalog.Edit(ctx, a.tx, func(e *catalog.Editor) error {
		a.state.catalog = e.Now()
		err := a.note(a.Settings.line, a.applySettings(e))
		for _, c := range differing(a.Connections) {
			err = errors.Join(err, a.note(c.line, a.applyConnection(ctx, e, c)))
		}
		err = errors.Join(err, a.applyApps(ctx, e), a.applyOperations(e), a.applyKnowledge(ctx, e), a.applyExtensions(e))
		if err == nil && a.Problems.OK() { // or each capability would repeat its connection's fault
			err = a.applyCapabilities(e)
		}
		for _, m := range a.Members {
			for code := range m.Credentials {
				a.connections[code] = e.Connection(code)
			}
		}
		if err == nil && !a.Problems.OK() {
			return errNoted
		}
		return err
	})
}

// applySettings takes each setting as an entry, so that a new time zone does not
// also undo an administrator's lowering of the adoption level.
func (a *application) applySettings(e *catalog.Editor) error {
	if a.Settings.same {
		return nil
	}
	written, _ := exact.Decode(a.Settings.written) // nil if there are none
	given, _ := exact.Decode(exact.Encode(a.Settings.Settings))
	given.(map[string]any)["lowered"] = append([]catalog.Lowering{}, a.Settings.Lowered...) // an empty list is a change too
	settings, changed := e.Settings(), a.changedSettings("settings", written, given)
	if changed.(map[string]any)["lowered"] != nil {
		settings.Lowered = nil // or its elements would keep the fields that the new ones leave out
	}
	if err := json.Unmarshal(exact.Encode(changed), &settings); err != nil {
		return err
	}
	return e.SetSettings(settings)
}

// changedSettings returns the parts of given that were written and have changed.
func (a *application) changedSettings(name string, written, given any) any {
	group, isGroup := given.(map[string]any)
	if !isGroup {
		if written == nil || !a.changed(name, given) {
			return nil
		}
		return given
	}
	writtenGroup, _ := written.(map[string]any)
	for key := range group {
		if group[key] = a.changedSettings(name+"."+key, writtenGroup[key], group[key]); group[key] == nil {
			delete(group, key)
		}
	}
	return group
}

func (c connectionEntry) spec() catalog.ConnectionSpec {
	secrets, sources := map[string]string{}, map[string]*secretSource{catalog.ProxyPassword: c.ProxyPassword}
	maps.Copy(sources, c.Auth.Secrets)
	for name, source := range sources {
		if value := source.given(); value != nil {
			secrets[name] = *value
		}
	}
	return catalog.ConnectionSpec{Name: c.Name, Adapter: cmp.Or(c.Adapter, "http"), BaseURL: c.BaseURL, Auth: c.Auth.Auth, Secrets: secrets,
		Options: c.Options, TimeoutSeconds: c.timeout.Seconds(), Roles: c.Roles, External: c.External, Headers: c.Headers,
		CA: string(c.certificates), Proxy: c.Proxy, ProxyUsername: c.ProxyUsername, MaxConcurrent: c.MaxConcurrent}
}

// address puts the secret query back. A stored one stays only with the address that it was given for.
func (c connectionEntry) address(old *catalog.Connection) (string, error) {
	if c.SecretQuery == nil {
		return c.BaseURL, nil
	}
	query := c.SecretQuery.reveal()
	switch {
	case (query == "" || query == standIn) && old != nil && strings.HasPrefix(old.BaseURL, c.BaseURL+"?"):
		return old.BaseURL, nil
	case query == "":
		return "", fault.Invalid.New("the address has changed, so its secretQuery must be entered again")
	case query == standIn:
		query = "key=" // a diff then shows that there is one
	}
	return c.BaseURL + "?" + strings.TrimPrefix(query, "?"), nil
}

func (a *application) applyConnection(ctx context.Context, e *catalog.Editor, c connectionEntry) (err error) {
	old, credential := e.Connection(c.Code), c.Auth.credential()
	if c.BaseURL, err = c.address(old); err != nil {
		return err
	}
	spec := c.spec()
	spec.Headers = maps.Clone(c.Headers)
	for name, source := range c.SecretHeaders {
		if spec.Headers == nil {
			spec.Headers = map[string]string{}
		}
		if spec.Headers[name] = source.reveal(); source.given() == nil && old != nil {
			if spec.Headers[name] = old.Headers[name]; old.BaseURL != c.BaseURL {
				return fault.Invalid.New("the address has changed, so the header %s must be entered again", name)
			}
		}
	}
	isNew, specChanged := old == nil, a.changed("connection "+c.Code, spec)
	if a.changed("connection "+c.Code+" credential", credential, spec.Secrets) || specChanged {
		// A new token alone must not undo an administrator's narrowing of the roles.
		if !specChanged && !isNew {
			spec.Name, spec.TimeoutSeconds, spec.Roles = old.Name, old.TimeoutSeconds, old.Roles
		}
		given := &credential
		if cmp.Or(c.Auth.Token, c.Auth.Password).given() == nil {
			given = nil
		}
		if _, err := e.PutConnection(c.Code, spec, given); err != nil {
			return err
		}
	}
	if e.Connection(c.Code) == nil {
		return nil
	}
	if err := a.applySync(ctx, e, c, isNew); err != nil || c.description == nil {
		return err
	}
	if !a.changed("connection "+c.Code+" openapi", string(c.description), c.Import) && !isNew {
		return nil
	}
	file := beside(a.file, c.OpenAPI)
	document := e.Connection(c.Code).Read(file, c.description, openapi.Filter{Tags: c.Import.Tags, PathPrefixes: c.Import.PathPrefixes})
	a.Problems = append(a.Problems, document.Problems...)
	for _, skipped := range document.Skipped {
		a.Problems.Warnf(file, 0, "%s %s is skipped: %s", skipped.Method, skipped.Path, skipped.Reason)
	}
	if _, err := e.Import(c.Code, document.Offered()); err != nil || !document.Problems.OK() {
		return err
	}
	for _, code := range e.Retire(c.Code, document.Has) {
		a.Problems.Warnf(file, 0, "the operation of %s has left the document, so it waits for review", code)
	}
	return nil
}

// applyOperations comes after the apps, because an export has those of their operations that were edited.
func (a *application) applyOperations(e *catalog.Editor) (err error) {
	for _, c := range a.Connections {
		if c.operations != nil && e.Connection(c.Code) != nil && a.changed("connection "+c.Code+" operations", c.operations) {
			err = errors.Join(err, a.note(c.line, e.Restore(c.Code, c.operations)))
		}
	}
	return err
}

func (a *application) applyCapabilities(e *catalog.Editor) (err error) {
	var reviewed []capabilityEntry
	for _, c := range readsFirst(a.Capabilities) {
		now := e.Capability(c.Code)
		if c.same && now != nil && now == a.before.catalog.Capability(c.Code) || a.awaitsList(e, c) || !a.changed("capability "+c.Code, c, c.written) {
			continue
		}
		if refusal := applyCapability(e, c); refusal != nil {
			err = errors.Join(err, a.note(c.line, refusal))
		} else {
			reviewed = append(reviewed, c)
		}
	}
	for _, c := range reviewed {
		err = errors.Join(err, a.note(c.line, e.CheckReads(c.Code)))
	}
	return err
}

func applyCapability(e *catalog.Editor, c capabilityEntry) (err error) {
	switch {
	case c.Operation != "":
		err = e.Name(c.Code, c.Connection, c.Operation)
	case c.Template == nil:
		if known := e.Capability(c.Code); known == nil || known.Connection != c.Connection {
			err = fault.Invalid.New("the connection %s has no operation with the code %s", c.Connection, c.Code)
		}
	default:
		if old := e.Capability(c.Code); c.InputSchema == nil && old != nil {
			c.InputSchema = old.Declared.InputSchema
		}
		if c.InputSchema == nil {
			c.InputSchema = json.RawMessage(`{"type":"object"}`)
		}
		_, err = e.Define(c.Code, c.Connection, catalog.Definition{Template: c.Template, InputSchema: c.InputSchema})
	}
	if err != nil {
		return err
	}
	// A suggestion is no review: what is published must say its risk.
	if c.Status != catalog.Published {
		c.Risk = cmp.Or(c.Risk, e.Capability(c.Code).Review.Risk)
	}
	_, err = e.Review(c.Code, 0, cmp.Or(c.Status, catalog.Pending), c.labels(e.Suggested(c.Code)))
	return err
}
