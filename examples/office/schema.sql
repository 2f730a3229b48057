BEGIN;

CREATE TABLE todos (
    id INTEGER PRIMARY KEY, title TEXT NOT NULL, requester TEXT NOT NULL, summary TEXT NOT NULL,
    due TEXT NOT NULL, status TEXT NOT NULL DEFAULT 'open', owner TEXT NOT NULL, version INTEGER NOT NULL DEFAULT 1
);
CREATE TABLE comments (
    id INTEGER PRIMARY KEY, todo INTEGER NOT NULL, author TEXT NOT NULL, text TEXT NOT NULL,
    created TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP
);
CREATE TABLE expenses (
    id INTEGER PRIMARY KEY, title TEXT NOT NULL, category TEXT NOT NULL, amount TEXT NOT NULL, date TEXT NOT NULL,
    status TEXT NOT NULL DEFAULT 'draft', bankAccount TEXT, owner TEXT NOT NULL, version INTEGER NOT NULL DEFAULT 1
);
CREATE TABLE receivables (
    id INTEGER PRIMARY KEY, customer TEXT NOT NULL, amount TEXT NOT NULL, due TEXT NOT NULL,
    note TEXT NOT NULL DEFAULT '', contactPhone TEXT NOT NULL, owner TEXT NOT NULL, version INTEGER NOT NULL DEFAULT 1
);
CREATE TABLE reminders (
    id INTEGER PRIMARY KEY, receivable INTEGER NOT NULL, text TEXT NOT NULL, owner TEXT NOT NULL,
    created TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP
);
CREATE TABLE payments (
    id INTEGER PRIMARY KEY, payee TEXT NOT NULL, amount TEXT NOT NULL, due TEXT NOT NULL,
    status TEXT NOT NULL DEFAULT 'unpaid', bankAccount TEXT NOT NULL, owner TEXT NOT NULL, version INTEGER NOT NULL DEFAULT 1
);
CREATE TABLE cost_centres (code TEXT PRIMARY KEY, name TEXT NOT NULL);
CREATE TABLE trips (id INTEGER PRIMARY KEY, region TEXT NOT NULL, date TEXT NOT NULL, costCentre TEXT NOT NULL, owner TEXT NOT NULL);
CREATE TABLE receipts (expense INTEGER NOT NULL, content BLOB NOT NULL);
-- A submission without a result was never executed, and now never will be.
CREATE TABLE submissions (id TEXT NOT NULL, owner TEXT NOT NULL, result TEXT, PRIMARY KEY (id, owner));

-- All people, companies and numbers below are made up.
INSERT INTO todos (id, owner, title, requester, summary, due) VALUES
    (101, 'zhangwei', '远山科技折扣申请', '华东销售部', '年度框架合同，申请 8.5 折，合同额 ¥486,000。', date('now', '+1 day')),
    (102, 'zhangwei', '春季展会物料采购', '市场部', '展架 12 套、画册 2,000 份，预算 ¥23,500。', date('now', '+3 day')),
    (103, 'zhangwei', '客户拜访用车申请', '华东销售部', '下周二往返苏州，三人同行。', date('now', '+4 day')),
    (201, 'lina', 'Renew the freight contract', 'Logistics', 'Twelve months at last year''s rates, ¥312,000 in all.', date('now', '+2 day')),
    (202, 'lina', 'Two laptops for new starters', 'Export sales', 'Standard model, ¥15,800 in all.', date('now', '+6 day'));
INSERT INTO comments (todo, author, text) VALUES (102, 'lina', '画册沿用去年的版式，可以省下设计费。');
INSERT INTO expenses (id, owner, title, category, amount, date, status, bankAccount) VALUES
    (301, 'zhangwei', '杭州客户拜访高铁票', 'travel', '146.00', date('now', '-5 day'), 'draft', '6200 0000 0000 1042'),
    (302, 'zhangwei', '远山科技项目工作餐', 'meals', '628.50', date('now', '-12 day'), 'submitted', '6200 0000 0000 1042'),
    (303, 'zhangwei', '打印机硒鼓', 'supplies', '389.00', date('now', '-26 day'), 'paid', '6200 0000 0000 1042'),
    (401, 'lina', 'Taxi to the port office', 'travel', '92.40', date('now', '-2 day'), 'draft', '6200 0000 0000 2077'),
    (402, 'lina', 'Hotel for the trade fair', 'travel', '1860.00', date('now', '-19 day'), 'paid', '6200 0000 0000 2077');
INSERT INTO receivables (id, owner, customer, amount, due, note, contactPhone) VALUES
    (501, 'zhangwei', '远山科技', '128000.00', date('now', '-18 day'), '对方财务称本月内安排。', '010-5550-0101'),
    (502, 'zhangwei', '青禾食品', '45600.50', date('now', '-3 day'), '', '010-5550-0102'),
    (503, 'zhangwei', '星桥教育', '9800.00', date('now', '+20 day'), '', '010-5550-0103'),
    (601, 'lina', 'Northlight Marine', '264300.00', date('now', '-9 day'), 'Waiting for the signed delivery note.', '010-5550-0201'),
    (602, 'lina', 'Fernhill Trading', '18750.25', date('now', '+14 day'), '', '010-5550-0202');
INSERT INTO payments (id, owner, payee, amount, due, bankAccount) VALUES
    (701, 'zhangwei', '晨岚印务', '7200.00', date('now', '+2 day'), '6200 0000 0000 7001'),
    (801, 'lina', 'Harbourline Freight', '26000.00', date('now', '+5 day'), '6200 0000 0000 8001');
INSERT INTO cost_centres (code, name) VALUES
    ('CC-100', '华东销售部 East China sales'), ('CC-200', '外贸部 Export sales'), ('CC-300', '市场部 Marketing'), ('CC-900', '行政部 Administration');
-- The test member's, for the acceptance tests.
INSERT INTO todos (id, owner, title, requester, summary, due) VALUES
    (901, 'tester', '自检：白板采购 Self-check: a whiteboard', '行政部', '一块，¥300。', date('now', '+7 day'));
INSERT INTO payments (id, owner, payee, amount, due, bankAccount) VALUES
    (902, 'tester', '自检文具 Self-check Stationery', '300.00', date('now', '+7 day'), '6200 0000 0000 9001');

PRAGMA user_version = 1;
COMMIT;
