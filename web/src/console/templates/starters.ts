/** What a new template starts as. */
export const starters = {
  form: (id: string) => `version: 1
id: ${id}
title: Request
fields:
  - {name: subject, type: text, label: Subject, required: true}
  - {name: amount, type: money, label: Amount, currency: CNY}
  - {name: day, type: date, label: Date}
submit: {kind: chat, label: Send}
`,
  collection: (id: string) => `version: 1
id: ${id}
type: collection
title: Records
rows:
  key: id
  fields:
    - {name: title, type: text, label: Title}
    - {name: amount, type: money, label: Amount, currency: CNY}
actions:
  - id: explain
    kind: chat
    label: Explain
    scope: selection
    prompt: "Explain these records: {{input.ids}}"
    input:
      ids: {from: selection.id}
`,
};
