-- +goose Up
-- Keyed digests of who members are on each connection, to keep test members and real ones apart.
CREATE TABLE identity_holders (
    digest    TEXT NOT NULL,
    test      BOOLEAN NOT NULL,
    member_id TEXT NOT NULL REFERENCES members (id),
    PRIMARY KEY (digest, test, member_id)
);

-- The three usage tables derive from the audit log. This one has a row: how far
-- the log has been counted and in which time zone, and how far it has been traced.
CREATE TABLE usage_cursor (
    counted BIGINT NOT NULL,
    zone    TEXT NOT NULL,
    traced  BIGINT NOT NULL
);
INSERT INTO usage_cursor (counted, zone, traced) VALUES (0, '', 0);

CREATE TABLE usage_counts (
    -- "day" or "hour". A period reads 2027-01-02 or 2027-01-02T15. A unit such as "past 30"
    -- sums the days before its period that a ranking of 30 days takes in.
    unit          TEXT NOT NULL,
    dimension     TEXT NOT NULL,
    period        TEXT NOT NULL,
    name          TEXT NOT NULL,
    -- Empty for all but the tokens that have a price.
    currency      TEXT NOT NULL,
    calls         BIGINT NOT NULL,
    failures      BIGINT NOT NULL,
    refusals      BIGINT NOT NULL,
    applied       BIGINT NOT NULL,
    reads         BIGINT NOT NULL,
    read_micros   BIGINT NOT NULL,
    turns         BIGINT NOT NULL,
    turn_micros   BIGINT NOT NULL,
    input_tokens  BIGINT NOT NULL,
    output_tokens BIGINT NOT NULL,
    -- In billionths of the currency.
    cost          BIGINT NOT NULL,
    -- The histograms of how long reads and turns took.
    spread        TEXT NOT NULL,
    PRIMARY KEY (unit, dimension, period, name, currency)
){{if not .Postgres}} WITHOUT ROWID{{end}};

-- Where in the log each turn lies, and each refusal or failure outside a turn.
CREATE TABLE usage_traces (
    id        TEXT PRIMARY KEY,
    member_id TEXT NOT NULL,
    agent     TEXT NOT NULL,
    door      TEXT NOT NULL,
    at        BIGINT NOT NULL,
    first_seq BIGINT NOT NULL,
    last_seq  BIGINT NOT NULL,
    calls     BIGINT NOT NULL,
    -- The code of its first refusal or failure, or empty, and the capability that met it.
    problem   TEXT NOT NULL,
    subject   TEXT NOT NULL
);
CREATE INDEX usage_traces_in_order ON usage_traces (first_seq);
CREATE INDEX usage_traces_by_member ON usage_traces (member_id, first_seq);
CREATE INDEX usage_traces_by_agent ON usage_traces (agent, first_seq);
CREATE INDEX usage_traces_with_problems ON usage_traces (first_seq) WHERE problem <> '';

-- Answers that members have marked inaccurate.
CREATE TABLE feedback (
    id           TEXT PRIMARY KEY,
    member_id    TEXT NOT NULL REFERENCES members (id),
    conversation TEXT NOT NULL,
    turn         TEXT NOT NULL UNIQUE,
    agent        TEXT NOT NULL,
    -- Sealed.
    content      {{.Bytes}} NOT NULL
);
CREATE INDEX feedback_by_conversation ON feedback (conversation);

CREATE TABLE eval_cases (
    id      TEXT PRIMARY KEY,
    agent   TEXT NOT NULL,
    -- Sealed, since a question may be a member's.
    content {{.Bytes}} NOT NULL
);
CREATE INDEX eval_cases_by_agent ON eval_cases (agent, id);

CREATE TABLE eval_runs (
    id      TEXT PRIMARY KEY,
    agent   TEXT NOT NULL,
    -- Sealed.
    content {{.Bytes}} NOT NULL
);
CREATE INDEX eval_runs_by_agent ON eval_runs (agent, id);

CREATE TABLE eval_results (
    run_id   TEXT NOT NULL REFERENCES eval_runs (id) ON DELETE CASCADE,
    position BIGINT NOT NULL,
    -- Sealed.
    content  {{.Bytes}} NOT NULL,
    PRIMARY KEY (run_id, position)
);
