// Package erasure removes what members have read and written: one member's when an
// administrator asks, and everyone's once it is older than the retention settings allow.
//
// It works in short transactions, each on record, so that calls go on meanwhile
// and an erasure that was cut short can simply be run again.
package erasure

import (
	"context"
	"net/http"
	"time"

	"github.com/countersign/countersign/internal/assistant/chat"
	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/db"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/gate/catalog"
	"github.com/countersign/countersign/internal/identity"
	"github.com/countersign/countersign/internal/usage"
)

// ErrUnsettled means that something of the member's is still under way.
var ErrUnsettled = fault.Define("erasure_unsettled", http.StatusConflict)

// Eraser erases.
type Eraser struct {
	DB        *db.DB
	Log       *audit.Log
	Members   *identity.Directory
	Catalog   *catalog.Catalog
	Assistant *chat.Assistant
	Usage     *usage.Meter
}

// Erased counts what an erasure removed.
type Erased struct {
	Conversations int `json:"conversations" doc:"With their sources, attachments, forms and files."`
	Feedback      int `json:"feedback"`
	Proposals     int `json:"proposals"`
	Runs          int `json:"runs" doc:"Of flows."`
	Rules         int `json:"rules"`
	Traces        int `json:"traces"`
	Entries       int `json:"entries" doc:"Audit entries, which lose their detail and stay in the chain."`
}

// Member erases a member's content, after ending their rules, pending items and flows. The account stays.
func (e *Eraser) Member(ctx context.Context, actor audit.Actor, memberID string) (erased Erased, err error) {
	if e.Members.Member(memberID) == nil {
		return erased, fault.NotFound.New("there is no such member")
	}
	entry := audit.Entry{Action: "member.erase", Subject: memberID}
	err = e.Log.Configure(ctx, actor, func(tx *audit.Tx) error {
		tx.Record(entry)
		if err := requireSettled(ctx, tx, memberID); err != nil {
			return err
		}
		return e.Members.OnReset(ctx, tx, memberID)
	})
	if err != nil {
		return erased, e.Log.Refuse(actor, entry, err)
	}
	j := &job{Eraser: e, actor: actor, member: memberID}
	soon := time.Now().Add(time.Minute) // also what another node, whose clock is ahead, has just made
	if err := j.run(ctx, soon, soon, soon); err != nil {
		return j.erased, err
	}
	return j.erased, e.DB.Scrub(ctx)
}

// requireSettled keeps the one trace of a write that may have happened, without which it could be made twice.
func requireSettled(ctx context.Context, q db.Querier, memberID string) error {
	var items, turns int
	err := q.QueryRowContext(ctx, `SELECT (SELECT COUNT(*) FROM items WHERE state IN ('executing', 'unknown') AND member_id = $1),
		(SELECT COUNT(*) FROM conversations WHERE turn <> '' AND member_id = $1)`, memberID).Scan(&items, &turns)
	if err == nil && items+turns > 0 {
		return ErrUnsettled.New("nothing was erased: %d of the member's writes have no known outcome, and %d answers are under way; record the outcomes, and try again", items, turns)
	}
	return err
}

// Retain erases what is older by now than the settings allow. By default that is nothing.
func (e *Eraser) Retain(ctx context.Context, now time.Time) error {
	before := func(days int) time.Time {
		if days == 0 {
			return time.Time{}
		}
		return now.AddDate(0, 0, -days)
	}
	kept, j := e.Catalog.Now().Settings.Retention, &job{Eraser: e, actor: audit.Server}
	return j.run(ctx, before(kept.ConversationDays), before(kept.ProposalDays), before(kept.AuditDays))
}

// job is one erasure, of one member's content or, without a member, of everyone's.
type job struct {
	*Eraser
	actor  audit.Actor
	member string
	erased Erased
}

// run erases what is from before each time. A zero time keeps all.
func (j *job) run(ctx context.Context, conversations, proposals, entries time.Time) error {
	if !entries.IsZero() { // counts and traces derive from the entries, so they are made first
		if err := j.Usage.CatchUp(ctx); err != nil {
			return err
		}
	}
	for _, k := range j.kinds(conversations, proposals, entries) {
		if err := j.erase(ctx, k); err != nil {
			return err
		}
	}
	if entries.IsZero() {
		return nil
	} else if j.member == "" {
		return j.eraseOldEntries(ctx, entries)
	}
	return j.eraseMembersEntries(ctx)
}

// batchSize keeps short the commit that calls may have to wait behind.
const batchSize = 100

func (j *job) erase(ctx context.Context, k kind) error {
	for after := ""; !k.before.IsZero(); {
		where := k.due(j.member)
		where.And("id > ?", after)
		ids, err := db.List(ctx, j.DB, db.Text, `SELECT id FROM `+k.table+where.String()+` ORDER BY id LIMIT `+where.Bind(batchSize), where.Args...)
		if err != nil || len(ids) == 0 {
			return err
		}
		after = ids[len(ids)-1]
		err = j.Log.Write(ctx, j.actor, func(tx *audit.Tx) error {
			count := 0
			for _, id := range ids {
				// It may have been used since it was listed. The update holds it from here on.
				still := k.due(j.member)
				still.And("id = ?", id)
				if held, err := tx.Exec(ctx, `UPDATE `+k.table+` SET member_id = member_id`+still.String(), still.Args...); err != nil {
					return err
				} else if held == 0 {
					continue
				}
				count++
				if err := k.remove(ctx, tx.Tx, id); err != nil {
					return err
				}
			}
			tx.Record(audit.Entry{Action: "content.erase", Subject: j.member, Detail: map[string]int{k.table: count}})
			tx.OnCommit(func() { *k.count += count })
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}
