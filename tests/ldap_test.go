package tests

import (
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-ldap/ldap/v3"

	"github.com/countersign/countersign/internal/exact"
)

const ldapBase, ldapRoot = "dc=example,dc=com", "cn=root,dc=example,dc=com"

// openLDAP is Debian's slapd, with StartTLS at Plain and TLS at Secure.
type openLDAP struct {
	*process
	*ldap.Conn
	t                 *testing.T
	Plain, Secure, CA string
}

func succeed(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func startOpenLDAP(t *testing.T) *openLDAP {
	root, folder := os.Getenv("COUNTERSIGN_SLAPD"), t.TempDir()
	if root == "" {
		t.Skip("COUNTERSIGN_SLAPD names no folder that Debian's slapd is unpacked in")
	}
	lender := httptest.NewTLSServer(nil) // of a certificate for 127.0.0.1
	lender.Close()
	key, err := x509.MarshalPKCS8PrivateKey(lender.TLS.Certificates[0].PrivateKey)
	succeed(t, err)
	d := &openLDAP{t: t, Plain: "ldap://" + freeAddress(t), Secure: "ldaps://" + freeAddress(t), CA: string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: lender.Certificate().Raw}))}
	put(t, folder+"/cert.pem", d.CA)
	put(t, folder+"/key.pem", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})))
	put(t, folder+"/slapd.conf", fmt.Sprintf(`include %[1]s/etc/ldap/schema/core.schema
include %[1]s/etc/ldap/schema/cosine.schema
include %[1]s/etc/ldap/schema/inetorgperson.schema
modulepath %[1]s/usr/lib/ldap
moduleload back_mdb.so
allow bind_anon_dn
TLSCertificateFile %[2]s/cert.pem
TLSCertificateKeyFile %[2]s/key.pem
database mdb
dbnosync
directory %[2]s
suffix %[3]s
rootdn %[4]s
rootpw %[5]s
`, root, folder, ldapBase, ldapRoot, password))
	libraries, _ := filepath.Glob(root + "/usr/lib/*-linux-gnu")
	command := exec.Command(root+"/usr/sbin/slapd", "-d", "none", "-f", folder+"/slapd.conf", "-h", d.Plain+" "+d.Secure)
	command.Env = append(os.Environ(), "LD_LIBRARY_PATH="+strings.Join(libraries, ":"))
	d.process = startProcess(t, command)
	d.Await("slapd starting")
	// It says so just before it listens.
	for deadline := time.Now().Add(patience); d.Conn == nil && time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		d.Conn, err = ldap.DialURL(d.Plain)
	}
	succeed(t, err)
	t.Cleanup(func() { _ = d.Close() })
	succeed(t, d.Bind(ldapRoot, password))
	d.add(ldapBase, "domain", "dc", "example")
	return d
}

func (d *openLDAP) add(dn, class string, attributes ...string) {
	request := ldap.NewAddRequest(dn, nil)
	request.Attribute("objectClass", []string{class})
	for i := 0; i < len(attributes); i += 2 {
		request.Attribute(attributes[i], strings.Split(attributes[i+1], "|"))
	}
	succeed(d.t, d.Add(request))
}

func dnOf(login string) string { return "uid=" + login + "," + ldapBase }

func (d *openLDAP) person(login, name string, attributes ...string) {
	d.add(dnOf(login), "inetOrgPerson", append(attributes, "uid", login, "cn", name, "sn", name, "userPassword", "secret of "+login)...)
}

func (d *openLDAP) set(dn, attribute string, values ...string) {
	request := ldap.NewModifyRequest(dn, nil)
	request.Replace(attribute, values)
	succeed(d.t, d.Modify(request))
}

const directoryBundle = `version: 1
settings: {adoption: rules}
members:
  - {login: admin, roles: [admin, member], password: {env: SECRET}}
  - {login: local, password: {env: SECRET}}
connections:
  - {code: crm, baseUrl: %q, auth: {type: none}}
capabilities:
  - {code: note, connection: crm, status: published, risk: write, kind: create, impact: low,
     template: {method: POST, path: /notes}, inputSchema: {type: object, properties: {text: {type: string}}}}
signIn:
  emergencyAdmins: [admin]
  providers:
    - code: corp
      kind: ldap
      url: %s
      ca: %s
      client: cn=root,dc=example,dc=com
      secret: {env: SECRET}
      base: dc=example,dc=com
      open: true
      roles: {"CN=Sales, dc=example, dc=com": [sales]}
      attributes: {manager: manager}
      identities: {crm: employeeNumber}
`

