package notify

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/countersign/countersign/adapter"
	"github.com/countersign/countersign/internal/db"
	"github.com/countersign/countersign/internal/exact"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/system/outbound"
)

const minSecretLength = 16

// Webhook is an address that takes a POST for each member who is to be told.
type Webhook struct {
	URL string `json:"url"`
	CA  string `json:"ca,omitempty" doc:"PEM certificates to trust beside the machine's own."`
}

// check returns the webhook's origin, which is all of its address that may be recorded: the rest often holds a key.
func (w *Webhook) check(secret string) (origin string, err error) {
	address, err := outbound.ParseURL(w.URL)
	if err != nil {
		return "", err
	} else if len(secret) < minSecretLength {
		return "", fault.Invalid.New("a webhook needs a secret of at least %d characters", minSecretLength)
	}
	_, err = w.open(secret)
	return adapter.Origin(address), err
}

type webhookLine struct {
	transport   *http.Transport
	url, secret string
}

func (w *Webhook) open(secret string) (line, error) {
	transport, err := outbound.Network{}.Via(outbound.Route{CA: w.CA})
	if err != nil {
		return nil, fault.Invalid.New("%v", err)
	}
	return webhookLine{transport, strings.TrimSpace(w.URL), secret}, nil
}

func (l webhookLine) close() { l.transport.CloseIdleConnections() }

func (l webhookLine) send(ctx context.Context, d digest) error {
	kind := "items"
	if d.test {
		kind = "test"
	}
	body := exact.Encode(map[string]any{"id": db.NewID("msg"), "type": kind, "waiting": d.waiting, "unknown": d.unknown, "url": d.url,
		"member": map[string]string{"id": d.member.ID, "login": d.member.Login, "email": d.member.Email}})
	ctx, cancel := context.WithTimeout(ctx, sendTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, l.url, bytes.NewReader(body))
	if err != nil {
		return errors.Unwrap(err) // without the address
	}
	at, mac := strconv.FormatInt(time.Now().Unix(), 10), hmac.New(sha256.New, []byte(l.secret))
	fmt.Fprintf(mac, "%s.%s", at, body)
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Countersign-Signature", fmt.Sprintf("t=%s,v1=%x", at, mac.Sum(nil)))
	response, err := l.transport.RoundTrip(request) // follows no redirect
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode/100 != 2 {
		return fmt.Errorf("the webhook answered %s", response.Status)
	}
	return nil
}
