-- +goose Up
-- One row: how far retention has gone through the audit log.
CREATE TABLE retention_cursor (
    seq BIGINT NOT NULL
);
INSERT INTO retention_cursor (seq) VALUES (0);
