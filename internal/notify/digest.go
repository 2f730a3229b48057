package notify

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/countersign/countersign/internal/db"
	"github.com/countersign/countersign/internal/gate/proposal"
	"github.com/countersign/countersign/internal/identity"
)

const (
	// quiet spares a member who is at the screen a message about what they are deciding.
	quiet = 2 * time.Minute
	// retryAfter is how long a member whose message failed waits, so that one bad address holds up nobody.
	retryAfter = 10 * time.Minute
	// maxFailures ends a round: the channel itself is then likely to be down.
	maxFailures = 5
)

// digest is all that a message says.
type digest struct {
	member           *identity.Member
	waiting, unknown int
	url              string
	test             bool
}

// Sweep sends each member who has an item that they have not been told of one message on each channel.
func (n *Notifier) Sweep(ctx context.Context, now time.Time) error {
	spec, secrets, err := n.load(ctx, n.DB)
	if err != nil {
		return err
	}
	pause := time.Duration(cmp.Or(spec.DigestMinutes, defaultDigestMinutes)) * time.Minute
	for channel, open := range spec.channels(secrets) {
		if failure := n.tell(ctx, channel, open, db.At(now), pause); failure != nil {
			err = errors.Join(err, fmt.Errorf("by %s: %w", channel, failure))
		}
	}
	return err
}

func (n *Notifier) tell(ctx context.Context, channel Channel, open opener, now db.Time, pause time.Duration) error {
	due, err := n.due(ctx, channel, now)
	if err != nil || len(due) == 0 {
		return err
	}
	line, err := open(ctx)
	if err != nil {
		return err
	}
	defer line.close()
	var failures []error
	for _, message := range due {
		until, next := now.Later(-quiet), now.Later(pause)
		if err := line.send(ctx, message); err != nil {
			until, next, failures = db.Time{}, now.Later(retryAfter), append(failures, fmt.Errorf("to %s: %w", message.member.ID, err))
		}
		err := n.DB.Write(ctx, func(tx *db.Tx) error {
			_, err := tx.Exec(ctx, `INSERT INTO digests (member_id, channel, told_until, not_before) VALUES ($1, $2, $3, $4)
				ON CONFLICT (member_id, channel) DO UPDATE SET told_until = $3, not_before = $4`, message.member.ID, channel, until, next)
			return err
		})
		if err != nil || len(failures) == maxFailures {
			return errors.Join(append(failures, err)...)
		}
	}
	return errors.Join(failures...)
}

func (n *Notifier) due(ctx context.Context, channel Channel, now db.Time) (due []digest, err error) {
	_, err = db.List(ctx, n.DB, func(row db.Row) (id string, err error) {
		message := digest{url: n.inbox()}
		err = row.Scan(&id, &message.waiting, &message.unknown)
		if message.member = n.Members.Member(id); message.member != nil && !message.member.Disabled && !message.member.Test &&
			(channel != ByMail || message.member.Email != "") {
			due = append(due, message)
		}
		return id, err
	}, `SELECT i.member_id, COUNT(*) FILTER (WHERE i.state <> $3), COUNT(*) FILTER (WHERE i.state = $3)
		FROM items i LEFT JOIN digests d ON d.member_id = i.member_id AND d.channel = $4
		WHERE i.state IN ($1, $2, $3) AND NOT COALESCE(d.declined, FALSE) AND COALESCE(d.not_before, 0) <= $5
		GROUP BY i.member_id HAVING COUNT(*) FILTER (WHERE i.updated_at > COALESCE(d.told_until, 0) AND i.updated_at <= $6) > 0
		ORDER BY MAX(COALESCE(d.not_before, 0)), i.member_id`,
		proposal.Pending, proposal.Stale, proposal.Unknown, channel, now, now.Later(-quiet))
	return due, err
}
