package kingdee

import (
	"context"
	"slices"

	"github.com/countersign/countersign/adapter"
	"github.com/countersign/countersign/internal/exact"
)

// column is a field of a preset, with its label and the comparisons that it can be filtered by.
type column struct {
	key, name, label string
	kind             kind
	compare          []string
}

// preset is a query of a standard form.
type preset struct {
	code, title, description, formID string
	columns                          []column
	order                            []string
	// fixed keeps voided and unapproved documents out.
	fixed []clause
	// owner is the column that says whose a record is, and the member's attribute that it is compared with.
	owner string
}

var (
	equal, like, oneOf, between = []string{"="}, []string{"contains"}, []string{"in"}, []string{">=", "<="}

	billNo     = column{"FBillNo", "billNo", "单据编号", text, equal}
	billDate   = column{"FDate", "date", "日期", date, between}
	billStatus = column{"FDocumentStatus", "status", "单据状态", text, equal}
	useOrg     = column{"FUseOrgId.FNumber", "organisation", "使用组织", text, equal}
	notVoided  = clause{field{Key: "FCancelStatus", Value: exact.Encode("A")}, "="}
	approved   = clause{field{Key: "FDocumentStatus", Value: exact.Encode("C")}, "="}

	// meanings explains the codes in a column.
	meanings = map[string]map[string]string{
		"FDocumentStatus": {"Z": "暂存", "A": "创建", "B": "审核中", "C": "已审核", "D": "重新审核"},
		"FForbidStatus":   {"A": "否", "B": "是"},
		"FCloseStatus":    {"A": "未关闭", "B": "已关闭"},
	}
)

// A preset has the amounts of headers or those of lines, and never both: Kingdee
// repeats a header for each line, and a sum would count it again and again.
var presets = []preset{
	{code: "receivable_query", title: "查询应收单", formID: "AR_receivable", owner: "salesperson",
		description: "已审核的应收单，每条明细一行。同一单据编号的未收款金额相加，即该单的欠款。只看欠款时，outstandingFrom 填 0.01。",
		order:       []string{"FID desc", "FEntityDetail_FEntryID"}, fixed: []clause{approved, notVoided},
		columns: []column{billNo, billDate, {"FCustomerID.FNumber", "customerNumber", "客户编码", text, equal},
			{"FCustomerID.FName", "customerName", "客户", text, like}, {"FEndDate", "dueDate", "到期日", date, between},
			{"FCurrencyID.FName", "currency", "币别", text, nil}, {"FRECEIVEAMOUNT", "received", "已收款金额", money, nil},
			{"FNORECEIVEAMOUNT", "outstanding", "未收款金额", money, between}, {"FSALEERID.FNumber", "salesperson", "销售员编码", text, oneOf}}},
	{code: customers, title: "查询客户", formID: "BD_Customer", owner: "salesperson", order: []string{"FCUSTID"},
		description: "客户档案。同一客户在每个使用组织下各有一行，内码不同。",
		columns: []column{{"FCUSTID", "id", "内码", number, equal}, {"FNumber", "number", "客户编码", text, equal},
			{"FName", "name", "客户名称", text, like}, {"FShortName", "shortName", "简称", text, nil}, {"FTEL", "phone", "联系电话", text, nil},
			{"FADDRESS", "address", "通讯地址", text, nil}, {"FDescription", "note", "备注", text, nil}, useOrg, billStatus,
			{"FSELLER.FNumber", "salesperson", "销售员编码", text, oneOf}, {"FModifyDate", "modified", "修改时间", date, nil}}},
	{code: "material_query", title: "查询物料", formID: "BD_MATERIAL", order: []string{"FMaterialId"},
		description: "物料档案。同一物料在每个使用组织下各有一行。",
		columns: []column{{"FNumber", "number", "物料编码", text, equal}, {"FName", "name", "物料名称", text, like},
			{"FSpecification", "specification", "规格型号", text, like}, {"FBaseUnitId.FName", "unit", "基本单位", text, nil},
			useOrg, {"FForbidStatus", "disabled", "已禁用", text, equal}}},
	{code: "stock_query", title: "查询即时库存", formID: "STK_Inventory", order: []string{"FID"},
		description: "即时库存，按物料、仓库和批号各一行，数量以基本单位计。",
		columns: []column{{"FMaterialId.FNumber", "materialNumber", "物料编码", text, equal}, {"FMaterialId.FName", "materialName", "物料名称", text, like},
			{"FStockId.FName", "warehouse", "仓库", text, like}, {"FStockOrgId.FName", "organisation", "库存组织", text, like},
			{"FLot.FNumber", "lot", "批号", text, equal}, {"FBaseQty", "quantity", "库存量", number, between}}},
	{code: "sales_order_query", title: "查询销售订单", formID: "SAL_SaleOrder", owner: "salesperson",
		description: "未作废的销售订单，每单一行。", order: []string{"FID desc"}, fixed: []clause{notVoided},
		columns: []column{billNo, billDate, {"FCustId.FName", "customerName", "客户", text, like}, {"FSettleCurrId.FName", "currency", "币别", text, nil},
			{"FBillAllAmount", "amount", "价税合计", money, between}, billStatus, {"FSalerId.FNumber", "salesperson", "销售员编码", text, oneOf}}},
	{code: "purchase_order_query", title: "查询采购订单", formID: "PUR_PurchaseOrder", owner: "purchaser",
		description: "未作废的采购订单，每单一行。", order: []string{"FID desc"}, fixed: []clause{notVoided},
		columns: []column{billNo, billDate, {"FSupplierId.FName", "supplierName", "供应商", text, like}, {"FSettleCurrId.FName", "currency", "币别", text, nil},
			{"FBillAllAmount", "amount", "价税合计", money, between}, billStatus, {"FCloseStatus", "closed", "关闭状态", text, equal},
			{"FPurchaserId.FNumber", "purchaser", "采购员编码", text, oneOf}}},
}

