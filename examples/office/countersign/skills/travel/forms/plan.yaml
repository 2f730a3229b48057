# Three steps that end in the conversation. No business system is called.
version: 1
id: travel-plan
title: "%plan.title%"
description: "%plan.description%"
steps:
  - id: itinerary
    title: "%trip%"
    fields:
      - {name: destination, type: text, label: "%destination%", required: true, maxLength: 60}
      - name: transport
        type: select
        label: "%transport%"
        options:
          - {value: train, label: "%train%"}
          - {value: plane, label: "%plane%"}
          - {value: car, label: "%car%"}
      - name: distance
        type: number
        label: "%distance%"
        required: true
        minimum: 1
        visibleWhen: {field: itinerary.transport, equals: car}
  - id: expenses
    title: "%costs%"
    fields:
      - {name: amount, type: money, label: "%budget%", currency: CNY, minimum: "0.01", required: true}
      - {name: note, type: textarea, label: "%purpose%", maxLength: 200, required: true}
  - id: review
    title: "%review%"
    fields:
      - {name: confirmed, type: checkbox, label: "%checked%", required: true}
submit: {kind: chat, label: "%plan.submit%", confirmation: onSubmit}
