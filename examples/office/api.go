package office

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"regexp"
)

const maxBody = 64 << 10

// The statements that the page's buttons share with the API.
const (
	approveTodo = `UPDATE todos SET status = 'approved', version = version + 1 WHERE id = $1 AND status = 'open' RETURNING *`
	payPayment  = `UPDATE payments SET status = 'paid', version = version + 1 WHERE id = $1 AND status = 'unpaid' RETURNING *`
)

type record = map[string]any

// fields are all that any request body may hold. One that is nil was left out.
type fields struct {
	Title, Category, Amount, Date, Owner, Note, Text *string
}

var money = regexp.MustCompile(`^\d{1,9}(\.\d{1,2})?$`)

func (s *System) api() http.Handler {
	mux := http.NewServeMux()
	handle := func(pattern string, answer func(r *http.Request, id string, body fields) (any, error)) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			var body fields
			if err := json.NewDecoder(http.MaxBytesReader(w, r.Body, maxBody)).Decode(&body); err != nil && !errors.Is(err, io.EOF) {
				reply(w, nil, refusal{http.StatusBadRequest, err.Error()})
			} else if body.Amount != nil && !money.MatchString(*body.Amount) {
				reply(w, nil, refusal{http.StatusBadRequest, "the amount must look like 123.45"})
			} else {
				value, err := answer(r, r.PathValue("id"), body)
				reply(w, value, err)
			}
		})
	}
	for _, table := range []string{"todos", "expenses", "receivables", "reminders", "payments"} {
		handle("GET /"+table, func(r *http.Request, _ string, _ fields) (any, error) {
			condition := `$1 IN ('', owner)`
			if table == "receivables" && r.FormValue("overdue") == "true" {
				condition += ` AND due < date('now')`
			}
			list, err := s.query(r.Context(), `SELECT * FROM `+table+` WHERE `+condition+` ORDER BY id`, r.FormValue("owner"))
			return record{"total": len(list), "list": list}, err
		})
		handle("GET /"+table+"/{id}", func(r *http.Request, id string, _ fields) (any, error) {
			found, err := s.one(r.Context(), "there is no such record", `SELECT * FROM `+table+` WHERE id = $1`, id)
			if err == nil && table == "todos" {
				found["comments"], err = s.query(r.Context(), `SELECT author, text, created FROM comments WHERE todo = $1`, id)
			}
			return found, err
		})
	}
	handle("POST /todos/{id}/comments", func(r *http.Request, id string, body fields) (any, error) {
		return s.one(r.Context(), "there is no such to-do, or the comment is empty", `INSERT INTO comments (todo, author, text)
			SELECT id, $2, $3 FROM todos WHERE id = $1 AND $3 <> '' RETURNING *`, id, r.Header.Get("X-User"), body.Text)
	})
	handle("POST /todos/{id}/approve", func(r *http.Request, id string, _ fields) (any, error) {
		return s.one(r.Context(), "there is no such open to-do", approveTodo, id)
	})
	handle("POST /expenses", func(r *http.Request, _ string, body fields) (any, error) {
		if body.Title == nil || body.Category == nil || body.Amount == nil || body.Owner == nil {
			return nil, refusal{http.StatusBadRequest, "a claim needs a title, a category, an amount and an owner"}
		}
		return s.one(r.Context(), "", `INSERT INTO expenses (title, category, amount, date, owner)
			VALUES ($1, $2, $3, COALESCE($4, date('now')), $5) RETURNING *`, body.Title, body.Category, body.Amount, body.Date, body.Owner)
	})
	handle("PATCH /expenses/{id}", func(r *http.Request, id string, body fields) (any, error) {
		return s.one(r.Context(), "only a draft claim can be changed", `UPDATE expenses SET title = COALESCE($2, title),
			category = COALESCE($3, category), amount = COALESCE($4, amount), date = COALESCE($5, date), version = version + 1
			WHERE id = $1 AND status = 'draft' RETURNING *`, id, body.Title, body.Category, body.Amount, body.Date)
	})
	handle("DELETE /expenses/{id}", func(r *http.Request, id string, _ fields) (any, error) {
		return s.one(r.Context(), "only a draft claim can be deleted", `DELETE FROM expenses WHERE id = $1 AND status = 'draft' RETURNING id`, id)
	})
	handle("PATCH /receivables/{id}", func(r *http.Request, id string, body fields) (any, error) {
		return s.one(r.Context(), "there is no such receivable",
			`UPDATE receivables SET note = COALESCE($2, note), version = version + 1 WHERE id = $1 RETURNING *`, id, body.Note)
	})
	handle("POST /receivables/{id}/reminders", func(r *http.Request, id string, body fields) (any, error) {
		return s.one(r.Context(), "there is no such receivable, or the reminder is empty", `INSERT INTO reminders (receivable, text, owner)
			SELECT id, $2, owner FROM receivables WHERE id = $1 AND $2 <> '' RETURNING *`, id, body.Text)
	})
	handle("POST /payments/{id}/pay", func(r *http.Request, id string, _ fields) (any, error) {
		return s.one(r.Context(), "there is no such unpaid payment", payPayment, id)
	})
	s.tripRoutes(mux)
	return mux
}

// one returns the record that a statement gives, or refuses with the given words.
func (s *System) one(ctx context.Context, otherwise, statement string, args ...any) (record, error) {
	list, err := s.query(ctx, statement, args...)
	if err != nil {
		return nil, err
	}
	if len(list) == 0 {
		return nil, refusal{http.StatusNotFound, otherwise}
	}
	return list[0], nil
}

func (s *System) query(ctx context.Context, statement string, args ...any) ([]record, error) {
	rows, err := s.db.QueryContext(ctx, statement, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	columns, err := rows.Columns()
	list := []record{}
	for err == nil && rows.Next() {
		values, row := make([]any, len(columns)), record{}
		for i := range values {
			values[i] = &values[i]
		}
		err = rows.Scan(values...)
		for i, column := range columns {
			row[column] = values[i]
		}
		list = append(list, row)
	}
	return list, errors.Join(err, rows.Err())
}

type refusal struct {
	status  int
	message string
}

func (r refusal) Error() string { return r.message }

func reply(w http.ResponseWriter, value any, err error) {
	w.Header().Set("Content-Type", "application/json")
	if invalid, named := errors.AsType[fieldError](err); named {
		w.WriteHeader(http.StatusUnprocessableEntity)
		value = record{"errors": []fieldError{invalid}}
	} else if err != nil {
		refused := refusal{status: http.StatusInternalServerError}
		errors.As(err, &refused)
		w.WriteHeader(refused.status)
		value = record{"message": err.Error()}
	}
	_ = json.NewEncoder(w).Encode(value)
}
