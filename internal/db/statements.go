package db

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"

	"modernc.org/sqlite"
)

// keptStatements is how many prepared statements one SQLite connection keeps.
const keptStatements = 128

// SQLite takes longer to parse most of our queries than to run them, and its driver, unlike
// PostgreSQL's, parses each anew. So a connection keeps the statements that database/sql closes.
func openKeepingStatements(source string) (*sql.DB, error) {
	connector, err := sqlite.NewConnector(source)
	if err != nil {
		return nil, err
	}
	return sql.OpenDB(keepingConnector{connector}), nil
}

type keepingConnector struct{ driver.Connector }

func (c keepingConnector) Connect(ctx context.Context) (driver.Conn, error) {
	conn, err := c.Connector.Connect(ctx)
	if err != nil {
		return nil, err
	}
	return &keepingConn{conn.(preparingConn), map[string]*keptStatement{}}, nil
}

// preparingConn leaves out the methods that would run a query without preparing it.
type preparingConn interface {
	driver.Conn
	driver.ConnBeginTx
	driver.ConnPrepareContext
	driver.Pinger
	driver.SessionResetter
	driver.Validator
}

type keepingConn struct {
	preparingConn
	idle map[string]*keptStatement
}

func (c *keepingConn) PrepareContext(ctx context.Context, query string) (driver.Stmt, error) {
	if kept := c.idle[query]; kept != nil {
		delete(c.idle, query)
		return kept, nil
	}
	prepared, err := c.preparingConn.PrepareContext(ctx, query)
	if err != nil {
		return nil, err
	}
	return &keptStatement{prepared.(statement), c, query}, nil
}

func (c *keepingConn) Close() error { return errors.Join(c.forget(), c.preparingConn.Close()) }

func (c *keepingConn) forget() (err error) {
	for _, kept := range c.idle {
		err = errors.Join(err, kept.statement.Close())
	}
	clear(c.idle)
	return err
}

type statement interface {
	driver.Stmt
	driver.StmtExecContext
	driver.StmtQueryContext
}

type keptStatement struct {
	statement
	conn  *keepingConn
	query string
}

func (s *keptStatement) Close() (err error) {
	if s.conn.idle[s.query] != nil { // the query ran inside a loop over its own rows
		return s.statement.Close()
	}
	if len(s.conn.idle) == keptStatements {
		err = s.conn.forget()
	}
	s.conn.idle[s.query] = s
	return err
}
