package contract

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/countersign/countersign/appkit/k3wire"
	"github.com/countersign/countersign/internal/exact"
)

const (
	jsonType       = "application/json"
	requestTimeout = 30 * time.Second
	maxReplyBytes  = 16 << 20
	// maxPages bounds the reading of a list. A scratch copy needs only a few records.
	maxPages = 50
)

// reply is what the app answered, or why it did not.
type reply struct {
	request string
	status  int
	header  http.Header
	body    []byte
	err     error
}

// send makes a request, with headers given as names and values in turn.
func (r *run) send(method, path string, body []byte, headers ...string) reply {
	got := reply{request: method + " " + path}
	ctx, cancel := context.WithTimeout(r.ctx, requestTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, method, r.origin+"/"+strings.TrimPrefix(path, "/"), bytes.NewReader(body))
	if got.err = err; err != nil {
		return got
	}
	for pair := range slices.Chunk(headers, 2) {
		request.Header.Set(pair[0], pair[1])
	}
	response, err := r.client.Do(request)
	if got.err = err; err != nil {
		return got
	}
	defer response.Body.Close()
	got.status, got.header = response.StatusCode, response.Header
	got.body, got.err = io.ReadAll(io.LimitReader(response.Body, maxReplyBytes))
	return got
}

func (got reply) want(statuses ...int) error {
	if got.err != nil || slices.Contains(statuses, got.status) {
		return got.err
	}
	return fmt.Errorf("%s answered %d, and not %d: %.200q", got.request, got.status, statuses[0], bytes.TrimSpace(got.body))
}

// wantRefusal also needs the body that Countersign takes as proof that nothing was written.
func (got reply) wantRefusal(statuses ...int) error {
	if err := got.want(statuses...); err != nil {
		return err
	}
	if got.refusal().Error == "" {
		return fmt.Errorf(`%s answered %d without a JSON {"error": "…"}`, got.request, got.status)
	}
	return nil
}

func (got reply) refusal() (refusal k3wire.Refusal) {
	_ = json.Unmarshal(got.body, &refusal) // what is no refusal stays empty
	return refusal
}

func (got reply) decode(into any) error {
	if err := got.want(http.StatusOK); err != nil {
		return err
	}
	return about(got.request, json.Unmarshal(got.body, into))
}

func (got reply) result() (result k3wire.Result, err error) {
	err = got.decode(&result)
	return result, err
}

func (r *run) get(path string, t token) reply {
	return r.send(http.MethodGet, path, nil, "Accept", jsonType, k3wire.AppTokenHeader, t.String())
}

type record map[string]json.RawMessage

// text gives a string as itself, nothing for null, and other values as JSON.
func text(value json.RawMessage) string {
	var decoded string
	if len(value) == 0 || json.Unmarshal(value, &decoded) == nil {
		return decoded
	}
	canonical, _ := exact.Canonical(value) // it was decoded once already
	return string(canonical)
}

func (rec record) id() string { return text(rec["id"]) }

func routeOf(e k3wire.Entity, id string) string {
	return strings.ReplaceAll(e.Route, "{id}", url.PathEscape(id))
}

func (got reply) page() (page k3wire.List[record], err error) {
	if bytes.HasPrefix(bytes.TrimSpace(got.body), []byte("[")) {
		err = got.decode(&page.Items)
	} else if err = got.decode(&page); err == nil && page.Items == nil {
		err = fmt.Errorf(`%s answered neither an array nor {"items": […]}`, got.request)
	}
	return page, err
}

// list reads every page of a list, in the order of the ids.
func (r *run) list(e k3wire.Entity, query url.Values, limit int) (records []record, err error) {
	query.Set(k3wire.LimitParameter, strconv.Itoa(limit))
	for range maxPages {
		page, err := r.get(e.ListRoute+"?"+query.Encode(), r.reader()).page()
		if err != nil {
			return nil, err
		}
		if records = append(records, page.Items...); page.Next == "" {
			slices.SortFunc(records, func(a, b record) int { return strings.Compare(a.id(), b.id()) })
			return records, nil
		}
		query.Set(k3wire.CursorParameter, page.Next)
	}
	return nil, fmt.Errorf("%s has no end after %d pages of %d", e.ListRoute, maxPages, limit)
}

func (r *run) all(e k3wire.Entity) ([]record, error) {
	return r.list(e, url.Values{}, k3wire.MaxLimit)
}

// samples returns the records of an entity, which must have some.
func (r *run) samples(e k3wire.Entity) ([]record, error) {
	records, err := r.all(e)
	if err == nil && len(records) < 2 {
		err = errors.New("give the scratch copy at least two records, so that a list can be told from a filtered one")
	}
	return records, err
}

// state is every record that the app shows, by entity.
type state map[string][]record

func (r *run) state() (state, error) {
	now := state{}
	return now, each(r.manifest.Entities, func(e k3wire.Entity) (err error) {
		now[e.Type], err = r.all(e)
		return err
	})
}

func (s state) sameAs(other state) bool { return bytes.Equal(exact.Encode(s), exact.Encode(other)) }

// writingNothing also fails a test after which any record differs.
func writingNothing(test func(*run) error) func(*run) error {
	return func(r *run) error {
		before, err := r.state()
		if err != nil {
			return err
		}
		if err := test(r); err != nil {
			return err
		}
		after, err := r.state()
		if err == nil && !before.sameAs(after) {
			err = errors.New("records changed, although nothing was to be written")
		}
		return err
	}
}

// call is a request to an op that has yet to be sent.
type call struct {
	token
	op, phase string
	input     json.RawMessage
}

func (r *run) dryRun(o op, input json.RawMessage) call {
	c := call{r.token(k3wire.Assertion), o.name, k3wire.PhaseDryRun, input}
	c.Op, c.Via = o.name, k3wire.ViaDryRun
	c.InputDigest, _ = k3wire.Digest(input) // an example that is no JSON fails the check of the examples
	return c
}

func (r *run) execute(o op, input json.RawMessage) call {
	c := r.dryRun(o, input)
	c.phase, c.Via, c.IdempotencyKey = k3wire.PhaseExecute, k3wire.ViaConfirm, rand.Text()
	c.DraftID, c.ItemID, c.Revision = rand.Text(), rand.Text(), 1
	if !o.Draftable() {
		c.Via = k3wire.ViaUserOp
	}
	return c
}

func (r *run) opPath(name, phase string) string {
	api, _ := url.Parse(r.manifest.OpsAPI) // the manifest is valid by now
	return strings.TrimRight(api.EscapedPath(), "/") + "/ops/" + url.PathEscape(name) + "/" + phase
}

func (r *run) post(c call) reply {
	// The input goes as it is written: encoding it would tidy it.
	body := fmt.Appendf(nil, `{"input": %s, "idempotencyKey": %q}`, c.input, c.IdempotencyKey)
	headers := []string{"Content-Type", jsonType, "Accept", jsonType}
	if c.kind != "" {
		headers = append(headers, k3wire.AssertionHeader, c.String())
	}
	return r.send(http.MethodPost, r.opPath(c.op, c.phase), body, headers...)
}
