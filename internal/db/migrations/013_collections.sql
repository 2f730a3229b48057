-- +goose Up
-- Each content is sealed.
CREATE TABLE collections (
    id              TEXT PRIMARY KEY,
    conversation_id TEXT NOT NULL REFERENCES conversations (id) ON DELETE CASCADE,
    content         {{.Bytes}} NOT NULL
);
CREATE INDEX collections_by_conversation ON collections (conversation_id, id);

CREATE TABLE collection_submissions (
    id              TEXT PRIMARY KEY,
    conversation_id TEXT NOT NULL REFERENCES conversations (id) ON DELETE CASCADE,
    content         {{.Bytes}} NOT NULL
);
CREATE INDEX collection_submissions_by_conversation ON collection_submissions (conversation_id);

CREATE TABLE questions (
    id              TEXT PRIMARY KEY,
    conversation_id TEXT NOT NULL REFERENCES conversations (id) ON DELETE CASCADE,
    content         {{.Bytes}} NOT NULL
);
CREATE INDEX questions_by_conversation ON questions (conversation_id, id);
