package gate

import (
	"context"
	"slices"
	"time"

	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/db"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/gate/catalog"
	"github.com/countersign/countersign/internal/gate/policy"
	"github.com/countersign/countersign/internal/gate/proposal"
	"github.com/countersign/countersign/internal/gate/rule"
	"github.com/countersign/countersign/internal/gate/sieve"
	"github.com/countersign/countersign/internal/identity"
)

// Signable lists the capabilities for which a member can sign a rule now.
func (g *Gate) Signable(member *identity.Member) []*catalog.Capability {
	snapshot := g.catalog.Now()
	return slices.DeleteFunc(g.Offered(member), func(c *catalog.Capability) bool { return g.decideRule(snapshot, member, c) != nil })
}

func (g *Gate) decideRule(snapshot *catalog.Snapshot, member *identity.Member, capability *catalog.Capability) error {
	facts, _ := g.facts(snapshot, member, capability)
	return policy.DecideRule(facts)
}

// SignRule stores a rule. It takes the member in person, who has just proved who they are.
func (g *Gate) SignRule(ctx context.Context, caller identity.Caller, terms rule.Terms) (*rule.Rule, error) {
	signed := &rule.Rule{Terms: terms, Names: map[string]string{}}
	entry := audit.Entry{Action: "rule.sign"}
	err := g.log.Write(ctx, caller.Actor(), func(tx *audit.Tx) error {
		call, err := g.admitRule(ctx, tx, caller, signed)
		if err != nil {
			return err
		}
		if err := g.rules.Add(ctx, tx.Tx, caller.Member.ID, signed); err != nil {
			return err
		}
		entry.Subject, entry.Reference, entry.Detail = terms.Capability, signed.ID, maskedTerms(terms, call.secret)
		tx.Record(entry)
		return nil
	})
	if err != nil {
		return nil, g.log.Refuse(caller.Actor(), audit.Entry{Action: entry.Action, Detail: callNote{Client: caller.Pass.Name}}, err)
	}
	return signed, nil
}

// admitRule checks a rule that is about to be signed, and gives it its words.
func (g *Gate) admitRule(ctx context.Context, tx *audit.Tx, caller identity.Caller, r *rule.Rule) (*admitted, error) {
	if err := caller.RequireInPerson(); err != nil {
		return nil, err
	}
	snapshot := g.catalog.Now()
	call, err := g.permit(snapshot, caller, r.Capability)
	if err != nil {
		return nil, err
	}
	if err := g.decideRule(snapshot, call.caller.Member, call.capability); err != nil {
		return nil, err
	}
	if r.Version != call.capability.Version {
		return nil, ErrCapabilityChanged.New("%s has changed; look at it again before you sign", r.Capability)
	}
	if err := r.Check(call.Input.Names); err != nil {
		return nil, err
	}
	if time.Since(caller.Pass.AuthenticatedAt.Time) > freshSignIn {
		return nil, ErrReauthenticate.New("prove who you are again before you sign a rule")
	}
	if others, err := g.rulesOf(ctx, tx, rule.Filter{MemberID: caller.Member.ID, InForce: true}); err != nil {
		return nil, err
	} else if len(others) >= rule.MaxInForce {
		return nil, fault.Invalid.New("a member has at most %d rules; revoke one first", rule.MaxInForce)
	}
	r.Title, r.Connection = call.capability.Title(), call.connection.Name
	for _, field := range r.Fields {
		r.Names[field] = call.Input.Label(field)
	}
	return call, g.nameClients(ctx, caller, r)
}

func (g *Gate) nameClients(ctx context.Context, caller identity.Caller, r *rule.Rule) error {
	tokens, err := g.members.Tokens(ctx, caller.Member.ID)
	if err != nil {
		return err
	}
	for _, id := range r.Clients {
		at := slices.IndexFunc(tokens, func(token identity.Pass) bool { return token.ID == id && token.Kind == identity.Assistant })
		if at < 0 {
			return fault.Invalid.New("you have no assistant token %.100q", id)
		}
		r.Names[id] = tokens[at].Name
	}
	return nil
}

func maskedTerms(terms rule.Terms, secret *sieve.Redaction) rule.Terms {
	terms.Conditions = slices.Clone(terms.Conditions)
	for i, condition := range terms.Conditions {
		if secret.Hides(condition.Field) {
			terms.Conditions[i].Values, terms.Conditions[i].Labels = []string{sieve.Mask}, nil
		}
	}
	return terms
}

// Rules lists the caller's rules. Only their browser sees them, since conditions hold clear values.
func (g *Gate) Rules(ctx context.Context, caller identity.Caller, filter rule.Filter) ([]*rule.Rule, error) {
	if err := caller.RequireInPerson(); err != nil {
		return nil, err
	}
	filter.MemberID = caller.Member.ID
	return g.rulesOf(ctx, g.db, filter)
}

// rulesOf returns rules in the state that the catalog and policy give them now.
func (g *Gate) rulesOf(ctx context.Context, q db.Querier, filter rule.Filter) ([]*rule.Rule, error) {
	snapshot := g.catalog.Now()
	rules, err := g.rules.List(ctx, q, filter, time.Now().In(snapshot.Zone))
	for _, r := range rules {
		switch capability := snapshot.Capability(r.Capability); {
		case r.State != rule.Active:
		case capability == nil || capability.Version != r.Version:
			r.State = rule.Outdated
		case g.decideRule(snapshot, g.members.Member(filter.MemberID), capability) != nil:
			r.State = rule.Paused
		}
	}
	return rules, err
}

// RuledFor returns the codes of the capabilities whose writes a rule may apply for the caller.
func (g *Gate) RuledFor(ctx context.Context, caller identity.Caller) (codes []string, err error) {
	rules, err := g.rulesOf(ctx, g.db, rule.Filter{MemberID: caller.Member.ID, InForce: true})
	for _, r := range rules {
		if r.State == rule.Active && slices.Contains(r.Clients, caller.Client()) {
			codes = append(codes, r.Capability)
		}
	}
	return codes, err
}

// RuledItems lists what one of the caller's rules has sent.
func (g *Gate) RuledItems(ctx context.Context, caller identity.Caller, id, before string, limit int) ([]proposal.Item, error) {
	if rules, err := g.Rules(ctx, caller, rule.Filter{ID: id}); err != nil {
		return nil, err
	} else if len(rules) == 0 {
		return nil, fault.NotFound.New("you have no such rule")
	}
	return g.proposals.Ruled(ctx, id, before, limit)
}

// RevokeRule ends one of the caller's rules, at once. Such changes then wait for review again.
func (g *Gate) RevokeRule(ctx context.Context, caller identity.Caller, id string) error {
	return g.log.Write(ctx, caller.Actor(), func(tx *audit.Tx) error {
		revoked, err := g.revokeRules(ctx, tx, rule.Filter{MemberID: caller.Member.ID, ID: id})
		if err == nil && revoked == 0 {
			return fault.NotFound.New("you have no such rule in force")
		}
		return err
	})
}

func (g *Gate) revokeRules(ctx context.Context, tx *audit.Tx, filter rule.Filter) (int, error) {
	filter.InForce = true
	rules, err := g.rules.List(ctx, tx, filter, tx.Now.Time)
	if err != nil {
		return 0, err
	}
	for _, r := range rules {
		if err := g.rules.Revoke(ctx, tx.Tx, r.ID); err != nil {
			return 0, err
		}
		tx.Record(audit.Entry{Action: "rule.revoke", Subject: r.Capability, Reference: r.ID})
	}
	return len(rules), nil
}
