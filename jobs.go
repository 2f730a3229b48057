package countersign

import (
	"context"
	"sync"
	"time"

	"github.com/countersign/countersign/internal/db"
	"github.com/countersign/countersign/internal/telemetry"
)

// startJobs begins all that a node does at intervals, until ctx ends.
func (s *server) startJobs(ctx context.Context, background *sync.WaitGroup) {
	every := func(interval time.Duration, what string, job func(context.Context) error) {
		background.Go(func() { s.repeat(ctx, interval, what, job) })
	}
	// On one node at a time.
	onceEvery := func(interval time.Duration, what string, job func(context.Context) error) {
		every(interval, what, func(ctx context.Context) error { return s.db.Once(ctx, what, interval, job) })
	}
	every(time.Second, "ending lost turns", s.assistant.Recover)
	every(time.Second, "ending lost attempts", s.gate.Recover)
	every(time.Hour, "forgetting full allowances", s.db.SweepAllowances)
	onceEvery(time.Second, "attending to items", func(ctx context.Context) error { return s.gate.Sweep(ctx, time.Now()) })
	every(5*time.Second, "counting usage", s.usage.CatchUp)
	every(5*time.Second, "indexing the audit log", s.log.Index)
	every(time.Second, "embedding capabilities", s.finder.Embed)
	every(time.Second, "attending to flows", func(ctx context.Context) error { return s.assistant.Flows.Sweep(ctx, time.Now()) })
	onceEvery(time.Second, "indexing documents", s.knowledge.Index)
	every(time.Minute, "signing a checkpoint", s.keepCheckpoint)
	onceEvery(10*time.Minute, "erasing what is past retention", func(ctx context.Context) error { return s.eraser.Retain(ctx, time.Now()) })
	every(time.Hour, "erasing the results of flows", s.assistant.Flows.EraseResults)
	onceEvery(5*time.Minute, "checking servers' definitions", s.gate.Recheck)
	onceEvery(time.Hour, "syncing members", s.gate.SyncAllMembers)
	onceEvery(2*time.Minute, "following leavers", s.gate.FollowLeavers)
	onceEvery(2*time.Minute, "following directories", s.signIn.SyncAll)
	onceEvery(30*time.Second, "telling members of their items", func(ctx context.Context) error { return s.notifier.Sweep(ctx, time.Now()) })
	every(time.Hour, "removing expired sign-ins", s.members.Sweep)
}

func (s *server) repeat(ctx context.Context, interval time.Duration, what string, job func(context.Context) error) {
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
			// A node that is cut off has said so once, and does nothing.
			if s.db.Current(ctx, db.Lease) != nil {
				continue
			}
			_, timing := telemetry.Job.Start(ctx, what)
			if err := job(ctx); err == nil {
				timing.End(telemetry.OK)
			} else if ctx.Err() == nil {
				timing.End("failed")
				s.report(what, err)
			}
		}
	}
}
