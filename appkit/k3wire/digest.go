package k3wire

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
)

// Digest returns the digest of an op's input. Its canonical form is that of
// encoding/json, with numbers as written, which is not RFC 8785.
func Digest(input []byte) (string, error) {
	value, err := decode(input)
	if err != nil {
		return "", err
	}
	return digest(value)
}

func decode(text []byte) (value any, err error) {
	if !json.Valid(text) {
		return nil, errors.New("not one JSON value")
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	err = decoder.Decode(&value)
	return value, err
}

func digest(value any) (string, error) {
	canonical, err := json.Marshal(value)
	return fmt.Sprintf("sha256:%x", sha256.Sum256(canonical)), err
}
