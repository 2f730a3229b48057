version: 1
members:
  - {login: owner, password: {env: PASSWORD}, identities: {crm: "1042"}}
  - {login: admin, roles: [admin], password: {env: PASSWORD}}
connections:
  - code: crm
    adapter: http
    baseUrl: CRM_URL
    auth: {type: bearer, token: {env: CRM_TOKEN}}
    openapi: openapi.yaml
capabilities:
  - code: crm_list_customers
    connection: crm
    operation: GET /customers
    status: published
    risk: read
    scope: {kind: self, parameter: owner, records: "$.list[*]", ownerField: owner}
    redact: [phone]
  - code: crm_get_customer
    connection: crm
    operation: GET /customers/{id}
    status: published
    risk: read
    scope: {kind: self, records: $, ownerField: owner}
    redact: [phone]
  - code: crm_update_customer
    connection: crm
    operation: PATCH /customers/{id}
    status: published
    risk: write
    kind: update
    impact: low
    scope: {kind: self}
    preview: {read: crm_get_customer, arguments: {id: {from: input.id}}, version: $.updatedAt}
  - {code: crm_refund, connection: crm, operation: POST /refunds, status: published, risk: funds, link: "https://crm.example/refunds"}
settings: {limits: {callsPerMinute: 0}}
skills: [skills/customers]
