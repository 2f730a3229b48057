package source

import "github.com/countersign/countersign/internal/fault"

// manifestLimits leave room for the schemas of fifty operations.
var manifestLimits = limits{bytes: 1 << 20, nodes: 100_000, depth: 40}

// ParseManifest is [Parse] for an extension.json.
func ParseManifest(block Block, problems *fault.Problems) *Node {
	root := (&document{Block: block, limits: manifestLimits, problems: problems}).parse()
	if root != nil {
		root.Key = "the manifest"
	}
	return root
}
