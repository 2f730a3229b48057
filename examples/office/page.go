package office

import (
	_ "embed" // for the page
	"html/template"
	"net/http"
)

//go:embed page.html
var pageText string

var pageTemplate = template.Must(template.New("page").Parse(pageText))

// page is where people approve and pay, which the assistant never does. It has no
// sign-in, so keep the system on loopback.
func (s *System) page(w http.ResponseWriter, r *http.Request) {
	tables := map[string][]record{}
	for _, table := range []string{"todos", "comments", "expenses", "reminders", "payments"} {
		list, err := s.query(r.Context(), `SELECT * FROM `+table)
		if err != nil {
			reply(w, nil, err)
			return
		}
		tables[table] = list
	}
	_ = pageTemplate.Execute(w, tables)
}

func (s *System) button(statement string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if _, err := s.query(r.Context(), statement, r.PathValue("id")); err != nil {
			reply(w, nil, err)
			return
		}
		http.Redirect(w, r, "/", http.StatusSeeOther)
	}
}
