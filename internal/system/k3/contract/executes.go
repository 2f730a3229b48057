package contract

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync"

	"github.com/countersign/countersign/appkit/k3wire"
	"github.com/countersign/countersign/internal/exact"
)

// refusing checks that each op's execute is refused once it has been spoilt, with nothing written.
func refusing(id, title string, status int, spoil func(*run, op, *call) (applies bool)) check {
	return check{id: id, title: title, test: writingNothing(eachOp(func(r *run, o op) error {
		if c := r.execute(o, o.Example); spoil(r, o, &c) {
			return r.post(c).wantRefusal(status)
		}
		return nil
	}))}
}

func assertionChecks() []check {
	checks := []check{refusing("assertion-missing", "An execute without an assertion is refused", http.StatusUnauthorized, func(_ *run, _ op, c *call) bool {
		c.kind = ""
		return true
	})}
	wrong := func(id, what string, spoil func(*call)) {
		checks = append(checks, refusing("assertion-"+id, "An assertion "+what+" is refused", http.StatusForbidden, func(_ *run, _ op, c *call) bool {
			spoil(c)
			return true
		}))
	}
	for _, f := range flaws {
		wrong(f.id, f.what, func(c *call) { f.spoil(&c.token) })
	}
	wrong("op", "for another op", func(c *call) { c.Op += "Other" })
	wrong("input", "for another input", func(c *call) { c.InputDigest, _ = k3wire.Digest([]byte(`{"other":1}`)) })
	wrong("phase", "for a dry-run, sent to execute,", func(c *call) { c.Via = k3wire.ViaDryRun })
	wrong("key", "without an idempotency key", func(c *call) { c.IdempotencyKey = "" })
	return append(checks,
		check{id: "dry-run-assertion", title: "A dry-run with a false assertion is refused", test: eachOp(func(r *run, o op) error {
			c := r.dryRun(o, o.Example)
			c.key.Private = newKey().Private
			return r.post(c).wantRefusal(http.StatusForbidden)
		})},
		refusing("not-draftable", "An op that is not for the assistant is refused to it", http.StatusForbidden, func(_ *run, o op, c *call) bool {
			c.Via = k3wire.ViaDraft
			return !o.Draftable()
		}),
		refusing("op-permission", "A member who holds no permission is refused", http.StatusForbidden, func(r *run, _ op, c *call) bool {
			c.becomeStranger()
			return len(r.manifest.Permissions) > 0
		}),
		refusing("invalid-input", "An input without its required fields is refused", http.StatusUnprocessableEntity, func(r *run, o op, c *call) bool {
			*c = r.execute(o, json.RawMessage(`{}`))
			return len(o.schema().Required) > 0
		}),
	)
}

var executeChecks = []check{
	{id: "stale", title: "An execute for another version of the record is refused as stale", test: writingNothing(eachOp(checkStale))},
	{id: "execute", title: "An execute writes what its dry-run showed", needed: true, test: eachExecution(checkWritten)},
	{id: "version", title: "The version follows a change", test: eachExecution(func(_ *run, e execution) error {
		if e.Kind == "update" && (e.versionAfter == "" || e.versionAfter == e.preview.BaseVersion) {
			return fmt.Errorf("after the change, a dry-run gives the baseVersion %q, where it was %q", e.versionAfter, e.preview.BaseVersion)
		}
		return nil
	})},
	{id: "twins", title: "Executes with one key, sent at once, write once", test: eachExecution(checkTwins)},
	{id: "replay", title: "A repeated execute gives the first result, and writes nothing", test: eachExecution(func(_ *run, e execution) error {
		if !e.replayed.sameAs(e.after) {
			return errors.New("it wrote again")
		}
		return e.sameResult(e.replay)
	})},
}

