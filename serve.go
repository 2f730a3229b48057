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
	"github.com/countersign/countersign/internal/door/api"
	"github.com/countersign/countersign/internal/door/cli"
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
	s.startJobs(ctx, &background)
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
