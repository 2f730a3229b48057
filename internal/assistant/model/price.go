package model

import (
	"math/big"
	"regexp"
	"slices"
	"time"

	"github.com/countersign/countersign/internal/db"
	"github.com/countersign/countersign/internal/fault"
)

// CostPlaces is the number of decimal places to which a request's cost is rounded.
const CostPlaces = 9

// Price is what a million tokens cost.
type Price struct {
	Currency string `json:"currency" doc:"Such as CNY or USD."`
	Input    string `json:"input" doc:"For a million tokens of request, as a decimal."`
	Output   string `json:"output" doc:"For a million tokens of reply, as a decimal."`
}

var (
	currencyCode = regexp.MustCompile(`^[A-Z]{3}$`)
	priceAmount  = regexp.MustCompile(`^\d{1,7}(\.\d{1,6})?$`)
)

func (p Price) check() error {
	switch {
	case p == Price{}:
	case !currencyCode.MatchString(p.Currency):
		return fault.Invalid.New("the price's currency %q must be three capital letters, such as CNY or USD", p.Currency)
	case !priceAmount.MatchString(p.Input) || !priceAmount.MatchString(p.Output):
		return fault.Invalid.New("a price needs input and output, each for a million tokens, as a decimal such as 2.50 with up to six places")
	}
	return nil
}

// Spent is one request to a model, as it goes on record. It holds nothing that was said.
type Spent struct {
	At           db.Time `json:"at"`
	Model        string  `json:"model"`
	Microseconds int64   `json:"microseconds"`
	InputTokens  int     `json:"inputTokens"`
	OutputTokens int     `json:"outputTokens"`
	// Cost is a decimal, at the price of the time. Without a price it is empty.
	Cost     string `json:"cost,omitempty"`
	Currency string `json:"currency,omitempty"`
}

func (s Spent) ended(price Price) Spent {
	s.Microseconds = time.Since(s.At.Time).Microseconds()
	if price != (Price{}) {
		cost := costOf(s.InputTokens, price.Input)
		s.Cost, s.Currency = cost.Add(cost, costOf(s.OutputTokens, price.Output)).FloatString(CostPlaces), price.Currency
	}
	return s
}

func costOf(tokens int, perMillion string) *big.Rat {
	price, _ := new(big.Rat).SetString(perMillion) // checked when the model was stored
	return price.Mul(price, big.NewRat(int64(tokens), 1_000_000))
}

// addSpending counts the attempts that came before a reply.
func (r *Reply) addSpending(earlier Reply) {
	r.Tokens, r.Requests = r.Tokens+earlier.Tokens, slices.Concat(earlier.Requests, r.Requests)
}
