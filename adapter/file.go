package adapter

import "encoding/json"

// File is an argument's value when a form's operation uploads an attachment. The
// member has decided on its name and digest. As JSON it is its content in base64.
type File struct {
	Name, MediaType string
	Content         []byte
}

// MarshalJSON implements [json.Marshaler].
func (f File) MarshalJSON() ([]byte, error) { return json.Marshal(f.Content) }
