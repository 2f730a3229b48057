openapi: 3.0.3
info: {title: CRM, version: "1"}
paths:
  /customers:
    get:
      parameters: [{name: owner, in: query, schema: {type: string}}]
  /customers/{id}:
    parameters: [{name: id, in: path, required: true, schema: {type: integer}}]
    get: {}
    patch:
      requestBody:
        content:
          application/json:
            schema: {type: object, properties: {name: {type: string}, phone: {type: string}, credit: {type: integer}}}
  /refunds:
    post: {operationId: refund}
