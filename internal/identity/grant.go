package identity

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"database/sql"
	"encoding/base64"
	"errors"
	"net/http"
	"time"

	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/db"
	"github.com/countersign/countersign/internal/fault"
)

// A grant is an assistant token whose secret an OAuth client renews. The pass stays
// the same, so that a rule can name it and one revocation ends it. What the client
// trades for each secret is a voucher: first the code, then each refresh token.
const (
	codeLifetime = 5 * time.Minute
	// AccessLifetime is how long one secret of a grant works.
	AccessLifetime = time.Hour
	// retryWindow lets a client whose answer was lost, or two of its processes, get the same answer again.
	retryWindow = 30 * time.Second
	// spentMemory is how long a spent voucher is recognised as stolen.
	spentMemory = 30 * 24 * time.Hour

	// MCPDoor is the only door at which a grant works.
	MCPDoor     = "mcp"
	oauthDoor   = "oauth"
	refreshMark = "csr_"
)

// ErrGrant means that a code or refresh token gives nothing.
var ErrGrant = fault.Define("invalid_grant", http.StatusBadRequest)

// Consent is what a member allows a client.
type Consent struct {
	Client   Client
	ReadOnly bool
	Lifetime time.Duration
	// Redirect and Challenge (PKCE, S256) tie the code to the request that asked for it.
	Redirect, Challenge string
}

// voucher is the stored part of a code or refresh token.
type voucher struct {
	Client, Redirect, Challenge string
	// Until is when the grant ends.
	Until db.Time
}

// Grant connects a client for a member who is there in person, and returns the code for it.
func (d *Directory) Grant(ctx context.Context, caller Caller, consent Consent) (code string, err error) {
	code = rand.Text()
	// Until its code is traded, the pass lasts only as long as that does.
	wanted := Pass{Kind: Assistant, Name: consent.Client.Name, ReadOnly: consent.ReadOnly, OAuth: true}
	_, _, err = d.mint(ctx, caller, wanted, codeLifetime, func(tx *audit.Tx, pass Pass) error {
		return addVoucher(ctx, tx, code, pass.ID, voucher{consent.Client.Key, consent.Redirect, consent.Challenge, tx.Now.Later(consent.Lifetime)})
	})
	return code, err
}

func addVoucher(ctx context.Context, tx *audit.Tx, secret, passID string, v voucher) error {
	_, err := tx.Exec(ctx, `INSERT INTO vouchers (hash, pass_id, terms, spent_at) VALUES ($1, $2, $3, 0)`, hashOf(secret), passID, db.JSON(v))
	return err
}

// Trade is a client's request for tokens. A refresh token comes without a verifier.
type Trade struct {
	Client                     Client
	Secret, Verifier, Redirect string
}

// Tokens are what a client gets for a voucher.
type Tokens struct {
	Access, Refresh string
	ReadOnly        bool
}

