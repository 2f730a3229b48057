// Package countersign wires the product together. To build it with adapters of
// your own, call [Main] from your own main package.
package countersign

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/countersign/countersign/adapter"
	"github.com/countersign/countersign/internal/assistant/knowledge/extract"
	"github.com/countersign/countersign/internal/door/cli"
	"github.com/countersign/countersign/internal/system/kingdee"
	"github.com/countersign/countersign/internal/system/mcp"
	"github.com/countersign/countersign/internal/system/rest"
	"github.com/countersign/countersign/internal/system/ruoyi"
	"github.com/countersign/countersign/internal/system/searxng"
)

// Main runs the command line, with the built-in adapters and the given ones, and exits.
// Uploaded files are read by further processes of the same program, so call it first in main.
func Main(adapters ...adapter.Adapter) {
	if err := extract.ReadApart(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the program at once
	os.Exit(cli.Run(ctx, newProgram(adapters...), os.Args[1:], os.Stdout, os.Stderr))
}

// program implements [cli.Program].
type program struct {
	adapters []adapter.Adapter
}

func newProgram(adapters ...adapter.Adapter) program {
	return program{append([]adapter.Adapter{rest.Adapter{}, ruoyi.Adapter{}, kingdee.Adapter{}, mcp.Adapter{Version: cli.Version()}, searxng.Adapter{}}, adapters...)}
}
