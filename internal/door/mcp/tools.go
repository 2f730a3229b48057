package mcp

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/countersign/countersign/adapter"
	"github.com/countersign/countersign/internal/gate/catalog"
)

const (
	// maxListed is about as many tools as a model chooses among well. Past it, they are searched for.
	maxListed = 60
	maxFound  = 10

	searchTool  = "countersign_search_tools"
	readTool    = "countersign_read"
	proposeTool = "countersign_propose"
	statusTool  = "countersign_proposal_status"

	callSchema = `{"type":"object","required":["tool"],"properties":{"tool":{"type":"string","description":"A name that ` + searchTool + ` gave."},"arguments":{"type":"object"}}}`
)

// ownTool describes one of the door's own tools. Even one that is not read-only destroys nothing: at most it adds a proposal.
func ownTool(name, description, schema string, readOnly bool) *sdk.Tool {
	return &sdk.Tool{Name: name, Description: description, InputSchema: json.RawMessage(schema),
		Annotations: &sdk.ToolAnnotations{ReadOnlyHint: readOnly, DestructiveHint: new(false), OpenWorldHint: new(false)}}
}

var effects = map[adapter.Risk]string{
	adapter.Write:    "This only proposes the change. It takes effect once the member confirms it at the returned link.",
	adapter.Funds:    "This is always refused, with a link to where the member can pay.",
	adapter.Approval: "This is always refused, with a link to where the member can decide.",
}

const ruledEffect = "A rule that the member has signed may apply the change at once. Otherwise it waits for them at the returned link."

// offer is what one visit is shown of the catalog.
type offer struct {
	visit
	snapshot *catalog.Snapshot
	reaches  func(code string) bool
	// ruled lists the capabilities that the member's rules apply for this client.
	ruled []string
}

func (v visit) offer(ctx context.Context) (offer, error) {
	ruled, err := v.Gate.RuledFor(ctx, v.caller)
	return offer{v, v.Catalog.Now(), v.reach(), ruled}, err
}

func (o offer) has(c *catalog.Capability) bool {
	return o.Gate.Offers(o.snapshot, o.caller.Member, c) && o.reaches(c.Code) && (c.Review.Risk == adapter.Read || !o.caller.Pass.ReadOnly)
}

func (o offer) describe(capabilities []*catalog.Capability) []*sdk.Tool {
	tools := []*sdk.Tool{}
	for _, c := range capabilities {
		compiled, err := c.Compiled()
		if err != nil {
			o.Logger.Error("capability cannot be offered", "capability", c.Code, "cause", err)
			continue
		}
		effect, ruled := effects[c.Review.Risk], slices.Contains(o.ruled, c.Code)
		if ruled {
			effect = ruledEffect
		}
		tools = append(tools, &sdk.Tool{Name: c.ToolName(), Title: c.Title(), InputSchema: compiled.Input.Schema,
			Description: strings.TrimSpace(c.Title() + "\n" + c.Description() + "\n" + effect),
			Annotations: &sdk.ToolAnnotations{ReadOnlyHint: c.Review.Risk == adapter.Read, DestructiveHint: new(ruled),
				OpenWorldHint: new(o.snapshot.Connection(c.Connection).External)}})
	}
	return tools
}

func (v visit) listTools(ctx context.Context) (*sdk.ListToolsResult, error) {
	o, err := v.offer(ctx)
	if err != nil {
		return nil, err
	}
	list := &sdk.ListToolsResult{Cacheable: private}
	if offered := slices.DeleteFunc(slices.Clone(o.snapshot.Capabilities()), func(c *catalog.Capability) bool { return !o.has(c) }); len(offered) <= maxListed {
		list.Tools = o.describe(offered)
	} else {
		list.Tools = o.searchTools(offered)
	}
	if !v.caller.Pass.ReadOnly {
		list.Tools = append(list.Tools, ownTool(statusTool, "Reports whether the member has applied a proposed write, and what came of it.",
			`{"type":"object","required":["id"],"properties":{"id":{"type":"string","description":"The proposal's id."},`+waitProperty+`}}`, true))
	}
	skills := v.skills()
	list.Tools = slices.Concat(list.Tools, v.flowTools(skills), v.formTools(skills), skillTools(skills))
	return list, nil
}

// private keeps a proxy from serving one member's list to another.
var private = sdk.Cacheable{CacheScope: "private"}

// searchTools keeps reading and proposing apart, so that a client can let reads through unasked.
func (o offer) searchTools(offered []*catalog.Capability) []*sdk.Tool {
	var systems []string
	external := false
	for _, c := range offered {
		if connection := o.snapshot.Connection(c.Connection); !slices.Contains(systems, connection.Name) {
			systems, external = append(systems, connection.Name), external || connection.External
		}
	}
	read := ownTool(readTool, "Runs a read-only tool that "+searchTool+" has found.", callSchema, true)
	read.Annotations.OpenWorldHint = &external
	tools := []*sdk.Tool{ownTool(searchTool, "Finds tools, with their schemas, by keywords in Chinese or English. They work on: "+strings.Join(systems, ", ")+".",
		`{"type":"object","required":["query"],"properties":{"query":{"type":"string"}}}`, true), read}
	if o.caller.Pass.ReadOnly {
		return tools
	}
	propose := ownTool(proposeTool, "Calls any other tool that "+searchTool+" has found. ", callSchema, false)
	if *propose.Annotations.DestructiveHint = o.ruled != nil; o.ruled != nil {
		propose.Description += ruledEffect
	} else {
		propose.Description += effects[adapter.Write]
	}
	return append(tools, propose)
}

func (v visit) search(ctx context.Context, in struct{ Query string }) (any, error) {
	// A search may cost a request to the embeddings endpoint.
	if err := v.Gate.SpendRate(ctx, v.caller); err != nil {
		return nil, err
	}
	o, err := v.offer(ctx)
	return map[string]any{"tools": o.describe(v.Finder.Best(ctx, o.snapshot, in.Query, maxFound, o.has))}, err
}
