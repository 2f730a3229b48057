package sso

import (
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/go-ldap/ldap/v3"
)

// person is a directory's entry.
type person struct{ *ldap.Entry }

// value returns an attribute's first value as text. A GUID reads as Windows shows it.
func (p person) value(attribute string) string {
	raw := p.GetEqualFoldRawAttributeValue(attribute)
	switch order := binary.LittleEndian; {
	case strings.EqualFold(attribute, "objectGUID") && len(raw) == 16:
		return fmt.Sprintf("%08x-%04x-%04x-%x-%x", order.Uint32(raw), order.Uint16(raw[4:]), order.Uint16(raw[6:]), raw[8:10], raw[10:])
	case !utf8.Valid(raw) || strings.ContainsRune(string(raw), 0):
		return hex.EncodeToString(raw)
	}
	return strings.TrimSpace(string(raw))
}

var statusAttributes = []string{"userAccountControl", "accountExpires", "pwdAccountLockedTime", "nsAccountLock"}

// disabled knows the marks of Active Directory, OpenLDAP and 389 Directory Server. A lock-out
// after wrong passwords is none of them, or a stranger's guesses would end a member's tokens.
func (p person) disabled(now time.Time) bool {
	const accountDisable, lockedForGood = 2, "000001010000Z"
	// Windows counts tenths of a microsecond since 1601.
	const ticksPerSecond, secondsBefore1970 = 10_000_000, 11_644_473_600
	control, _ := strconv.ParseInt(p.value("userAccountControl"), 10, 64) // 0 without one
	expires, _ := strconv.ParseInt(p.value("accountExpires"), 10, 64)
	return control&accountDisable != 0 || expires > 0 && expires/ticksPerSecond-secondsBefore1970 < now.Unix() ||
		p.value("pwdAccountLockedTime") == lockedForGood || strings.EqualFold(p.value("nsAccountLock"), "true")
}

// normalDN returns one spelling for all that mean the same entry, or nothing for what is no DN.
func normalDN(name string) string {
	dn, err := ldap.ParseDN(strings.ToLower(name))
	if err != nil {
		return ""
	}
	return strings.ToLower(dn.String())
}
