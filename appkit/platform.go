package appkit

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/countersign/countersign/appkit/k3wire"
)

const (
	platformTimeout = 5 * time.Second
	// refetchInterval keeps made-up key ids from flooding Countersign.
	refetchInterval = 5 * time.Second
	// keyLifetime is how long a key that Countersign has retired may still be accepted.
	keyLifetime = 5 * time.Minute
)

// platform is Countersign, as an app sees it.
type platform struct {
	url    string
	logger *slog.Logger
	now    func() time.Time

	keys      atomic.Pointer[fetchedKeys]
	fetching  sync.Mutex
	nextFetch time.Time
}

type fetchedKeys struct {
	k3wire.KeySet
	expires time.Time
}

// verify checks a token, and fetches the key set again if it is old or lacks the token's key.
func (p *platform) verify(ctx context.Context, token string, kind k3wire.TokenType) (k3wire.Claims, error) {
	keys := p.keys.Load()
	if keys != nil && p.now().Before(keys.expires) {
		if claims, err := keys.Verify(token, kind, p.now()); !errors.Is(err, k3wire.ErrUnknownKey) {
			return claims, err
		}
	}
	if keys = p.refetch(ctx, keys); keys == nil || !p.now().Before(keys.expires) {
		return k3wire.Claims{}, errors.New("the app cannot fetch Countersign's keys; its log says why")
	}
	return keys.Verify(token, kind, p.now())
}

func (p *platform) refetch(ctx context.Context, seen *fetchedKeys) *fetchedKeys {
	p.fetching.Lock()
	defer p.fetching.Unlock()
	if current := p.keys.Load(); current != seen || p.now().Before(p.nextFetch) {
		return current
	}
	keys := &fetchedKeys{expires: p.now().Add(keyLifetime)}
	// Others wait for this fetch, so it does not end with its own request.
	err := p.call(context.WithoutCancel(ctx), http.MethodGet, k3wire.KeySetPath, "", nil, &keys.KeySet)
	if seen != nil || err != nil {
		p.nextFetch = p.now().Add(refetchInterval)
	}
	if err != nil {
		p.logger.Error("fetching Countersign's keys", "error", err)
		return seen
	}
	p.keys.Store(keys)
	return keys
}

// access asks which of an app's permissions the bearer of a token holds.
func (p *platform) access(ctx context.Context, token string, manifest *k3wire.Manifest) ([]k3wire.Access, error) {
	var points []map[string]string
	for _, permission := range manifest.Permissions {
		points = append(points, map[string]string{"point": "app." + manifest.ID + "." + permission.ID})
	}
	var reply struct{ Results []k3wire.Access }
	err := p.call(ctx, http.MethodPost, "/app/v1/access/points", token, encode(map[string]any{"points": points}), &reply)
	if err == nil && len(reply.Results) != len(points) {
		err = fmt.Errorf("the access check gave %d results for %d points", len(reply.Results), len(points))
	}
	return reply.Results, err
}

var errSignedOut = errors.New("the sign-in has ended")

func (p *platform) call(ctx context.Context, method, path, token string, body []byte, reply any) error {
	ctx, cancel := context.WithTimeout(ctx, platformTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, method, p.url+path, bytes.NewReader(body))
	if err != nil {
		return err
	}
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
		request.Header.Set("Content-Type", "application/json")
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if token != "" && response.StatusCode == http.StatusUnauthorized {
		return errSignedOut
	} else if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s answered %s", request.URL, response.Status)
	}
	return json.NewDecoder(io.LimitReader(response.Body, k3wire.MaxRequestBytes)).Decode(reply)
}
