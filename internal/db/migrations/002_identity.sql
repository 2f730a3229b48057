-- +goose Up
CREATE TABLE members (
    id            TEXT PRIMARY KEY,
    login         TEXT NOT NULL UNIQUE,
    profile       TEXT NOT NULL,
    password_hash TEXT NOT NULL,
    -- Sealed: the member's own credential for each connection.
    credentials   {{.Bytes}} NOT NULL
);

-- Everything that proves who is calling: sign-ins, tokens and one-time links.
CREATE TABLE passes (
    id               TEXT PRIMARY KEY,
    hash             TEXT NOT NULL UNIQUE,
    kind             TEXT NOT NULL,
    member_id        TEXT NOT NULL REFERENCES members (id),
    name             TEXT NOT NULL,
    created_at       BIGINT NOT NULL,
    authenticated_at BIGINT NOT NULL,
    expires_at       BIGINT NOT NULL,
    read_only        BOOLEAN NOT NULL,
    oauth            BOOLEAN NOT NULL,
    -- When an OAuth client's current secret stops working.
    renew_at         BIGINT NOT NULL DEFAULT 0,
    used_at          BIGINT NOT NULL DEFAULT 0
);
CREATE INDEX passes_by_member ON passes (member_id);

-- What OAuth clients trade for a pass's secret: codes and refresh tokens.
CREATE TABLE vouchers (
    hash     TEXT PRIMARY KEY,
    pass_id  TEXT NOT NULL REFERENCES passes (id) ON DELETE CASCADE,
    terms    TEXT NOT NULL,
    spent_at BIGINT NOT NULL
);
CREATE INDEX vouchers_by_pass ON vouchers (pass_id);
