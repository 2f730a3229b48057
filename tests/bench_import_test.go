package tests

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"testing"
	"time"

	"go.yaml.in/yaml/v4"

	"github.com/countersign/countersign/internal/exact"
)

// BenchmarkImport uploads NetBox's description to new connections, until its operations are stored and on record, beside parsing its YAML alone.
func BenchmarkImport(b *testing.B) {
	const repeats = 5
	corpus := os.Getenv("COUNTERSIGN_CORPUS")
	if corpus == "" {
		b.Skip("COUNTERSIGN_CORPUS is not set")
	}
	document := must(os.ReadFile(filepath.Join(corpus, "openapi", "netbox-oas3.yaml")))
	upload, s := exact.Encode(object{"document": string(document)}), newServer(b).Start()
	admin := s.SetUp()
	var imports, parses []time.Duration
	for i := range repeats {
		code := fmt.Sprint("netbox", i)
		admin.Post("/admin/connections", object{"code": code, "adapter": "http", "baseUrl": nowhere, "auth": object{"type": "none"}}).Want(http.StatusOK)
		imports = append(imports, timed(func() { admin.Post("/admin/connections/"+code+"/import", upload).Want(http.StatusOK) }))
		parses = append(parses, timed(func() { noError(b, yaml.Unmarshal(document, new(yaml.Node))) }))
		admin.Get("/admin/capabilities?connection="+code).Has("total", "1124")
	}
	reportBeside(b, "ms", milliseconds(median(imports)), "parser", milliseconds(median(parses)))
	b.ReportMetric(milliseconds(cpuTime(s.process))/repeats, "cpu-ms")
}
