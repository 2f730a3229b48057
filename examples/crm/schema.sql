-- The people, companies and numbers are made up.
BEGIN;

CREATE TABLE staff (id TEXT PRIMARY KEY, name TEXT NOT NULL);

CREATE TABLE accounts (
  id           TEXT PRIMARY KEY,
  name         TEXT NOT NULL UNIQUE,
  status       TEXT NOT NULL DEFAULT 'lead',
  owner        TEXT NOT NULL REFERENCES staff,
  city         TEXT NOT NULL DEFAULT '',
  phone        TEXT NOT NULL DEFAULT '',
  note         TEXT NOT NULL DEFAULT '',
  credit_limit INTEGER NOT NULL DEFAULT 0
);

CREATE TABLE visits (
  id      TEXT PRIMARY KEY,
  account TEXT NOT NULL REFERENCES accounts ON DELETE CASCADE,
  host    TEXT NOT NULL REFERENCES staff,
  date    TEXT NOT NULL
);
CREATE INDEX visits_by_account ON visits (account);

INSERT INTO staff VALUES ('zhangwei', '张伟'), ('lina', '李娜'), ('chenjing', '陈静'), ('wangfang', '王芳');

INSERT INTO accounts VALUES
  ('c1', '云栖茶业', 'active', 'zhangwei', '杭州', '13800138001', '春茶上市前确认年度订单。', 20000000),
  ('c2', '青禾食品', 'active', 'zhangwei', '苏州', '13800138002', '', 8000000),
  ('c3', '远山家具', 'lead', 'zhangwei', '佛山', '13800138003', '展会上认识，想先看样品。', 0),
  ('c4', 'Harbour Tools', 'active', 'lina', 'Singapore', '13800138004', 'Orders every quarter.', 35000000),
  ('c5', 'Maple Paper', 'lead', 'lina', 'Vancouver', '13800138005', 'Asked for a price list.', 0),
  ('c6', '北辰物流', 'active', 'chenjing', '天津', '13800138006', '', 12050000),
  ('c7', '南屏印务', 'closed', 'wangfang', '珠海', '13800138007', '已转用本地供应商。', 0),
  ('c8', '临江电器', 'active', 'wangfang', '武汉', '13800138008', '', 5000000);

INSERT INTO visits VALUES
  ('v1', 'c1', 'zhangwei', date('now', '+7 days')),
  ('v2', 'c3', 'chenjing', date('now', '+10 days')),
  ('v3', 'c3', 'zhangwei', date('now', '+24 days')),
  ('v4', 'c4', 'lina', date('now', '+14 days'));

PRAGMA user_version = 1;
COMMIT;
