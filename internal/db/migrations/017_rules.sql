-- +goose Up
CREATE TABLE rules (
    id         TEXT PRIMARY KEY,
    member_id  TEXT NOT NULL REFERENCES members (id),
    capability TEXT NOT NULL,
    expires_at BIGINT NOT NULL,
    -- 0 until it is revoked.
    revoked_at BIGINT NOT NULL,
    -- Sealed: what was signed.
    content    {{.Bytes}} NOT NULL
);
CREATE INDEX rules_by_member ON rules (member_id, capability);

-- Each item that a rule has sent, whatever came of it.
CREATE TABLE rule_uses (
    item_id TEXT PRIMARY KEY REFERENCES items (id),
    rule_id TEXT NOT NULL REFERENCES rules (id),
    used_at BIGINT NOT NULL
);
CREATE INDEX rule_uses_by_rule ON rule_uses (rule_id, used_at);

CREATE TABLE authenticators (
    member_id TEXT PRIMARY KEY REFERENCES members (id),
    -- Sealed.
    secret    {{.Bytes}} NOT NULL,
    -- The time step of the last code that was accepted; 0 until the first confirms the set-up.
    last_step BIGINT NOT NULL
);
