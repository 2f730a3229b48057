package api

type byID struct {
	ID string `path:"id"`
}

type byCode struct {
	Code string `path:"code"`
}

// withCode is the input of a route that takes a code and a body.
type withCode[T any] struct {
	Code string `path:"code"`
	Body T
}

// withID is the input of a route that takes an id and a body.
type withID[T any] struct {
	ID   string `path:"id"`
	Body T
}

// Reader says in which language a member reads.
type Reader struct {
	Locale string `query:"locale" maxLength:"35" doc:"A BCP 47 tag, for a template's %key% texts."`
}

type shownByID struct {
	Reader
	ID string `path:"id"`
}

type shownWith[T any] struct {
	Reader
	ID   string `path:"id"`
	Body T
}
