-- +goose Up
ALTER TABLE conversations ADD COLUMN project TEXT NOT NULL DEFAULT '';