// Trade spends a code or a refresh token. One that comes a second time has been
// stolen, from the client or by it, and ends the grant.
func (d *Directory) Trade(ctx context.Context, trade Trade) (Tokens, error) {
	// Derived, so that a retry gets the same pair although only hashes are stored.
	tokens := Tokens{Access: prefixes[Assistant] + d.keys.Stamp("access", trade.Secret), Refresh: refreshMark + d.keys.Stamp("refresh", trade.Secret)}
	// Whoever has no voucher does not get to wait for the writer.
	pass, _, _, err := findVoucher(ctx, d.db, trade.Secret)
	if err != nil {
		return Tokens{}, err
	}
	var stolen bool
	tokens.ReadOnly = pass.ReadOnly
	err = d.log.Write(ctx, audit.Actor{MemberID: pass.memberID, Door: oauthDoor}, func(tx *audit.Tx) error {
		pass, v, spent, err := findVoucher(ctx, tx, trade.Secret)
		switch {
		case err != nil:
			return err
		case !v.answers(trade) || tx.Now.After(pass.ExpiresAt.Time):
			return ErrGrant.New("the code or refresh token has expired, or is for another client, verifier or redirect_uri")
		case spent.IsZero():
			return d.renew(ctx, tx, pass, v, trade.Secret, tokens)
		}
		_, _, successorSpent, err := findVoucher(ctx, tx, tokens.Refresh)
		if stolen = v.Challenge != "" || tx.Now.Sub(spent.Time) > retryWindow || err != nil || !successorSpent.IsZero(); !stolen {
			return nil
		}
		tx.Record(audit.Entry{Action: "token.revoke", Subject: pass.ID, Detail: map[string]string{"reason": "a code or refresh token was used twice"}})
		return d.revoke(ctx, tx, `id = $1`, pass.ID)
	})
	if err == nil && stolen {
		err = ErrGrant.New("the code or refresh token has been used before, so the connection is ended; connect again")
	}
	if err != nil {
		return Tokens{}, err
	}
	return tokens, nil
}

func (v voucher) answers(trade Trade) bool {
	if v.Challenge == "" {
		return v.Client == trade.Client.Key && trade.Verifier == ""
	}
	digest := sha256.Sum256([]byte(trade.Verifier))
	return v.Client == trade.Client.Key && v.Challenge == base64.RawURLEncoding.EncodeToString(digest[:]) &&
		(trade.Redirect == "" || trade.Redirect == v.Redirect)
}

func (d *Directory) renew(ctx context.Context, tx *audit.Tx, pass Pass, v voucher, spent string, tokens Tokens) error {
	if _, err := tx.Exec(ctx, `UPDATE vouchers SET spent_at = $1 WHERE hash = $2`, tx.Now, hashOf(spent)); err != nil {
		return err
	}
	_, err := tx.Exec(ctx, `UPDATE passes SET hash = $1, expires_at = $2, renew_at = $3 WHERE id = $4`,
		hashOf(tokens.Access), v.Until, tx.Now.Later(AccessLifetime), pass.ID)
	if err != nil {
		return err
	}
	tx.Changed(passTopic, pass.ID, d.forgetPasses)
	tx.Record(audit.Entry{Action: "token.renew", Subject: pass.ID, Detail: map[string]string{"client": pass.Name}})
	return addVoucher(ctx, tx, tokens.Refresh, pass.ID, voucher{Client: v.Client, Until: v.Until})
}

func findVoucher(ctx context.Context, q db.Querier, secret string) (pass Pass, v voucher, spent db.Time, err error) {
	var passID string
	err = q.QueryRowContext(ctx, `SELECT pass_id, terms, spent_at FROM vouchers WHERE hash = $1`, hashOf(secret)).Scan(&passID, db.JSON(&v), &spent)
	if err == nil {
		pass, err = scanPass(q.QueryRowContext(ctx, selectPasses+` WHERE id = $1`, passID))
	}
	if errors.Is(err, sql.ErrNoRows) {
		err = ErrGrant.New("the code or refresh token is unknown, or the member has ended the connection")
	}
	return pass, v, spent, err
}

// Disconnect ends the grant that an access or refresh token belongs to, if there is one.
func (d *Directory) Disconnect(ctx context.Context, secret string) error {
	pass, err := scanPass(d.db.QueryRowContext(ctx, selectPasses+` WHERE hash = $1`, hashOf(secret)))
	if errors.Is(err, sql.ErrNoRows) {
		pass, _, _, err = findVoucher(ctx, d.db, secret)
	}
	if err == nil && pass.OAuth {
		err = d.Revoke(ctx, Caller{Member: d.Member(pass.memberID), Door: oauthDoor}, pass.ID)
	}
	// Clients revoke both of their tokens, some at once.
	if errors.Is(err, ErrGrant) || errors.Is(err, fault.NotFound) {
		return nil
	}
	return err
}
