package chat

import "testing"

func TestBoundedTheHistoriesHeldBetweenTurns(t *testing.T) {
	r := newRecent()
	for _, id := range []string{"oldest", "deleted", "taken", "newest"} {
		r.keep(id, &history{seq: 1, bytes: maxRecentBytes / 3})
	}
	r.keep("huge", &history{seq: 1, bytes: maxRecentBytes + 1})
	r.forget("deleted")
	r.take("taken")
	for id, want := range map[string]int64{"oldest": 0, "deleted": 0, "taken": 0, "huge": 0, "newest": 1} {
		if got := r.take(id).seq; got != want {
			t.Errorf("%s is held up to %d, want %d", id, got, want)
		}
	}
	if r.bytes != 0 {
		t.Errorf("%d bytes are counted for nothing", r.bytes)
	}
}
