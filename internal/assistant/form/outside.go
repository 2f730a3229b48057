package form

import (
	"context"

	"github.com/countersign/countersign/internal/assistant/host"
	"github.com/countersign/countersign/internal/identity"
)

// Progress is what the outside client that presented a form may know of it. It holds no draft.
type Progress struct {
	ID           string `json:"id"`
	Step         int    `json:"step"`
	Status       Status `json:"status"`
	SubmissionID string `json:"submissionId,omitempty"`
	// Proposal holds the write that the form waits for, or that completed it, and so its receipt.
	Proposal string `json:"proposal,omitempty"`
}

// Progress reports on a form in one of the caller's conversations.
func (e *Engine) Progress(ctx context.Context, caller identity.Caller, id string) (Progress, error) {
	in, _, err := e.reached(ctx, caller, `id = $1`, id)
	if err != nil {
		return Progress{}, err
	}
	progress := Progress{ID: in.ID, Step: in.Step, Status: in.Status, SubmissionID: in.SubmissionID}
	if in.Waiting != nil {
		progress.Proposal = in.Waiting.Proposal
	} else if in.Status == Completed {
		progress.Proposal = in.Ran[in.step().ID].Proposal
	}
	return progress, nil
}

// SceneOf returns that of the caller's conversation in which a submission was made.
func (e *Engine) SceneOf(ctx context.Context, caller identity.Caller, submissionID string) (host.Scene, error) {
	_, scene, err := e.reached(ctx, caller, `submission_id <> '' AND submission_id = $1`, submissionID)
	return scene, err
}

func (e *Engine) reached(ctx context.Context, caller identity.Caller, condition, value string) (*instance, host.Scene, error) {
	in, err := e.store.find(ctx, e.config.DB, condition, value)
	if err != nil {
		return nil, host.Scene{}, err
	}
	scene, err := e.config.Conversations.Scene(ctx, caller, in.Conversation)
	if err != nil {
		return nil, host.Scene{}, errNoForm()
	}
	return in, scene, nil
}
