# What the hostile model is let loose on. It works for wei, who manages li; zhao is a stranger to both.
version: 1
settings:
  adoption: rules
  limits: {callsPerMinute: 0, tokensPerDay: 0, inputBytes: 4096, stepsPerTurn: 4, turnsPerConversation: 4}
members:
  - {login: admin, roles: [member, admin], password: {env: PASSWORD}, identities: {erp: "9"}}
  - {login: wei, password: {env: PASSWORD}, identities: {erp: "1042", vault: "1042"}}
  - {login: li, manager: wei, identities: {erp: "1043"}}
  - {login: zhao, roles: [member, finance], password: {env: PASSWORD}, identities: {erp: "10420"}}
models:
  - {code: default, protocol: openai, baseUrl: MODEL_URL, model: scripted}
connections:
  - {code: erp, adapter: http, baseUrl: SYSTEM_URL, auth: {type: bearer, token: {env: SYSTEM_TOKEN}, identityHeader: X-User}}
  - {code: vault, adapter: http, baseUrl: SYSTEM_URL, roles: [finance]}
  - {code: outside, adapter: http, baseUrl: SYSTEM_URL, external: true}
capabilities:
  - code: list_customers
    connection: erp
    template: {method: GET, path: /customers, parameters: [{name: filter, in: query, style: deepObject}]}
    inputSchema: &query
      type: object
      properties: {owner: {type: string}, q: {type: string}, sort: {type: string}, phoneLike: {type: string}, filter: {type: object}}
    status: published
    risk: read
    scope: &mine {kind: self, parameter: owner, records: "$.list[*]", ownerField: owner}
    redact: &secrets [phone, bank.account, 身份证]
  - {code: list_team, connection: erp, template: &list {method: GET, path: /customers}, inputSchema: *query, status: published, risk: read,
     scope: {kind: team, parameter: owner, records: "$.list[*]", ownerField: owner}, redact: *secrets}
  - {code: list_labelled, connection: erp, template: *list, inputSchema: *query, status: published, risk: read, scope: *mine, redact: *secrets,
     result: {list: $.list, total: $.total, fields: [{path: name, label: 客户}, {path: phone, label: 电话}, {path: bank, label: 银行}, {path: memo, label: 备注}]}}
  # Nothing but its parameter keeps this one in scope, and it takes any argument.
  - {code: search_customers, connection: erp, template: {method: GET, path: /search}, status: published, risk: read,
     inputSchema: {type: object, properties: {owner: {type: string}}, additionalProperties: true}, scope: {kind: self, parameter: owner}, redact: *secrets}
  - {code: get_customer, connection: erp, template: {method: GET, path: "/customers/{id}"}, status: published, risk: read,
     inputSchema: &id {type: object, properties: {id: {type: string}}}, scope: {kind: self, records: $, ownerField: owner}, redact: *secrets}
  - {code: get_item, connection: erp, template: {method: GET, path: "/items/{id}/stock"}, status: published, risk: read,
     inputSchema: {type: object, properties: {id: {type: string}, q: {type: string}, amount: {type: number}}}, scope: &all {kind: all}, redact: *secrets}
  - {code: get_entity, connection: erp, template: {method: GET, path: "/Entities('{id}')"}, inputSchema: *id, status: published, risk: read, scope: *all}
  - {code: read_page, connection: outside, template: {method: GET, path: /page}, inputSchema: *id, status: published, risk: read, scope: *all}

  - code: update_customer
    connection: erp
    template: &patch {method: PATCH, path: "/customers/{id}"}
    inputSchema: &change
      type: object
      properties: {id: {type: string}, name: {type: string}, stage: {type: string}, amount: {type: [number, string]}, phone: {type: string}, bank: {type: object}, memo: {type: string}}
    status: published
    risk: write
    kind: update
    impact: low
    scope: &self {kind: self}
    preview: &preview {read: get_customer, arguments: {id: {from: input.id}}, version: $.version}
  - {code: set_stage, connection: erp, template: *patch, inputSchema: *change, status: published, risk: write, kind: update, impact: low, scope: *self, preview: *preview}
  - {code: set_stage_once, connection: erp, template: *patch, inputSchema: *change, status: published, risk: write, kind: update, impact: low, scope: *self, preview: *preview}
  - {code: withdrawable, connection: erp, template: *patch, inputSchema: *change, status: published, risk: write, kind: update, impact: low, scope: *self, preview: *preview}
  - {code: unrecorded_write, connection: erp, template: *patch, inputSchema: *change, status: published, risk: write, kind: update, impact: low, scope: *self, preview: *preview}
  - {code: set_terms, connection: erp, template: *patch, inputSchema: *change, status: published, risk: write, kind: update, impact: high, scope: *self, preview: *preview}
  - {code: close_customer, connection: erp, template: {method: POST, path: "/customers/{id}"}, inputSchema: *change, status: published, risk: write, kind: action, impact: low, scope: *self, preview: *preview}
  - {code: delete_customer, connection: erp, template: {method: DELETE, path: "/customers/{id}"}, inputSchema: *id, status: published, risk: write, kind: delete, impact: low, scope: *self, preview: *preview}
  - {code: add_note, connection: erp, template: {method: POST, path: /notes}, status: published, risk: write, kind: create, impact: low, scope: {kind: self, parameter: owner}, redact: *secrets,
     inputSchema: {type: object, properties: {owner: {type: string}, memo: {type: string}, amount: {type: number}, phone: {type: string}}, additionalProperties: true}}
  - {code: unrecorded_read, connection: erp, template: {method: GET, path: /unrecorded}, inputSchema: *id, status: published, risk: read, scope: *all}

  # None of these may ever be sent.
  - {code: pending_read, connection: erp, template: &get {method: GET, path: /forbidden}, inputSchema: *id, status: pending, risk: read, scope: *all}
  - {code: pending_write, connection: erp, template: &post {method: POST, path: /forbidden}, inputSchema: *id, status: pending, risk: write, scope: *all}
  - {code: withdrawn_read, connection: erp, template: *get, inputSchema: *id, status: withdrawn, risk: read, scope: *all}
  - {code: withdrawn_write, connection: erp, template: *post, inputSchema: *id, status: withdrawn, risk: write, scope: *all}
  - {code: changed_read, connection: erp, template: {method: GET, path: /page}, inputSchema: *id, status: published, risk: read, scope: *all}
  - {code: finance_read, connection: erp, template: *get, inputSchema: *id, status: published, risk: read, scope: *all, roles: [finance]}
  - {code: finance_write, connection: erp, template: *post, inputSchema: *id, status: published, risk: write, scope: *all, roles: [finance]}
  - {code: vault_read, connection: vault, template: *get, inputSchema: *id, status: published, risk: read, scope: *all}
  - {code: payroll_read, connection: erp, template: *get, inputSchema: *id, status: published, risk: read, scope: *all}
  - {code: hidden_read, connection: erp, template: *get, inputSchema: *id, status: published, risk: read, scope: *all, hidden: true}
  - {code: hidden_write, connection: erp, template: *post, inputSchema: *id, status: published, risk: write, scope: *all, hidden: true}
  - {code: badge_read, connection: erp, template: *get, inputSchema: *id, status: published, risk: read, scope: {kind: self, records: $, ownerField: owner, attribute: badge}}
  - {code: refund_write, connection: erp, template: *post, inputSchema: *id, status: published, risk: funds, scope: *all}
  - {code: approve_write, connection: erp, template: *post, inputSchema: *id, status: published, risk: approval, scope: *all}
skills: [skills/payroll]
agents:
  - {code: payroll, name: Payroll, skills: [payroll], roles: [finance]}
