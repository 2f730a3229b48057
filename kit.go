package countersign

import (
	"embed"

	"github.com/countersign/countersign/internal/system/k3/scaffold"
)

// kitSource is what a new app needs of this module. Only this folder can embed it all.
//
//go:embed appkit go.mod go.sum LICENSE
var kitSource embed.FS

// NewApp writes a working app, with a copy of appkit.
func (program) NewApp(folder, id string) error { return scaffold.Write(folder, id, kitSource) }
