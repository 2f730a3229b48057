package appkit

import (
	"context"
	"database/sql"
	"fmt"
	"strings"

	"github.com/countersign/countersign/appkit/k3wire"
)

// Call is one run of a command. It is the request's context too.
//
// A command does not know whether it is a dry-run, and may run again after a
// conflict in the database. So it changes nothing outside Tx, except by [Call.AfterCommit].
type Call struct {
	context.Context
	Member Member
	// Tx is the kit's to commit or roll back.
	Tx *sql.Tx

	source      querier
	language    string
	result      k3wire.Result
	afterCommit []func()
}

type querier interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
	QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row
}

// Exec runs a statement in the transaction.
func (c *Call) Exec(query string, args ...any) error {
	_, err := c.Tx.ExecContext(c, query, args...)
	return err
}

// QueryRow runs a query for one row in the transaction.
func (c *Call) QueryRow(query string, args ...any) *sql.Row {
	return c.source.QueryRowContext(c, query, args...)
}

// Consequence tells the member something that applying will do. The assistant reads it too.
func (c *Call) Consequence(text string) {
	c.result.Consequences = append(c.result.Consequences, k3wire.Consequence{Text: text})
}

// Warn raises a doubt that does not stop the member from applying.
func (c *Call) Warn(field, message string) {
	c.result.Issues = append(c.result.Issues, k3wire.Issue{Field: field, Code: "warning", Message: message, Severity: "warning"})
}

// AfterCommit runs an effect outside the database, such as sending mail, once the write
// is durable: never for a dry-run or a replay. A crash just after the commit loses it.
func (c *Call) AfterCommit(effect func()) { c.afterCommit = append(c.afterCommit, effect) }

// Say formats a text in the caller's language, or else as [Config.Language] says.
func (c *Call) Say(chinese, english string, args ...any) string {
	chinese, english = fmt.Sprintf(chinese, args...), fmt.Sprintf(english, args...)
	switch {
	case c.language == "":
		return chinese + " " + english
	case strings.HasPrefix(c.language, "zh"):
		return chinese
	}
	return english
}

func (c *Call) need(permission string) error {
	if c.Member.Permissions[permission] == "" {
		return Forbidden(c.Say("你没有 %s 权限。", "You do not hold the permission %s.", permission))
	}
	return nil
}
