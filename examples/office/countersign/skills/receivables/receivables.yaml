version: 1
id: receivables
type: collection
title: "%title%"
rows:
  key: id
  fields:
    - {name: customer, type: text, label: "%customer%", required: true}
    - {name: amount, type: money, label: "%amount%", currency: CNY}
    - {name: due, type: date, label: "%due%"}
    - name: standing
      type: select
      label: "%standing%"
      options:
        - {value: overdue, label: "%overdue%"}
        - {value: open, label: "%open%"}
    - {name: note, type: textarea, label: "%note%"}
  columns: [customer, amount, due, standing]
  detailFields: [note]
  filterFields: [standing]
actions:
  - id: draft-letter
    kind: chat
    label: "%letter%"
    scope: row
    prompt: Write a short, polite letter that asks for payment of the receivable {{input.id}}. Send nothing.
    input:
      id: {from: row.id}
  - id: note-follow-up
    kind: chat
    label: "%follow-up%"
    scope: selection
    eligible: {field: standing, notEquals: open}
    prompt: For each of the receivables {{input.ids}}, propose a follow-up note saying that it was chased today.
    input:
      ids: {from: selection.id}
