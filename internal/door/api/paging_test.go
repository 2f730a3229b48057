package api

import (
	"slices"
	"strings"
	"testing"

	"github.com/danielgtaylor/huma/v2"
)

func TestEveryListThatCanGrowIsPaged(t *testing.T) {
	t.Parallel()
	// Each of these has a limit of its own, or an entry for each of a few things that an administrator sets up.
	whole := []string{"getProposal", "listAgents", "listApps", "listCapabilityChoices", "listChoices", "listEvalRuns", "listForms", "listModels", "listMyApps",
		"listOwnConnections", "listOwnMarks", "listRoles", "listSuites", "listTokens"}
	description := New(Config{}).api.OpenAPI()
	for path, item := range description.Paths {
		if item.Get == nil || item.Get.Responses["200"] == nil || item.Get.Responses["200"].Content["application/json"] == nil {
			continue
		}
		reply := item.Get.Responses["200"].Content["application/json"].Schema
		if reply.Ref != "" {
			reply = description.Components.Schemas.SchemaFromRef(reply.Ref)
		}
		isList := reply.Type == huma.TypeArray || reply.Properties["items"] != nil
		isPaged := reply.Properties["next"] != nil && slices.ContainsFunc(item.Get.Parameters, func(p *huma.Param) bool { return p.Name == "cursor" })
		if isList && isPaged == slices.Contains(whole, item.Get.OperationID) {
			t.Errorf("GET %s (%s) takes Paging and answers a page, or else is named here", path, item.Get.OperationID)
		}
	}
}

func TestACursorSkipsAndRepeatsNothingWhileTheListChanges(t *testing.T) {
	t.Parallel()
	all, seen := []int64{9, 100, 10, 2, 11}, []int64{}
	for paging := (Paging{Limit: 2}); ; {
		shown := pageBy(all, paging, highestFirst)
		seen, all = append(seen, shown.Items...), append(slices.DeleteFunc(all, func(n int64) bool { return n == shown.Items[0] }), 200)
		if paging.Cursor = shown.Next; shown.Next == "" {
			break
		}
	}
	if !slices.Equal(seen, []int64{100, 11, 10, 9, 2}) {
		t.Errorf("got %v", seen)
	}
}

func TestEveryRouteDescribesItsErrorsAsProblems(t *testing.T) {
	t.Parallel()
	for path, item := range New(Config{}).api.OpenAPI().Paths {
		for _, op := range slices.DeleteFunc([]*huma.Operation{item.Get, item.Post, item.Put, item.Patch, item.Delete}, func(op *huma.Operation) bool { return op == nil }) {
			if errors := op.Responses["default"]; errors == nil || errors.Content[problemType] == nil || !strings.HasSuffix(errors.Content[problemType].Schema.Ref, "/Problem") {
				t.Errorf("%s %s does not", op.Method, path)
			}
		}
	}
}
