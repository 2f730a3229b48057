package extract

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"runtime/debug"
	"runtime/metrics"
	"syscall"
	"time"

	"github.com/countersign/countersign/internal/fault"
)

// A few kilobytes of HTML, Markdown or xlsx can stand for gigabytes of cells, and their
// parsers can be neither capped nor cancelled. A process can be both.
const (
	readerArgument = "read-one-file"
	exitOverMemory = 3
	watchInterval  = 5 * time.Millisecond
)

// ownProgram is started for each file. It is empty in a program that has not called [ReadApart].
var ownProgram string

// job is what a reading process is given, and outcome what it answers.
type (
	job struct {
		File
		Tables bool
	}
	outcome struct {
		Content
		Sheets  []Sheet
		Refusal *fault.Error
	}
)

// ReadApart has files read from now on by processes of this program. It must
// come first in main: in such a process, it does the reading and exits.
func ReadApart() (err error) {
	if len(os.Args) == 2 && os.Args[1] == readerArgument {
		if err := serve(os.Stdin, os.Stdout); err != nil {
			return err
		}
		os.Exit(0)
	}
	// On Linux this names the running program even after an upgrade has replaced or removed its file.
	ownProgram = "/proc/self/exe"
	if _, err = os.Stat(ownProgram); err != nil {
		ownProgram, err = os.Executable()
	}
	return err
}

func serve(in io.Reader, out io.Writer) error {
	signal.Ignore(os.Interrupt, syscall.SIGTERM) // a server that drains decides for itself when to stop us
	debug.SetMemoryLimit(maxMemoryBytes * 7 / 8) // so that garbage is not what passes the limit
	go watch()
	var j job
	if err := gob.NewDecoder(in).Decode(&j); err != nil {
		return err
	}
	return gob.NewEncoder(out).Encode(j.run(context.Background(), nil))
}

// watch ends the process when it takes too much memory, or has outlived a server that was killed.
func watch() {
	memory := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	for end := time.Now().Add(2 * timeLimit); time.Now().Before(end); time.Sleep(watchInterval) {
		if metrics.Read(memory); memory[0].Value.Uint64()-memory[1].Value.Uint64() > maxMemoryBytes {
			os.Exit(exitOverMemory)
		}
	}
	os.Exit(1)
}

func (j job) runApart(ctx context.Context) (found outcome, err error) {
	var in, out, said bytes.Buffer
	if err := gob.NewEncoder(&in).Encode(j); err != nil {
		return found, err
	}
	process := exec.CommandContext(ctx, ownProgram, readerArgument)
	// It has no use for the secrets in our environment.
	process.Env, process.Stdin, process.Stdout, process.Stderr = []string{}, &in, &out, &said
	err = process.Run()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() == exitOverMemory {
		return outcome{Refusal: ErrTooLarge.New("the file takes more than %d MiB of memory to read; split it", maxMemoryBytes>>20)}, nil
	} else if err != nil {
		return found, fmt.Errorf("the process that reads files: %w: %.200s", err, &said)
	}
	err = gob.NewDecoder(&out).Decode(&found)
	return found, err
}
