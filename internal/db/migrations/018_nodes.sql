-- +goose Up
-- What the nodes must load again. Only PostgreSQL has more than one.
CREATE TABLE changes (
    seq   BIGINT PRIMARY KEY,
    topic TEXT NOT NULL,
    key   TEXT NOT NULL,
    at    BIGINT NOT NULL
);
CREATE INDEX changes_by_time ON changes (at);

CREATE TABLE allowances (
    name    TEXT PRIMARY KEY,
    full_at BIGINT NOT NULL
);

-- The node that runs the conversation's turn.
ALTER TABLE conversations ADD COLUMN node BIGINT NOT NULL DEFAULT 0;

-- A member's visit to a business system's consent page. They have one at a time.
CREATE TABLE authorisations (
    member_id TEXT PRIMARY KEY REFERENCES members (id),
    -- Sealed.
    content   {{.Bytes}} NOT NULL
);
