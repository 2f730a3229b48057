package kingdeetest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/countersign/countersign/internal/exact"
)

// table makes rows from keys and lines of cells. A cell that starts with # is a number.
func table(keys string, lines ...string) (rows []Row) {
	for _, line := range lines {
		row := Row{}
		for i, cell := range strings.Split(line, "|") {
			if row[strings.Fields(keys)[i]] = cell; strings.HasPrefix(cell, "#") {
				row[strings.Fields(keys)[i]] = json.Number(cell[1:])
			}
		}
		rows = append(rows, row)
	}
	return rows
}

func sampleForms() map[string][]Row {
	return map[string][]Row{
		"ORG_ORGANIZATIONS": table("FNumber", "100"),
		"AR_RECEIVABLE": table("FID FEntityDetail_FEntryID FBillNo FDate FEndDate FCustomerID.FNumber FCustomerID.FName FCurrencyID.FName "+
			"FALLAMOUNTFOR FRECEIVEAMOUNT FNORECEIVEAMOUNT FSALEERID.FNumber FDocumentStatus FCancelStatus",
			"#1|#11|AR001|2026-11-02T00:00:00|2026-12-02T00:00:00|C01|云栖茶业|人民币|#1500.10|#0|#1000.10|S01|C|A",
			"#1|#12|AR001|2026-11-02T00:00:00|2026-12-02T00:00:00|C01|云栖茶业|人民币|#1500.10|#500|#0|S01|C|A",
			"#2|#21|AR002|2026-11-30T16:30:00|2027-01-30T00:00:00|C02|O'Brien 100%_[纸业]|人民币|#12345678901234567.89|#0|#12345678901234567.89|S02|C|A",
			"#3|#31|AR003|2026-12-01T00:00:00|2027-01-01T00:00:00|C01|云栖茶业|人民币|#70|#0|#70|S01|C|B"),
		"BD_CUSTOMER": table("FCUSTID FNumber FName FShortName FTEL FADDRESS FDescription FCreateOrgId.FNumber FUseOrgId.FNumber FDocumentStatus FSELLER.FNumber FModifyDate",
			"#101|C01|云栖茶业|云栖|13800138001| | |100|100|A|S01|2026-10-01T09:00:00.12",
			"#102|C02|O'Brien 100%_[纸业]| | | | |100|100|A|S02|2026-10-01T09:00:00"),
		"BD_MATERIAL":   table("FMaterialId FNumber FName FSpecification FBaseUnitId.FName FUseOrgId.FNumber FForbidStatus", "#7|M01|龙井|250g|罐|100|A"),
		"STK_INVENTORY": table("FID FMaterialId.FNumber FMaterialId.FName FStockId.FName FStockOrgId.FName FLot.FNumber FBaseQty", "a1|M01|龙井|成品仓|总部|L1|#12.5"),
		"SAL_SALEORDER": table("FID FBillNo FDate FCustId.FName FSettleCurrId.FName FBillAllAmount FDocumentStatus FCancelStatus FSalerId.FNumber",
			"#1|SO001|2026-11-01T00:00:00|云栖茶业|人民币|#1500.10|C|A|S01"),
		"PUR_PURCHASEORDER": table("FID FBillNo FDate FSupplierId.FName FSettleCurrId.FName FBillAllAmount FDocumentStatus FCancelStatus FCloseStatus FPurchaserId.FNumber",
			"#1|PO001|2026-11-01T00:00:00|青禾包装|人民币|#300|B|A|A|P01"),
	}
}

// query returns rows, or a Row that is a refusal.
func (s *Server) query(who login, data string) any {
	var q struct {
		FormID, FieldKeys, FilterString, OrderString string
		StartRow, Limit, TopRowCount                 int
	}
	if json.Unmarshal([]byte(data), &q) != nil || q.Limit < 1 || q.Limit > 2000 {
		return Refusal(8, "参数不正确")
	}
	all := s.Forms[strings.ToUpper(q.FormID)]
	if all == nil {
		return Refusal(4, "业务对象不存在")
	}
	keys, order := strings.Split(q.FieldKeys, ","), strings.FieldsFunc(q.OrderString, func(r rune) bool { return r == ',' })
	for _, key := range slices.Concat(keys, order) {
		if key = strings.TrimSuffix(key, " desc"); all[0][key] == nil {
			return Refusal(9, "元数据中标识为"+key+"的字段不存在")
		}
	}
	var found []Row
	for _, row := range all {
		if matches, err := Matches(q.FilterString, row); err != nil {
			return Refusal(6, err.Error())
		} else if matches && s.shows(who, row) {
			found = append(found, row)
		}
	}
	for _, key := range slices.Backward(order) {
		key, descending := strings.CutSuffix(key, " desc")
		slices.SortStableFunc(found, func(a, b Row) int {
			return compare(a[key], b[key]) * map[bool]int{false: 1, true: -1}[descending]
		})
	}
	found, rows := found[:min(cmp.Or(q.TopRowCount, len(found)), len(found))], [][]any{}
	for _, row := range found[min(q.StartRow, len(found)):min(q.StartRow+q.Limit, len(found))] {
		cells := make([]any, len(keys))
		for i, key := range keys {
			cells[i] = row[key]
		}
		rows = append(rows, cells)
	}
	return rows
}

