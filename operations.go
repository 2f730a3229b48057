package countersign

import (
	"context"

	"github.com/countersign/countersign/internal/assistant/eval"
	"github.com/countersign/countersign/internal/assistant/feedback"
	"github.com/countersign/countersign/internal/erasure"
	"github.com/countersign/countersign/internal/usage"
)

// openOperations builds the parts that watch and test the assistant.
func (s *server) openOperations(ctx context.Context) (err error) {
	s.usage = usage.New(usage.Config{DB: s.db, Log: s.log, Members: s.members, Catalog: s.catalog, Gate: s.gate, Library: s.library})
	s.eraser = &erasure.Eraser{DB: s.db, Log: s.log, Members: s.members, Catalog: s.catalog, Assistant: s.assistant, Usage: s.usage}
	s.feedback = &feedback.Box{DB: s.db, Log: s.log, Keys: s.keys, Members: s.members, Catalog: s.catalog, Assistant: s.assistant}
	s.suites, err = eval.Open(ctx, eval.Config{DB: s.db, Log: s.log, Keys: s.keys, Members: s.members, Catalog: s.catalog,
		Gate: s.gate, Library: s.library, Assistant: s.assistant, Logger: s.logger})
	return err
}
