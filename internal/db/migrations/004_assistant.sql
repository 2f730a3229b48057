-- +goose Up
CREATE TABLE models (
    code       TEXT PRIMARY KEY,
    definition TEXT NOT NULL,
    secret     {{.Bytes}} NOT NULL
);

CREATE TABLE skills (
    code       TEXT PRIMARY KEY,
    definition TEXT NOT NULL
);

CREATE TABLE agents (
    code       TEXT PRIMARY KEY,
    definition TEXT NOT NULL
);

-- What an agent and its skills said when a conversation began, shared by all that began with it.
CREATE TABLE briefs (
    digest     TEXT PRIMARY KEY,
    definition TEXT NOT NULL
);

CREATE TABLE conversations (
    id         TEXT PRIMARY KEY,
    member_id  TEXT NOT NULL REFERENCES members (id),
    -- The token that began it, and that token's name; both are empty for a browser.
    pass_id    TEXT NOT NULL,
    client     TEXT NOT NULL,
    agent      TEXT NOT NULL,
    brief      TEXT NOT NULL REFERENCES briefs (digest),
    -- Sealed.
    title      {{.Bytes}} NOT NULL,
    created_at BIGINT NOT NULL,
    updated_at BIGINT NOT NULL,
    last_seq   BIGINT NOT NULL DEFAULT 0,
    turns      BIGINT NOT NULL DEFAULT 0,
    -- The turn that is under way, or empty.
    turn       TEXT NOT NULL DEFAULT ''
);
CREATE INDEX conversations_by_member ON conversations (member_id, updated_at, id);
CREATE INDEX conversations_under_way ON conversations (member_id) WHERE turn <> '';

CREATE TABLE events (
    conversation_id TEXT NOT NULL REFERENCES conversations (id) ON DELETE CASCADE,
    seq             BIGINT NOT NULL,
    type            TEXT NOT NULL,
    -- Sealed.
    content         {{.Bytes}} NOT NULL,
    PRIMARY KEY (conversation_id, seq)
);

-- Each successful read, whole, under the number by which answers cite it.
CREATE TABLE sources (
    conversation_id TEXT NOT NULL REFERENCES conversations (id) ON DELETE CASCADE,
    number          BIGINT NOT NULL,
    -- Sealed.
    content         {{.Bytes}} NOT NULL,
    PRIMARY KEY (conversation_id, number)
);

-- Model tokens by member and by day in the organisation's time zone.
CREATE TABLE spending (
    member_id TEXT NOT NULL REFERENCES members (id),
    day       TEXT NOT NULL,
    tokens    BIGINT NOT NULL,
    PRIMARY KEY (member_id, day)
);
