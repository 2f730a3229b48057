// Package secret holds the installation's key, which is kept outside the
// database, and everything derived from it: encryption at rest, keyed digests
// and the seed that signs audit checkpoints.
package secret

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"os"
	"strings"

	"github.com/countersign/countersign/internal/exact"
)

const keySize = 32

// Keys are the working keys, each derived from the installation's key for one purpose.
type Keys struct {
	sealer      cipher.AEAD
	digestKey   []byte
	signingSeed []byte
}

// Generate returns a new installation key, as it is written to the key file.
func Generate() string {
	key := make([]byte, keySize)
	_, _ = rand.Read(key) // never fails
	return base64.StdEncoding.EncodeToString(key)
}

// Create writes a new key to path, and fails if one is there already.
func Create(path string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	defer file.Close()
	if _, err := fmt.Fprintln(file, Generate()); err != nil {
		return err
	}
	return file.Sync()
}

// Load reads the key file at path.
func Load(path string) (*Keys, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	keys, err := Parse(string(text))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return keys, nil
}

// Parse derives the working keys from an installation key.
func Parse(text string) (*Keys, error) {
	key, err := base64.StdEncoding.DecodeString(strings.TrimSpace(text))
	if err != nil || len(key) != keySize {
		return nil, fmt.Errorf("the key must be %d bytes in base64", keySize)
	}
	derived, err := hkdf.Key(sha256.New, key, nil, "countersign keys", 3*keySize)
	if err != nil {
		return nil, err
	}
	block, err := aes.NewCipher(derived[:keySize])
	if err != nil {
		return nil, err
	}
	sealer, err := cipher.NewGCMWithRandomNonce(block)
	if err != nil {
		return nil, err
	}
	return &Keys{sealer, derived[keySize : 2*keySize], derived[2*keySize:]}, nil
}

// Seal encrypts value as JSON. The place, such as "item/" and an id, is needed
// to open it again, so that a sealed value cannot be moved to another row.
func (k *Keys) Seal(place string, value any) []byte {
	return k.sealer.Seal(nil, nil, exact.Encode(value), []byte(place))
}

// Open decrypts what [Keys.Seal] made for the same place into value.
func (k *Keys) Open(place string, sealed []byte, value any) error {
	plain, err := k.sealer.Open(nil, nil, sealed, []byte(place))
	if err != nil {
		return fmt.Errorf("decrypting %s: %w", place, err)
	}
	return json.Unmarshal(plain, value)
}

// Digest returns a keyed digest, which tells nothing even about short inputs
// such as phone numbers.
func (k *Keys) Digest(parts ...string) string {
	mac := hmac.New(sha256.New, k.digestKey)
	for _, part := range parts {
		mac.Write(binary.AppendUvarint(nil, uint64(len(part))))
		mac.Write([]byte(part))
	}
	return hex.EncodeToString(mac.Sum(nil))
}

// SigningSeed is the seed of the Ed25519 key that signs audit checkpoints.
func (k *Keys) SigningSeed() []byte { return k.signingSeed }
