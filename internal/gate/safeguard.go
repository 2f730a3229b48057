package gate

import (
	"encoding/json"
	"errors"
	"maps"
	"net/http"
	"strings"

	"github.com/countersign/countersign/adapter"
	"github.com/countersign/countersign/internal/exact"
	"github.com/countersign/countersign/internal/gate/catalog"
	"github.com/countersign/countersign/internal/gate/proposal"
)

// safeguard completes a plan with what the write needs of its record: a version to be
// conditional on, and the fields that it would otherwise wipe. It follows [plan.compare].
func (p *plan) safeguard(call *admitted, record map[string]any) (err error) {
	review := &call.capability.Review
	p.record, p.arguments = record, call.arguments
	if review.Conditional != nil && p.version == "" {
		return ErrMisconfigured.New("%s is a conditional write, but its record has no version", call.capability.Code)
	}
	if review.Merge == nil {
		return nil
	}
	if readsAsError(record) {
		return ErrSystemFailed.New("the preview read an error, and no record to merge the change into").With("connection", call.connection.Name)
	}
	if p.arguments, err = call.Supply.Merge(review.Merge, call.arguments, record, call.secret); err != nil {
		return catalog.ErrArguments.New("%v", err)
	}
	whole := p.carrying(call, &adapter.Attempt{Key: "any"})
	if name := call.Supply.Lacks(whole); name != "" {
		return catalog.ErrArguments.New("%s is required, and the record does not have it", name)
	}
	if call.Call.Check(whole) != nil { // its words may quote the record
		return ErrMisconfigured.New("the record's own fields cannot be sent back through %s", call.capability.Code)
	}
	// An object is shown as it will be, or its untouched fields would seem to go.
	for i, change := range p.Changes {
		if given, ok := call.arguments[change.Field]; ok {
			p.Changes[i].After = exact.Encode(confirmable(p.arguments[change.Field], given, call.secret))
		}
	}
	return nil
}

// carrying returns the arguments to send. They and the attempt's headers get the
// record's version and the attempt's key, wherever the reviewer said that those go.
func (p *plan) carrying(call *admitted, attempt *adapter.Attempt) map[string]any {
	review, arguments := &call.capability.Review, maps.Clone(p.arguments)
	carry := func(carrier catalog.Carrier, value string) {
		if carrier.Header == "" {
			call.Supply.Set(arguments, carrier.Argument, value)
			return
		}
		if attempt.Header == nil {
			attempt.Header = http.Header{}
		}
		attempt.Header.Set(carrier.Header, value)
	}
	if attempt.Conditional = review.Conditional != nil; attempt.Conditional {
		version := p.version
		if strings.EqualFold(review.Conditional.Header, "If-Match") && review.Preview.VersionHeader == "" && !strings.HasSuffix(version, `"`) {
			version = `"` + version + `"` // an entity tag stands in quotes
		}
		carry(review.Conditional.Carrier, version)
	}
	if review.Idempotency != nil {
		carry(*review.Idempotency, attempt.Key)
	}
	return arguments
}

// movedOn reports whether the system refused a write because its record had changed.
func movedOn(call *admitted, reply json.RawMessage, err error) bool {
	if failure, ok := errors.AsType[*adapter.Error](err); ok {
		if failure.Stale && failure.NotDone {
			return true
		}
		reply = failure.Reply
	}
	conditional := call.capability.Review.Conditional
	if conditional == nil {
		return false
	}
	value, _ := exact.Decode(reply) // what cannot be decoded meets no condition
	return holds(conditional.Stale, value, call.arguments)
}

// refusedAsStale returns an attempt that the system refused as stale. Its words are
// kept, since a conflict may also be a name that is taken.
func refusedAsStale(attempt proposal.Item, said string) *proposal.Item {
	attempt.Private.Due = attempt.ExpiresAt
	return stale(attempt, ErrRecordChanged.New("the business system refused the write, because the record has changed").With("reply", said))
}
