// Package crm is a small CRM on the k3 protocol, built with appkit. It has its own
// database and pages. The folder countersign holds its agent and its skill.
package crm

import (
	"context"
	"database/sql"
	"embed"
	"errors"
	"io/fs"
	"net/http"
	"net/url"
	"path/filepath"

	_ "modernc.org/sqlite" // the "sqlite" driver

	"github.com/countersign/countersign/appkit"
	"github.com/countersign/countersign/appkit/k3wire"
)

// Files holds the bundle, with its skill and the report of the contract tests.
//
//go:embed countersign
var Files embed.FS

//go:embed pages
var pages embed.FS

//go:embed schema.sql
var schema string

// Account is a customer.
type Account struct {
	ID          string       `json:"id" title:"编号 No." filter:"in"`
	Name        string       `json:"name" title:"名称 Name" filter:"eq,contains" context:"expose"`
	Status      Status       `json:"status" title:"状态 Status" filter:"eq,in" context:"expose"`
	Owner       string       `json:"owner" title:"负责人 Owner" filter:"eq" context:"expose"`
	City        string       `json:"city" title:"城市 City" filter:"eq"`
	CreditLimit appkit.Money `json:"creditLimit" title:"信用额度 Credit limit" filter:"gte,lte"`
	Phone       string       `json:"phone" title:"电话 Phone" context:"redact"`
	Note        string       `json:"note" title:"备注 Note"`
}

// Status says how far business with a customer has come.
type Status string

const closed Status = "closed"

// Choices implements [appkit.Enum].
func (Status) Choices() []appkit.Choice {
	return []appkit.Choice{{Value: "lead", Label: "潜在 Lead"}, {Value: "active", Label: "合作中 Active"}, {Value: string(closed), Label: "已结束 Closed"}}
}

// Colleague is someone who can own customers and visit them.
type Colleague struct {
	ID   string `json:"id" title:"账号 Login"`
	Name string `json:"name" title:"姓名 Name" filter:"contains" context:"expose"`
}

// Visit is a call on a customer.
type Visit struct {
	ID      string `json:"id" title:"编号 No."`
	Account string `json:"account" title:"客户 Customer" filter:"eq" context:"expose"`
	Host    string `json:"host" title:"拜访人 Who goes" filter:"eq" context:"expose"`
	Date    string `json:"date" title:"日期 Date" filter:"between" context:"expose"`
}

// CRM is the running app.
type CRM struct {
	http.Handler
	db    *sql.DB
	staff appkit.Records[Colleague]
}

// Open opens the database at path, and fills it with sample records if it is new.
// The app is served at address, and trusts the Countersign at countersign.
func Open(ctx context.Context, path, address, countersign string) (*CRM, error) {
	database, err := sql.Open("sqlite", "file:"+(&url.URL{Path: filepath.ToSlash(path)}).EscapedPath()+"?_pragma=foreign_keys(1)&_pragma=journal_mode(wal)")
	if err != nil {
		return nil, err
	}
	database.SetMaxOpenConns(1)
	crm := &CRM{db: database}
	if err := crm.start(ctx, address, countersign); err != nil {
		return nil, errors.Join(err, database.Close())
	}
	return crm, nil
}

// Close closes the database.
func (crm *CRM) Close() error { return crm.db.Close() }

func (crm *CRM) start(ctx context.Context, address, countersign string) error {
	var version int
	err := crm.db.QueryRowContext(ctx, `PRAGMA user_version`).Scan(&version)
	if err == nil && version == 0 {
		_, err = crm.db.ExecContext(ctx, schema)
	}
	if err != nil {
		return err
	}
	files, err := fs.Sub(pages, "pages")
	if err != nil {
		return err
	}
	app := appkit.New(appkit.Config{ID: "crm", Name: "客户管理 CRM", Version: "1.0.0", URL: address, Countersign: countersign,
		DB: crm.db, Pages: files, Bridge: []string{"presence", "draft.read", "ui.toast"}})
	crm.declare(app)
	crm.Handler, err = app.Handler(ctx)
	return err
}

func (crm *CRM) declare(app *appkit.App) {
	everyone := []string{k3wire.RoleMember}
	read := app.Permission(k3wire.Permission{ID: "account.read", Label: "查看客户 See customers", Scoped: true, Defaults: everyone})
	edit := app.Permission(k3wire.Permission{ID: "account.edit", Label: "新建和修改客户 Add and change customers", Scoped: true, Defaults: everyone})
	remove := app.Permission(k3wire.Permission{ID: "account.delete", Label: "删除客户 Delete customers", Scoped: true, Defaults: everyone})
	credit := app.Permission(k3wire.Permission{ID: "account.credit", Label: "调整信用额度 Set credit limits", Defaults: everyone})
	readStaff := app.Permission(k3wire.Permission{ID: "staff.read", Label: "查看同事 See colleagues", Defaults: everyone})

	accounts := appkit.Declare[Account](app, appkit.Entity{Type: "account", Title: "客户 Customer", Nav: "客户 Customers",
		Table: "accounts", Route: "/accounts", Permission: read, Owner: "owner"})
	appkit.Declare[Visit](app, appkit.Entity{Type: "visit", Title: "拜访 Visit", Nav: "拜访 Visits",
		Table: "visits", Route: "/visits", Permission: read, Owner: "host"})
	crm.staff = appkit.Declare[Colleague](app, appkit.Entity{Type: "staff", Title: "同事 Colleague",
		Table: "staff", Route: "/staff", Permission: readStaff})
	app.Page(k3wire.Page{Label: "草稿 Drafts", Route: "/drafts"})

	appkit.Create(accounts, appkit.Op{Name: "createAccount", Title: "新建客户 Add a customer", Permission: edit, Review: "/accounts/new",
		Description: "Add a customer. Its owner is the member, unless another is given."}, crm.createAccount)
	appkit.Update(accounts, appkit.Op{Name: "updateAccount", Title: "修改客户 Change a customer", Permission: edit, Review: "/accounts/{target}",
		Description: "Change a customer's name, status, owner, city, phone or note. Give only the fields that change."}, crm.updateAccount)
	appkit.Update(accounts, appkit.Op{Name: "setCreditLimit", Title: "调整信用额度 Set a credit limit", Permission: credit, Verify: true,
		Description: "Set a customer's credit limit."}, crm.setCreditLimit)
	appkit.Action(accounts, appkit.Op{Name: "bookVisit", Title: "安排拜访 Book a visit", Permission: edit,
		Description: "Book a visit to a customer. The member picks who goes."}, crm.bookVisit)
	appkit.Action(accounts, appkit.Op{Name: "closeAccount", Title: "结束合作 Close a customer", Permission: edit, HighRisk: true,
		Description: "End business with a customer, keeping its record. The member writes the reason."}, crm.closeAccount)
	appkit.Delete(accounts, appkit.Op{Name: "deleteAccount", Title: "删除客户 Delete a customer", Permission: remove,
		Confirm:     "客户会被永久删除，无法恢复。 The customer is deleted for good, and cannot be restored.",
		Description: "Delete a customer and its visits for good."}, crm.deleteAccount)
}
