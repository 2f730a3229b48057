-- +goose Up
-- Both tables derive from the audit log, a block of entries at a time. They stand in
-- for indexes by time, action, subject and outcome, which every call would have to wait for.
CREATE TABLE audit_blocks (
    -- The number of its last entry.
    block    {{.RowNumber}} PRIMARY KEY,
    earliest BIGINT NOT NULL,
    latest   BIGINT NOT NULL
);

-- Between which numbers the entries of one kind lie in a block. An empty subject stands for all.
CREATE TABLE audit_block_kinds (
    block     BIGINT NOT NULL,
    subject   TEXT NOT NULL,
    action    TEXT NOT NULL,
    outcome   TEXT NOT NULL,
    first_seq BIGINT NOT NULL,
    last_seq  BIGINT NOT NULL,
    PRIMARY KEY (block, subject, action, outcome)
){{if not .Postgres}} WITHOUT ROWID{{end}};
