// Package secret holds the installation's key, which is kept outside the
// database, and everything derived from it: encryption at rest, keyed digests
// and the seed that signs audit checkpoints.
package secret

import (
	"bytes"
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
	"slices"
	"strings"

	"github.com/countersign/countersign/internal/exact"
)

const keySize = 32

// Keys are the working keys, each derived from the installation's key for one purpose.
type Keys struct {
	sealer                cipher.AEAD
	stampKey, signingSeed []byte
	// digestKey is that of the installation's first key: what was digested is not kept, so it cannot be digested again.
	digestKey []byte
	earlier   *Keys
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

// Parse derives the working keys from a key file: the current key, and on further lines those that it replaced.
func Parse(text string) (keys *Keys, err error) {
	for _, line := range slices.Backward(strings.Fields(strings.TrimPrefix(text, "\ufeff"))) {
		if keys, err = derive(line, keys); err != nil {
			return nil, err
		}
	}
	if keys == nil {
		return nil, errNoKey
	}
	return keys, nil
}

var errNoKey = fmt.Errorf("the key must be %d bytes in base64", keySize)

func derive(line string, earlier *Keys) (*Keys, error) {
	key, err := base64.StdEncoding.DecodeString(line)
	if err != nil || len(key) != keySize {
		return nil, errNoKey
	}
	derived, err := hkdf.Key(sha256.New, key, nil, "countersign keys", 4*keySize)
	if err != nil {
		return nil, err
	}
	parts := slices.Collect(slices.Chunk(derived, keySize))
	block, err := aes.NewCipher(parts[0])
	if err != nil {
		return nil, err
	}
	keys := &Keys{digestKey: parts[1], signingSeed: parts[2], stampKey: parts[3], earlier: earlier}
	if earlier != nil {
		keys.digestKey = earlier.digestKey
	}
	keys.sealer, err = cipher.NewGCMWithRandomNonce(block)
	return keys, err
}

// Seal encrypts value as JSON. The place, such as "item/" and an id, is needed
// to open it again, so that a sealed value cannot be moved to another row.
func (k *Keys) Seal(place string, value any) []byte { return k.SealBytes(place, exact.Encode(value)) }

// SealBytes is [Keys.Seal] for what is not JSON.
func (k *Keys) SealBytes(place string, plain []byte) []byte {
	return k.sealer.Seal(nil, nil, slices.Concat(markOf(place), plain), nil)
}

// markOf stands for a place inside the encryption. As additional data, the place would have to be known to [Keys.Reseal].
func markOf(place string) []byte {
	sum := sha256.Sum256([]byte(place))
	return sum[:sha256.Size/2]
}

// Open decrypts what [Keys.Seal] made for the same place into value.
func (k *Keys) Open(place string, sealed []byte, value any) error {
	plain, err := k.OpenBytes(place, sealed)
	if err != nil {
		return err
	}
	return json.Unmarshal(plain, value)
}

// OpenBytes decrypts what [Keys.SealBytes] made for the same place.
func (k *Keys) OpenBytes(place string, sealed []byte) ([]byte, error) {
	if plain, found := bytes.CutPrefix(k.decrypt(sealed), markOf(place)); found {
		return plain, nil
	}
	return nil, fmt.Errorf("decrypting %s: it was changed, or sealed with another key", place)
}

// decrypt returns nil for what none of the keys sealed.
func (k *Keys) decrypt(sealed []byte) []byte {
	for ; k != nil; k = k.earlier {
		if plain, err := k.sealer.Open(nil, nil, sealed, nil); err == nil {
			return plain
		}
	}
	return nil
}

// Digest returns a keyed digest, which tells nothing even about short inputs
// such as phone numbers. A rotation does not change it.
func (k *Keys) Digest(parts ...string) string { return keyed(k.digestKey, parts) }

// Stamp is a digest that only the current key can make.
func (k *Keys) Stamp(parts ...string) string { return keyed(k.stampKey, parts) }

func keyed(key []byte, parts []string) string {
	mac := hmac.New(sha256.New, key)
	for _, part := range parts {
		mac.Write(binary.AppendUvarint(nil, uint64(len(part))))
		mac.Write([]byte(part))
	}
	return hex.EncodeToString(mac.Sum(nil))
}

// SigningSeed is the seed of the Ed25519 key that signs audit checkpoints.
func (k *Keys) SigningSeed() []byte { return k.signingSeed }
