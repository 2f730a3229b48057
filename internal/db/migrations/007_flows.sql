-- +goose Up
-- The run of a flow that made the proposal, or empty.
ALTER TABLE proposals ADD COLUMN run TEXT NOT NULL DEFAULT '';

CREATE TABLE runs (
    id        TEXT PRIMARY KEY,
    member_id TEXT NOT NULL REFERENCES members (id),
    state     TEXT NOT NULL,
    revision  BIGINT NOT NULL,
    -- When the run next needs attention (to go on, or to expire); 0 for never.
    due_at    BIGINT NOT NULL,
    -- Sealed: the steps as they were at the start, the input and the progress.
    content   {{.Bytes}} NOT NULL
);
CREATE INDEX runs_by_member ON runs (member_id, state, id);
CREATE INDEX runs_by_due_time ON runs (due_at) WHERE due_at <> 0;

-- What a run's reads gave, for its later steps. It is erased when the run ends or,
-- if no conversation holds a copy, at erase_at.
CREATE TABLE run_results (
    run_id  TEXT NOT NULL REFERENCES runs (id),
    step    BIGINT NOT NULL,
    erase_at BIGINT NOT NULL DEFAULT 0,
    -- Sealed.
    content {{.Bytes}} NOT NULL,
    PRIMARY KEY (run_id, step)
);
