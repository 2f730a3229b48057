package adapter

import "net/http"

// HeaderCarrier is a [Call] that sends [Attempt.Header] and fills in [Heard.Header].
// A reviewer can rest a guarantee on a header only if the call is one.
type HeaderCarrier interface {
	// CarriesHeader reports whether a write can be given a header of this name.
	CarriesHeader(name string) bool
}

// Heard is what an adapter learns beside a call's result.
type Heard struct {
	// Header is the reply's. A read that is asked for it does not accept a
	// compressed reply, for which servers alter the ETag.
	Header http.Header
	// Success means that the reply says, in the system's own convention, that the
	// call succeeded. Without it the gate distrusts a reply that reads as an error.
	Success bool
	// Secrets are what a write has made for its member's eyes alone. They are shown once.
	Secrets []Issued
}

// Issued is a secret such as a new key, with what it is called.
type Issued struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}
