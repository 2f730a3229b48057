package exact

import "errors"

// Object is a JSON object whose numbers keep their digits, whichever package decodes it.
type Object map[string]any

// UnmarshalJSON implements [json.Unmarshaler].
func (o *Object) UnmarshalJSON(data []byte) error {
	value, err := Decode(data)
	object, ok := value.(map[string]any)
	if err == nil && !ok && value != nil {
		return errors.New("this is not a JSON object")
	}
	*o = object
	return err
}