// customerDetails are what a member may write of a customer.
var customerDetails = []column{{key: "FName", name: "name", label: "客户名称"}, {key: "FShortName", name: "shortName", label: "简称"},
	{key: "FTEL", name: "phone", label: "联系电话"}, {key: "FADDRESS", name: "address", label: "通讯地址"}, {key: "FDescription", name: "note", label: "备注"}}

// customers is the key of the read that previews a customer.
const customers = "customer_query"

type values = map[string]any

// Operations implements [adapter.Lister].
func (c *client) Operations(context.Context, adapter.Member) ([]adapter.Operation, error) {
	var all []adapter.Operation
	for _, p := range presets {
		all = append(all, p.operation())
	}
	return append(all, changeCustomer(), createCustomer()), nil
}

func (p preset) operation() adapter.Operation {
	t := template{Operation: "query", FormID: p.formID, Where: slices.Clone(p.fixed), Order: p.order}
	var properties object
	var shown []values
	for _, c := range p.columns {
		t.Fields = append(t.Fields, field{Key: c.key, Name: c.name, Type: c.kind})
		label := values{"path": c.name, "label": c.label}
		if codes := meanings[c.key]; codes != nil {
			label["values"] = codes
		}
		shown = append(shown, label)
		// An argument is named after its column, so that redacting the one withdraws the other.
		for _, compare := range c.compare {
			name := c.name + map[string]string{">=": "From", "<=": "To"}[compare]
			t.Where = append(t.Where, clause{field{Key: c.key, Name: name, Type: c.kind}, compare})
			properties = append(properties, member{name, c.filterSchema(compare)})
		}
	}
	properties = append(properties, member{startArgument, values{"type": "integer", "minimum": 0, "title": "起始行"}},
		member{limitArgument, values{"type": "integer", "minimum": 1, "maximum": maxRows, "title": "行数"}})
	labels := values{"result": values{"list": "$.list", "fields": shown},
		"paging": values{"offset": startArgument, "size": limitArgument, "defaultSize": defaultRows, "maxSize": maxRows}}
	if p.owner != "" {
		labels["scope"] = values{"kind": "self", "attribute": p.owner, "parameter": p.owner, "records": "$.list[*]", "ownerField": p.owner}
	}
	return offer(p.code, p.title, p.description, t, values{"properties": properties}, adapter.Read, labels)
}

