-- +goose Up
CREATE TABLE apps (
    id         TEXT PRIMARY KEY,
    -- Where it runs, and what an administrator has granted.
    definition TEXT NOT NULL
);

CREATE TABLE app_versions (
    app_id     TEXT NOT NULL REFERENCES apps (id) ON DELETE CASCADE,
    number     BIGINT NOT NULL,
    definition TEXT NOT NULL,
    manifest   TEXT NOT NULL,
    PRIMARY KEY (app_id, number)
);

CREATE TABLE app_keys (
    id       TEXT PRIMARY KEY,
    -- The key at 0 signs.
    position BIGINT NOT NULL,
    -- Sealed: its seed.
    content  {{.Bytes}} NOT NULL
);

-- Which applied items wrote to which of the apps' records.
CREATE TABLE app_writes (
    -- A keyed digest of the record's reference.
    record  TEXT NOT NULL,
    item_id TEXT NOT NULL REFERENCES items (id) ON DELETE CASCADE,
    PRIMARY KEY (record, item_id)
);
