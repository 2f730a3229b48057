-- +goose Up
CREATE TABLE documents (
    id          BIGINT PRIMARY KEY,
    -- Keyed. A document and the upload that will replace it have the same.
    name_digest TEXT NOT NULL,
    -- waiting, ready, failed or removed. Waiting and removed rows are the indexer's work.
    state       TEXT NOT NULL,
    -- How often indexing has begun and not ended.
    attempts    BIGINT NOT NULL DEFAULT 0,
    passages    BIGINT NOT NULL DEFAULT 0,
    terms       BIGINT NOT NULL DEFAULT 0,
    -- Sealed: its name and size, and what reading it found.
    content     {{.Bytes}} NOT NULL
);
CREATE INDEX documents_by_name ON documents (name_digest);

-- A document without a row here is for everyone.
CREATE TABLE document_roles (
    document_id BIGINT NOT NULL REFERENCES documents (id) ON DELETE CASCADE,
    role        TEXT NOT NULL,
    PRIMARY KEY (document_id, role)
);

-- The upload, sealed, until it has been read.
CREATE TABLE document_files (
    document_id BIGINT PRIMARY KEY REFERENCES documents (id) ON DELETE CASCADE,
    content     {{.Bytes}} NOT NULL
);

CREATE TABLE passages (
    document_id BIGINT NOT NULL REFERENCES documents (id),
    number      BIGINT NOT NULL,
    -- Sealed.
    content     {{.Bytes}} NOT NULL,
    PRIMARY KEY (document_id, number)
);

-- For each term of a document, the passages that have it. A term is known by its keyed digest.
CREATE TABLE postings (
    term        BIGINT NOT NULL,
    document_id BIGINT NOT NULL REFERENCES documents (id),
    content     {{.Bytes}} NOT NULL,
    PRIMARY KEY (term, document_id)
){{if not .Postgres}} WITHOUT ROWID{{end}};
CREATE INDEX postings_by_document ON postings (document_id, term);
