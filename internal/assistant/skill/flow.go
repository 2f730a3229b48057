package skill

import (
	"slices"

	"github.com/countersign/countersign/internal/assistant/flow"
	"github.com/countersign/countersign/internal/fault"
)

// Steps returns the skill's flow, or nil if it has none.
func (s *Skill) Steps() *flow.Flow {
	if s.Flow == "" {
		return nil
	}
	steps, _ := flow.Parse([]byte(s.Flow), flow.FileName) // checked when the skill was saved
	return steps
}

// setFlow keeps a flow.json as it was written, and counts its capabilities as the skill's.
func (s *Skill) setFlow(text []byte, file string) fault.Problems {
	if len(text) == 0 {
		return nil
	}
	steps, problems := flow.Parse(text, file)
	s.Flow, s.Capabilities = string(flow.Text(text)), distinct(slices.Concat(s.Capabilities, steps.Capabilities()))
	return problems
}
