package outbound

import (
	"testing"

	"github.com/countersign/countersign/adapter"
)

func TestACredentialIsScrubbedHoweverItsEchoIsEscaped(t *testing.T) {
	for secret, echo := range map[string]string{
		"made&up<pass": `made\u0026up\u003cpass`,
		"bWFkZS11cA==": `bWFkZS11cA\u003d\u003d`,
		"made+up/key=": `made\u002Bup\/key=`,
		"made-up-密码😀":  `made-up-\u5bc6\u7801\ud83d\ude00`,
	} {
		got := Scrub([]byte(`{"error":"\u65e0\u6548 `+echo+`"}`), adapter.Credential{Secret: secret})
		if want := `{"error":"\u65e0\u6548 [credential]"}`; string(got) != want {
			t.Errorf("%s is left as %s", secret, got)
		}
	}
}
