package exact

import (
	"strings"
	"testing"
)

func TestNumbersKeepTheirDigits(t *testing.T) {
	const text = `{"a":[9007199254740993,0.10,1e400,-0],"b":"<文>"}`
	value, err := Decode([]byte(text))
	if got := string(Encode(value)); err != nil || got != text {
		t.Fatalf("got %s, %v", got, err)
	}
}

func TestAmbiguousJSONIsRefused(t *testing.T) {
	for _, text := range []string{``, `{"a":1,"a":2}`, `{} {}`, `{"a":1}x`, `[1,`, "\"\xff\"", strings.Repeat("[", 201) + strings.Repeat("]", 201)} {
		if value, err := Decode([]byte(text)); err == nil {
			t.Errorf("%.20q is read as %v", text, value)
		}
	}
}

func TestEncodeLikeKeepsTheOrderOfNames(t *testing.T) {
	original := []byte(`{"z":{"y":1,"gone":0,"x":2},"a":3}`)
	value, _ := Decode(original)
	inner := value.(map[string]any)["z"].(map[string]any)
	delete(inner, "gone")
	inner["new"] = true
	if got := string(EncodeLike(value, original)); got != `{"z":{"y":1,"x":2,"new":true},"a":3}` {
		t.Errorf("got %s", got)
	}
	if got := strings.Join(Keys(original, "z"), " "); got != "y gone x" {
		t.Errorf("the keys are %s", got)
	}
}
