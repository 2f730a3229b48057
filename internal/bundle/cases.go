package bundle

import (
	"context"

	"github.com/countersign/countersign/internal/assistant/eval"
)

// caseEntry is an acceptance test. Its agent and its name identify it.
type caseEntry struct {
	position
	eval.Spec
}

func (a *application) applyCases(ctx context.Context) error {
	if !a.Problems.OK() {
		return nil // its agents may be missing only because of those
	}
	for _, entry := range differing(a.Cases) {
		if a.changed("case "+entry.key(), entry.Spec) {
			_, err := a.to.Suites.Set(ctx, a.tx, entry.Spec)
			if err := a.note(entry.line, err); err != nil {
				return err
			}
		}
	}
	return nil
}
