package question

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"

	"github.com/countersign/countersign/internal/assistant/form/field"
	"github.com/countersign/countersign/internal/assistant/form/source"
	"github.com/countersign/countersign/internal/assistant/host"
	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/exact"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/identity"
)

// View is a question as its member sees it.
type View struct {
	ID string `json:"id"`
	Definition
	Reason     string       `json:"reason"`
	State      State        `json:"state" enum:"pending,answered,cancelled,superseded,expired"`
	Values     exact.Object `json:"values,omitempty" doc:"The draft, or the answer."`
	Quotes     []string     `json:"quotes,omitempty" doc:"The messages from which the assistant read the answer."`
	Suggestion *Suggested   `json:"suggestion,omitempty"`
	Issues     field.Issues `json:"issues,omitempty" doc:"Why an answer was not sent."`
}

// Suggested is another question to ask in place of this one, or values to answer it with.
type Suggested struct {
	ID     string       `json:"id"`
	Kind   string       `json:"kind" enum:"replace,resolve"`
	Title  string       `json:"title,omitempty"`
	Reason string       `json:"reason,omitempty"`
	Values exact.Object `json:"values,omitempty"`
}

// Command is what a member does with a question.
type Command struct {
	Action     string       `json:"action" enum:"save,answer,skip,accept,decline"`
	Values     exact.Object `json:"values,omitempty" doc:"To save: the fields that changed. To answer: all of them."`
	Suggestion string       `json:"suggestion,omitempty" doc:"The id of the one to accept or decline."`
}

func (q *question) view(scene host.Scene, locale string) View {
	v := View{ID: q.ID, Definition: source.Localise(q.Definition, q.Strings, locale), Reason: q.Reason, State: q.state(scene), Values: q.Draft}
	if q.Answer != nil {
		v.Values = q.Answer.Values
		for _, m := range q.Answer.SourceMessages {
			v.Quotes = append(v.Quotes, m.Text)
		}
	}
	if s := q.Suggestion; s != nil && s.Answer != nil {
		v.Suggestion = &Suggested{ID: s.ID, Kind: s.kind(), Values: s.Answer.Values}
	} else if s != nil {
		next := s.Replacement
		v.Suggestion = &Suggested{ID: s.ID, Kind: s.kind(), Title: next.Strings.Text(next.Definition.Title, locale), Reason: next.Reason}
	}
	return v
}

// open is for the member in person, since a draft is not the assistant's to read.
func (s *Service) open(ctx context.Context, caller identity.Caller, id string) (q *question, scene host.Scene, err error) {
	if q, err = s.questions.Get(ctx, s.db, host.Scene{Caller: caller}, id); err == nil {
		scene, err = s.conversations.Scene(ctx, caller, q.Conversation)
	}
	return q, scene, cmp.Or(caller.RequireInPerson(), err)
}

// Get returns one of the caller's questions.
func (s *Service) Get(ctx context.Context, caller identity.Caller, id, locale string) (View, error) {
	q, scene, err := s.open(ctx, caller, id)
	if err != nil {
		return View{}, err
	}
	return q.view(scene, locale), nil
}

// errIssues ends the transaction of an answer that is not valid.
var errIssues = errors.New("the answer has issues")

// Do carries out a command on a pending question. An answer is delivered as it is stored, and so only once.
func (s *Service) Do(ctx context.Context, caller identity.Caller, id, locale string, command Command) (View, error) {
	q, scene, err := s.open(ctx, caller, id)
	if err != nil {
		return View{}, err
	}
	var issues field.Issues
	apply := func(tx *audit.Tx) (err error) {
		if q, err = s.questions.Get(ctx, tx, scene, id); err != nil {
			return err
		} else if err = q.requirePending(scene); err != nil {
			return err
		} else if issues, err = s.apply(ctx, tx, scene, q, locale, command); err != nil {
			return err
		}
		return s.put(ctx, tx, q)
	}
	if command.Action == "answer" || command.Action == "accept" && q.suggests(command) && q.Suggestion.Answer != nil {
		err = s.conversations.Deliver(ctx, caller, scene.Conversation, func(tx *audit.Tx) (host.Submission, error) {
			if err := apply(tx); err != nil {
				return host.Submission{}, err
			}
			return q.submission(locale), nil
		})
	} else {
		err = s.log.Write(ctx, caller.Actor(), apply)
	}
	if err != nil && !errors.Is(err, errIssues) {
		return View{}, err
	}
	view := q.view(scene, locale)
	view.Issues = issues
	return view, nil
}

func (q *question) suggests(command Command) bool {
	return q.Suggestion != nil && q.Suggestion.ID == command.Suggestion
}

func (s *Service) apply(ctx context.Context, tx *audit.Tx, scene host.Scene, q *question, locale string, command Command) (field.Issues, error) {
	switch {
	case command.Action == "save":
		draft := exact.Object{}
		maps.Copy(draft, q.Draft)
		maps.Copy(draft, command.Values)
		q.Draft, q.Touched = draft, true
		return nil, q.admit(draft)
	case command.Action == "answer":
		given, issues, err := q.answerWith(command.Values, cmp.Or(locale, "en"), tx.Now)
		if err != nil || len(issues) > 0 {
			return issues, cmp.Or(err, errIssues)
		}
		q.Answer, q.Delivered = given, true
		q.end(Answered)
	case command.Action == "skip":
		q.end(Cancelled)
	case !q.suggests(command):
		return nil, fault.Conflict.New("the assistant no longer suggests this")
	case command.Action == "decline":
		q.Suggestion, q.Revision = nil, q.Revision+1
	case q.Suggestion.Answer != nil:
		q.Answer, q.Delivered = q.Suggestion.Answer, true
		q.end(Answered)
	default:
		return nil, s.replace(ctx, tx, scene, q, q.Suggestion.Replacement)
	}
	return field.Issues{}, nil
}

func (q *question) submission(locale string) host.Submission {
	shown := source.Localise(q.Definition, q.Strings, locale)
	return host.Submission{Instance: host.Instance{Kind: host.Input, ID: q.ID, Title: shown.Title}, ID: q.Answer.ID,
		Text: strings.Join(append([]string{shown.Title}, field.Summary(shown.Fields, q.Answer.Values, locale)...), "\n"),
		Told: fmt.Sprintf("The member answered the request with requestId %s; input_read_answer has all of it. This confirms no change. The values, as data: %.4000s",
			q.ID, exact.Encode(q.Answer.Values))}
}
