package api

import (
	"cmp"
	"encoding/json"
	"reflect"

	"github.com/danielgtaylor/huma/v2"

	"github.com/countersign/countersign/adapter"
	"github.com/countersign/countersign/appkit/k3wire"
	"github.com/countersign/countersign/internal/app"
	"github.com/countersign/countersign/internal/assistant/collection"
	"github.com/countersign/countersign/internal/assistant/collection/layout"
	"github.com/countersign/countersign/internal/assistant/eval"
	"github.com/countersign/countersign/internal/assistant/flow"
	"github.com/countersign/countersign/internal/assistant/form"
	"github.com/countersign/countersign/internal/assistant/form/field"
	"github.com/countersign/countersign/internal/assistant/form/template"
	"github.com/countersign/countersign/internal/assistant/knowledge"
	"github.com/countersign/countersign/internal/assistant/knowledge/extract"
	"github.com/countersign/countersign/internal/assistant/model"
	"github.com/countersign/countersign/internal/assistant/question"
	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/bundle"
	"github.com/countersign/countersign/internal/door/oauth"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/gate/catalog"
	"github.com/countersign/countersign/internal/gate/rule"
	"github.com/countersign/countersign/internal/identity"
	"github.com/countersign/countersign/internal/notify"
	"github.com/countersign/countersign/internal/roster"
	"github.com/countersign/countersign/internal/system/sso"
	"github.com/countersign/countersign/internal/usage"
)

// Description returns the API's OpenAPI document.
func Description() ([]byte, error) {
	return json.MarshalIndent(New(Config{}).api.OpenAPI(), "", "  ")
}

// schemaNames renames types whose Go names say too little without their package.
var schemaNames = map[reflect.Type]string{
	reflect.TypeFor[adapter.Info]():     "AdapterInfo",
	reflect.TypeFor[adapter.Field]():    "AdapterField",
	reflect.TypeFor[fault.Error]():      "Fault",
	reflect.TypeFor[extract.File]():     "UploadedFile",
	reflect.TypeFor[knowledge.Upload](): "DocumentUpload",
	reflect.TypeFor[fault.Problem]():    "FileProblem",
	reflect.TypeFor[identity.Synced]():  "MemberSync",
	reflect.TypeFor[identity.Link]():    "ProviderLink",
	reflect.TypeFor[audit.Record]():     "AuditRecord",
	reflect.TypeFor[audit.Report]():     "AuditReport",
	reflect.TypeFor[rule.Condition]():   "RuleCondition",
	reflect.TypeFor[rule.Terms]():       "RuleTerms",
	reflect.TypeFor[oauth.Request]():    "ConsentRequest",
	reflect.TypeFor[model.Verdict]():    "ModelVerdict",
	reflect.TypeFor[catalog.Result]():   "ResultShape",
	reflect.TypeFor[catalog.Column]():   "ResultField",
	reflect.TypeFor[catalog.Paging]():   "ReadPaging",
	reflect.TypeFor[catalog.Undo]():     "UndoLabel",
	reflect.TypeFor[flow.Run]():         "FlowRun",
	reflect.TypeFor[flow.Step]():        "FlowStep",
	reflect.TypeFor[flow.Input]():       "FlowInput",
	reflect.TypeFor[flow.Progress]():    "FlowProgress",
	reflect.TypeFor[flow.Question]():    "FlowQuestion",
	reflect.TypeFor[flow.Trial]():       "FlowTrial",
}

// schemaPrefixes do the same for whole packages.
var schemaPrefixes = map[string]string{
	reflect.TypeFor[collection.View]().PkgPath(): "Collection", reflect.TypeFor[layout.Rows]().PkgPath(): "Collection", reflect.TypeFor[question.View]().PkgPath(): "Question",
	reflect.TypeFor[form.View]().PkgPath(): "Form", reflect.TypeFor[template.Step]().PkgPath(): "Form", reflect.TypeFor[field.Field]().PkgPath(): "Form",
	reflect.TypeFor[app.App]().PkgPath(): "App", reflect.TypeFor[k3wire.Op]().PkgPath(): "K3",
	reflect.TypeFor[sso.Spec]().PkgPath(): "Sso", reflect.TypeFor[notify.Spec]().PkgPath(): "Notify",
	reflect.TypeFor[bundle.Report]().PkgPath(): "Bundle",
	reflect.TypeFor[roster.Report]().PkgPath(): "Roster",
	reflect.TypeFor[usage.Report]().PkgPath():  "Usage", reflect.TypeFor[eval.Run]().PkgPath(): "Eval"}

func schemaName(t reflect.Type, hint string) string {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	return cmp.Or(schemaNames[t], schemaPrefixes[t.PkgPath()]+huma.DefaultSchemaNamer(t, hint))
}
