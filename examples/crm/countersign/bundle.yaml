# Registers the sample CRM. `countersign demo` runs on a copy of this file.
version: 1

apps:
  - url: http://crm.localhost:9001
    publish: true
    # From `countersign app test http://crm.localhost:9001 --json`, on a scratch copy.
    proof: proof.json

capabilities:
  # Its name makes Countersign suggest the risk "funds". A limit moves no money, so its reviewer says otherwise.
  - code: crm_setCreditLimit
    connection: crm
    operation: OP setCreditLimit
    status: published
    risk: write
    kind: update
    impact: critical

skills:
  - skills/customers

agents:
  - code: sales
    name: 客户助手 CRM assistant
    description: 查客户、改负责人、安排拜访。 Customers, their owners and visits.
    prompt: You help sales staff with their customers. Answer briefly, in the member's language, and put lists in tables.
    skills: [customers]
    starters:
      - label: {zh: 查客户, en: Show customers}
        capability: crm_list_account
      - label: {zh: 更换负责人, en: Change an owner}
        capability: crm_updateAccount
        arguments: {id: c1, owner: chenjing}
      - label: {zh: 安排拜访, en: Book a visit}
        capability: crm_bookVisit
        arguments: {id: c2}
      - label: {zh: 调整信用额度, en: Set a credit limit}
        capability: crm_setCreditLimit
        arguments: {id: c2, creditLimit: 12000000}
      - label: {zh: 删除客户, en: Delete a customer}
        capability: crm_deleteAccount
        arguments: {id: c3}
