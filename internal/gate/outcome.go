package gate

import (
	"context"
	"encoding/json"
	"errors"
	"regexp"
	"slices"
	"time"

	"github.com/countersign/countersign/adapter"
	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/exact"
	"github.com/countersign/countersign/internal/gate/proposal"
	"github.com/countersign/countersign/internal/gate/sieve"
)

const (
	// maxReceiptBytes limits the answer that is kept of a write.
	maxReceiptBytes  = 64 << 10
	lastOutcomePause = 3 * time.Second
)

// outcome says what became of an attempt. Only proof makes it failed.
func (g *Gate) outcome(call *admitted, secrets []string, attempt proposal.Item, reply json.RawMessage, err error) *proposal.Item {
	isStale := movedOn(call, reply, err)
	if err == nil && (isStale || !succeeded(call, reply)) {
		err = &adapter.Error{Message: "the business system took the request, but its answer does not say that it succeeded", Reply: reply}
	}
	if err == nil {
		secrets = slices.Concat(secrets, keepSecrets(call, &attempt))
		attempt.Result = receipt(call, secrets, reply)
		locate(call, &attempt)
		return ended(attempt, proposal.Applied, nil)
	}
	problem := g.explain(call, err, call.secret.Knowing(secrets).InProse())
	failure, told := errors.AsType[*adapter.Error](err)
	if told {
		attempt.Private.OwnersReply = systemsWords(call, failure.Reply, call.secret)
		attempt.Private.Form = withObjections(attempt.Private.Form, call, failure.Issues)
	}
	if isStale {
		return refusedAsStale(attempt, problem.Params["reply"])
	}
	if told && failure.NotDone {
		return ended(attempt, proposal.Failed, problem)
	}
	return unknown(attempt, problem)
}

// recordOutcome outlasts a short loss of the database, since what is not recorded now becomes unknown.
func (g *Gate) recordOutcome(ctx context.Context, actor audit.Actor, attempt proposal.Item, outcome *proposal.Item) error {
	for pause := 100 * time.Millisecond; ; pause *= 3 {
		err := g.move(ctx, actor, "item.outcome", attempt, outcome)
		if err == nil || errors.Is(err, proposal.ErrMoved) || pause > lastOutcomePause {
			return err
		}
		time.Sleep(pause)
	}
}

// receipt returns what is kept of a write's reply: nothing, if it is too large or
// cannot be checked. The write has happened all the same.
func receipt(call *admitted, secrets []string, reply json.RawMessage) json.RawMessage {
	if len(reply) > maxReceiptBytes {
		return nil
	}
	value, err := exact.Decode(reply)
	if err != nil {
		return nil
	}
	kept, err := sieve.Pass(reply, call.Scope, call.owners, call.secret.Knowing(append(secrets, call.secret.Values(value)...)))
	if err != nil {
		return nil
	}
	return kept.JSON
}

// succeeded judges a reply that its adapter took for a success. Many systems
// send their errors with the status 200.
func succeeded(call *admitted, reply json.RawMessage) bool {
	value, _ := exact.Decode(reply) // what cannot be decoded meets no condition
	if success := call.capability.Review.Success; success != nil {
		return holds(success, value, call.arguments)
	}
	envelope, _ := value.(map[string]any)
	return call.heard.Success || !readsAsError(envelope)
}

var (
	wholeNumber = regexp.MustCompile(`^-?\d+$`)
	successCode = regexp.MustCompile(`^(0+|20\d|20000)$`)
)

// readsAsError knows the common error envelopes. It takes a reply with an id or
// with data for a record, whose own code or error field says nothing about the call.
func readsAsError(envelope map[string]any) bool {
	has := func(names ...string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return present(envelope[name]) })
	}
	switch {
	case has("id"):
		return false
	case envelope["success"] == false || envelope["ok"] == false:
		return true
	case has("data", "result", "success", "ok"):
		return false
	}
	for _, name := range []string{"code", "errcode", "errCode", "errorCode", "error_code"} {
		if code := exact.Text(envelope[name]); wholeNumber.MatchString(code) && has("msg", "message", "errmsg", "error") {
			return !successCode.MatchString(code)
		}
	}
	return has("error", "errors")
}
