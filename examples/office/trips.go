package office

import (
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
)

const (
	submissionHeader = "Countersign-Submission-Id"
	maxClaimBody     = 64 << 20
	// maxClaimCents is the most that one trip may cost.
	maxClaimCents = 20_000_00
)

// claim is the cost of a trip, as one amount or as lines.
type claim struct {
	Amount, Remark string
	Lines          []struct{ Item, Amount string }
	Receipts       [][]byte
}

// fieldError is a refusal that names the field at fault.
type fieldError struct {
	Field   string `json:"field"`
	Message string `json:"message"`
}

func (e fieldError) Error() string { return e.Message }

// tripRoutes are the one corner of the system that was written with forms in mind.
func (s *System) tripRoutes(mux *http.ServeMux) {
	mux.HandleFunc("GET /cost-centres", func(w http.ResponseWriter, r *http.Request) {
		list, err := s.query(r.Context(), `SELECT * FROM cost_centres WHERE instr(lower(code || ' ' || name), lower($1)) ORDER BY code`, r.FormValue("q"))
		reply(w, record{"total": len(list), "list": list}, err)
	})
	mux.HandleFunc("POST /trips", s.once(saveTrip))
	mux.HandleFunc("POST /trips/{draftId}/claim", s.once(claimTrip))
	mux.HandleFunc("GET /submissions/{id}", func(w http.ResponseWriter, r *http.Request) {
		// An id that is asked about before it has arrived is barred. Only that makes notExecuted a promise.
		var result sql.NullString
		err := s.db.QueryRowContext(r.Context(), `INSERT INTO submissions (id, owner) VALUES ($1, $2)
			ON CONFLICT DO UPDATE SET id = id RETURNING result`, r.PathValue("id"), r.Header.Get("X-User")).Scan(&result)
		if result.Valid {
			reply(w, record{"status": "succeeded", "result": json.RawMessage(result.String)}, err)
		} else {
			reply(w, record{"status": "notExecuted"}, err)
		}
	})
}

// once commits a write together with its submission's id, and answers a repeat as it did the first time.
func (s *System) once(write func(*sql.Tx, *http.Request) (record, error)) http.HandlerFunc {
	run := func(r *http.Request) (any, error) {
		id, owner := r.Header.Get(submissionHeader), r.Header.Get("X-User")
		if id == "" {
			return nil, refusal{http.StatusBadRequest, "this needs the header " + submissionHeader}
		}
		tx, err := s.db.BeginTx(r.Context(), nil)
		if err != nil {
			return nil, err
		}
		defer tx.Rollback() //nolint:errcheck // fails only after the commit
		var earlier sql.NullString
		switch err := tx.QueryRow(`SELECT result FROM submissions WHERE id = $1 AND owner = $2`, id, owner).Scan(&earlier); {
		case earlier.Valid:
			return json.RawMessage(earlier.String), nil
		case err == nil:
			return nil, refusal{http.StatusConflict, "this submission was reported as not executed"}
		case !errors.Is(err, sql.ErrNoRows):
			return nil, err
		}
		result, err := write(tx, r)
		if err != nil {
			return nil, err
		}
		text, _ := json.Marshal(result) // only strings
		if _, err := tx.Exec(`INSERT INTO submissions (id, owner, result) VALUES ($1, $2, $3)`, id, owner, string(text)); err != nil {
			return nil, err
		}
		return result, tx.Commit()
	}
	return func(w http.ResponseWriter, r *http.Request) {
		r.Body = http.MaxBytesReader(w, r.Body, maxClaimBody)
		value, err := run(r)
		reply(w, value, err)
	}
}

func saveTrip(tx *sql.Tx, r *http.Request) (record, error) {
	var trip struct{ Region, Date, CostCentre string }
	if err := json.NewDecoder(r.Body).Decode(&trip); err != nil || trip.Region == "" || trip.Date == "" {
		return nil, refusal{http.StatusBadRequest, "a trip needs a region and a date"}
	}
	var id string
	err := tx.QueryRow(`INSERT INTO trips (region, date, costCentre, owner) SELECT $1, $2, $3, $4
		WHERE $3 = '' OR $3 IN (SELECT code FROM cost_centres) RETURNING id`, trip.Region, trip.Date, trip.CostCentre, r.Header.Get("X-User")).Scan(&id)
	if errors.Is(err, sql.ErrNoRows) {
		err = fieldError{"costCentre", "没有这个成本中心。 There is no such cost centre."}
	}
	return record{"draftId": id}, err
}

func claimTrip(tx *sql.Tx, r *http.Request) (record, error) {
	var given claim
	if err := json.NewDecoder(r.Body).Decode(&given); err != nil {
		return nil, refusal{http.StatusBadRequest, err.Error()}
	}
	amount, err := given.total()
	if err != nil {
		return nil, err
	}
	var id string
	err = tx.QueryRow(`INSERT INTO expenses (title, category, amount, date, status, owner) SELECT $1, 'travel', $2, date, 'submitted', owner
		FROM trips WHERE id = $3 AND owner = $4 RETURNING id`, given.Remark, amount, r.PathValue("draftId"), r.Header.Get("X-User")).Scan(&id)
	if errors.Is(err, sql.ErrNoRows) {
		err = refusal{http.StatusNotFound, "you have no such trip"}
	}
	for _, receipt := range given.Receipts {
		if err == nil {
			_, err = tx.Exec(`INSERT INTO receipts (expense, content) VALUES ($1, $2)`, id, receipt)
		}
	}
	return record{"expenseId": id, "status": "submitted"}, err
}

func (c claim) total() (string, error) {
	field, amounts, cents := "amount", []string{c.Amount}, 0
	if c.Lines != nil {
		field, amounts = "lines", nil
		for _, line := range c.Lines {
			amounts = append(amounts, line.Amount)
		}
	}
	for _, amount := range amounts {
		if !money.MatchString(amount) {
			return "", fieldError{field, "an amount must look like 123.45"}
		}
		yuan, fen, _ := strings.Cut(amount, ".")
		more, _ := strconv.Atoi(yuan + (fen + "00")[:2]) // it has matched
		cents += more
	}
	if cents > maxClaimCents {
		return "", fieldError{field, "单次差旅不能超过 20,000 元。 One trip cannot cost more than ¥20,000."}
	}
	return fmt.Sprintf("%d.%02d", cents/100, cents%100), nil
}
