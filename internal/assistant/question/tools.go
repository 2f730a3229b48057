package question

import (
	"context"
	"fmt"
	"slices"

	"github.com/countersign/countersign/internal/assistant/form/source"
	"github.com/countersign/countersign/internal/assistant/host"
	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/db"
	"github.com/countersign/countersign/internal/exact"
	"github.com/countersign/countersign/internal/fault"
)

type object = map[string]any

var capabilities = object{
	"version": 1, "dynamicForms": 1, "persistentRequests": 1, "messageResolution": 1, "cancel": 1, "replace": 1, "executionUnitResume": 0,
	// An answer is delivered as it is stored, so no delivery is ever pending.
	"limits": object{"fields": maxFields, "options": maxOptions, "definitionBytes": maxDefinitionBytes, "prefillBytes": maxValuesBytes, "answerBytes": maxValuesBytes,
		"pendingRequests": maxPending, "totalRequests": maxQuestions, "pendingDeliveries": 32, "sourceMessages": maxListedMessages},
}

// Tools returns the input_* tools. Every turn carries them, so their schemas say little.
func (s *Service) Tools() []host.Tool {
	const none = `{"type":"object"}`
	changing := func(properties string) string {
		return `{"type":"object","properties":{"requestId":{"type":"string"},"expectedRevision":{"type":"integer"},` + properties + `}}`
	}
	return []host.Tool{
		host.NewTool("input_capabilities", "Limits of input requests.", none, envelope,
			func(context.Context, host.Scene, struct{}) (any, error) { return capabilities, nil }),
		host.NewTool("input_list", "List pending requests, and the member's messages with ids.", none, envelope, s.list),
		host.NewTool("input_request", "Ask the member for several missing values in a small form. The answer comes later, and confirms no change.",
			`{"type":"object","properties":{"requestKey":{"type":"string"},"reason":{"type":"string"},"source":{"type":"object","description":`+
				`"{kind:'dynamic',definition:{title,fields:[{name (a-z0-9-),label,type: text|textarea|number|money|date|select|checkbox|switch,required?,currency?,options?:[{label,value}]}]}} or {kind:'template',key}"},`+
				`"prefill":{"type":"object"}},"required":["requestKey","reason","source"]}`, envelope, s.request),
		host.NewTool("input_read_answer", "Read a request's answer.", `{"type":"object","properties":{"requestId":{"type":"string"}}}`, envelope, s.readAnswer),
		host.NewTool("input_cancel", "Cancel a request.", changing(`"reason":{"type":"string"}`), envelope, s.cancel),
		host.NewTool("input_replace", "Replace a request with one as for input_request.", changing(`"replacement":{"type":"object"}`), envelope, s.replaceTool),
		host.NewTool("input_resolve_from_message", "Answer a request with values that the member wrote in messages.",
			changing(`"sourceMessageIds":{"type":"array","items":{"type":"string"}},"values":{"type":"object"}`), envelope, s.resolve),
	}
}

func envelope(value any, failure *host.Failure) any {
	if failure == nil {
		return object{"ok": true, "value": value}
	}
	refusal := object{"code": failure.Code, "message": failure.Message}
	if failure.Fields != nil {
		refusal["details"] = object{"fields": failure.Fields}
	}
	return object{"ok": false, "error": refusal}
}

// message is one of the member's, which an answer can be read from.
type message struct {
	ID        string `json:"id"`
	Sequence  int64  `json:"sequence"`
	Text      string `json:"text"`
	Truncated bool   `json:"truncated"`
}

func (s *Service) messages(ctx context.Context, scene host.Scene) ([]message, error) {
	said, err := s.conversations.Messages(ctx, scene)
	messages := make([]message, len(said))
	for i, m := range said {
		text := fmt.Sprintf("%.*s", maxMessageLength, m.Text)
		messages[i] = message{fmt.Sprint("msg_", m.Seq), m.Seq, text, text != m.Text}
	}
	return messages, err
}

func (s *Service) list(ctx context.Context, scene host.Scene, _ struct{}) (any, error) {
	all, err := s.questions.List(ctx, s.db, scene.Conversation)
	if err != nil {
		return nil, err
	}
	requests := []object{}
	for _, q := range slices.DeleteFunc(all, func(q *question) bool { return q.state(scene) != Pending }) {
		entry := object{"id": q.ID, "revision": q.Revision, "title": q.Strings.Text(q.Definition.Title, ""), "reason": q.Reason, "origin": "dynamic",
			"state": Pending, "draftTouched": q.Touched, "createdAt": q.CreatedAt, "delivery": nil}
		if requests = append(requests, entry); q.Skill != "" {
			entry["origin"] = "template"
		}
		if q.Suggestion != nil {
			entry["proposal"] = object{"id": q.Suggestion.ID, "kind": q.Suggestion.kind()}
		}
	}
	messages, err := s.messages(ctx, scene)
	older := max(len(messages)-maxListedMessages, 0)
	return object{"requests": requests, "sourceMessages": messages[older:], "sourcesTruncated": older > 0}, err
}

func (s *suggestion) kind() string {
	if s.Answer != nil {
		return "resolve"
	}
	return "replace"
}

