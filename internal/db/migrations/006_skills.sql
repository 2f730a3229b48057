-- +goose Up
-- Every state that a skill has had. Those of a removed skill stay.
CREATE TABLE skill_revisions (
    code       TEXT NOT NULL,
    number     BIGINT NOT NULL,
    definition TEXT NOT NULL,
    member_id  TEXT NOT NULL,
    door       TEXT NOT NULL,
    saved_at   BIGINT NOT NULL,
    PRIMARY KEY (code, number)
);

-- The files beside a SKILL.md, shared by all the revisions and conversations that name them.
CREATE TABLE skill_files (
    digest  TEXT PRIMARY KEY,
    content {{.Bytes}} NOT NULL
);

-- The embeddings endpoint: one row, or none.
CREATE TABLE embedder (
    definition TEXT NOT NULL,
    secret     {{.Bytes}} NOT NULL
);

-- Capabilities' embeddings, by the digest of the model and the text.
CREATE TABLE vectors (
    digest TEXT PRIMARY KEY,
    vector {{.Bytes}} NOT NULL
);
