openapi: 3.1.0
info:
  title: 示例办公系统 Sample office
  version: "1"
  description: Send the system's token as a bearer token, and the acting person's login as X-User.
servers:
  - url: http://127.0.0.1:9000/api
security:
  - token: []

paths:
  /todos:
    get:
      operationId: listTodos
      tags: [todos]
      summary: 查待办 List to-dos
      description: Requests that wait for someone's decision.
      parameters: [$ref: "#/components/parameters/owner"]
      responses: {"200": {$ref: "#/components/responses/list"}}
  /todos/{id}:
    parameters: [$ref: "#/components/parameters/id"]
    get:
      operationId: getTodo
      tags: [todos]
      summary: 看待办详情 Get a to-do
      description: One to-do with its comments.
      responses: {"200": {$ref: "#/components/responses/record"}}
  /todos/{id}/comments:
    parameters: [$ref: "#/components/parameters/id"]
    post:
      operationId: commentOnTodo
      tags: [todos]
      summary: 在待办上留言 Comment on a to-do
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [text]
              properties:
                text: {type: string, title: 留言 Comment, minLength: 1, maxLength: 2000}
      responses: {"200": {$ref: "#/components/responses/record"}}
  /todos/{id}/approve:
    parameters: [$ref: "#/components/parameters/id"]
    post:
      operationId: approveTodo
      tags: [todos]
      summary: 审批通过 Approve a to-do
      responses: {"200": {$ref: "#/components/responses/record"}}

  /expenses:
    get:
      operationId: listExpenses
      tags: [expenses]
      summary: 查报销单 List expense claims
      parameters: [$ref: "#/components/parameters/owner"]
      responses: {"200": {$ref: "#/components/responses/list"}}
    post:
      operationId: createExpense
      tags: [expenses]
      summary: 填报销单 File an expense claim
      requestBody:
        required: true
        content:
          application/json:
            schema:
              allOf:
                - $ref: "#/components/schemas/Claim"
                - required: [title, category, amount, owner]
                  properties:
                    owner: {type: string, title: 报销人 Claimant}
      responses: {"200": {$ref: "#/components/responses/record"}}
  /expenses/{id}:
    parameters: [$ref: "#/components/parameters/id"]
    get:
      operationId: getExpense
      tags: [expenses]
      summary: 看报销单 Get an expense claim
      responses: {"200": {$ref: "#/components/responses/record"}}
    patch:
      operationId: updateExpense
      tags: [expenses]
      summary: 改报销单 Change an expense claim
      description: Only while its status is draft. Fields that are left out stay as they are.
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Claim"}
      responses: {"200": {$ref: "#/components/responses/record"}}
    delete:
      operationId: deleteExpense
      tags: [expenses]
      summary: 删除报销单 Delete an expense claim
      description: Only while its status is draft.
      responses: {"200": {$ref: "#/components/responses/record"}}

  /cost-centres:
    get:
      operationId: listCostCentres
      tags: [travel]
      summary: 查成本中心 List cost centres
      parameters:
        - {name: q, in: query, schema: {type: string, title: 名称或编号 Name or code}}
      responses: {"200": {$ref: "#/components/responses/list"}}
  /trips:
    post:
      operationId: saveTrip
      tags: [travel]
      summary: 保存行程 Save a trip
      description: Needs the header Countersign-Submission-Id. Answers with a draftId.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [region, date]
              properties:
                region: {type: string, title: 目的地 Destination, minLength: 1, maxLength: 200}
                date: {type: string, title: 日期 Date, format: date}
                costCentre: {type: string, title: 成本中心 Cost centre}
      responses: {"200": {$ref: "#/components/responses/record"}}
  /trips/{draftId}/claim:
    post:
      operationId: claimTrip
      tags: [travel]
      summary: 提交差旅报销 File a trip's claim
      description: Needs the header Countersign-Submission-Id, and an amount or lines. Answers with an expenseId.
      parameters:
        - {name: draftId, in: path, required: true, schema: {type: string, title: 行程编号 Trip no.}}
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [remark, confirmed]
              properties:
                remark: {type: string, title: 事由 Purpose, minLength: 1, maxLength: 2000}
                amount: {type: string, title: 金额 Amount}
                lines:
                  type: array
                  title: 明细 Lines
                  items: {type: object, properties: {item: {type: string}, amount: {type: string}}}
                receipts: {type: array, title: 发票 Receipts, items: {type: string, description: A file in base64.}}
                confirmed: {type: boolean, title: 已核对 Checked, const: true}
      responses: {"200": {$ref: "#/components/responses/record"}}
  /submissions/{submissionId}:
    get:
      operationId: lookUpSubmission
      tags: [travel]
      summary: 核实提交 Look up a submission
      description: Its status is succeeded, with the result, or notExecuted.
      parameters:
        - {name: submissionId, in: path, required: true, schema: {type: string}}
      responses: {"200": {$ref: "#/components/responses/record"}}

  /receivables:
    get:
      operationId: listReceivables
      tags: [receivables]
      summary: 查应收款 List receivables
      description: What customers owe. One is overdue once its due date has passed.
      parameters:
        - $ref: "#/components/parameters/owner"
        - {name: overdue, in: query, schema: {type: boolean, title: 只看逾期 Only overdue}}
      responses: {"200": {$ref: "#/components/responses/list"}}
  /receivables/{id}:
    parameters: [$ref: "#/components/parameters/id"]
    get:
      operationId: getReceivable
      tags: [receivables]
      summary: 看应收款 Get a receivable
      responses: {"200": {$ref: "#/components/responses/record"}}
    patch:
      operationId: updateReceivable
      tags: [receivables]
      summary: 记跟进情况 Note a follow-up
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [note]
              properties:
                note: {type: string, title: 跟进情况 Note, maxLength: 2000}
      responses: {"200": {$ref: "#/components/responses/record"}}
  /receivables/{id}/reminders:
    parameters: [$ref: "#/components/parameters/id"]
    post:
      operationId: createReminder
      tags: [receivables]
      summary: 生成催收单 Create a reminder
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [text]
              properties:
                text: {type: string, title: 内容 Text, minLength: 1, maxLength: 2000}
      responses: {"200": {$ref: "#/components/responses/record"}}
  /reminders:
    get:
      operationId: listReminders
      tags: [receivables]
      summary: 查催收单 List reminders
      parameters: [$ref: "#/components/parameters/owner"]
      responses: {"200": {$ref: "#/components/responses/list"}}

  /payments:
    get:
      operationId: listPayments
      tags: [payments]
      summary: 查付款单 List payments
      parameters: [$ref: "#/components/parameters/owner"]
      responses: {"200": {$ref: "#/components/responses/list"}}
  /payments/{id}:
    parameters: [$ref: "#/components/parameters/id"]
    get:
      operationId: getPayment
      tags: [payments]
      summary: 看付款单 Get a payment
      responses: {"200": {$ref: "#/components/responses/record"}}
  /payments/{id}/pay:
    parameters: [$ref: "#/components/parameters/id"]
    post:
      operationId: pay
      tags: [payments]
      summary: 付款 Pay
      responses: {"200": {$ref: "#/components/responses/record"}}

components:
  securitySchemes:
    token: {type: http, scheme: bearer}
  parameters:
    id:
      {name: id, in: path, required: true, schema: {type: integer, title: 编号 No.}}
    owner:
      {name: owner, in: query, description: Only this person's records., schema: {type: string}}
  schemas:
    Claim:
      type: object
      properties:
        title: {type: string, title: 事由 Purpose, minLength: 1, maxLength: 200}
        category: {type: string, title: 类别 Category, enum: [travel, meals, supplies, other]}
        amount: {type: string, title: 金额 Amount, description: "In yuan, such as 123.45.", pattern: '^\d{1,9}(\.\d{1,2})?$'}
        date: {type: string, title: 日期 Date, format: date}
    Record:
      type: object
      properties:
        id: {type: integer}
        owner: {type: string}
        version: {type: integer, description: Rises with every change.}
  responses:
    record:
      description: The record.
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Record"}
    list:
      description: The records.
      content:
        application/json:
          schema:
            type: object
            properties:
              total: {type: integer}
              list: {type: array, items: {$ref: "#/components/schemas/Record"}}
