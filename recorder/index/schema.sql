-- Everything here is derived from the vault. What is filtered, sorted or summed has a column.
-- A BLOB is a packed value with its own checksum (see blobs.py). Times are seconds since the epoch.

-- Small facts by name, such as the version that the index was built for.
CREATE TABLE notes (name TEXT PRIMARY KEY, value BLOB) WITHOUT ROWID;

CREATE TABLE sessions (
    number INTEGER PRIMARY KEY,         -- The other tables call this `session`.
    id TEXT UNIQUE,
    revision INTEGER DEFAULT 0,         -- It rises with each change, so windows can ask for news.
    agent TEXT,
    agent_session_id TEXT,

    -- How far its log has been read.
    read_to INTEGER DEFAULT 0,
    transcript TEXT DEFAULT '',         -- Where the agent keeps it.
    fingerprint TEXT DEFAULT '',        -- That of the agent's files when they were last copied.
    records INTEGER,
    not_understood INTEGER,
    has_transcript INTEGER,
    hooked_at REAL,                     -- When its hook last fired.
    checkpoint BLOB,                    -- What its readers need in order to go on.

    -- These are NULL while nothing has happened in it, and after it was erased.
    title TEXT,
    project TEXT,
    root TEXT,
    branch TEXT,
    machine TEXT,                       -- It is empty for a session that ran here.
    started_at REAL,
    ended_at REAL,
    seen_at REAL,                       -- Its agent's last sign of life.
    is_open INTEGER,                    -- As last recorded. The agent may have died since.
    verdict TEXT,
    tests_failed INTEGER,               -- Any run failed.
    tests_failing INTEGER,              -- They still fail.
    summary BLOB                        -- The whole `Session`, as it is shown.
);
CREATE INDEX sessions_by_revision ON sessions (revision);
CREATE INDEX sessions_by_seen_at ON sessions (seen_at, id, started_at);
CREATE INDEX sessions_by_end ON sessions (is_open, ended_at);

-- The timeline, about twenty steps to a row (see segments.py).
CREATE TABLE segments (
    number INTEGER PRIMARY KEY AUTOINCREMENT,   -- A segment that changes gets a new one.
    session INTEGER,
    turn REAL,
    start REAL,
    has_hooks_prompt INTEGER,
    turn_summary BLOB,                  -- Only the last segment of a turn has one.
    sums BLOB,                          -- A few rows hold the session's sums up to here.
    subtotal BLOB,
    steps BLOB,
    entries BLOB
);
CREATE INDEX segments_in_order ON segments (session, turn, start);

-- What a turn spent on one model in one quarter of an hour, and its share of the turn's time.
CREATE TABLE costs (
    session INTEGER,
    segment INTEGER,                    -- The last one of its turn.
    turn_started_at REAL,
    turn_ended_at REAL,
    slot REAL,                          -- It is NULL for a turn without tokens.
    model TEXT,
    usd REAL,
    is_partial INTEGER,                 -- The true cost is higher.
    seconds REAL,
    waited REAL
);
CREATE INDEX costs_by_segment ON costs (session, segment);

-- Where in the timeline the key with this checksum is, or once was.
CREATE TABLE places (
    session INTEGER, checksum INTEGER, turn REAL, at REAL, PRIMARY KEY (session, checksum, turn, at)
) WITHOUT ROWID;

-- Entries that have no place in the timeline, such as a result whose call is yet to come.
CREATE TABLE unplaced (session INTEGER, checksum INTEGER, entry BLOB);
CREATE INDEX unplaced_by_key ON unplaced (session, checksum);

CREATE TABLE prompts (session INTEGER PRIMARY KEY, prompts BLOB);

-- The versions of an agent's database rows that the vault holds.
CREATE TABLE stamps (session INTEGER, stamp TEXT, PRIMARY KEY (session, stamp)) WITHOUT ROWID;

-- The commits and pull requests that each session made, in lower case.
CREATE TABLE products (product TEXT, session INTEGER, PRIMARY KEY (product, session)) WITHOUT ROWID;

CREATE TABLE edits (
    session INTEGER,
    path TEXT,
    digest INTEGER,
    name TEXT,                          -- The last part of the path.
    at REAL,
    after INTEGER,                      -- A checksum of the text that it left.
    marks BLOB,                         -- Checksums of the lines that it added and removed.
    edit BLOB
);
CREATE UNIQUE INDEX edits_by_session ON edits (session, digest, path);
CREATE INDEX edits_by_name ON edits (name);

-- What a session's edits add up to in each file.
CREATE TABLE files (
    session INTEGER,
    path TEXT,
    name TEXT,
    history INTEGER,                    -- A checksum of the edits that this row is the sum of.
    is_outside INTEGER,
    is_changed INTEGER,
    added INTEGER,
    removed INTEGER,
    is_partial INTEGER,
    PRIMARY KEY (session, path)
) WITHOUT ROWID;
CREATE INDEX files_by_name ON files (name COLLATE NOCASE);

-- A cache of files with many edits, as those edits leave them.
CREATE TABLE file_states (session INTEGER, path TEXT, state BLOB);
CREATE UNIQUE INDEX file_states_by_session ON file_states (session, path);

-- Prompts, commands, answers and output in compressed blocks, and their words (see texts.py).
CREATE TABLE texts (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    session INTEGER,
    at REAL,
    is_asked INTEGER,                   -- It holds only requests and titles.
    has_failure INTEGER,                -- It holds the output of a check that failed.
    keys BLOB,
    block BLOB
);
CREATE INDEX texts_by_session ON texts (session, at, is_asked, has_failure);
CREATE TABLE vocabulary (
    in_fts INTEGER,                     -- The last block that `words` has.
    listed INTEGER,                     -- The last block whose words are in this list.
    words BLOB
);
INSERT INTO vocabulary VALUES (0, 0, NULL);
CREATE VIRTUAL TABLE words USING fts5(text, content='', detail=none, columnsize=0, tokenize=ascii);
INSERT INTO words (words, rank) VALUES ('automerge', 16);
