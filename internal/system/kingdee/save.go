package kingdee

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/countersign/countersign/internal/exact"
)

var (
	// fundsForm covers payments, receipts, refunds and their matching, vouchers, and
	// the modules for cash (CN), settlement (SC), online banking (WB) and accounts (FUM).
	fundsForm = regexp.MustCompile(`(?i)^(A[PR]_(PAYBILL|RECEIVEBILL|REFUNDBILL|MATCH)|GL_VOUCHER|ESS_PREPAYMENT|CMK_AccountRefund|(CN|SC|WB|FUM)_.*)$`)
	// approvalField covers a document's status, and who approved it when.
	approvalField = regexp.MustCompile(`(?i)^F?(DocumentStatus|(Approver?|Audit(or)?)(Id|Date|Time|Status)?)$`)
	// keyField is the internal id of a bill.
	keyField = regexp.MustCompile(`(?i)^(FID|Id)$`)
	// masterKey is that of base data, which is named for its form: FCUSTID, FMaterialId.
	masterKey = regexp.MustCompile(`(?i)^BD_\w+ \w+ID$`)
)

func (t *template) checkSave() error {
	switch {
	case fundsForm.MatchString(t.FormID):
		return fmt.Errorf("%s moves money, so no template can write to it", t.FormID)
	case t.Where != nil || t.Order != nil:
		return errors.New("only a query takes where and order")
	case t.Key != nil && (t.Key.Name == "" || t.Key.check(number) != nil):
		return errors.New(`key names the internal id and its argument, as in {"key": "FCUSTID", "name": "id"}`)
	case slices.ContainsFunc(t.Fields, t.picksRecord):
		return errors.New("the internal id goes in key, and not among the fields; another record's id has the type reference")
	case t.Key != nil:
		return checkWritten(append([]field{*t.Key}, t.Fields...))
	}
	return checkWritten(t.Fields)
}

// picksRecord reports whether a field would make a create overwrite a record that exists.
func (t *template) picksRecord(f field) bool {
	return keyField.MatchString(f.Key) || f.Type != reference && masterKey.MatchString(t.FormID+" "+f.Key)
}

func checkWritten(fields []field) error {
	for _, f := range fields {
		if err := f.check(number, money, date, boolean, reference, lines); err != nil {
			return err
		}
		if strings.Contains(f.Key, ".") {
			return fmt.Errorf("%s cannot be written; give the field before the dot the type reference", f.Key)
		}
		if approvalField.MatchString(f.Key) {
			return fmt.Errorf("%s records an approval, so no template can write it", f.Key)
		}
		if err := checkWritten(f.Fields); err != nil {
			return err
		}
	}
	return nil
}

// object is JSON in a given order. Kingdee fills a form field by field, and an
// earlier field may reset a later one.
type object []member

type member struct {
	name  string
	value any
}

func (o object) MarshalJSON() ([]byte, error) {
	encoded := []byte{'{'}
	for i, m := range o {
		if i > 0 {
			encoded = append(encoded, ',')
		}
		encoded = append(append(append(encoded, exact.Encode(m.name)...), ':'), exact.Encode(m.value)...)
	}
	return append(encoded, '}'), nil
}

// saveData is the data of Save and Draft. No template reaches its flags.
type saveData struct {
	// NeedUpDateFields limits a change. Empty, it lets everything be overwritten.
	NeedUpDateFields []string
	// IsDeleteEntry is sent as false: by default, lines that are not named are deleted.
	IsDeleteEntry         bool
	IsAutoSubmitAndAudit  bool
	IsVerifyBaseDataField bool
	ValidateFlag          bool
	Model                 object
}

type save struct {
	client *client
	*template
}

func (s save) data(arguments map[string]any) (any, error) {
	data := saveData{NeedUpDateFields: []string{}, IsVerifyBaseDataField: true, ValidateFlag: true}
	var written []string
	var err error
	if s.Key == nil {
		data.Model, err = model(s.Fields, arguments, &written)
		return data, err
	}
	// With no id, or 0, Save would create a record.
	id := exact.Text(arguments[s.Key.Name])
	if !decimal.MatchString(id) || strings.ContainsAny(id, "-.") || id == "0" {
		return nil, fmt.Errorf("%s must be the internal id of the record to change", s.Key.Name)
	}
	if data.Model, err = model(append([]field{{Key: s.Key.Key, Name: s.Key.Name, Type: number}}, s.Fields...), arguments, &written); err != nil {
		return nil, err
	}
	if data.NeedUpDateFields = written[1:]; len(data.NeedUpDateFields) == 0 {
		return nil, errors.New("give at least one field to change")
	}
	return data, nil
}

// model returns the given fields in the template's order, and adds their keys to written.
func model(fields []field, arguments map[string]any, written *[]string) (object, error) {
	var filled object
	for _, f := range fields {
		value, given := f.from(arguments)
		if !given {
			continue
		}
		if !slices.Contains(*written, f.Key) {
			*written = append(*written, f.Key)
		}
		sent, err := f.sendable(value, written)
		if err != nil {
			return nil, err
		}
		filled = append(filled, member{f.Key, sent})
	}
	return filled, onlyKnown(arguments, fields)
}

func (f field) sendable(value any, written *[]string) (any, error) {
	if f.Type == lines {
		return f.sendableLines(value, written)
	}
	// Undoing a change to a field that was empty sends null.
	if value == nil && (f.Type == text || f.Type == reference) {
		value = ""
	}
	parsed, err := f.parse(value)
	if day, isDay := parsed.(time.Time); isDay {
		return day.Format(time.DateOnly), nil
	}
	if f.Type == reference {
		return object{{"FNumber", parsed}}, err
	}
	return parsed, err
}

func (f field) sendableLines(value any, written *[]string) ([]object, error) {
	list, isList := value.([]any)
	rows := make([]object, len(list))
	for i, element := range list {
		line, isObject := element.(map[string]any)
		var err error
		if rows[i], err = model(f.Fields, line, written); err != nil {
			return nil, err
		}
		isList = isList && isObject
	}
	if !isList {
		return nil, fmt.Errorf("%s must be a list of objects", f.Name)
	}
	return rows, nil
}

// run returns the record's id and number.
func (s save) run(ctx context.Context, who user, data any) (json.RawMessage, error) {
	method := map[string]string{"save": "Save", "draft": "Draft"}[s.Operation]
	reply, err := s.client.call(ctx, who, true, method, s.FormID, string(exact.Encode(data)))
	if err != nil {
		return nil, err
	}
	result, ok := statusOf(reply)
	if !ok || len(result.SuccessEntitys) != 1 {
		return nil, errUnreadable()
	}
	saved := result.SuccessEntitys[0]
	id, _ := exact.Decode(saved.ID) // nil if there is none
	return exact.Encode(object{{"id", exact.Text(id)}, {"number", saved.Number}}), nil
}
