package kingdee

import (
	"crypto/hmac"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
)

// gatewayMask is the constant with which Kingdee's SDKs uncover the key inside an app id.
const gatewayMask = "0054f397c6234378b09ca7d3e5debce7"

// app is a data centre, and what it has granted to a third-party system.
type app struct {
	acctID, id, secret, orgNum string
	lcid                       int
}

// loginSign is the sign of LoginBySign.
func (a app) loginSign(name string, now time.Time) string {
	parts := []string{a.acctID, name, a.id, a.secret, strconv.FormatInt(now.Unix(), 10)}
	slices.Sort(parts)
	sum := sha256.Sum256([]byte(strings.Join(parts, "")))
	return hex.EncodeToString(sum[:])
}

func (a app) gateway() (clientID, key string, err error) {
	clientID, tail, _ := strings.Cut(a.id, "_")
	masked, err := base64.StdEncoding.DecodeString(tail)
	if err != nil || len(tail) != 32 {
		return "", "", errors.New("signed headers need the whole app id: a number, _ and 32 more characters")
	}
	subtle.XORBytes(masked, masked, []byte(gatewayMask))
	return clientID, base64.StdEncoding.EncodeToString(masked), nil
}

// signHeaders signs a request in a user's name. The signatures do not cover its body.
func (a app) signHeaders(request *http.Request, name string, now time.Time) {
	clientID, key, _ := a.gateway() // checked by Open
	stamp := strconv.FormatInt(now.Unix(), 10)
	data := fmt.Sprintf("%s,%s,%d,%s", a.acctID, name, a.lcid, a.orgNum)
	for header, value := range map[string]string{
		"X-Api-ClientID":     clientID,
		"X-Api-Auth-Version": "2.0",
		"X-Api-Timestamp":    stamp,
		"X-Api-Nonce":        stamp,
		"X-Api-Signheaders":  "x-api-timestamp,x-api-nonce",
		"X-Api-Signature":    signature(key, "POST\n"+url.QueryEscape(request.URL.Path)+"\n\nx-api-nonce:"+stamp+"\nx-api-timestamp:"+stamp+"\n"),
		"X-Kd-Appkey":        a.id,
		"X-Kd-Appdata":       base64.StdEncoding.EncodeToString([]byte(data)),
		"X-Kd-Signature":     signature(a.secret, a.id+data),
	} {
		request.Header.Set(header, value)
	}
}

// signature is the Base64 of the hexadecimal text of an HMAC, and not of its bytes.
func signature(key, message string) string {
	mac := hmac.New(sha256.New, []byte(key))
	mac.Write([]byte(message))
	return base64.StdEncoding.EncodeToString(hex.AppendEncode(nil, mac.Sum(nil)))
}
