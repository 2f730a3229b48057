version: 1
id: purchase
title: 采购申请
description: Every type and attribute.
steps:
  - id: what
    title: What
    description: The goods.
    fields:
      - {name: subject, type: text, label: Subject, required: true, help: Briefly, placeholder: Chairs, minLength: 1, maxLength: 50}
      - {name: count, type: number, label: Count, integer: true, minimum: 1, maximum: 99}
      - {name: price, type: money, label: Price, currency: CNY, scale: 2, minimum: "0.01", maximum: "999"}
      - {name: day, type: date, label: Day, minimum: 2027-01-01, dependsOn: [what.count], visibleWhen: {field: what.count, equals: 2}}
    next:
      kind: operation
      label: Save
      operation: acme.buying.save
      input: {subject: {from: steps.what.subject}, tag: {from: context.submissionId}, urgent: {value: true}}
      recovery: {operation: acme.buying.find, input: {}, records: $.items, field: tag}
  - id: more
    title: More
    fields:
      - {name: centre, type: select, label: Centre, optionsFrom: {capability: centres, search: q, arguments: {}, records: items, value: id, label: name, detail: code}}
      - {name: lines, type: line-items, label: Lines, minItems: 1, maxItems: 5, fields: [{name: note, type: textarea, label: Note}]}
      - {name: quotes, type: attachments, label: Quotes, accept: [.pdf], maxItems: 3}
submit: {kind: operation, label: Send, operation: buy, input: {draft: {from: results.what.id}}, recovery: manual}
