-- +goose Up
ALTER TABLE conversations ADD COLUMN project TEXT NOT NULL DEFAULT '';

CREATE TABLE forms (
    id              TEXT PRIMARY KEY,
    conversation_id TEXT NOT NULL REFERENCES conversations (id) ON DELETE CASCADE,
    -- The turn that presented it, or empty.
    turn            TEXT NOT NULL,
    -- The key of its template.
    source          TEXT NOT NULL,
    step            BIGINT NOT NULL,
    status          TEXT NOT NULL,
    revision        BIGINT NOT NULL,
    submission_id   TEXT NOT NULL,
    -- Sealed: the template as it was presented, the drafts, the answers and the results.
    content         {{.Bytes}} NOT NULL
);
CREATE INDEX forms_by_conversation ON forms (conversation_id);
CREATE INDEX forms_by_submission ON forms (submission_id) WHERE submission_id <> '';

CREATE TABLE form_files (
    id          TEXT PRIMARY KEY,
    form_id     TEXT NOT NULL REFERENCES forms (id) ON DELETE CASCADE,
    member_id   TEXT NOT NULL REFERENCES members (id),
    size        BIGINT NOT NULL,
    created_at  BIGINT NOT NULL,
    -- Both sealed.
    description {{.Bytes}} NOT NULL,
    content     {{.Bytes}} NOT NULL
);
CREATE INDEX form_files_by_form ON form_files (form_id);
CREATE INDEX form_files_by_member ON form_files (member_id, size);
