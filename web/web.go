// Package web serves the built workbench and console. The build is committed, so
// that Go alone builds the product.
package web

import (
	"bytes"
	"embed"
	"html"
	"io/fs"
	"net/http"
	"strings"

	"github.com/klauspost/compress/gzhttp"
)

//go:embed all:dist
var dist embed.FS

// Bridge is the script that apps' pages load. It is served as it is written.
//
//go:embed bridge.js
var Bridge []byte

// Handler serves the files of the build, and its one page at every other path.
// The base path is where browsers see the site, without a final slash.
func Handler(basePath string) http.Handler {
	files, _ := fs.Sub(dist, "dist") // the name is valid
	page, _ := fs.ReadFile(files, "index.html")
	page = bytes.Replace(page, []byte(`<base href="/"`), []byte(`<base href="`+html.EscapeString(basePath)+`/"`), 1)
	assets := http.FileServerFS(files)
	return gzhttp.GzipHandler(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasPrefix(r.URL.Path, "/assets/") {
			w.Header().Set("Cache-Control", "public, max-age=31536000, immutable") // names carry a hash
			assets.ServeHTTP(w, r)
			return
		}
		w.Header().Set("Cache-Control", "no-cache")
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		_, _ = w.Write(page)
	}))
}
