package tests

import (
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/countersign/countersign/examples/soap/acme"
)

func TestACustomAdapterInItsOwnBinary(t *testing.T) {
	t.Parallel()
	erp := httptest.NewServer(acme.New("erp-password", "erp-licence-key"))
	t.Cleanup(erp.Close)
	folder := t.TempDir()
	program, bundle := filepath.Join(folder, "countersign-acme"), filepath.Join(folder, "bundle.yaml")
	if output, err := exec.Command("go", "build", "-o", program, "../examples/soap/cmd/countersign-acme").CombinedOutput(); err != nil {
		t.Fatalf("building: %v\n%s", err, output)
	}
	text, err := os.ReadFile("../examples/soap/bundle.yaml")
	if err == nil {
		err = os.WriteFile(bundle, []byte(strings.Replace(string(text), "http://127.0.0.1:8091", erp.URL, 1)), 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
	s := newServer(t, "--bundle", bundle)
	s.Program, s.Env = program, []string{"SALES_PASSWORD=" + password, "ACME_PASSWORD=erp-password", "ACME_LICENCE_KEY=erp-licence-key"}
	sales := s.Start().SignIn("sales", password)

	if listed := sales.Get("/admin/connections").Has("items.0.hasSecrets", `["licenceKey"]`).Has("adapters.0.vendor", "acme_erp"); strings.Contains(string(listed.Body), "erp-") {
		t.Errorf("a secret came back: %s", listed.Body)
	}
	sales.Post("/admin/connections/acme/test", nil).Has("found", "Acme ERP 7.2")
	sales.Post("/admin/connections/acme/sync", nil).Has("added", "[]").Has("unchanged", "2")
	sales.Call("acme_order_query", nil).Has("result.list.*.单号", `["SO-1001","SO-1002"]`).Has("result.list.0.金额", "12800.50")

	const markup = "</Remark><Number>SO-1003</Number> & 加急"
	sales.Apply(sales.Call("acme_order_remark", object{"Number": "SO-1002", "Remark": markup}).Want(http.StatusAccepted)).Has("items.0.state", "applied")
	sales.Call("acme_order_query", object{"Customer": "R&D"}).Has("result.list.*.备注", `["`+markup+`"]`)
	sales.Apply(sales.Call("acme_order_remark", object{"Number": "SO-1003", "Remark": "x"})).Has("items.0.state", "failed")
}
