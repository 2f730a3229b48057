// Package exact handles JSON without losing digits. Business values travel as
// raw JSON or [json.Number], and never as float64.
package exact

import (
	"bytes"
	"encoding/json"
	"encoding/json/jsontext"
	jsonv2 "encoding/json/v2"
	"errors"
	"fmt"
)

// MaxDepth limits the nesting of JSON that comes from outside.
const MaxDepth = 200

// ErrTooDeep means that JSON is nested beyond [MaxDepth].
var ErrTooDeep = fmt.Errorf("JSON is nested more than %d levels deep", MaxDepth)

// Canonical returns data with sorted keys and no white space. Unlike RFC 8785
// it keeps numbers as written, so that two 19-digit ids never share a digest.
// Duplicate keys and invalid UTF-8 are errors.
func Canonical(data []byte) (json.RawMessage, error) {
	value := jsontext.Value(bytes.Clone(data))
	err := value.Canonicalize(jsontext.CanonicalizeRawInts(false), jsontext.CanonicalizeRawFloats(false))
	return value, err
}

// Plain returns data without white space and needless escapes. Many servers
// write 甲 as \u7532, which costs a model more tokens and is often misread.
func Plain(data []byte) (json.RawMessage, error) {
	return jsontext.AppendFormat(nil, data, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
}

// Decode reads one JSON value into maps, slices, strings, booleans and [json.Number].
func Decode(data []byte) (any, error) {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(data))
	value, err := decode(decoder)
	if err == nil && len(bytes.Trim(data[decoder.InputOffset():], " \t\r\n")) > 0 {
		return nil, errors.New("more follows the JSON value")
	}
	return value, err
}

func decode(decoder *jsontext.Decoder) (any, error) {
	token, err := decoder.ReadToken()
	if err != nil {
		return nil, err
	}
	if decoder.StackDepth() > MaxDepth {
		return nil, ErrTooDeep
	}
	switch token.Kind() {
	case '{':
		object := map[string]any{}
		for decoder.PeekKind() != '}' {
			if token, err = decoder.ReadToken(); err != nil {
				return nil, err
			}
			name := token.String()
			if object[name], err = decode(decoder); err != nil {
				return nil, err
			}
		}
		_, err = decoder.ReadToken()
		return object, err
	case '[':
		list := []any{}
		for decoder.PeekKind() != ']' {
			element, err := decode(decoder)
			if err != nil {
				return nil, err
			}
			list = append(list, element)
		}
		_, err = decoder.ReadToken()
		return list, err
	case '0':
		return json.Number(token.String()), nil
	case '"':
		return token.String(), nil
	case 'n':
		return nil, nil //nolint:nilnil // JSON null
	default:
		return token.Bool(), nil
	}
}

// Encode returns value as compact JSON with sorted map keys. It is for values
// that always encode, such as those from [Decode] and the program's own structs.
func Encode(value any) json.RawMessage {
	text, err := jsonv2.Marshal(value, encoding)
	if err != nil {
		panic(fmt.Sprintf("exact: encoding %T: %v", value, err))
	}
	return text
}

var encoding = jsonv2.JoinOptions(json.DefaultOptionsV1(), jsontext.EscapeForHTML(false))

// Text returns a decoded value as text: a string as it is, a number with its
// digits, null as nothing and anything else as JSON.
func Text(value any) string {
	switch value := value.(type) {
	case nil:
		return ""
	case string:
		return value
	case json.Number:
		return string(value)
	default:
		return string(Encode(value))
	}
}

// IsObject reports whether data is one JSON object that [Decode] accepts.
func IsObject(data []byte) bool {
	value, err := Decode(data)
	_, ok := value.(map[string]any)
	return ok && err == nil
}
