package gate

import (
	"context"

	"github.com/countersign/countersign/adapter"
	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/gate/proposal"
	"github.com/countersign/countersign/internal/gate/sieve"
	"github.com/countersign/countersign/internal/identity"
)

// keepSecrets puts in an item what its write has made for the owner's eyes alone, and
// returns the values. From then on, call hides them like redacted ones.
func keepSecrets(call *admitted, item *proposal.Item) (values []string) {
	item.Private.Reveal = call.heard.Secrets
	for _, secret := range call.heard.Secrets {
		item.Reveal, values = append(item.Reveal, secret.Name), append(values, secret.Value)
		call.secret = sieve.ByName(call.secret.Names(), []string{sieve.Leaf(secret.Name)})
	}
	return values
}

// Reveal gives an applied item's secrets to its owner, in person, and forgets them.
func (g *Gate) Reveal(ctx context.Context, caller identity.Caller, proposalID, itemID string) (secrets []adapter.Issued, err error) {
	_, err = g.onItem(ctx, caller, "item.reveal", proposalID, itemID, func(proposal.Item) error {
		if err := caller.RequireInPerson(); err != nil {
			return err
		}
		return g.log.Write(ctx, caller.Actor(), func(tx *audit.Tx) error {
			item, err := g.proposals.Hold(ctx, tx.Tx, itemID)
			if err != nil {
				return err
			} else if secrets = item.Private.Reveal; secrets == nil {
				return fault.Conflict.New("the item has no secret that is yet to be shown")
			}
			item.Reveal, item.Private.Reveal = nil, nil
			tx.Record(audit.Entry{Action: "item.reveal", Subject: item.Capability, Reference: proposalID,
				Detail: itemNote{Item: item.ID, Revision: item.Revision, Owner: item.Private.MemberID}})
			return g.proposals.Amend(ctx, tx.Tx, item)
		})
	})
	return secrets, err
}
