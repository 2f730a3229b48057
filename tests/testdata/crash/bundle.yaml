version: 1
settings:
  adoption: rules
  limits: {callsPerMinute: 100000, tokensPerDay: 0, pendingItems: 100000}
members:
  - {login: admin, roles: [member, admin], password: {env: PASSWORD}}
  - {login: wei, password: {env: PASSWORD}}
models:
  - {code: default, protocol: openai, baseUrl: MODEL_URL, model: scripted}
connections:
  - {code: books, adapter: http, baseUrl: BOOKS_URL, auth: {type: none}}
capabilities:
  - code: get_account
    connection: books
    status: published
    risk: read
    scope: {kind: all}
    template: {method: GET, path: "/accounts/{id}"}
    inputSchema: {type: object, required: [id], properties: {id: {type: integer}, mark: {type: string}}}
  - code: look_up
    connection: books
    status: published
    risk: read
    scope: {kind: all}
    template: {method: GET, path: "/requests/{submissionId}"}
    inputSchema: {type: object, required: [submissionId], properties: {submissionId: {type: string}}}
  - code: update_account
    connection: books
    status: published
    risk: write
    kind: update
    impact: low
    scope: {kind: all}
    template: {method: PATCH, path: "/accounts/{id}"}
    inputSchema: {type: object, required: [id], properties: {id: {type: integer}, mark: {type: string}}}
    preview: {read: get_account, arguments: {id: {from: input.id}}, version: $.version}
    idempotency: {header: Idempotency-Key}
    undo: {}
  - code: add_entry
    connection: books
    status: published
    risk: write
    kind: create
    impact: low
    scope: {kind: all}
    template: {method: POST, path: /entries}
    inputSchema: {type: object, properties: {mark: {type: string}, amount: {type: integer}}}
    idempotency: {header: Idempotency-Key}
    recovery:
      read: look_up
      arguments: {submissionId: {from: attempt.key}}
      succeeded: {path: $.status, equals: {value: succeeded}}
      notExecuted: {path: $.status, equals: {value: notExecuted}}
  - code: send_reminder
    connection: books
    status: published
    risk: write
    kind: action
    scope: {kind: all}
    template: {method: POST, path: /reminders}
    inputSchema: {type: object, properties: {mark: {type: string}}}
    idempotency: {header: Idempotency-Key}
  - code: file_claim
    connection: books
    status: published
    risk: write
    scope: {kind: all}
    template: {method: POST, path: /claims}
    inputSchema: {type: object, properties: {mark: {type: string}}}
    idempotency: {header: Idempotency-Key}
skills: [skills/claims]
