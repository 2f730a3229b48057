// Package searxng is the "searxng" adapter, for web search through SearXNG's JSON API.
package searxng

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/countersign/countersign/adapter"
	"github.com/countersign/countersign/internal/exact"
	"github.com/countersign/countersign/internal/system/outbound"
)

const (
	maxReplyBytes    = 4 << 20
	maxResults       = 8
	maxTitleLength   = 200
	maxSnippetLength = 500
	maxAddressBytes  = 2000
)

// Adapter implements [adapter.Adapter]. Its one operation takes a query.
type Adapter struct{}

// Describe implements [adapter.Adapter].
func (Adapter) Describe() adapter.Info {
	return adapter.Info{Vendor: "searxng", Name: adapter.Text{ZH: "SearXNG 网页搜索", EN: "SearXNG web search"}, Managed: true,
		AuthTypes: []adapter.AuthType{adapter.NoAuth, adapter.Bearer, adapter.APIKey, adapter.Basic}}
}

// Open implements [adapter.Adapter]. The address may end in /search, and may have parameters such as language.
func (Adapter) Open(endpoint adapter.Endpoint) (adapter.Client, error) {
	address, err := outbound.ParseURL(endpoint.BaseURL)
	if err != nil {
		return nil, err
	}
	address.Path = strings.TrimSuffix(strings.TrimRight(address.Path, "/"), "/search") + "/search"
	return &client{*address, endpoint.Auth, endpoint.HTTP}, nil
}

type client struct {
	address url.URL
	auth    adapter.Auth
	http    *adapter.HTTP
}

func (c *client) Prepare(json.RawMessage) (adapter.Call, error) { return c, nil }
func (c *client) Check(map[string]any) error                    { return nil }
func (c *client) Close()                                        {}

// Test searches, since a server whose pages work may still refuse JSON.
func (c *client) Test(ctx context.Context, as adapter.Member) (string, error) {
	_, err := c.Do(ctx, adapter.Request{Member: as, Arguments: map[string]any{"query": "searxng"}})
	return "", err
}

type result struct {
	Title   string `json:"title"`
	URL     string `json:"url"`
	Snippet string `json:"snippet"`
}

type reply struct {
	Results      []struct{ Title, URL, Content string } `json:"results"`
	Unresponsive []json.RawMessage                      `json:"unresponsive_engines"`
}

func (c *client) Do(ctx context.Context, request adapter.Request) (json.RawMessage, error) {
	query := plain(exact.Text(request.Arguments["query"]))
	if query == "" {
		return nil, &adapter.Error{Message: "the query has no words", NotDone: true, BadArguments: true}
	}
	answer, err := c.ask(ctx, query, request.Member)
	if err != nil {
		return nil, err
	}
	if len(answer.Results) == 0 && len(answer.Unresponsive) > 0 {
		return nil, &adapter.Error{Message: "nothing was found, but some search engines did not answer; try again later"}
	}
	results := []result{}
	for _, r := range answer.Results {
		if _, err := outbound.ParseURL(r.URL); err == nil && len(r.URL) <= maxAddressBytes && len(results) < maxResults {
			results = append(results, result{fmt.Sprintf("%.*s", maxTitleLength, cmp.Or(r.Title, r.URL)), r.URL, fmt.Sprintf("%.*s", maxSnippetLength, r.Content)})
		}
	}
	return exact.Encode(map[string]any{"results": results}), nil
}

// plain drops the marks by which a word would choose an engine, a language, a time-out or a redirect.
func plain(query string) string {
	var words []string
	for word := range strings.FieldsFuncSeq(query, func(c rune) bool { return c <= ' ' || strings.TrimSpace(string(c)) == "" }) {
		if word = strings.TrimLeft(word, "!:<?"); word != "" {
			words = append(words, word)
		}
	}
	return strings.Join(words, " ")
}

func (c *client) ask(ctx context.Context, query string, as adapter.Member) (answer reply, err error) {
	address, parameters := c.address, c.address.Query()
	parameters.Set("q", query)
	parameters.Set("format", "json")
	address.RawQuery = parameters.Encode()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return answer, err
	}
	request.Header.Set("Accept", "application/json")
	if err := c.auth.Sign(request, as); err != nil {
		return answer, err
	}
	response, err := c.http.Do(request, false)
	if err != nil {
		return answer, &adapter.Error{Message: "the search server could not be reached", Unavailable: true, Cause: errors.Unwrap(err)}
	}
	defer response.Body.Close()
	switch status := response.StatusCode; {
	case status == http.StatusForbidden:
		return answer, &adapter.Error{Message: "the search server answered 403; its settings.yml must list json under search.formats"}
	case status != http.StatusOK:
		return answer, &adapter.Error{Message: fmt.Sprintf("the search server answered %d", status)}
	case json.NewDecoder(io.LimitReader(response.Body, maxReplyBytes)).Decode(&answer) != nil || answer.Results == nil:
		return answer, &adapter.Error{Message: "the search server's answer is not SearXNG's JSON"}
	}
	return answer, nil
}
