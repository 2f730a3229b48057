version: 1
id: Findings_1
type: collection
title: 检查结果
description: Every key.
fields: [{name: site, type: text, label: Site}]
rows:
  key: id
  fields:
    - {name: a, type: text, label: A}
    - {name: b, type: text, label: B}
    - {name: c, type: text, label: C}
    - {name: d, type: text, label: D}
  columns: [a]
  detailFields: [b]
  filterFields: [c]
  unique: [a]
  location: {pathField: d}
  valueLabels: {c: {open: Open}}
  layout: cards
  card: {titleField: a, descriptionField: b, badgeFields: [c], metadataFields: [d]}
actions:
  - id: fix
    kind: chat
    label: Fix
    scope: row
    prompt: Fix {{input.id}}
    input: {id: {from: row.id}, how: {value: [1]}}
    eligible: {field: c, notEquals: done}
