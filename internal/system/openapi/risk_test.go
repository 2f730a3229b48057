package openapi_test

import (
	"fmt"
	"strings"
	"testing"
)

// The columns are the risk, the operation, its id, its summary and its tag.
const riskTable = `
read     | GET /customers                  | listCustomers       | List customers             |
read     | GET /payments                   | listPayments        | List payments              | Payments
read     | GET /payments/{id}              |                     |                            |
read     | GET /refund/{id}                |                     |                            |
read     | GET /orders/{id}/refund         |                     | Get an order's refund      |
read     | GET /approvals/pending          |                     | 待审批列表                 | 审批
read     | GET /todos                      |                     | To-dos that I must approve |
read     | GET /pay/order/get              | PayOrder_getOrder   | 获得支付订单               | 支付
read     | GET /refund/page                |                     | 退款分页                   |
read     | GET /payments/mine              |                     | 付款记录                   |
read     | GET /approvals                  |                     | 我的审批                   |
read     | GET /approvals/flows            |                     | 审批流程                   |
read     | GET /transfers                  |                     | Transfer records           |
read     | GET /orders/deleted             |                     | 已删除的订单               |
read     | GET /orders/update-history      |                     | Update history             |
read     | GET /users/get-import-template  |                     | 导入模板                   |
read     | GET /events/delete/can          |                     | 校验是否可以删除           |
read     | GET /settings                   | getSettings         |                            |
read     | HEAD /files/{id}                |                     |                            |
write    | GET /goods/deleteGoods          |                     |                            |
write    | GET /goods/delete/{id}          |                     |                            |
write    | GET /goods/{id}                 | goodsRemove         |                            |
write    | GET /logout                     |                     |                            |
write    | GET /users/{id}/password        |                     | Reset a password           |
write    | GET /g                          |                     | 批量删除商品               |
write    | GET /g                          |                     | 删除日志                   |
write    | GET /orders/sync                |                     | 同步订单                   |
write    | GET /api.php?action=delete      |                     |                            |
funds    | GET /orders/{id}/pay            |                     |                            |
funds    | GET /o                          |                     | Refund an order            |
funds    | GET /o                          |                     | 订单退款                   |
approval | GET /todos/{id}/approve         |                     |                            |
write    | POST /customers                 | createCustomer      | 创建客户                   |
write    | POST /customers/search          |                     | Search customers           |
write    | POST /payments/search           | searchPayments      | Search payments            |
write    | POST /hooks                     | sendPayload         | Display a preview          |
write    | DELETE /users/{id}              |                     | 通过ID删除用户             |
write    | POST /repos/{id}/transfer       |                     | Transfer ownership         |
write    | POST /expenses                  | createExpense       | 提交报销申请               | 付款与报销
write    | POST /reimbursements            |                     | File a reimbursement claim | Approvals
write    | POST /oa/leave/create           |                     | 创建请假申请               | 审批
write    | POST /expenses/{id}/submit      | submitForApproval   | Submit for approval        |
write    | POST /orders/{id}/submit        |                     | 提交审批                   |
write    | POST /todos/{id}/comments       | addComment          | 添加评论                   | 审批
funds    | POST /payments                  |                     |                            |
funds    | POST /x                         | issueRefund         |                            |
funds    | POST /x                         | make_payout         |                            |
funds    | POST /x                         |                     | Pay an invoice             |
funds    | POST /x                         |                     |                            | Payments
funds    | POST /accounts/{id}/transfer    |                     |                            |
funds    | POST /wallet/top-up             |                     |                            |
funds    | PUT /BankTransactions           |                     |                            |
funds    | POST /expenses/{id}/reimburse   |                     |                            |
funds    | POST /expenses/{id}/pay         |                     | 支付报销单                 |
funds    | POST /refund-requests           |                     | 申请退款                   |
funds    | POST /x                         |                     | 确认打款                   |
funds    | POST /x                         |                     | 发起转账                   |
funds    | POST /x                         |                     | 新增                       | 回款管理
funds    | DELETE /pay/log                 |                     |                            |
approval | POST /todos/{id}/approve        |                     |                            |
approval | POST /x                         | rejectExpenseClaim  |                            |
approval | POST /payments/{id}/approve     |                     |                            |
approval | POST /expenses/{id}/approvals   |                     | Add an approval            |
approval | POST /goods/auditGoods          |                     |                            |
approval | POST /contracts/{id}/sign-off   |                     |                            |
approval | PUT /bpm/task/transfer          |                     | 转派任务                   |
approval | PUT /erp/sale/update-status     |                     | 更新状态                   |
approval | PUT /x                          |                     | 通过任务                   |
approval | PUT /x                          |                     | 驳回报销申请               |
approval | PUT /x                          |                     | 审批请假申请               |
approval | PUT /x                          |                     | 提交审批意见               |
approval | PUT /x                          |                     | 处理                       | 审批中心
approval | POST /api/Leave/Pass            |                     |                            |
approval | POST /flow/agree                |                     |                            |
approval | POST /orders/{id}/authorise     |                     |                            |
approval | POST /leaves/{id}/decision      |                     |                            |
approval | POST /task/{id}/complete        |                     | Complete a user task       | Process
approval | POST /order/batchapprove        |                     |                            |
approval | POST /order/shenhe              |                     |                            |
approval | POST /x                         |                     | Mark as rejected           |
approval | POST /x                         |                     | 终审                       |
approval | POST /x                         |                     | 通过报销单                 |
approval | POST /x                         |                     | 簽核                       |
approval | GET /x                          |                     | 审核通过                   |
approval | GET /x/{id}                     | auditLeave          |                            |
approval | GET /x                          | checkAndApprove     |                            |
funds    | GET /x/{id}                     | payOrder            |                            |
funds    | GET /x                          |                     | 扣款                       |
funds    | POST /invoices/{id}/capture     |                     |                            |
funds    | POST /accounts/{id}/debit       |                     |                            |
funds    | POST /order/createpayment       |                     |                            |
funds    | POST /tuikuan                   |                     |                            |
funds    | POST /transfer-requests         |                     | Request a bank transfer    |
funds    | POST /x                         |                     | 发放工资                   |
funds    | POST /x                         |                     | 轉帳                       |
read     | GET /x                          | refundRecords       |                            |
read     | GET /x                          |                     | Get a team’s roles and add |
read     | GET /x                          |                     | What’s there to delete     |
read     | GET /x                          | auditTrail          |                            |
read     | GET /x                          |                     | 查询是否通过               |
write    | POST /leaves/{id}/withdraw      |                     | Withdraw my leave          |
write    | POST /todos/{id}/complete       | completeTask        |                            |
`

func TestSuggestedRisk(t *testing.T) {
	for row := range strings.Lines(strings.TrimSpace(riskTable)) {
		columns := strings.Split(row, "|")
		for i := range columns {
			columns[i] = strings.TrimSpace(columns[i])
		}
		method, path, _ := strings.Cut(columns[1], " ")
		operation, _ := only(t, v3+fmt.Sprintf("paths: {%q: {%s: {operationId: %q, summary: %q, tags: [%q]}}}", path, strings.ToLower(method), columns[2], columns[3], columns[4]))
		if string(operation.Risk) != columns[0] {
			t.Errorf("%s is suggested for %s", operation.Risk, strings.TrimSpace(row))
		}
	}
}
