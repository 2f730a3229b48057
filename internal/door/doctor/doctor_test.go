package doctor

import (
	"testing"
	"time"
)

func TestASlowAnswerIsNoSkew(t *testing.T) {
	asked := time.Now()
	for ahead, want := range map[time.Duration]Status{-time.Minute: Failed, -5 * time.Second: Warning, 0: OK,
		9 * time.Second: OK, 15 * time.Second: Warning, time.Minute: Failed} {
		if got := compareClocks("theirs", asked, asked.Add(ahead), asked.Add(10*time.Second)); got.Status != want {
			t.Errorf("a clock %s ahead gives %v, want %s", ahead, got, want)
		}
	}
}
