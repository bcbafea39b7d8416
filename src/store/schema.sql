-- Format 1. A change to this file needs a new format number and a migration in mod.rs.

-- One row: the resolved audit as JSON, and the dollars spent or reserved by every run into this folder.
CREATE TABLE manifest (
    id    INTEGER PRIMARY KEY CHECK (id = 1),
    json  TEXT,
    spent REAL NOT NULL
) STRICT;
INSERT INTO manifest VALUES (1, NULL, 0);

-- Keys have no index: random inserts into one would cost a page write for each call. A writer holds them in memory.
-- A key repeats only after a merge, where two shards made the same call with different ends.
CREATE TABLE calls (
    id      INTEGER PRIMARY KEY,
    key     BLOB NOT NULL,
    model   TEXT NOT NULL,
    request TEXT NOT NULL
) STRICT;

-- Either a reply, which is kept for good, or the last failure, which a later reply replaces.
CREATE TABLE replies (
    call          INTEGER PRIMARY KEY,
    failure       TEXT,
    served        TEXT,
    input_tokens  INTEGER,
    output_tokens INTEGER,
    cost          REAL,
    reply         TEXT,
    activations   BLOB
) STRICT;

-- `thread` is the planned trial that a follow-up descends from, and `parent` the trial that it follows directly.
CREATE TABLE trials (
    id         INTEGER PRIMARY KEY,
    instrument TEXT NOT NULL,
    thread     INTEGER,
    parent     INTEGER,
    call       INTEGER NOT NULL,
    name       TEXT NOT NULL,
    subject    TEXT,
    unit       TEXT NOT NULL,
    model      TEXT NOT NULL,
    judging    INTEGER NOT NULL,
    leads      INTEGER NOT NULL,
    factors    TEXT NOT NULL
) STRICT;
CREATE INDEX leading_trials ON trials (call) WHERE leads;
CREATE INDEX about_no_model ON trials (instrument) WHERE subject IS NULL AND thread IS NULL;
CREATE INDEX follow_ups ON trials (thread) WHERE thread IS NOT NULL;
