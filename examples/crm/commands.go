package crm

import (
	"fmt"
	"time"

	"github.com/countersign/countersign/appkit"
)

// Each command is an input and a function. The function runs unchanged for a dry-run,
// for an applied item and for the Save button of the CRM's own pages.

type newAccount struct {
	Name   string  `json:"name" title:"名称 Name" max:"100" example:"东篱花卉"`
	Status *Status `json:"status" title:"状态 Status" empty:"潜在 Lead"`
	Owner  *string `json:"owner" title:"负责人 Owner" ref:"staff" empty:"我 Me" example:"lina"`
	City   string  `json:"city,omitempty" title:"城市 City" max:"60"`
	Phone  string  `json:"phone,omitempty" title:"电话 Phone" max:"30" sensitive:"true"`
	Note   string  `json:"note,omitempty" title:"备注 Note" max:"2000" format:"text"`
}

func (crm *CRM) createAccount(c *appkit.Call, in newAccount) (string, error) {
	id := appkit.NewID()
	if err := checkNameIsFree(c, id, in.Name); err != nil {
		return "", err
	}
	if in.Owner == nil { // whoever adds a customer looks after it, and so joins the staff
		in.Owner = &c.Member.ID
		if err := c.Exec(`INSERT INTO staff VALUES ($1, $2) ON CONFLICT DO NOTHING`, c.Member.ID, c.Member.Name); err != nil {
			return "", err
		}
	}
	return id, c.Exec(`INSERT INTO accounts (id, name, status, owner, city, phone, note) VALUES ($1, $2, COALESCE($3, 'lead'), $4, $5, $6, $7)`,
		id, in.Name, in.Status, in.Owner, in.City, in.Phone, in.Note)
}

type accountChange struct {
	ID     string  `json:"id" title:"客户 Customer" ref:"account" example:"c1"`
	Name   *string `json:"name" title:"名称 Name" min:"1" max:"100"`
	Status *Status `json:"status" title:"状态 Status"`
	Owner  *string `json:"owner" title:"负责人 Owner" ref:"staff" example:"chenjing"`
	City   *string `json:"city" title:"城市 City" max:"60"`
	Phone  *string `json:"phone" title:"电话 Phone" max:"30" sensitive:"true"`
	Note   *string `json:"note" title:"备注 Note" max:"2000" format:"text"`
}

func (crm *CRM) updateAccount(c *appkit.Call, account Account, in accountChange) error {
	if in.Status != nil && *in.Status == closed && account.Status != closed {
		return appkit.Invalid("status", c.Say("结束合作需要写明原因，请用「结束合作」。", "Closing a customer needs a reason: use “Close a customer”."))
	}
	if in.Name != nil {
		if err := checkNameIsFree(c, account.ID, *in.Name); err != nil {
			return err
		}
	}
	return c.Exec(`UPDATE accounts SET name = COALESCE($2, name), status = COALESCE($3, status), owner = COALESCE($4, owner),
		city = COALESCE($5, city), phone = COALESCE($6, phone), note = COALESCE($7, note) WHERE id = $1`,
		account.ID, in.Name, in.Status, in.Owner, in.City, in.Phone, in.Note)
}

func checkNameIsFree(c *appkit.Call, id, name string) error {
	var taken bool
	if err := c.QueryRow(`SELECT EXISTS (SELECT 1 FROM accounts WHERE name = $1 AND id <> $2)`, name, id).Scan(&taken); err != nil || !taken {
		return err
	}
	return appkit.Invalid("name", c.Say("已经有名为「%s」的客户。", "There is already a customer called “%s”.", name))
}

type creditLimit struct {
	ID          string       `json:"id" title:"客户 Customer" ref:"account" example:"c2"`
	CreditLimit appkit.Money `json:"creditLimit" title:"信用额度 Credit limit" description:"In cents: 5000000 is ¥50,000.00." min:"0" max:"100000000000" example:"9000000"`
}

func (crm *CRM) setCreditLimit(c *appkit.Call, account Account, in creditLimit) error {
	if account.CreditLimit > 0 && in.CreditLimit > 2*account.CreditLimit {
		c.Warn("creditLimit", c.Say("新额度超过原额度的两倍。", "The new limit is more than twice the old one."))
	}
	c.Consequence(c.Say("「%s」最多可赊购 ¥%s", "“%s” can buy on credit up to ¥%s", account.Name, in.CreditLimit))
	return c.Exec(`UPDATE accounts SET credit_limit = $2 WHERE id = $1`, account.ID, in.CreditLimit)
}

type newVisit struct {
	ID   string `json:"id" title:"客户 Customer" ref:"account" example:"c4"`
	Date string `json:"date" title:"日期 Date" format:"date" example:"2099-03-15"`
	Host string `json:"host" title:"拜访人 Who goes" ref:"staff" member:"choose" example:"lina"`
}

func (crm *CRM) bookVisit(c *appkit.Call, account Account, in newVisit) error {
	if in.Date < time.Now().Format(time.DateOnly) {
		c.Warn("date", c.Say("这一天已经过去。", "That day is in the past."))
	}
	host, err := crm.staff.Get(c, in.Host)
	if err != nil {
		return err
	}
	c.Consequence(c.Say("%[1]s将于 %[2]s 拜访「%[3]s」", "%[1]s will visit “%[3]s” on %[2]s", host.Name, in.Date, account.Name))
	return c.Exec(`INSERT INTO visits VALUES ($1, $2, $3, $4)`, appkit.NewID(), account.ID, host.ID, in.Date)
}

type closing struct {
	ID     string `json:"id" title:"客户 Customer" ref:"account" example:"c5"`
	Reason string `json:"reason" title:"原因 Reason" max:"500" member:"input" example:"Chose another supplier."`
}

func (crm *CRM) closeAccount(c *appkit.Call, account Account, in closing) error {
	if account.Status == closed {
		return appkit.Invalid("id", c.Say("与「%s」的合作已经结束。", "“%s” is closed already.", account.Name))
	}
	c.Consequence(c.Say("结束与「%s」的合作，信用额度清零", "Closes “%s”, and takes its credit limit to zero", account.Name))
	note := in.Reason
	if account.Note != "" {
		note = fmt.Sprintf("%s\n%s", account.Note, in.Reason)
	}
	return c.Exec(`UPDATE accounts SET status = $2, credit_limit = 0, note = $3 WHERE id = $1`, account.ID, closed, note)
}

type deletion struct {
	ID string `json:"id" title:"客户 Customer" ref:"account" example:"c3"`
}

func (crm *CRM) deleteAccount(c *appkit.Call, account Account, _ deletion) error {
	var visits int
	if err := c.QueryRow(`SELECT count(*) FROM visits WHERE account = $1`, account.ID).Scan(&visits); err != nil {
		return err
	}
	c.Consequence(c.Say("永久删除客户「%s」", "Permanently deletes the customer “%s”", account.Name))
	if visits > 0 {
		c.Consequence(c.Say("同时取消 %d 次拜访", "Also cancels its visits (%d)", visits))
	}
	return c.Exec(`DELETE FROM accounts WHERE id = $1`, account.ID)
}
