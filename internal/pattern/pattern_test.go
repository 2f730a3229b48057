package pattern

import "testing"

func TestTheBoundCountsCharacters(t *testing.T) {
	name := UpTo(3, `^\pL+$`)
	for text, want := range map[string]bool{"欧阳修": true, "abcd": false, "a b": false, "": false} {
		if name.MatchString(text) != want {
			t.Errorf("%q: want %v", text, want)
		}
	}
}
