package ruoyi

import (
	"encoding/json"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/countersign/countersign/adapter"
	"github.com/countersign/countersign/internal/system/openapi"
)

var (
	funds = regexp.MustCompile(`^/(pay|erp/(finance-payment|finance-receipt|account)|crm/receivable|trade/(brokerage-withdraw|after-sale))/|` +
		`^/(trade/order/update-price|member/user/update-point)$`)
	// In ERP, a status of 20 approves a document and 10 takes the approval back.
	approvals = regexp.MustCompile(`^/bpm/(task/|process-instance/cancel-by-)|^/erp/[^/]+/update-status$|/(approve|reject|audit)$`)
	// filing is a member's own request or remark, though its module is about approvals.
	filing = regexp.MustCompile(`^/bpm/(comment|process-instance|oa/[^/]+)/create$`)
	// changingGET has an effect.
	changingGET = regexp.MustCompile(`^/infra/file-config/test$|^/pay/.*/sync$`)

	credentialRoute = regexp.MustCompile(`^/(system/(oauth2-token|oauth2-client|mail-account|sms-channel|social-client|social-user)|` +
		`infra/(file-config|data-source-config)|pay/channel|ai/api-key|mp/account)/`)
	credentialField = regexp.MustCompile(`(?i)(password|secret|secretKey|token|tokenInfo|apiKey|privateKey|aesKey)$`)
	runsAnything    = regexp.MustCompile(`^/report/go-view/data/get-by-`)

	// personalRecord is one person's, though RuoYi gives it to anyone who knows its id.
	personalRecord = regexp.MustCompile(`/(oa|hrm)/[^/]+/get$|^/bpm/process-instance/get(-approval-detail|-print-data)?$`)
	// grantsAccess changes who can do what in RuoYi.
	grantsAccess = regexp.MustCompile(`^/system/permission/assign-|/update-password$`)
)

// suggestion is what RuoYi's conventions say about an operation, beyond what its shape does.
type suggestion struct {
	// risk is empty where the importer's guess stands.
	risk   adapter.Risk
	labels values
	// binding keeps a review from taking the labels away.
	binding      bool
	tag, warning string
}

func suggest(operation *openapi.Operation, known *facts) suggestion {
	route := strings.TrimPrefix(operation.Path, prefix)
	s := suggestion{risk: riskOf(operation.Method, route), labels: values{}}
	reads := operation.Method == http.MethodGet && s.risk == "" && operation.Risk == adapter.Read
	secrets := credentialsAmong(known.returned)
	switch {
	case runsAnything.MatchString(route):
		s.risk, s.labels["hidden"], s.binding = adapter.Write, true, true
		s.tag, s.warning = "可执行任意语句 Runs anything", "runs any SQL or request that it is given, so it is kept from assistants"
	case reads && credentialRoute.MatchString(route) && !strings.Contains(route, "simple"):
		s.labels["hidden"], s.labels["redact"], s.binding = true, append(secrets, "config"), true
		s.tag, s.warning = credentialsTag, "returns credentials, so it is kept from assistants"
	case len(secrets) > 0:
		s.labels["redact"] = secrets
		s.tag, s.warning = credentialsTag, "may return credentials, in "+strings.Join(secrets, ", ")
	case reads:
		s.labels = s.forRead(route, known, adopt(operation, "result", "paging"))
	case grantsAccess.MatchString(route):
		s.labels["impact"] = "critical"
	case route == "/bpm/comment/create":
		// RuoYi lets a member comment on anyone's task. The preview finds only their own.
		s.labels["preview"] = values{"read": todoDetailOperation.Key, "arguments": values{"taskId": values{"from": "input.taskId"}}}
	case strings.HasSuffix(route, "/update") && s.risk == "" && operation.Risk == adapter.Write && !credentialRoute.MatchString(route):
		if s.labels = adopt(operation, "kind", "preview"); s.labels["preview"] != nil {
			s.labels["merge"], s.labels["undo"] = values{"fields": "arguments"}, values{}
		}
	}
	if written := credentialsAmong(known.taken); len(written) > 0 {
		s.labels["redact"] = sortedSet(append(written, secrets...))
	}
	return s
}

func credentialsAmong(names []string) []string {
	return slices.DeleteFunc(sortedSet(names), func(name string) bool { return !credentialField.MatchString(name) })
}

const credentialsTag = "返回凭据 Returns credentials"

func riskOf(method, route string) adapter.Risk {
	switch {
	case method == http.MethodGet && !changingGET.MatchString(route):
		return ""
	case funds.MatchString(route):
		return adapter.Funds
	case approvals.MatchString(route):
		return adapter.Approval
	case method == http.MethodGet || filing.MatchString(route):
		return adapter.Write
	}
	return ""
}

// adopt returns some of the labels that the importer only offers. RuoYi's conventions make them safe as defaults.
func adopt(operation *openapi.Operation, names ...string) values {
	var offered map[string]json.RawMessage
	_ = json.Unmarshal(operation.Safeguards, &offered) // there may be none
	labels := values{}
	for _, name := range names {
		if offered[name] != nil {
			labels[name] = offered[name]
		}
	}
	return labels
}

// forRead adds what RuoYi's data permissions leave out: they cover users and departments, and little else.
func (s *suggestion) forRead(route string, known *facts, labels values) values {
	owners := []string{"userId", "creator"}
	switch i := slices.IndexFunc(owners, func(name string) bool { return slices.Contains(known.own, name) }); {
	case strings.HasSuffix(route, "/manager-page"):
		labels["roles"] = []string{"admin"}
	case !personalRecord.MatchString(route):
	case i >= 0:
		labels["scope"] = values{"kind": "self", "records": "$.data", "ownerField": owners[i]}
	default:
		labels["hidden"] = true
		s.tag, s.warning = "不校验归属 No owner check", "gives anyone's record and does not say whose it is, so it is suggested as hidden"
	}
	return labels
}
