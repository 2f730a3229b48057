// Package audit keeps the record: one append-only hash chain.
//
// An entry's hash covers the hash before it, its own fields and a digest of its
// content. The content, which may be personal, is salted and lies beside the
// chain, so that erasing it leaves the chain whole and the digest meaningless.
// The chain's end is sealed with the installation's key on every commit, and
// signed at intervals as a checkpoint that can be kept elsewhere.
package audit

import (
	"bytes"
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"
	"strings"

	"github.com/countersign/countersign/internal/exact"
)

// Actor is who did something, and through which door. MemberID is empty for
// what the server does by itself.
type Actor struct {
	MemberID string `json:"memberId"`
	Door     string `json:"door"`
}

// The actors that are no member.
var (
	Server = Actor{Door: "server"}
	Bundle = Actor{Door: "bundle"}
	// Operator runs a command on the installation's own files.
	Operator = Actor{Door: "cli"}
)

// OK is the outcome of what went as asked. Other outcomes are the code of a
// refusal or the state of an item.
const OK = "ok"

// Entry is something to put on record.
type Entry struct {
	Actor
	// Action reads noun.verb, as in "item.apply".
	Action string
	// Subject names what was acted on: a capability's code, say. It is never personal.
	Subject string
	// Outcome defaults to [OK].
	Outcome string
	// Reference ties the entries of one proposal together.
	Reference string
	// Detail is encoded as JSON. It must hold no secret and no redacted value.
	Detail any
}

type hash = [sha256.Size]byte

// link is an entry as it is stored.
type link struct {
	seq, at                                             int64
	memberID, door, action, subject, outcome, reference string
	content                                             string
	contentDigest                                       hash
}

type content struct {
	Salt   string `json:"salt"`
	Detail any    `json:"detail"`
}

// newLink does the work that needs no place in the chain, so that callers share it
// and the writer does not.
func newLink(e Entry) link {
	if e.Outcome == "" {
		e.Outcome = OK
	}
	// Raw JSON passes the encoder as it is, and PostgreSQL would refuse the whole batch for one stray byte.
	text := bytes.ToValidUTF8(exact.Encode(content{rand.Text(), e.Detail}), []byte("\ufffd"))
	return link{
		memberID: e.MemberID, door: e.Door, action: e.Action, subject: strings.ToValidUTF8(e.Subject, "\ufffd"), outcome: e.Outcome,
		reference: e.Reference, content: string(text), contentDigest: sha256.Sum256(text),
	}
}

func (l *link) hashAfter(previous hash) hash {
	buffer := append(make([]byte, 0, 512), previous[:]...)
	buffer = binary.AppendVarint(buffer, l.seq)
	buffer = binary.AppendVarint(buffer, l.at)
	for _, field := range [...]string{l.memberID, l.door, l.action, l.subject, l.outcome, l.reference} {
		buffer = append(binary.AppendUvarint(buffer, uint64(len(field))), field...)
	}
	return sha256.Sum256(append(buffer, l.contentDigest[:]...))
}
