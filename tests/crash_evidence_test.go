//go:build unix

package tests

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/countersign/countersign/internal/exact"
)

// evidence is three accounts of one run: the business system's, the members' and the installation's.
type evidence struct {
	Writes []arrival
	Seen   witnessed
	Kept   kept
}

// witnessed is what the members did and were told.
type witnessed struct {
	// Decisions are by mark, and noted before they are sent.
	Decisions map[string]decisionMade
	// Reads has the marks of those whose result was released.
	Reads []string
	// Items has each as often as it was shown.
	Items    []itemSeen
	Messages map[eventPlace]string
	Streamed map[eventPlace]eventSeen
	// Drafts and Conversations are by path.
	Drafts        map[string]savedDraft
	Conversations map[string]*client
	// Replies counts them by status and code.
	Replies map[string]int
}

func newWitnessed() witnessed {
	return witnessed{Decisions: map[string]decisionMade{}, Messages: map[eventPlace]string{}, Streamed: map[eventPlace]eventSeen{},
		Drafts: map[string]savedDraft{}, Conversations: map[string]*client{}, Replies: map[string]int{}}
}

type decisionMade struct {
	Way string
	At  time.Time
}

// savedDraft has the last value that a form acknowledged, and any later one that it may have stored.
type savedDraft struct {
	Owner            *client
	Mark, Unanswered string
}

type eventPlace struct {
	Conversation string
	Seq          int
}

type eventSeen struct {
	Seq                            int
	Type, Turn, Text, Status, Item string
}

type marked struct{ Mark string }

type itemSeen struct {
	ID, State string
	Revision  int
	Input     marked
}

type formKept struct {
	Status string
	Drafts struct{ Main marked }
}

type entryKept struct {
	At              time.Time
	Action, Outcome string
	Detail          struct {
		Item, Way string
		Revision  int
		Arguments marked
	}
}

// kept is what the installation holds in the end.
type kept struct {
	Items  map[string]itemSeen
	Events map[eventPlace]eventSeen
	Forms  map[string]formKept
	// Audit is in the chain's order.
	Audit []entryKept
}

type proposalSeen struct {
	ID    string
	Items []itemSeen
}

// gatherKept reads everything back through the API. The first browser is an administrator's.
func gatherKept(node *server, browsers []*client, seen witnessed) kept {
	k := kept{Items: map[string]itemSeen{}, Events: map[eventPlace]eventSeen{}, Forms: map[string]formKept{}}
	for _, browser := range browsers {
		for _, proposal := range everyPage[proposalSeen](browser.At(node), "/proposals?") {
			for _, item := range proposal.Items {
				k.Items[item.ID] = item
			}
		}
	}
	for path, owner := range seen.Conversations {
		if last := decodeAt[int](owner.At(node).Get(path), "lastSeq"); last > 0 {
			readEvents(owner.At(node), path, 0, func(event eventSeen) bool {
				k.Events[eventPlace{path, event.Seq}] = event
				return event.Seq < last
			})
		}
	}
	for path, saved := range seen.Drafts {
		if form := saved.Owner.At(node).Get(path); form.Status == http.StatusOK {
			k.Forms[path] = decodeAt[formKept](form, "")
		}
	}
	k.Audit = everyPage[entryKept](browsers[0].At(node), "/admin/audit?")
	slices.Reverse(k.Audit)
	return k
}

// everyPage takes a path that ends in ? or &.
func everyPage[T any](c *client, path string) (all []T) {
	for cursor := ""; ; {
		page := decodeAt[struct {
			Items []T
			Next  string
		}](c.Get(path+"limit=500&cursor="+url.QueryEscape(cursor)).Want(http.StatusOK), "")
		if all, cursor = append(all, page.Items...), page.Next; cursor == "" {
			return all
		}
	}
}

// decodeAt returns what lies at a path of a reply, or all of it for an empty one. What is not there is zero.
func decodeAt[T any](r reply, path string) (value T) {
	if path != "" {
		r.Body = exact.Encode(r.Value(path))
	}
	_ = json.Unmarshal(r.Body, &value) // a broken reply holds nothing
	return value
}

func (e evidence) clone() evidence {
	e.Writes, e.Seen.Decisions = slices.Clone(e.Writes), maps.Clone(e.Seen.Decisions)
	e.Kept = kept{maps.Clone(e.Kept.Items), maps.Clone(e.Kept.Events), maps.Clone(e.Kept.Forms), slices.Clone(e.Kept.Audit)}
	return e
}

// countsBy counts things by a name, and prints them in order.
func countsBy[T any](all []T, name func(T) string) string {
	counts := map[string]int{}
	for _, one := range all {
		counts[name(one)]++
	}
	return fmt.Sprint(counts)
}