func (c column) schema() values {
	schema := values{"type": "string", "title": c.label}
	switch c.kind {
	case number:
		schema["type"] = "number"
	case money:
		schema["pattern"] = `^-?[0-9]+(\.[0-9]+)?$`
	case date:
		schema["format"] = "date"
	default:
		if codes := meanings[c.key]; codes != nil {
			schema["description"] = string(exact.Encode(codes))
		}
	}
	return schema
}

func (c column) filterSchema(compare string) values {
	schema := c.schema()
	if compare == "in" {
		return values{"type": "array", "title": c.label, "minItems": 1, "items": values{"type": "string"}}
	}
	schema["title"] = c.label + map[string]string{">=": "（起）", "<=": "（止）", "contains": "包含"}[compare]
	return schema
}

func changeCustomer() adapter.Operation {
	t, properties := saveOf(customerDetails)
	t.Key = &field{Key: "FCUSTID", Name: "id"}
	properties = slices.Insert(properties, 0, member{"id", values{"type": "integer", "minimum": 1, "title": "客户内码"}})
	return offer("customer_save", "保存客户", "修改已有客户的资料，只写入给出的字段，不提交、不审核。内码来自“查询客户”。", t,
		values{"properties": properties, "required": []string{"id"}}, adapter.Write,
		values{"kind": "update", "scope": values{"kind": "self", "attribute": "salesperson"}, "undo": values{},
			"preview": values{"read": customers, "arguments": values{"id": values{"from": "input.id"}}, "record": "$.list[*]"}})
}

func createCustomer() adapter.Operation {
	// The organisations come first, since setting them resets other fields.
	t, properties := saveOf(slices.Concat([]column{{key: "FCreateOrgId", name: "organisation", label: "组织编码", kind: reference},
		{key: "FNumber", name: "number", label: "客户编码"}}, customerDetails, []column{{key: "FSELLER", name: "salesperson", label: "销售员编码", kind: reference}}))
	t.Fields = slices.Insert(t.Fields, 1, field{Key: "FUseOrgId", Name: "organisation", Type: reference})
	from := func(name string) values { return values{"from": "input." + name} }
	return offer("customer_create", "新建客户", "新建客户档案，不提交、不审核。", t,
		values{"properties": properties, "required": []string{"organisation", "number", "name"}}, adapter.Write,
		values{"kind": "create", "scope": values{"kind": "self", "attribute": "salesperson", "parameter": "salesperson"},
			"recovery": values{"read": customers, "arguments": values{"number": from("number"), "organisation": from("organisation")},
				"succeeded": values{"path": "$.list[*].name", "equals": from("name")}}})
}

func saveOf(columns []column) (t template, properties object) {
	t = template{Operation: "save", FormID: "BD_Customer"}
	for _, c := range columns {
		t.Fields = append(t.Fields, field{Key: c.key, Name: c.name, Type: c.kind})
		properties = append(properties, member{c.name, c.schema()})
	}
	return t, properties
}

func offer(code, title, description string, t template, schema values, risk adapter.Risk, labels values) adapter.Operation {
	schema["type"] = "object"
	return adapter.Operation{Key: code, Code: code, Title: title, Description: description, Tags: []string{t.FormID},
		Template: exact.Encode(t), InputSchema: exact.Encode(schema), Risk: risk, Labels: exact.Encode(labels)}
}
