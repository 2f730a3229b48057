-- +goose Up
-- A keyed digest of each bundle entry as it was last applied.
CREATE TABLE bundle_entries (
    name   TEXT PRIMARY KEY,
    digest TEXT NOT NULL
);
