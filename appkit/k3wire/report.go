package k3wire

import "time"

// Report is the result of the contract tests.
type Report struct {
	App     string `json:"app"`
	Version string `json:"version"`
	// ManifestDigest names the manifest that was tested: see [ManifestDigest].
	ManifestDigest string    `json:"manifestDigest"`
	TestedAt       time.Time `json:"testedAt"`
	Checks         []Check   `json:"checks"`
}

// Check is one contract test.
type Check struct {
	ID     string `json:"id"`
	Level  int    `json:"level" minimum:"0" maximum:"3"`
	Title  string `json:"title"`
	Passed bool   `json:"passed"`
	// Detail says why it failed.
	Detail string `json:"detail,omitempty"`
}

// Proved returns the highest level that has checks, and up to which every level
// has passed all of its own. It is -1 if not even level 0 has.
func (r Report) Proved() int {
	passed := map[int]bool{}
	for _, check := range r.Checks {
		before, seen := passed[check.Level]
		passed[check.Level] = check.Passed && (before || !seen)
	}
	level := -1
	for passed[level+1] {
		level++
	}
	return level
}
