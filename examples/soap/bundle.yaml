version: 1
members:
  - login: sales
    roles: [member, admin]
    password: {env: SALES_PASSWORD}
    identities: {acme: S01}
connections:
  - code: acme
    name: Acme ERP
    adapter: acme_erp
    baseUrl: http://127.0.0.1:8091
    auth:
      type: wsse
      username: api
      password: {env: ACME_PASSWORD}
      secrets: {licenceKey: {env: ACME_LICENCE_KEY}}
    sync: true
capabilities:
  - code: acme_order_query
    connection: acme
    operation: FindOrders
    status: published
    risk: read
    scope: {kind: self, parameter: Salesperson, records: "$.list[*]", ownerField: 业务员}
  - code: acme_order_remark
    connection: acme
    operation: AddRemark
    status: published
    risk: write
    scope: {kind: self, parameter: Salesperson}