func checkStale(r *run, o op) error {
	preview, err := r.preview(o)
	if err != nil || preview.BaseVersion == "" {
		return err
	}
	c := r.execute(o, o.Example)
	c.BaseVersion = preview.BaseVersion + "0"
	got := r.post(c)
	if err := got.wantRefusal(http.StatusConflict); err != nil {
		return err
	}
	if !slices.ContainsFunc(got.refusal().Issues, func(issue k3wire.Issue) bool { return issue.Code == k3wire.CodeStale }) {
		return fmt.Errorf("the refusal has no issue with the code %q", k3wire.CodeStale)
	}
	return nil
}

const twinCount = 4

// execution is what was seen as one op's example was applied.
type execution struct {
	op
	preview, result k3wire.Result
	twins           [twinCount]reply
	replay          reply
	// record is the one concerned, as read afterwards.
	record                  reply
	before, after, replayed state
	versionAfter            string
}

func eachExecution(test func(*run, execution) error) func(*run) error {
	return func(r *run) error {
		executions, err := r.executions()
		if err != nil {
			return err
		}
		return each(executions, func(e execution) error { return about(e.name, test(r, e)) })
	}
}

func (r *run) executeAll() (executions []execution, err error) {
	err = eachOp(func(r *run, o op) error {
		e, err := r.apply(o)
		executions = append(executions, e)
		return err
	})(r)
	return executions, err
}

func (r *run) apply(o op) (e execution, err error) {
	e.op = o
	if e.preview, err = r.preview(o); err != nil {
		return e, err
	}
	if e.before, err = r.state(); err != nil {
		return e, err
	}
	c := r.execute(o, o.Example)
	c.BaseVersion = e.preview.BaseVersion
	var sending sync.WaitGroup
	for i := range e.twins {
		sending.Go(func() { e.twins[i] = r.post(c) })
	}
	sending.Wait()
	first := max(0, slices.IndexFunc(e.twins[:], func(got reply) bool { return got.status == http.StatusOK }))
	if e.result, err = e.twins[first].result(); err != nil {
		return e, err
	}
	if id, ok := r.idIn(o, e.result.Ref); ok {
		e.record = r.get(routeOf(*r.manifest.Entity(o.Entity), id), r.reader())
	}
	if e.after, err = r.state(); err != nil {
		return e, err
	}
	e.replay = r.post(c)
	if e.replayed, err = r.state(); err != nil || o.Kind != "update" {
		return e, err
	}
	again := r.post(r.dryRun(o, o.Example))
	if e.versionAfter = "unknown"; again.status != http.StatusUnprocessableEntity { // the app may refuse to do the same again
		var result k3wire.Result
		result, err = again.result()
		e.versionAfter = result.BaseVersion
	}
	return e, err
}

func checkWritten(r *run, e execution) error {
	_, named := r.idIn(e.op, e.result.Ref)
	switch {
	case !e.result.Applied:
		return errors.New(`the result lacks "applied": true`)
	case !named && e.Kind == "action":
		return nil
	case !named:
		return fmt.Errorf("the ref is %q, and names no record of %s", e.result.Ref, e.Entity)
	case e.Kind == "delete":
		return e.record.want(http.StatusNotFound)
	}
	var now record
	if err := e.record.decode(&now); err != nil {
		return err
	}
	return each(e.preview.Changes, func(change k3wire.Change) error {
		// A change may be of a derived field, which the record does not have.
		if value, has := now[change.Field]; has && compare(value, change.After) != 0 {
			return fmt.Errorf("%s is %s, where the dry-run showed %s", change.Field, value, change.After)
		}
		return nil
	})
}

func checkTwins(_ *run, e execution) error {
	if added := len(e.after[e.Entity]) - len(e.before[e.Entity]); e.Kind == "create" && added > 1 {
		return fmt.Errorf("%d records were added", added)
	}
	// A twin gets no refusal, even as stale: that would say that nothing was written under its key.
	return each(e.twins[:], e.sameResult)
}

func (e execution) sameResult(got reply) error {
	result, err := got.result()
	if err != nil {
		return err
	}
	first, _ := exact.Canonical(exact.Encode(e.result)) // both were decoded from JSON
	if again, _ := exact.Canonical(exact.Encode(result)); !bytes.Equal(first, again) {
		return errors.New("the result differs from the first")
	}
	return nil
}
