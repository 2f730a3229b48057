package app

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"net/url"
	"strings"
	"time"

	"github.com/countersign/countersign/appkit/k3wire"
	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/db"
	"github.com/countersign/countersign/internal/exact"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/gate"
	"github.com/countersign/countersign/internal/gate/proposal"
	"github.com/countersign/countersign/internal/gate/sieve"
	"github.com/countersign/countersign/internal/system/k3"
)

const (
	maxProvenance = 100
	maxNoteText   = 300
	maxDiffBytes  = 16 << 10
	// maxNotesPerMinute is apart from the member's call rate, since each item of a long draft may bring one.
	maxNotesPerMinute = 1200
)

// followWrites notes, in the transaction that applies an item, which record it wrote to.
func (r *Registry) followWrites() {
	before := r.config.Gate.OnOutcome
	r.config.Gate.OnOutcome = func(ctx context.Context, tx *db.Tx, item proposal.Item) error {
		if before != nil {
			if err := before(ctx, tx, item); err != nil {
				return err
			}
		}
		capability := r.config.Catalog.Now().Capability(item.Capability)
		if item.State != proposal.Applied || capability == nil || r.App(capability.Connection) == nil {
			return nil
		}
		var receipt k3.Receipt
		_ = json.Unmarshal(item.Result, &receipt) // only a create needs it
		_, err := tx.Exec(ctx, `INSERT INTO app_writes (record, item_id) VALUES ($1, $2)`, r.recordKey(capability.Connection, cmp.Or(item.Ref, receipt.Ref)), item.ID)
		return err
	}
}

func (r *Registry) recordKey(app, ref string) string {
	return r.config.Keys.Digest("app record", app, ref)
}

// Provenance lists the latest writes that members made to a record through Countersign.
// It reads the record first, so that nobody learns the history of one that is closed to them.
func (r *Registry) Provenance(ctx context.Context, v Visit, ref string) ([]k3wire.Provenance, error) {
	path, own := strings.CutPrefix(ref, k3wire.Scheme+v.App.ID+"/")
	entity, escaped, _ := strings.Cut(path, "/")
	id, err := url.PathUnescape(escaped)
	if !own || err != nil || id == "" || v.App.Manifest.Entity(entity) == nil {
		return nil, fault.Invalid.New("ref names one of the app's own records, as in %s", k3wire.Ref(v.App.ID, "type", "id"))
	}
	read := gate.Request{Capability: k3.GetCapability(v.App.ID, entity), Arguments: exact.Encode(map[string]string{"id": id}), ReadOnly: true}
	if _, err := r.config.Gate.Call(ctx, v.Caller, read); err != nil {
		return nil, err
	}
	ids, err := db.List(ctx, r.config.DB, func(row db.Row) (id string, err error) {
		err = row.Scan(&id)
		return id, err
	}, `SELECT id FROM app_writes JOIN items ON id = item_id WHERE record = $1 ORDER BY updated_at DESC, id DESC LIMIT $2`, r.recordKey(v.App.ID, ref), maxProvenance)
	snapshot, writes := r.config.Catalog.Now(), []k3wire.Provenance{}
	for _, id := range ids {
		item, err := proposal.Store{DB: r.config.DB, Keys: r.config.Keys}.Item(ctx, id)
		if err != nil {
			return nil, err
		}
		write := k3wire.Provenance{Ref: ref, At: item.UpdatedAt.Time, App: v.App.ID, Op: v.App.opOf(snapshot.Capability(item.Capability)),
			Via: k3.ViaOf(gate.WayOf(item)), DraftID: item.Private.ProposalID, ItemID: item.ID, PolicyID: item.Rule}
		if member, connection := r.config.Members.Member(item.Private.MemberID), snapshot.Connection(v.App.ID); member != nil && connection != nil {
			as, _ := connection.As(member)
			write.Subject, write.Name = k3.Subject(as), member.Name
		}
		writes = append(writes, write)
	}
	return writes, err
}

// Note puts an app's own entry on record, without its redacted values.
func (r *Registry) Note(ctx context.Context, v Visit, entry k3wire.AuditEntry) error {
	if entry.Action == "" || len(entry.Action) > maxNoteText || len(entry.Resource) > maxNoteText || len(entry.Diff) > maxDiffBytes {
		return fault.Invalid.New("an entry needs an action; that and its resource have at most %d bytes, and its diff %d KiB", maxNoteText, maxDiffBytes>>10)
	}
	var names []string
	for _, capability := range r.config.Catalog.Now().Capabilities() {
		if capability.Connection == v.App.ID {
			names = append(names, capability.Secret().Names()...)
		}
	}
	secret := sieve.ByName(names)
	// In {"field": "phone", "after": "138…"}, the value stands under another name.
	if entry.Diff = secret.Apply(entry.Diff); !bytes.Equal(entry.Diff, secret.InProse().Apply(entry.Diff)) {
		entry.Diff = exact.Encode(sieve.Mask)
	}
	allowance := db.Allowance{Name: "notes " + v.App.ID + " " + v.actor().MemberID, Size: maxNotesPerMinute, Refill: time.Minute / maxNotesPerMinute}
	return r.config.Log.Write(ctx, v.actor(), func(tx *audit.Tx) error {
		if wait, err := tx.Spend(ctx, allowance, 1); err != nil || wait > 0 {
			return cmp.Or[error](err, gate.ErrRate.New("more than %d entries in a minute; wait a moment", maxNotesPerMinute))
		}
		tx.Record(audit.Entry{Action: "app.note", Subject: v.App.ID, Detail: entry})
		return nil
	})
}

func (r *Registry) refuse(v Visit, action string, refusal error) error {
	return r.config.Log.Refuse(v.Actor(), audit.Entry{Action: action, Subject: v.App.ID}, refusal)
}
