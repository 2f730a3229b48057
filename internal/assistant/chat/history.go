package chat

import (
	"context"
	"errors"
	"slices"

	"github.com/countersign/countersign/adapter"
	"github.com/countersign/countersign/internal/fault"
)

// history is a conversation's events so far, with what follows from them. Text
// events are left out, since each step holds its whole text.
type history struct {
	entries []*entry
	seq     int64
	// bytes is the stored size of the entries.
	bytes int
	// calls and answers hold each call event, and its result, proposal or refusal, by the call's id.
	calls, answers map[string]*entry
	// proposers holds the call events that proposed items, by the item's id.
	proposers map[string]*entry
	// batched places the items that were proposed among many, by their ids.
	batched map[string]batchPlace
	// starters holds the call that began a run, until the run first halts, by the run's id.
	starters map[string]string
	// sources holds the result and attachment events, by their number less one.
	sources []*entry
	// found lists the capabilities that the model has searched out or that were called, the latest last.
	found []string
	// message is the member's last, and foundEarlier the length that found had then.
	message      string
	foundEarlier int
	// unheard is the number of the last submission, until the model has replied knowing of it.
	unheard int64

	// outside says that an outside source has been read, and clients lists the tokens that have written messages.
	outside bool
	clients []string
	// inDoubt says that a call to write broke off, perhaps after a rule had sent it.
	inDoubt bool

	// The rest describes the last turn.
	turn       string
	direct     bool
	unanswered []string
	// read lists the sources since the last message or direct call.
	read     []int
	canRetry bool
	// finished says that the model has given its last reply.
	finished bool
}

func newHistory() *history {
	return &history{calls: map[string]*entry{}, answers: map[string]*entry{}, proposers: map[string]*entry{}, starters: map[string]string{},
		batched: map[string]batchPlace{}}
}

func (h *history) catchUp(ctx context.Context, s *store, conversation string) error {
	for {
		entries, err := s.entries(ctx, conversation, h.seq, TypeText, batchSize)
		for _, e := range entries {
			h.add(e)
		}
		if err != nil || len(entries) < batchSize {
			return err
		}
	}
}

func (h *history) add(e *entry) {
	h.entries, h.seq, h.bytes = append(h.entries, e), e.Seq, h.bytes+e.storedBytes
	if h.outside = h.outside || e.External; e.Client != "" && !slices.Contains(h.clients, e.Client) {
		h.clients = append(h.clients, e.Client)
	}
	if e.Type == TypeMessage || e.Direct || e.Type == TypeResume {
		h.read = nil
	}
	if e.Type == TypeMessage || e.Direct || e.Type == TypeRetry || e.Type == TypeResume {
		h.turn, h.direct, h.canRetry, h.finished = e.Turn, e.Direct, false, false
	}
	switch e.Type {
	case TypeMessage:
		h.message, h.foundEarlier = e.Text, len(h.found)
	case TypeSubmission:
		h.unheard = e.Seq
	case TypeStep:
		if !e.Step.Partial && e.Step.Seen >= h.unheard {
			h.unheard = 0
		}
		h.finished = !e.Step.Partial && e.Step.Calls == nil
		for _, call := range e.Step.Calls {
			h.found = append(h.found, call.Found...)
			if call.Source > 0 && !slices.Contains(h.read, call.Source) {
				h.read = append(h.read, call.Source)
			}
		}
	case TypeCall:
		h.calls[e.Call], h.unanswered = e, append(h.unanswered, e.Call)
		h.found = append(h.found, e.Capability)
	case TypeResult:
		h.sources, h.read = append(h.sources, e), append(h.read, e.Source)
		h.answered(e)
	case TypeAttachment:
		h.sources, h.read = append(h.sources, e), append(h.read, e.Source)
	case TypeProposal:
		h.hearProposal(e)
		h.answered(e)
	case TypeRefusal:
		if errors.Is(e.Problem, ErrCallAbandoned) || errors.Is(e.Problem, fault.Internal) {
			h.inDoubt = h.inDoubt || h.calls[e.Call].Risk == adapter.Write
		}
		h.answered(e)
	case TypeFlow:
		h.hearFlow(e)
	case TypeEnd:
		h.canRetry = e.CanRetry
	default:
	}
}

// admitsRules reports whether nothing in the conversation came from outside, or from a client but
// the one named, and the model has no cause to ask again for a write that may have happened.
func (h *history) admitsRules(client string) bool {
	return !h.outside && !h.inDoubt && !slices.ContainsFunc(h.clients, func(other string) bool { return other != client })
}

// origin returns the call that read a source, or the attachment that it is.
func (h *history) origin(source int) *entry {
	e := h.sources[source-1]
	if e.Type == TypeAttachment {
		return e
	}
	return h.calls[e.Call]
}

func (h *history) answered(e *entry) {
	h.answers[e.Call], h.unanswered = e, slices.DeleteFunc(h.unanswered, func(id string) bool { return id == e.Call })
}

// ending returns the entries that end the last turn, leaving no call unanswered.
func (h *history) ending(status Status, problem *fault.Error) (entries []*entry) {
	if h.finished { // only the end was lost, and there is nothing to retry
		status, problem = Done, nil
	}
	for _, id := range h.unanswered {
		entries = append(entries, &entry{Type: TypeRefusal, Turn: h.turn, Call: id, Problem: errAbandoned()})
	}
	return append(entries, &entry{Type: TypeEnd, Turn: h.turn, Status: status, Problem: problem,
		Sources: h.read, CanRetry: status != Done && !h.direct})
}
