package soap

import (
	"context"
	"encoding/json"

	"github.com/countersign/countersign/adapter"
)

// Operations gives the preset templates. Their risks and labels are suggestions to the reviewer.
func (client) Operations(context.Context, adapter.Member) ([]adapter.Operation, error) {
	return []adapter.Operation{{
		Key: "FindOrders", Code: "order_query", Title: "查询销售订单", Risk: adapter.Read,
		Template: json.RawMessage(`{"action": "FindOrders", "arguments": ["Salesperson", "Customer"],
			"labels": {"Number": "单号", "Customer": "客户", "Amount": "金额", "Salesperson": "业务员", "Remark": "备注"}}`),
		InputSchema: json.RawMessage(`{"type": "object", "properties": {
			"Salesperson": {"type": "string", "title": "业务员"}, "Customer": {"type": "string", "title": "客户名称"}}}`),
		Labels: json.RawMessage(`{"scope": {"kind": "self", "parameter": "Salesperson"}}`),
	}, {
		Key: "AddRemark", Code: "order_remark", Title: "给销售订单加备注", Risk: adapter.Write,
		Template: json.RawMessage(`{"action": "AddRemark", "arguments": ["Salesperson", "Number", "Remark"], "labels": {"Number": "单号", "Remark": "备注"}}`),
		InputSchema: json.RawMessage(`{"type": "object", "required": ["Number", "Remark"], "properties": {
			"Salesperson": {"type": "string", "title": "业务员"}, "Number": {"type": "string", "title": "单号"}, "Remark": {"type": "string", "title": "备注"}}}`),
		Labels: json.RawMessage(`{"scope": {"kind": "self", "parameter": "Salesperson"}}`),
	}}, nil
}