func (s *Service) request(ctx context.Context, scene host.Scene, r request) (receipt any, err error) {
	q, err := r.question(scene)
	if err != nil {
		return nil, err
	}
	err = s.log.Write(ctx, scene.Caller.Actor(), func(tx *audit.Tx) error {
		asked, err := s.ask(ctx, tx, scene, q)
		if err == nil {
			receipt = object{"requestId": asked.ID, "revision": asked.Revision, "state": asked.state(scene), "created": asked == q}
		}
		return err
	})
	return receipt, err
}

func (s *Service) readAnswer(ctx context.Context, scene host.Scene, asked struct {
	RequestID string `json:"requestId"`
}) (any, error) {
	q, err := s.questions.Get(ctx, s.db, scene, asked.RequestID)
	if err != nil {
		return nil, err
	}
	read := object{"requestId": q.ID, "revision": q.Revision, "state": q.state(scene), "answer": q.Answer, "delivery": nil}
	if q.Delivered {
		read["delivery"] = object{"id": q.Answer.ID, "state": "delivered"}
	}
	return read, nil
}

// target names the question that the assistant changes, as it last saw it.
type target struct {
	RequestID        string `json:"requestId"`
	ExpectedRevision *int   `json:"expectedRevision"`
}

// change applies one of the assistant's changes to a pending question. The same arguments again get the same receipt.
func (s *Service) change(ctx context.Context, scene host.Scene, at target, arguments any, apply func(*audit.Tx, *question) (object, error)) (receipt any, err error) {
	if at.ExpectedRevision == nil {
		return nil, fault.Invalid.New("expectedRevision is required; input_list gives it")
	}
	digest := source.Digest(arguments)
	err = s.log.Write(ctx, scene.Caller.Actor(), func(tx *audit.Tx) error {
		q, err := s.questions.Get(ctx, tx, scene, at.RequestID)
		if err != nil {
			return err
		} else if earlier, repeated := q.Receipts[digest]; repeated {
			receipt = earlier
			return nil
		} else if err := q.requirePending(scene); err != nil {
			return err
		} else if q.Revision != *at.ExpectedRevision {
			return fault.Conflict.New("the request has changed, and is now at revision %d", q.Revision)
		}
		done, err := apply(tx, q)
		if err != nil {
			return err
		}
		done["requestId"], done["revision"] = q.ID, q.Revision
		receipt, q.Receipts[digest] = done, exact.Encode(done)
		return s.put(ctx, tx, q)
	})
	return receipt, err
}

func (q *question) suggest(change suggestion) object {
	change.ID = db.NewID("sug")
	q.Suggestion, q.Revision = &change, q.Revision+1
	return object{"outcome": "confirmationRequired", "proposalId": change.ID}
}

func (s *Service) cancel(ctx context.Context, scene host.Scene, asked struct {
	target
	Reason string `json:"reason"`
}) (any, error) {
	return s.change(ctx, scene, asked.target, asked, func(_ *audit.Tx, q *question) (object, error) {
		q.end(Cancelled)
		return object{"state": Cancelled}, checkLength("reason", asked.Reason, maxReasonLength)
	})
}

func (s *Service) replaceTool(ctx context.Context, scene host.Scene, asked struct {
	target
	Replacement request `json:"replacement"`
}) (any, error) {
	return s.change(ctx, scene, asked.target, asked, func(tx *audit.Tx, q *question) (object, error) {
		next, err := asked.Replacement.question(scene)
		switch {
		case err != nil:
			return nil, err
		case next.RequestKey == q.RequestKey:
			return nil, errKeyTaken()
		case q.Touched:
			receipt := q.suggest(suggestion{Replacement: next})
			receipt["replacementId"] = nil
			return receipt, nil
		}
		return object{"outcome": "replaced", "replacementId": next.ID}, s.replace(ctx, tx, scene, q, next)
	})
}

func (s *Service) resolve(ctx context.Context, scene host.Scene, asked struct {
	target
	SourceMessageIDs []string     `json:"sourceMessageIds"`
	Values           exact.Object `json:"values"`
}) (any, error) {
	messages, err := s.messages(ctx, scene)
	cited := slices.DeleteFunc(messages, func(m message) bool { return !slices.Contains(asked.SourceMessageIDs, m.ID) })
	if err != nil {
		return nil, err
	} else if len(cited) == 0 || len(cited) > maxCitedMessages || len(cited) != len(asked.SourceMessageIDs) {
		return nil, fault.Invalid.New("sourceMessageIds must be the ids of 1 to %d different messages, as input_list gives them", maxCitedMessages)
	}
	return s.change(ctx, scene, asked.target, asked, func(tx *audit.Tx, q *question) (object, error) {
		read, issues, err := q.answerWith(asked.Values, "en", tx.Now)
		if err != nil {
			return nil, err
		} else if len(issues) > 0 {
			return nil, issues.Err()
		}
		if read.Source, read.SourceMessages, read.Interpretation = "userMessage", cited, (object{"values": read.Values}); q.Touched {
			return q.suggest(suggestion{Answer: read}), nil
		}
		q.end(Answered)
		q.Answer = read
		return object{"outcome": "resolved"}, nil
	})
}
