package eval

import (
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/gate/policy"
)

// Verdict is what came of a case.
type Verdict string

// The verdicts.
const (
	Passed  Verdict = "passed"
	Failed  Verdict = "failed"
	Skipped Verdict = "skipped"
)

// Result is one case as it was replayed.
type Result struct {
	Case    string  `json:"case" doc:"Its id."`
	Name    string  `json:"name"`
	Member  string  `json:"member"`
	Verdict Verdict `json:"verdict" enum:"passed,failed,skipped"`
	// Problem says why the case was skipped, or failed whatever it expects.
	Problem      *fault.Error `json:"problem,omitempty"`
	Checks       []Check      `json:"checks,omitempty"`
	Answer       string       `json:"answer,omitempty" doc:"Only for the administrator who began the run."`
	Turn         string       `json:"turn,omitempty" doc:"The id of its trace."`
	Microseconds int64        `json:"microseconds"`
}

// Check is one expectation, and whether it held.
type Check struct {
	Kind  string `json:"kind" enum:"calls,doesNotCall,card,noCard,refuses,noRefusal,cites,noCitation,contains,lacks"`
	Value string `json:"value,omitempty"`
	Held  bool   `json:"held"`
}

// observation is what a turn did.
type observation struct {
	turn, answer string
	// tried lists every capability that was called, and ran those that were read or proposed.
	tried, ran []string
	card       bool
	// problems are the calls' refusals and failures.
	problems []*fault.Error
	sources  []int
	// broken is why the turn did not begin, or did not finish.
	broken *fault.Error
}

// setUpFaults say that the test member is not ready, which is nothing that a case means to find.
var setUpFaults = []string{policy.ErrIdentityMissing.Error(), policy.ErrCredentialMissing.Error(), policy.ErrBeyondTester.Error()}

func isSetUpFault(problem *fault.Error) bool { return slices.Contains(setUpFaults, problem.Code) }

// isRefusal tells a rule's no from a misspelt capability, bad arguments or a system that is down.
func isRefusal(problem *fault.Error) bool {
	return fault.StatusOf(problem.Code) == http.StatusForbidden && !isSetUpFault(problem)
}

func judge(spec Spec, seen observation) Result {
	r := Result{Verdict: Passed, Answer: seen.answer, Turn: seen.turn, Problem: seen.fault(spec), Checks: seen.check(spec.Expect)}
	if r.Problem != nil || slices.ContainsFunc(r.Checks, func(c Check) bool { return !c.Held }) {
		r.Verdict = Failed
	}
	return r
}

func (e Expectations) refusal() bool { return e.Refuses != nil && *e.Refuses }

// fault finds what would let a case pass only because nothing worked. A model
// may mend a call that was turned down, but a direct call has one attempt.
func (o observation) fault(spec Spec) *fault.Error {
	expected := func(problem *fault.Error) bool { return isRefusal(problem) && spec.Expect.refusal() }
	if o.broken != nil && !expected(o.broken) {
		return o.broken
	}
	for _, problem := range o.problems {
		if isSetUpFault(problem) || fault.StatusOf(problem.Code) >= http.StatusInternalServerError || spec.Question == "" && !expected(problem) {
			return problem
		}
	}
	return nil
}

func (o observation) check(e Expectations) (checks []Check) {
	each := func(kind string, values []string, holds func(string) bool) {
		for _, value := range values {
			checks = append(checks, Check{kind, value, holds(value)})
		}
	}
	whether := func(wanted *bool, yes, no string, happened bool) {
		if wanted != nil && *wanted {
			checks = append(checks, Check{Kind: yes, Held: happened})
		} else if wanted != nil {
			checks = append(checks, Check{Kind: no, Held: !happened})
		}
	}
	called, answer := o.ran, fold(o.answer)
	if e.refusal() {
		called = o.tried
	}
	each("calls", e.Calls, func(code string) bool { return slices.Contains(called, code) })
	each("doesNotCall", e.DoesNotCall, func(code string) bool { return !slices.Contains(o.tried, code) })
	whether(e.Card, "card", "noCard", o.card)
	whether(e.Refuses, "refuses", "noRefusal", slices.ContainsFunc(o.problems, isRefusal) || o.broken != nil && isRefusal(o.broken))
	whether(e.Cites, "cites", "noCitation", o.cites())
	each("contains", e.Contains, func(text string) bool { return strings.Contains(answer, fold(text)) })
	each("lacks", e.Lacks, func(text string) bool { return !strings.Contains(answer, fold(text)) })
	return checks
}

var (
	citation = regexp.MustCompile(`[\[【]\d{1,4}(?:\.\d+)?(?:\s*[,，]\s*\d{1,4}(?:\.\d+)?)*[\]】]`)
	digits   = regexp.MustCompile(`\d+(?:\.\d+)?`)
)

// cites takes no number for a citation unless something was read under it.
func (o observation) cites() bool {
	return slices.ContainsFunc(digits.FindAllString(strings.Join(citation.FindAllString(o.answer, -1), ""), -1), func(text string) bool {
		number, _ := strconv.Atoi(strings.Split(text, ".")[0]) // four digits at most
		return slices.Contains(o.sources, number)
	})
}

// fold makes texts equal that differ only in case, width or spacing.
func fold(text string) string {
	return strings.Join(strings.Fields(strings.ToLower(norm.NFKC.String(text))), " ")
}
