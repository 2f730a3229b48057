-- +goose Up
-- A keyed digest of the record that an item changes, so that a later proposal for it finds the item.
ALTER TABLE items ADD COLUMN record_key TEXT NOT NULL DEFAULT '';
CREATE INDEX items_by_record ON items (record_key, state);
