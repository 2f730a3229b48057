BEGIN;

CREATE TABLE tasks (
  id    TEXT PRIMARY KEY,
  title TEXT NOT NULL,
  done  BOOLEAN NOT NULL DEFAULT FALSE,
  owner TEXT NOT NULL
);

-- The contract tests need two records, and the ops' examples name them.
INSERT INTO tasks VALUES ('01', 'Register this app', FALSE, 'admin'), ('02', 'Write the app', TRUE, 'admin');

PRAGMA user_version = 1;
COMMIT;
