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

func TestARotationKeepsDigestsAndWhatWasSealed(t *testing.T) {
	path := filepath.Join(t.TempDir(), "key")
	if err := os.WriteFile(path, []byte("\ufeff"+Generate()+"\r\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	old, _ := Load(path)
	sealed := old.Seal("item/1", "hunter2")
	for range 2 {
		if _, err := Rotate(path); err != nil {
			t.Fatal(err)
		}
	}
	keys, err := Load(path)
	if err != nil || keys.Digest("a") != old.Digest("a") || keys.Stamp("a") == old.Stamp("a") {
		t.Fatal("a digest has changed, or a stamp has not", err)
	}
	var value string
	resealed := keys.Reseal(sealed)
	if keys.Open("item/1", sealed, &value) != nil || keys.Open("item/1", resealed, &value) != nil || value != "hunter2" {
		t.Error("a value no longer opens")
	}
	if keys.Earlier().Open("item/1", resealed, &value) == nil || keys.Open("item/2", resealed, &value) == nil || keys.Reseal(resealed) != nil {
		t.Error("it opens with an earlier key or elsewhere, or is sealed once more")
	}
}
