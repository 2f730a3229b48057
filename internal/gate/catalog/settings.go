package catalog

import (
	"sync"
	"time"
	_ "time/tzdata" // the organisation's zone must load on a machine that has no zone files

	"github.com/thlib/go-timezone-local/tzlocal"

	"github.com/countersign/countersign/internal/fault"
)

// Settings hold for the whole organisation.
type Settings struct {
	Adoption Adoption   `json:"adoption" enum:"read,draft,confirm,rules"`
	Lowered  []Lowering `json:"lowered,omitempty" doc:"Where the level is lower than the organisation's. The lowest that applies wins."`
	// WritesStopped is the switch that stops all writes.
	WritesStopped bool `json:"writesStopped"`
	// Components lets the assistant show tables, charts and key figures.
	Components bool `json:"components" required:"false"`
	// TwoPersonReview makes publishing take the verdicts of two administrators.
	TwoPersonReview     bool   `json:"twoPersonReview" required:"false"`
	TwoPersonEndAskedBy string `json:"twoPersonEndAskedBy,omitempty" doc:"The id of the administrator who has asked to switch that off, which takes a second. The server sets it; leave it out to take the request back."`
	// TimeZone is an IANA name; empty means the machine's.
	TimeZone  string    `json:"timeZone"`
	Limits    Limits    `json:"limits"`
	Retention Retention `json:"retention" required:"false"`
}

// Retention says after how many days members' content is erased. 0 keeps it for good.
type Retention struct {
	ConversationDays int `json:"conversationDays" doc:"Conversations, after their last message, and feedback."`
	ProposalDays     int `json:"proposalDays" doc:"Proposals, flows' runs and rules, once they have ended."`
	AuditDays        int `json:"auditDays" doc:"Traces, and the detail of members' audit entries. The entries stay."`
}

// Limits bound what members can ask for.
type Limits struct {
	CallsPerMinute           int `json:"callsPerMinute" doc:"Per member; 0 switches it off."`
	TokensPerDay             int `json:"tokensPerDay" doc:"Model tokens per member; 0 switches it off."`
	OrganisationTokensPerDay int `json:"organisationTokensPerDay" required:"false" doc:"Model tokens of all members together; 0 switches it off."`
	InputBytes               int `json:"inputBytes" doc:"The arguments of one call."`
	PendingItems             int `json:"pendingItems" doc:"Items that wait for one member."`
	PendingHours             int `json:"pendingHours" doc:"How long an item waits before it expires."`
	MessageCharacters        int `json:"messageCharacters"`
	StepsPerTurn             int `json:"stepsPerTurn" doc:"Model requests in answer to one message."`
	TurnsPerConversation     int `json:"turnsPerConversation"`
}

// DefaultSettings are those of a new installation.
func DefaultSettings() Settings {
	return Settings{Adoption: AdoptConfirm, Limits: Limits{
		CallsPerMinute: 600, TokensPerDay: 5_000_000, InputBytes: 256 << 10, PendingItems: 1000, PendingHours: 72,
		MessageCharacters: 20_000, StepsPerTurn: 12, TurnsPerConversation: 500,
	}}
}

const (
	// MaxInputBytes is the highest that Limits.InputBytes can be set.
	MaxInputBytes    = 4 << 20
	maxPendingHours  = 24 * 365
	maxRetentionDays = 100 * 365
)

func (s Settings) check() (*time.Location, error) {
	l, r := s.Limits, s.Retention
	if err := s.checkAdoption(); err != nil {
		return nil, err
	}
	switch {
	case min(l.CallsPerMinute, l.TokensPerDay, l.OrganisationTokensPerDay) < 0,
		min(l.InputBytes, l.PendingItems, l.PendingHours, l.MessageCharacters, l.StepsPerTurn, l.TurnsPerConversation) < 1:
		return nil, fault.Invalid.New("limits are positive; only callsPerMinute, tokensPerDay and organisationTokensPerDay can be 0")
	case l.InputBytes > MaxInputBytes || l.PendingHours > maxPendingHours:
		return nil, fault.Invalid.New("inputBytes is at most %d, and pendingHours at most %d", MaxInputBytes, maxPendingHours)
	case min(r.ConversationDays, r.ProposalDays, r.AuditDays) < 0 || max(r.ConversationDays, r.ProposalDays, r.AuditDays) > maxRetentionDays:
		return nil, fault.Invalid.New("retention is from 1 to %d days, or 0 to keep everything", maxRetentionDays)
	case s.TimeZone == "":
		return machineZone(), nil
	}
	zone, err := time.LoadLocation(s.TimeZone)
	if err != nil {
		return nil, fault.Invalid.New("the time zone %q is not an IANA name such as Asia/Shanghai", s.TimeZone)
	}
	return zone, nil
}

// machineZone has its IANA name where that can be found, so that browsers can use the same zone.
var machineZone = sync.OnceValue(func() *time.Location {
	if name, err := tzlocal.RuntimeTZ(); err == nil {
		if zone, err := time.LoadLocation(name); err == nil {
			return zone
		}
	}
	now := time.Now()
	_, offset := now.Zone()
	return time.FixedZone(now.Format("-07:00"), offset)
})
