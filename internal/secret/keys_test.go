package secret

import (
	"bytes"
	"os"
	"path/filepath"
	"runtime"
	"testing"
)

func TestASealedValueOpensOnlyWithItsKeyAndInItsPlace(t *testing.T) {
	keys, _ := Parse(Generate())
	other, _ := Parse(Generate())
	sealed := keys.Seal("item/1", "hunter2")
	var value string
	if err := keys.Open("item/1", sealed, &value); err != nil || value != "hunter2" || bytes.Contains(sealed, []byte(value)) {
		t.Fatalf("got %q, %v", value, err)
	}
	if keys.Open("item/2", sealed, &value) == nil || other.Open("item/1", sealed, &value) == nil {
		t.Error("it opens elsewhere")
	}
	if keys.Digest("ab", "c") == keys.Digest("a", "bc") || keys.Digest("a") == other.Digest("a") {
		t.Error("different things share a digest")
	}
}

func TestAKeyFileIsPrivateAndNeverReplaced(t *testing.T) {
	path := filepath.Join(t.TempDir(), "key")
	if err := Create(path); err != nil {
		t.Fatal(err)
	}
	if _, err := Load(path); err != nil || Create(path) == nil {
		t.Errorf("loading gave %v, or the key was replaced", err)
	}
	if info, _ := os.Stat(path); info.Mode().Perm() != 0o600 && runtime.GOOS != "windows" {
		t.Errorf("its mode is %v", info.Mode())
	}
}
