# Three steps with two writes. The first one's result is the second one's input.
version: 1
id: travel-claim
title: "%claim.title%"
description: "%claim.description%"
steps:
  - id: trip
    title: "%trip%"
    fields:
      - {name: destination, type: text, label: "%destination%", required: true, maxLength: 60}
      - {name: date, type: date, label: "%date%", required: true}
      - name: cost-centre
        type: select
        label: "%costCentre%"
        required: true
        optionsFrom: {capability: office_list_cost_centres, search: q, records: list, value: code, label: name, detail: code}
    next:
      kind: operation
      label: "%claim.saveTrip%"
      operation: office_save_trip
      input:
        region: {from: steps.trip.destination}
        date: {from: steps.trip.date}
        costCentre: {from: steps.trip.cost-centre}
      recovery: {operation: office_look_up_submission}
  - id: costs
    title: "%costs%"
    fields:
      - {name: purpose, type: text, label: "%purpose%", required: true, maxLength: 200, dependsOn: [trip.destination]}
      - name: lines
        type: line-items
        label: "%lines%"
        required: true
        maxItems: 30
        fields:
          - {name: item, type: text, label: "%item%", required: true, maxLength: 60}
          - {name: amount, type: money, label: "%amount%", currency: CNY, minimum: "0.01", required: true}
      - {name: receipts, type: attachments, label: "%receipts%", accept: ["image/*", .pdf], maxItems: 10}
  - id: review
    title: "%review%"
    fields:
      - {name: confirmed, type: checkbox, label: "%checked%", required: true}
submit:
  kind: operation
  label: "%claim.submit%"
  operation: office_claim_trip
  input:
    draftId: {from: results.trip.draftId}
    remark: {from: steps.costs.purpose}
    lines: {from: steps.costs.lines}
    receipts: {from: steps.costs.receipts}
    confirmed: {from: steps.review.confirmed}
  recovery: {operation: office_look_up_submission}
