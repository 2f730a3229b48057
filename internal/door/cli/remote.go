package cli

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/countersign/countersign/internal/door/api"
	"github.com/countersign/countersign/internal/exact"
	"github.com/countersign/countersign/internal/system/outbound"
)

const remoteTimeout = time.Minute

// remote is the REST API of a running server.
type remote struct{ base, token string }

func newRemote(address, token string) (remote, error) {
	base, err := outbound.ParseURL(strings.TrimRight(address, "/"))
	if err != nil {
		return remote{}, fmt.Errorf("--url: %w", err)
	}
	if token = strings.TrimSpace(token); token == "" {
		return remote{}, fmt.Errorf("set %s to an admin token, which an administrator makes under My account", tokenVariable)
	}
	return remote{base.String() + api.Prefix, token}, nil
}

func (r remote) do(ctx context.Context, method, path string, body, reply any) error {
	ctx, cancel := context.WithTimeout(ctx, remoteTimeout)
	defer cancel()
	var content io.Reader
	if body != nil {
		content = bytes.NewReader(exact.Encode(body))
	}
	request, err := http.NewRequestWithContext(ctx, method, r.base+path, content)
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "Bearer "+r.token)
	request.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	var problem api.Problem
	if response.StatusCode >= http.StatusBadRequest {
		reply = &problem
	} else if reply == nil {
		return nil
	}
	if err := json.NewDecoder(response.Body).Decode(reply); err != nil {
		return fmt.Errorf("%s answered %s, and not as Countersign does; check --url", request.URL, response.Status)
	} else if response.StatusCode >= http.StatusBadRequest {
		return fmt.Errorf("the server answered %s: %s", response.Status, problem.Detail)
	}
	return nil
}
