package appkit

import (
	"bytes"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"reflect"
	"slices"

	"github.com/countersign/countersign/appkit/k3wire"
)

// run does a dry-run or an execute, each in one transaction.
func (app *App) run(caller *Call, r *request) (reply json.RawMessage, err error) {
	if err := caller.need(r.op.Permission); err != nil {
		return nil, err
	}
	var c *Call
	err = app.store.transact(caller, func(tx *sql.Tx) (commit bool, err error) {
		c = new(*caller) // the last attempt's queries may still be reading theirs as a context
		c.Tx, c.source = tx, tx
		if r.dryRun {
			reply, err = r.preview(c)
			return false, err
		}
		// A replay comes first: its own write has changed the version.
		if reply, err = claimKey(c, r); err != nil || reply != nil {
			return false, err
		}
		if err := r.perform(c); err != nil {
			return false, err
		}
		reply = encode(c.result)
		return true, keepResult(c, r, reply)
	})
	if err != nil || r.dryRun {
		return reply, err
	}
	for _, effect := range c.afterCommit {
		effect()
	}
	if err := app.store.forgetOldKeys(caller); err != nil {
		app.config.Logger.Warn("removing old idempotency keys", "error", err)
	}
	return reply, nil
}

// preview answers an input that the member can still correct with the record and the issues.
func (r *request) preview(c *Call) (json.RawMessage, error) {
	err := r.perform(c)
	refused, ok := errors.AsType[*refusal](err)
	if ok && refused.status == http.StatusUnprocessableEntity && (r.op.creates || c.result.Base != nil) {
		c.result.Issues, c.result.Consequences, err = append(refused.body.Issues, c.result.Issues...), nil, nil
	}
	return encode(c.result), err
}

// perform is all that the two phases have in common. It fills c.result.
func (r *request) perform(c *Call) error {
	op, e := r.op, r.op.entity
	c.result.Sensitive = op.sensitive
	before, err := r.target(c)
	if err != nil {
		return err
	}
	if err := r.check(c); err != nil {
		return err
	}
	id, err := op.command(c, before, encode(r.input))
	if err != nil {
		return err
	}
	// Whoever may see it: the member may just have handed the record over.
	after, err := e.getWhere(c, id, condition{})
	if err != nil {
		return err
	}
	concerned := before
	if op.creates {
		if concerned = after; after == nil {
			return fmt.Errorf("the command of %s returned an id that is not in %s", op.Name, e.Table)
		}
		if err := op.checkScope(c, after); err != nil {
			return err
		}
	}
	c.result.Summary, c.result.Changes = op.Title+": "+e.nameOf(concerned), e.changes(before, after)
	if c.result.Applied = !r.dryRun; c.result.Applied {
		c.result.Ref = k3wire.Ref(e.app.config.ID, e.Type, id)
		if after != nil {
			c.result.Output = encode(after)
		}
	}
	return nil
}

func (r *request) check(c *Call) error {
	checker := checker{Call: c, app: r.op.entity.app}
	if checker.object("", r.op.fields, r.input); checker.err != nil || checker.issues == nil {
		return checker.err
	}
	return refuseWith(http.StatusUnprocessableEntity, checker.issues...)
}

// target loads the record that the op is about, and compares its version with the one decided on.
func (r *request) target(c *Call) (record any, err error) {
	e := r.op.entity
	id, _ := r.input["id"].(string)
	if r.op.creates {
		return record, nil
	} else if id == "" || !storable(id) {
		return nil, r.check(c)
	}
	if record, err = e.get(c, id); err != nil {
		return nil, err
	}
	if record != nil {
		if err := r.op.checkScope(c, record); err != nil {
			return nil, err
		}
		c.result.Ref, c.result.Base = k3wire.Ref(e.app.config.ID, e.Type, id), encode(record)
		c.result.BaseVersion = e.app.store.versionOf(c.result.Base)
	}
	if !r.dryRun && r.version != "" && r.version != c.result.BaseVersion {
		return nil, refuseWith(http.StatusConflict, k3wire.Issue{Code: k3wire.CodeStale,
			Message: c.Say("记录已经变了，没有写入任何内容。", "The record has changed, so nothing was written.")})
	}
	if record == nil {
		issue := e.notFound(c, "id")
		if issue.Candidates, err = e.candidates(c, id); err != nil {
			return nil, err
		}
		return nil, refuseWith(http.StatusUnprocessableEntity, issue)
	}
	return record, nil
}

func (o *operation) checkScope(c *Call, record any) error {
	e := o.entity
	if scope := c.Member.Permissions[o.Permission]; scope == k3wire.All || scope == k3wire.Self && e.Owner != "" && e.text(record, e.Owner) == c.Member.ID {
		return nil
	}
	return Forbidden(c.Say("你只能对自己的记录这样做。", "You may do this only to your own records."))
}

// changes compares a record with what the command left. A new one lists its fields that
// are set, apart from the id, which differs between the dry-run and the execute.
func (e *entity) changes(before, after any) []k3wire.Change {
	if after == nil {
		return nil
	}
	var changes []k3wire.Change
	for _, f := range e.fields {
		now := reflect.ValueOf(after).FieldByIndex(f.index)
		change := k3wire.Change{Field: f.name, Label: f.title(), After: encode(now.Interface())}
		if before != nil {
			change.Before = encode(reflect.ValueOf(before).FieldByIndex(f.index).Interface())
		} else if now.IsZero() || f.name == "id" {
			continue
		}
		changes = append(changes, change)
	}
	return slices.DeleteFunc(changes, func(change k3wire.Change) bool { return bytes.Equal(change.Before, change.After) })
}
