package countersign

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"runtime"
	"sync"
	"time"

	"github.com/countersign/countersign/internal/bundle"
	"github.com/countersign/countersign/internal/db"
	"github.com/countersign/countersign/internal/door/api"
	"github.com/countersign/countersign/internal/door/cli"
	"github.com/countersign/countersign/internal/telemetry"
)

const (
	// drainTimeout lets writes that are under way record their outcome.
	drainTimeout = 40 * time.Second
	// turnGrace lets a turn that is nearly done finish. A longer one is interrupted, and can be retried.
	turnGrace = 5 * time.Second
)

// Serve runs the product until ctx ends.
func (p program) Serve(ctx context.Context, options cli.Serving) error {
	return p.serve(ctx, options, func(s *server) error {
		if options.Bundle != "" {
			if err := s.applyBundle(ctx, options.Bundle, bundle.Options{}); err != nil {
				return err
			}
		}
		fmt.Fprintf(options.Out, "Countersign is ready at %s/\n", s.publicURL)
		if token := s.members.BeginSetup(); token != "" {
			fmt.Fprintf(options.Out, "There is no administrator yet. Create the first with this one-time link:\n\n  %s%s%s\n\n",
				s.publicURL, api.SetupPage, token)
		}
		return nil
	})
}

// serve opens the installation, lets prepare finish it, and answers requests.
func (p program) serve(ctx context.Context, options cli.Serving, prepare func(*server) error) error {
	f, err := openFront(ctx, options)
	if err != nil {
		return err
	}
	defer f.close()
	s, err := p.open(ctx, options, f.publicURL)
	if err != nil {
		return err
	}
	defer s.close()
	if err := prepare(s); err != nil {
		return err
	}
	return s.run(ctx, f)
}

// run serves until it is told to end, and then drains.
func (s *server) run(told context.Context, f *front) error {
	ctx, stop := context.WithCancel(context.WithoutCancel(told))
	defer stop()
	web, err := s.webServer(f)
	if err != nil {
		return err
	}

	defer runtime.KeepAlive(settleMemory())

	var background sync.WaitGroup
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
	background.Go(func() {
		defer stop()
		select {
		case <-told.Done():
			s.announceDrain()
		case <-ctx.Done():
		}
	})
	if f.metrics != nil {
		background.Go(func() { s.serveMetrics(ctx, f) })
	}
	background.Go(func() {
		<-ctx.Done()
		grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), turnGrace)
		defer cancel()
		s.suites.Close()
		s.assistant.Close(grace)
	})
	background.Go(func() {
		<-ctx.Done()
		draining, cancel := context.WithTimeout(context.WithoutCancel(ctx), drainTimeout)
		defer cancel()
		s.report("waiting for requests to end", web.Shutdown(draining))
	})

	err = f.serve(web)
	stop()
	background.Wait()
	if !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return s.keepCheckpoint(context.WithoutCancel(ctx))
}

// announceDrain fails the health check but serves on, until the load balancer has had time to see that.
func (s *server) announceDrain() {
	s.draining.Store(true)
	if delay := s.options.DrainDelay; delay > 0 {
		s.logger.Info("draining", "delay", delay.String())
		time.Sleep(delay)
	}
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
