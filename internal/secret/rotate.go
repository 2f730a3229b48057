package secret

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/natefinch/atomic"
)

// Rotate puts a new key before those in the file at path. They stay, for digests, old
// checkpoints and backups, and for what was sealed and handed out.
func Rotate(path string) (*Keys, error) {
	path, err := filepath.EvalSymlinks(path)
	if err != nil {
		return nil, err
	}
	old, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	text := Generate() + "\n" + strings.TrimPrefix(string(old), "\ufeff")
	keys, err := Parse(text)
	if err != nil {
		return nil, err
	}
	if err := atomic.WriteFile(path, strings.NewReader(text)); err != nil || runtime.GOOS == "windows" {
		return keys, err
	}
	// Were the new name lost to a power cut, so would be all that is about to be sealed.
	folder, err := os.Open(filepath.Dir(path))
	if err != nil {
		return nil, err
	}
	defer folder.Close()
	return keys, folder.Sync()
}

// Earlier returns the keys as they were before the last rotation, or nil.
func (k *Keys) Earlier() *Keys { return k.earlier }

// Reseal moves what an earlier key sealed to the current one. It returns nil for anything else.
func (k *Keys) Reseal(sealed []byte) []byte {
	plain := k.earlier.decrypt(sealed)
	if plain == nil {
		return nil
	}
	return k.sealer.Seal(nil, nil, plain, nil)
}