func (s *Server) shows(who login, row Row) bool {
	owner := cmp.Or(row["FSALEERID.FNumber"], row["FSELLER.FNumber"], row["FSalerId.FNumber"])
	return owner == nil || s.Users[who.user] == "" || s.Users[who.user] == owner || who.byApp && s.AppSkipsPermissions
}

// save knows customers, whose lines are the contacts in FT_BD_CUSTCONTACT.
func (s *Server) save(formID, data string) Row {
	flags := struct {
		NeedUpDateFields                                                         []string
		IsDeleteEntry, ValidateFlag, IsAutoSubmitAndAudit, IsVerifyBaseDataField bool
		Model                                                                    json.RawMessage
	}{IsDeleteEntry: true, ValidateFlag: true}
	if json.Unmarshal([]byte(data), &flags) != nil || !strings.EqualFold(formID, "BD_Customer") {
		return Refusal(8, "参数不正确")
	}
	decoded, _ := exact.Decode(flags.Model)
	model, _ := decoded.(Row)
	customers := s.Forms["BD_CUSTOMER"]
	at := slices.IndexFunc(customers, func(r Row) bool { return r["FCUSTID"] == model["FCUSTID"] })
	row := Row{"FCUSTID": json.Number(fmt.Sprint(101 + len(customers))), "FDocumentStatus": "A"}
	if at >= 0 {
		row = maps.Clone(customers[at])
	} else if model["FCUSTID"] != nil {
		return Refusal(10, "客户不存在")
	}
	for _, key := range exact.Keys(flags.Model) {
		if len(flags.NeedUpDateFields) > 0 && !slices.Contains(flags.NeedUpDateFields, key) {
			continue
		}
		switch value := model[key].(type) {
		case Row:
			known := slices.Contains([]any{"100", "S01", "S02"}, value["FNumber"])
			if !known && flags.IsVerifyBaseDataField {
				return Refusal(11, key+"的值不存在")
			}
			if row[key+".FNumber"] = map[bool]any{true: value["FNumber"]}[known]; key == "FCreateOrgId" {
				row["FNumber"], row["FName"] = nil, nil // choosing the organisation clears the form
			}
		case []any:
			row[key] = saveLines(row[key], value, flags.IsDeleteEntry)
		default:
			row[key] = cmp.Or(exact.Text(value), " ")
		}
	}
	if flags.ValidateFlag && (row["FNumber"] == nil || strings.TrimSpace(exact.Text(row["FName"])) == "") {
		return Refusal(11, "字段“名称”是必填项")
	}
	if row["FModifyDate"] = fmt.Sprintf("2027-01-01T00:00:00.%03d", len(s.Requests)); flags.IsAutoSubmitAndAudit {
		row["FDocumentStatus"] = "C"
	}
	if at < 0 {
		at, s.Forms["BD_CUSTOMER"] = len(customers), append(customers, nil)
	}
	s.Forms["BD_CUSTOMER"][at] = row
	return Row{"Result": Row{"ResponseStatus": Row{"IsSuccess": true, "MsgCode": 0, "Errors": []Row{},
		"SuccessEntitys": []Row{{"Id": row["FCUSTID"], "Number": row["FNumber"], "DIndex": 0}}}}}
}

func saveLines(stored any, sent []any, deleteOthers bool) []any {
	kept, _ := stored.([]any)
	return append(slices.DeleteFunc(slices.Clone(kept), func(old any) bool {
		return deleteOthers || slices.ContainsFunc(sent, func(line any) bool { return line.(Row)["FENTRYID"] == old.(Row)["FENTRYID"] })
	}), sent...)
}
