version: 1
id: room
title: 预订会议室
fields:
  - {name: room, type: select, label: 会议室, options: [{label: 东厅, value: east}]}
  - {name: agreed, type: checkbox, label: Agreed}
  - {name: tea, type: switch, label: Tea}
  - {name: devices, type: group-toggle, label: Devices}
submit: {kind: chat, label: 发送, confirmation: onSubmit}
