-- +goose Up
-- OpenID Connect providers and LDAP directories.
CREATE TABLE sign_in_providers (
    code       TEXT PRIMARY KEY,
    definition TEXT NOT NULL,
    -- Sealed: the client's secret, or the password of the account that searches.
    secret     {{.Bytes}} NOT NULL
);

ALTER TABLE members ADD COLUMN signed_in_at BIGINT NOT NULL DEFAULT 0;

CREATE INDEX spending_by_day ON spending (day);

-- How members are told of their items. It has one row.
CREATE TABLE notifier (
    id         TEXT PRIMARY KEY,
    definition TEXT NOT NULL,
    -- Sealed: the mail server's password and the webhook's secret.
    secret     {{.Bytes}} NOT NULL
);

CREATE TABLE digests (
    member_id  TEXT NOT NULL REFERENCES members (id),
    channel    TEXT NOT NULL,
    -- The member has been told of the items that changed until then.
    told_until BIGINT NOT NULL DEFAULT 0,
    not_before BIGINT NOT NULL DEFAULT 0,
    declined   BOOLEAN NOT NULL DEFAULT FALSE,
    PRIMARY KEY (member_id, channel)
);
