-- +goose Up
CREATE TABLE settings (
    name  TEXT PRIMARY KEY,
    value TEXT NOT NULL
);

CREATE TABLE connections (
    code       TEXT PRIMARY KEY,
    definition TEXT NOT NULL,
    secret     {{.Bytes}} NOT NULL
);

CREATE TABLE capabilities (
    code       TEXT PRIMARY KEY,
    definition TEXT NOT NULL
);

CREATE TABLE proposals (
    id           TEXT PRIMARY KEY,
    member_id    TEXT NOT NULL REFERENCES members (id),
    kind         TEXT NOT NULL,
    door         TEXT NOT NULL,
    client       TEXT NOT NULL,
    conversation TEXT NOT NULL,
    turn         TEXT NOT NULL,
    created_at   BIGINT NOT NULL
);
CREATE INDEX proposals_by_member ON proposals (member_id, id);
CREATE INDEX proposals_by_turn ON proposals (turn) WHERE turn <> '';

CREATE TABLE items (
    id          TEXT PRIMARY KEY,
    proposal_id TEXT NOT NULL REFERENCES proposals (id),
    member_id   TEXT NOT NULL REFERENCES members (id),
    capability  TEXT NOT NULL,
    -- A keyed digest of the operation and its input, to recognise a repeat.
    fingerprint TEXT NOT NULL,
    revision    BIGINT NOT NULL,
    state       TEXT NOT NULL,
    updated_at  BIGINT NOT NULL,
    -- When the item next needs attention (expiry, deadline or look-up); 0 for never.
    due_at      BIGINT NOT NULL,
    -- Sealed: the input, what was shown and what came of it.
    content     {{.Bytes}} NOT NULL
);
CREATE INDEX items_by_proposal ON items (proposal_id);
CREATE INDEX items_by_state ON items (state, member_id);
CREATE INDEX items_by_fingerprint ON items (fingerprint, state);
CREATE INDEX items_by_due_time ON items (due_at) WHERE due_at <> 0;