func TestSignInByOpenLDAP(t *testing.T) {
	t.Parallel()
	d := startOpenLDAP(t)
	d.person("lina", "李娜", "manager", dnOf("lina"))
	d.person("zhangwei", "张伟", "mail", "zw@example.com", "employeeNumber", "007", "manager", dnOf("lina"))
	d.person("admin", "Somebody", "mail", "not an address")
	d.add("cn=sales,"+ldapBase, "groupOfNames", "cn", "sales", "member", dnOf("zhangwei"))
	var writes atomic.Int32
	crm := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { writes.Add(1) }))
	defer crm.Close()
	file := filepath.Join(t.TempDir(), "bundle.yaml")
	put(t, file, fmt.Sprintf(directoryBundle, crm.URL, d.Plain, exact.Encode(d.CA)))
	s := newServer(t, "--bundle", file)
	s.Env = []string{"SECRET=" + password}
	admin := s.Start().SignIn("admin", password)
	enter := func(login, password string, status int) *client {
		t.Helper()
		browser := s.Client()
		browser.Post("/sessions", object{"provider": "corp", "login": login, "password": password}).Want(status)
		return browser
	}
	sync := func() reply { return admin.Post("/admin/sign-in/providers/corp/sync", nil).Want(http.StatusOK) }

	s.Client().Post("/sessions", object{"login": "local", "password": password}).Has("code", "passwords_off")
	for _, wrong := range [][2]string{{"lina", ""}, {"lina", "secret of zhangwei"}, {"l*", "secret of lina"}, {"lina)(uid=*", "secret of lina"}, {"nobody", "x"}} {
		enter(wrong[0], wrong[1], http.StatusUnauthorized)
	}
	enter("lina", "secret of lina", http.StatusOK)
	zhang := enter(" ZhangWei ", "secret of zhangwei", http.StatusOK)
	zhang.Get("/me").Has("member.name", "张伟").Has("member.email", "zw@example.com").Has("member.roles", `["member","sales"]`).
		Has("member.identities.crm", "007").Has("member.manager", "lina")
	sync().Has("added", `["admin@corp"]`).Has("unchanged", "2")
	enter("admin", "secret of admin", http.StatusOK).Get("/admin/sign-in").Want(http.StatusForbidden)

	// Re-authentication asks the directory, as it is now.
	d.set(dnOf("zhangwei"), "userPassword", "a new secret")
	zhang.Post("/sessions/current/reauthenticate", object{"password": "secret of zhangwei"}).Want(http.StatusUnauthorized)
	zhang.Post("/sessions/current/reauthenticate", object{"password": "a new secret"}).Want(http.StatusNoContent)

	// Leaving the directory's filter ends everything, and coming back revives none of it.
	token := zhang.Assistant()
	proposed := token.Call("note", object{"text": "hello"}).Want(http.StatusAccepted)
	zhang.Post("/rules", object{"capability": "note", "version": admin.Get("/admin/capabilities/note").Value("version"),
		"fields": []string{"text"}, "dailyCap": 5, "days": 5}).Want(http.StatusOK)
	provider := admin.Get("/admin/sign-in").Value("providers.0").(object)
	delete(provider, "code")
	delete(provider, "hasSecret")
	change := func(key string, value any) {
		provider[key] = value
		admin.Do(http.MethodPut, "/admin/sign-in/providers/corp", provider).Want(http.StatusOK)
	}
	change("filter", "(&(objectClass=person)(!(employeeType=left)))")
	d.set(dnOf("zhangwei"), "employeeType", "left")
	sync().Has("left", `["zhangwei"]`)
	enter("zhangwei", "a new secret", http.StatusUnauthorized)
	d.set(dnOf("zhangwei"), "employeeType")
	back := enter("zhangwei", "a new secret", http.StatusOK)
	zhang.Get("/me").Want(http.StatusUnauthorized)
	token.Get("/me").Want(http.StatusUnauthorized)
	back.Apply(proposed)
	back.Get("/proposals/"+proposed.Text("proposal.id")).Has("items.0.state", "discarded")
	if back.Get("/rules").Has("items.*.state", `["revoked"]`); writes.Load() != 0 {
		t.Errorf("the system got %d writes", writes.Load())
	}

	// A new entry with a leaver's login is a new member.
	succeed(t, d.Del(ldap.NewDelRequest(dnOf("lina"), nil)))
	d.person("lina", "Another Lina")
	sync().Has("left", `["lina"]`).Has("added", `["lina@corp"]`)

	// A search that finds nobody disables nobody.
	change("filter", "(uid=nobody)")
	admin.Post("/admin/sign-in/providers/corp/sync", nil).Has("code", "provider_failed")
	back.Get("/me").Want(http.StatusOK)

	// A new address gets no stored password, and a certificate must be trusted.
	test := func() reply { return admin.Post("/admin/sign-in/providers/corp/test", nil) }
	provider["filter"] = ""
	change("url", d.Secure)
	test().Has("code", "provider_failed")
	change("secret", password)
	test().Has("people", "3")
	change("ca", "")
	if said := test().Text("detail"); !strings.Contains(said, "certificate") {
		t.Errorf("without the CA the test says %q", said)
	}

	d.Kill()
	enter("zhangwei", "a new secret", http.StatusBadGateway)
	s.SignIn("admin", password).Get("/admin/sign-in").Want(http.StatusOK)
}
