-- +goose Up
-- The provider by which a browser signed in, and with which it re-authenticates. Empty: a password here.
ALTER TABLE passes ADD COLUMN provider TEXT NOT NULL DEFAULT '';
