package gate_test

import (
	"encoding/json"
	"errors"
	"slices"
	"sync"
	"testing"

	"github.com/countersign/countersign/internal/gate"
	"github.com/countersign/countersign/internal/gate/catalog"
	"github.com/countersign/countersign/internal/gate/proposal"
)

func TestBoundedSimultaneousProposalsKeepToTheLimitAndShareTheirDraft(t *testing.T) {
	s := newScene(t)
	s.Settings(func(settings *catalog.Settings) { settings.Limits.PendingItems = 3 })
	request := gate.Request{Capability: "crm_update_customer", Arguments: json.RawMessage(`{"id":1,"level":"A"}`), Turn: "one"}
	var calls sync.WaitGroup
	for range 32 {
		calls.Go(func() {
			if _, err := s.Gate.Call(t.Context(), s.token, request); err != nil && !errors.Is(err, gate.ErrTooManyPending) {
				t.Error(err)
			}
		})
	}
	calls.Wait()
	drafts, _ := s.Gate.Proposals(t.Context(), s.browser, proposal.Filter{Limit: 50})
	same(t, len(drafts), 1)
	same(t, len(drafts[0].Items), 3)
}

func TestMovingItemsInOppositeOrdersDoesNotDeadlock(t *testing.T) {
	s := newScene(t)
	draft := s.proposeInTurn(slices.Repeat([]string{`{"id":1,"level":"A"}`}, 30)...)
	var forwards []string
	for _, item := range draft.Items {
		forwards = append(forwards, item.ID)
	}
	backwards := slices.Clone(forwards)
	slices.Reverse(backwards)
	var browsers sync.WaitGroup
	for _, ids := range [][]string{forwards, backwards, forwards, backwards} {
		browsers.Go(func() {
			if _, err := s.Gate.Discard(t.Context(), s.browser, draft.ID, ids); err != nil {
				t.Error(err)
			}
		})
	}
	browsers.Wait()
	same(t, s.item(s.browser, draft).State, proposal.Discarded)
}
