-- +goose Up
CREATE TABLE audit_entries (
    seq            {{.RowNumber}} PRIMARY KEY,
    at             BIGINT NOT NULL,
    member_id      TEXT NOT NULL,
    door           TEXT NOT NULL,
    action         TEXT NOT NULL,
    subject        TEXT NOT NULL,
    outcome        TEXT NOT NULL,
    reference      TEXT NOT NULL,
    content_digest {{.Bytes}} NOT NULL,
    hash           {{.Bytes}} NOT NULL,
    -- Personal content lies beside the chain, which covers only its digest.
    content        TEXT
);
CREATE INDEX audit_entries_by_member ON audit_entries (member_id, seq);
CREATE INDEX audit_entries_by_reference ON audit_entries (reference, seq) WHERE reference <> '';

-- One row: the end of the chain. Its keyed digest exposes entries removed from the end.
CREATE TABLE audit_head (
    seq  BIGINT NOT NULL,
    hash {{.Bytes}} NOT NULL,
    seal TEXT NOT NULL,
    -- Set only inside a transaction that erases content, and puts that on record.
    erasing BOOLEAN NOT NULL DEFAULT FALSE
);

CREATE TABLE audit_checkpoints (
    seq  {{.RowNumber}} PRIMARY KEY,
    note TEXT NOT NULL
);

{{if .Postgres}}
-- +goose StatementBegin
CREATE FUNCTION audit_refuse() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF TG_LEVEL = 'ROW' THEN
        OLD.content = NULL;
        IF NEW IS NOT DISTINCT FROM OLD AND (SELECT erasing FROM audit_head) THEN RETURN NEW; END IF;
    END IF;
    RAISE EXCEPTION 'the audit log is append-only';
END $$;
-- +goose StatementEnd
CREATE TRIGGER audit_entries_no_update BEFORE UPDATE ON audit_entries
    FOR EACH ROW EXECUTE FUNCTION audit_refuse();
CREATE TRIGGER audit_entries_append_only BEFORE DELETE OR TRUNCATE ON audit_entries
    FOR EACH STATEMENT EXECUTE FUNCTION audit_refuse();
CREATE TRIGGER audit_checkpoints_append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON audit_checkpoints
    FOR EACH STATEMENT EXECUTE FUNCTION audit_refuse();
{{else}}
-- +goose StatementBegin
CREATE TRIGGER audit_entries_no_update BEFORE UPDATE ON audit_entries
WHEN NEW.content IS NOT NULL OR (SELECT erasing FROM audit_head) IS NOT TRUE
    OR (NEW.seq, NEW.at, NEW.member_id, NEW.door, NEW.action, NEW.subject, NEW.outcome, NEW.reference, NEW.content_digest, NEW.hash)
    <> (OLD.seq, OLD.at, OLD.member_id, OLD.door, OLD.action, OLD.subject, OLD.outcome, OLD.reference, OLD.content_digest, OLD.hash)
BEGIN SELECT RAISE(ABORT, 'the audit log is append-only'); END;
CREATE TRIGGER audit_entries_no_delete BEFORE DELETE ON audit_entries
BEGIN SELECT RAISE(ABORT, 'the audit log is append-only'); END;
-- REPLACE removes a row without firing a delete trigger.
CREATE TRIGGER audit_entries_no_replace BEFORE INSERT ON audit_entries
WHEN EXISTS (SELECT 1 FROM audit_entries WHERE seq = NEW.seq)
BEGIN SELECT RAISE(ABORT, 'the audit log is append-only'); END;
CREATE TRIGGER audit_checkpoints_no_update BEFORE UPDATE ON audit_checkpoints
BEGIN SELECT RAISE(ABORT, 'the audit log is append-only'); END;
CREATE TRIGGER audit_checkpoints_no_delete BEFORE DELETE ON audit_checkpoints
BEGIN SELECT RAISE(ABORT, 'the audit log is append-only'); END;
-- +goose StatementEnd
{{end}}
