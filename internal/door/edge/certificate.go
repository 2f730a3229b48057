package edge

import (
	"bytes"
	"cmp"
	"crypto/tls"
	"fmt"
	"log/slog"
	"os"
	"sync"
	"time"
)

// Certificate serves a pair of PEM files, and reads them again when they change.
type Certificate struct {
	files  [2]string
	logger *slog.Logger

	mu      sync.Mutex
	read    [2]fileVersion
	current *tls.Certificate
}

type fileVersion struct {
	modified, size int64
	mode           os.FileMode
}

// LoadCertificate fails unless the files make a pair now.
func LoadCertificate(chainFile, keyFile string, logger *slog.Logger) (*Certificate, error) {
	c := &Certificate{files: [2]string{chainFile, keyFile}, logger: logger}
	return c, c.load(c.versions())
}

// Config is a server's.
func (c *Certificate) Config() *tls.Config {
	return &tls.Config{MinVersion: tls.VersionTLS12, GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return c.latest(), nil }}
}

// Expires says when the certificate in use does.
func (c *Certificate) Expires() time.Time { return c.latest().Leaf.NotAfter }

// latest keeps the last good pair while a renewal has written only one of its files.
func (c *Certificate) latest() *tls.Certificate {
	c.mu.Lock()
	defer c.mu.Unlock()
	if now := c.versions(); now != c.read {
		if err := c.load(now); err != nil {
			c.logger.Warn("keeping the last certificate", "cause", err)
		} else {
			c.logger.Info("loaded a new certificate", "expires", c.current.Leaf.NotAfter)
		}
	}
	return c.current
}

func (c *Certificate) versions() (versions [2]fileVersion) {
	for i, file := range c.files {
		if info, err := os.Stat(file); err == nil {
			versions[i] = fileVersion{info.ModTime().UnixNano(), info.Size(), info.Mode()}
		}
	}
	return versions
}

func (c *Certificate) load(versions [2]fileVersion) error {
	c.read = versions
	chain, chainErr := os.ReadFile(c.files[0])
	key, keyErr := os.ReadFile(c.files[1])
	// Windows editors add a byte-order mark, behind which the first block would be passed over.
	mark := []byte("\ufeff")
	pair, err := tls.X509KeyPair(bytes.ReplaceAll(chain, mark, nil), bytes.ReplaceAll(key, mark, nil))
	if err = cmp.Or(chainErr, keyErr, err); err != nil {
		return fmt.Errorf("reading the certificate %s and its key %s, both as PEM without a passphrase: %w", c.files[0], c.files[1], err)
	}
	c.current = &pair
	return nil
}
