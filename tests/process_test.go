package tests

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"regexp"
	"sync"
	"syscall"
	"testing"
	"time"
)

// process is a program that lasts at most until the test ends.
type process struct {
	t       testing.TB
	command *exec.Cmd
	ended   chan struct{}
	printed chan struct{}

	mu     sync.Mutex
	output bytes.Buffer
}

func startProcess(t testing.TB, command *exec.Cmd) *process {
	t.Helper()
	p := &process{t: t, command: command, ended: make(chan struct{}), printed: make(chan struct{}, 1)}
	command.Stdout, command.Stderr, command.WaitDelay = p, p, time.Second
	if err := command.Start(); err != nil {
		t.Fatal(err)
	}
	go func() {
		defer close(p.ended)
		_ = command.Wait() // Wait reports the exit code
	}()
	t.Cleanup(func() {
		if p.Kill(); t.Failed() {
			t.Logf("%s printed:\n%s", command, p.Output())
		}
	})
	return p
}

func (p *process) Write(data []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	select {
	case p.printed <- struct{}{}:
	default:
	}
	return p.output.Write(data)
}

// Output returns what has been printed so far, to standard output and error.
func (p *process) Output() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.output.String()
}

// Await waits until the output matches a pattern, and returns the pattern's last group.
func (p *process) Await(pattern string) string {
	p.t.Helper()
	group, printed := p.Prints(pattern)
	if !printed {
		p.t.Fatalf("%s never printed %s", p.command, pattern)
	}
	return group
}

// Prints is Await for a process that may end first.
func (p *process) Prints(pattern string) (group string, printed bool) {
	wanted, deadline := regexp.MustCompile(pattern), time.After(patience)
	for over := false; ; {
		if match := wanted.FindStringSubmatch(p.Output()); match != nil {
			return match[len(match)-1], true
		} else if over {
			return "", false
		}
		select {
		case <-p.printed:
		case <-p.ended:
			over = true
		case <-deadline:
			over = true
		}
	}
}

// Ended reports whether the process is over.
func (p *process) Ended() bool {
	select {
	case <-p.ended:
		return true
	default:
		return false
	}
}

// Wait returns the exit code.
func (p *process) Wait() int {
	p.t.Helper()
	select {
	case <-p.ended:
	case <-time.After(patience):
		p.t.Fatalf("%s did not end", p.command)
	}
	return p.command.ProcessState.ExitCode()
}

// Stop asks the process to end, which it must do cleanly.
func (p *process) Stop() {
	p.t.Helper()
	if err := p.command.Process.Signal(syscall.SIGTERM); err != nil {
		p.t.Fatal(err)
	}
	if code := p.Wait(); code != 0 {
		p.t.Fatalf("%s ended with code %d", p.command, code)
	}
}

// Kill ends the process as a crash would.
func (p *process) Kill() {
	if err := p.command.Process.Kill(); err != nil && !errors.Is(err, os.ErrProcessDone) {
		p.t.Error(err)
	}
	<-p.ended
}
