package api

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/countersign/countersign/internal/assistant/chat"
	"github.com/countersign/countersign/internal/door/edge"
	"github.com/countersign/countersign/internal/exact"
	"github.com/countersign/countersign/internal/fault"
)

// streamWriteTimeout drops a client that has stopped reading.
const streamWriteTimeout = 30 * time.Second

var errClientGone = errors.New("the client is gone")

func (s *Server) eventRoutes() {
	const path = "/conversations/{id}/events"
	rawRoute(s, operation{pattern: "GET " + path, id: "followConversation", access: member,
		summary: "Follow a conversation as server-sent events: id is the event's seq, and data the event"},
		rawShape{pathParameters: []string{"id"}, mediaType: "text/event-stream", replies: map[int]any{http.StatusOK: chat.Event{}}}, s.follow)
	described := s.api.OpenAPI().Paths[Prefix+path].Get
	described.Parameters = append(described.Parameters,
		&huma.Param{Name: "after", In: "query", Description: "Start after this event.", Schema: &huma.Schema{Type: "integer"}},
		&huma.Param{Name: "Last-Event-ID", In: "header", Description: "The same, and it wins.", Schema: &huma.Schema{Type: "string"}})
	describeEvents(s.api.OpenAPI().Components.Schemas.Map())
}

// describeEvents replaces the one struct's schema by a union with a member for each type, which clients can narrow.
func describeEvents(schemas map[string]*huma.Schema) {
	fields, union := schemas["Event"].Properties, &huma.Schema{}
	for _, shape := range chat.Shapes {
		member := &huma.Schema{Type: "object", Description: shape.Meaning, Required: slices.Concat([]string{"seq", "at", "type"}, shape.Always),
			Properties: map[string]*huma.Schema{}}
		for _, name := range slices.Concat(member.Required, shape.Optional) {
			member.Properties[name] = fields[name]
		}
		member.Properties["type"] = &huma.Schema{Type: "string", Enum: []any{shape.Type}}
		name := "Event" + strings.ToUpper(string(shape.Type[:1])) + string(shape.Type[1:])
		schemas[name], union.OneOf = member, append(union.OneOf, &huma.Schema{Ref: "#/components/schemas/" + name})
	}
	schemas["Event"] = union
}

func (s *Server) follow(x exchange) error {
	after, err := strconv.ParseInt(cmp.Or(x.r.Header.Get("Last-Event-ID"), x.r.URL.Query().Get("after"), "0"), 10, 64)
	if err != nil || after < 0 {
		return fault.Invalid.New("Last-Event-ID and after take the number of an event")
	}
	stream, begun := http.NewResponseController(x.w), false
	err = s.Assistant.Follow(x.r.Context(), x.Caller, x.r.PathValue("id"), after, func(events []chat.Event) error {
		var text []byte
		if !begun {
			edge.BeginStream(x.w.Header())
			begun = true
		}
		if len(events) == 0 {
			text = []byte(":\n\n")
		}
		for _, event := range events {
			text = fmt.Appendf(text, "id: %d\ndata: %s\n\n", event.Seq, exact.Encode(event))
		}
		// Not every writer has deadlines. One that stayed set would end an idle HTTP/2 stream.
		_ = stream.SetWriteDeadline(time.Now().Add(streamWriteTimeout))
		defer stream.SetWriteDeadline(time.Time{}) //nolint:errcheck // as above
		if _, err := x.w.Write(text); err != nil || stream.Flush() != nil {
			return errClientGone
		}
		return nil
	})
	if !begun {
		return err
	}
	if err != nil && !errors.Is(err, errClientGone) {
		s.Logger.ErrorContext(x.r.Context(), "a stream failed", "cause", err)
	}
	return nil
}
