package appkit

import (
	"bytes"
	"errors"
	"fmt"
	"html/template"
	"io/fs"
	"net/http"
	"net/url"
	"strings"

	"github.com/countersign/countersign/appkit/k3wire"
)

// pages serves the app's files, and its index.html at every other path. They hold no
// records, so they need no token. Only Countersign may frame them.
func (app *App) pages() (http.Handler, error) {
	if app.config.Pages == nil {
		return nil, errors.New("an app needs at least an index.html")
	}
	index, err := template.ParseFS(app.config.Pages, "index.html")
	if err != nil {
		return nil, err
	}
	var shell bytes.Buffer
	if err := index.Execute(&shell, map[string]string{"Bridge": app.config.Countersign + k3wire.BridgePath}); err != nil {
		return nil, err
	}
	home, err := url.Parse(app.config.Countersign)
	if err != nil {
		return nil, err
	}
	policy := fmt.Sprintf("default-src 'self'; script-src 'self' %[1]s; connect-src 'self' %[1]s; img-src 'self' data:; base-uri 'none'; frame-ancestors %[1]s",
		home.Scheme+"://"+home.Host)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", policy)
		w.Header().Set("X-Content-Type-Options", "nosniff")
		name := strings.TrimPrefix(r.URL.Path, "/")
		if file, err := fs.Stat(app.config.Pages, name); err == nil && !file.IsDir() {
			http.ServeFileFS(w, r, app.config.Pages, name)
			return
		}
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		_, _ = w.Write(shell.Bytes()) // fails only if the browser has left
	}), nil
}
