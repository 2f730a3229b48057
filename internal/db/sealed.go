package db

import "github.com/countersign/countersign/internal/secret"

// Sealed scans rows of an id and a value that was sealed at the id's place.
func Sealed[T any](keys *secret.Keys, place func(id string) string) func(Row) (T, error) {
	return func(row Row) (value T, err error) {
		var id string
		var sealed []byte
		if err = row.Scan(&id, &sealed); err == nil {
			err = keys.Open(place(id), sealed, &value)
		}
		return value, err
	}
}
