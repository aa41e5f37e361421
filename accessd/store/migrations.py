"""The schema. A released step never changes: add another. `user_version` counts those applied."""

import sqlite3

from accessd.store import chain
from accessd.store.secret import Secret

CHAINED_FROM = 4

MIGRATIONS = (
    """
    CREATE TABLE people (
        key INTEGER PRIMARY KEY AUTOINCREMENT,
        id TEXT NOT NULL,
        -- The ID without its letter case: ANNA must not slip past the revocation of anna.
        folded_id TEXT NOT NULL UNIQUE,
        name TEXT NOT NULL,
        status TEXT NOT NULL,
        -- Raised above all others by each change, so that a running door reads only what is new.
        revision INTEGER NOT NULL
    );
    CREATE INDEX people_by_revision ON people (revision);

    CREATE TABLE consents (
        key INTEGER PRIMARY KEY,
        person INTEGER NOT NULL REFERENCES people,
        time TEXT NOT NULL,
        text TEXT NOT NULL,
        recorded_by TEXT NOT NULL
    );
    CREATE TABLE faces (
        key INTEGER PRIMARY KEY AUTOINCREMENT,
        person INTEGER NOT NULL REFERENCES people,
        consent INTEGER NOT NULL REFERENCES consents,
        photo_sha256 TEXT NOT NULL,
        crop BLOB NOT NULL,
        UNIQUE (person, photo_sha256)
    );
    CREATE TABLE templates (
        face INTEGER NOT NULL REFERENCES faces ON DELETE CASCADE,
        embedder TEXT NOT NULL,
        vector BLOB NOT NULL,
        PRIMARY KEY (face, embedder)
    );
    CREATE TABLE eigenfaces (
        embedder TEXT PRIMARY KEY,
        calibration TEXT NOT NULL,
        basis BLOB NOT NULL
    );

    CREATE TABLE events (
        seq INTEGER PRIMARY KEY AUTOINCREMENT,
        id TEXT NOT NULL UNIQUE,
        time TEXT NOT NULL,
        door TEXT NOT NULL,
        type TEXT NOT NULL,
        person INTEGER REFERENCES people,
        reason TEXT,
        detail TEXT NOT NULL
    );
    CREATE TABLE outbox (
        seq INTEGER PRIMARY KEY REFERENCES events ON DELETE CASCADE
    );
    """,
    """
    CREATE TABLE calibrations (
        -- Never used twice, so that a running door can tell when it has been calibrated again.
        key INTEGER PRIMARY KEY AUTOINCREMENT,
        detector TEXT NOT NULL,
        embedder TEXT NOT NULL,
        content TEXT NOT NULL,
        UNIQUE (detector, embedder)
    );
    ALTER TABLE eigenfaces DROP COLUMN calibration;
    -- The SHA-256 of each training photo, separated by spaces.
    ALTER TABLE eigenfaces ADD COLUMN trained_on TEXT NOT NULL DEFAULT '';
    """,
    """
    -- By the door's wall clock, with no zone.
    ALTER TABLE people ADD COLUMN valid_from TEXT;
    ALTER TABLE people ADD COLUMN valid_until TEXT;
    ALTER TABLE people ADD COLUMN long_unlock INTEGER NOT NULL DEFAULT 0;

    CREATE TABLE access_groups (
        key INTEGER PRIMARY KEY AUTOINCREMENT,
        name TEXT NOT NULL,
        folded_name TEXT NOT NULL UNIQUE,
        -- Their IDs, separated by spaces. None stands for all.
        doors TEXT NOT NULL,
        hours TEXT NOT NULL
    );
    CREATE TABLE memberships (
        person INTEGER NOT NULL REFERENCES people,
        access_group INTEGER NOT NULL REFERENCES access_groups,
        PRIMARY KEY (person, access_group)
    ) WITHOUT ROWID;
    INSERT INTO access_groups VALUES (1, 'default', 'default', '', 'always');
    INSERT INTO memberships SELECT key, 1 FROM people;

    CREATE TABLE credentials (
        person INTEGER NOT NULL REFERENCES people,
        kind TEXT NOT NULL,
        -- HMAC-SHA256 with the key in secret.key.
        digest TEXT NOT NULL UNIQUE,
        PRIMARY KEY (person, kind)
    ) WITHOUT ROWID;

    CREATE TABLE door_state (
        name TEXT PRIMARY KEY,
        content TEXT NOT NULL
    );
    """,
    """
    ALTER TABLE events ADD COLUMN link BLOB;
    CREATE TABLE log_ends (
        name TEXT PRIMARY KEY,
        seq INTEGER NOT NULL,
        mark BLOB NOT NULL
    );
    CREATE INDEX events_by_type ON events (type);
    CREATE INDEX events_by_door ON events (door COLLATE NOCASE, type);
    CREATE INDEX events_by_person ON events (person, type) WHERE person IS NOT NULL;
    -- Where each hour's events lie. The log is not in order of time, since clocks go wrong.
    CREATE TABLE log_hours (
        hour TEXT PRIMARY KEY,
        first INTEGER NOT NULL,
        last INTEGER NOT NULL
    ) WITHOUT ROWID;
    INSERT INTO log_hours SELECT substr(time, 1, 13), min(seq), max(seq) FROM events GROUP BY 1;
    CREATE TRIGGER note_the_hour AFTER INSERT ON events BEGIN
        INSERT INTO log_hours VALUES (substr(NEW.time, 1, 13), NEW.seq, NEW.seq)
        ON CONFLICT (hour) DO UPDATE SET last = NEW.seq;
    END;

    ALTER TABLE people ADD COLUMN seal BLOB;
    -- The UTC day of their last entry or change of rights. Null until a trusted clock gives one.
    ALTER TABLE people ADD COLUMN active_on TEXT;
    -- What the last import said of them, as JSON, so that the next applies only what is new.
    ALTER TABLE people ADD COLUMN imported TEXT NOT NULL DEFAULT '{}';

    ALTER TABLE consents ADD COLUMN notice TEXT;
    ALTER TABLE consents ADD COLUMN ended TEXT;
    ALTER TABLE consents ADD COLUMN ended_for TEXT;
    CREATE INDEX consents_by_person ON consents (person);
    CREATE INDEX faces_by_consent ON faces (consent);

    CREATE TABLE void_cards (
        person INTEGER NOT NULL REFERENCES people,
        digest TEXT NOT NULL,
        PRIMARY KEY (digest, person)
    ) WITHOUT ROWID;
    CREATE TABLE erasures (
        id_digest TEXT NOT NULL,
        receipt TEXT NOT NULL,
        PRIMARY KEY (id_digest, receipt)
    ) WITHOUT ROWID;
    """,
    """
    -- Operators sign in to the dashboard with a password; a token is an account for a program.
    CREATE TABLE accounts (
        key INTEGER PRIMARY KEY AUTOINCREMENT,
        kind TEXT NOT NULL,
        name TEXT NOT NULL,
        folded_name TEXT NOT NULL UNIQUE,
        role TEXT NOT NULL,
        -- Argon2id of a password, or HMAC-SHA256 of a token.
        digest TEXT NOT NULL UNIQUE
    );
    CREATE TABLE sessions (
        id TEXT PRIMARY KEY,
        account INTEGER REFERENCES accounts ON DELETE CASCADE,
        ends_s REAL NOT NULL
    );

    -- These two let the charts cost the same however long the log is.
    CREATE TABLE tallies (
        hour TEXT NOT NULL,
        type TEXT NOT NULL,
        reason TEXT NOT NULL,
        count INTEGER NOT NULL,
        PRIMARY KEY (hour, type, reason)
    ) WITHOUT ROWID;
    CREATE TABLE retries (
        seq INTEGER PRIMARY KEY REFERENCES events ON DELETE CASCADE,
        person INTEGER NOT NULL
    );
    -- Grants that came straight after a face that the door could not name.
    CREATE VIEW retried AS
    SELECT granted.seq, granted.person FROM events AS granted JOIN events AS denied
        ON denied.seq = (
            SELECT max(seq) FROM events WHERE type = 'access.denied' AND seq < granted.seq
        )
    WHERE granted.type = 'access.granted' AND granted.person IS NOT NULL
        AND denied.person IS NULL AND denied.door = granted.door
        AND denied.reason NOT IN ('lockdown', 'paused', 'look_alike', 'pin_required')
        AND denied.detail LIKE '%"credentials": "face"%'
        AND (julianday(granted.time) - julianday(denied.time)) * 86400 BETWEEN 0 AND 30
        AND NOT EXISTS (
            SELECT 1 FROM events WHERE type = 'access.granted'
                AND seq > denied.seq AND seq < granted.seq
        );
    INSERT INTO retries SELECT * FROM retried;
    INSERT INTO tallies SELECT substr(time, 1, 13), type, coalesce(reason, ''), count(*)
        FROM events WHERE type LIKE 'access.%' GROUP BY 1, 2, 3;
    CREATE TRIGGER tally AFTER INSERT ON events WHEN NEW.type LIKE 'access.%' BEGIN
        INSERT INTO retries SELECT * FROM retried WHERE seq = NEW.seq;
        INSERT INTO tallies VALUES (substr(NEW.time, 1, 13), NEW.type, coalesce(NEW.reason, ''), 1)
        ON CONFLICT DO UPDATE SET count = count + 1;
    END;
    """,
    """
    -- Names them between a hub and its doors, whose keys differ.
    ALTER TABLE people ADD COLUMN uid TEXT;
    UPDATE people SET uid = lower(hex(randomblob(12)));
    CREATE UNIQUE INDEX people_by_uid ON people (uid);
    -- The revision at which they last lost a right, a credential or a face.
    ALTER TABLE people ADD COLUMN loss INTEGER;
    CREATE INDEX people_by_loss ON people (loss) WHERE loss IS NOT NULL;
    -- At a paired door: the hub's revision of them.
    ALTER TABLE people ADD COLUMN version INTEGER;

    -- At a hub.
    CREATE TABLE doors (
        id TEXT PRIMARY KEY COLLATE NOCASE,
        username TEXT NOT NULL,
        -- These two are JSON, encrypted with the key in secret.key.
        invitation TEXT,
        keys TEXT,
        code_is_used INTEGER NOT NULL,
        standing TEXT NOT NULL
    );
    -- Each state of a hub's people that it has told a door of.
    CREATE TABLE marks (
        changes INTEGER PRIMARY KEY,
        tag TEXT NOT NULL
    );

    -- In a hub's log, other doors' events lie between the two.
    DROP VIEW retried;
    CREATE VIEW retried AS
    SELECT granted.seq, granted.person FROM events AS granted JOIN events AS denied
        ON denied.seq = (
            SELECT max(seq) FROM events WHERE door = granted.door COLLATE NOCASE
                AND type = 'access.denied' AND seq < granted.seq
        )
    WHERE granted.type = 'access.granted' AND granted.person IS NOT NULL AND denied.person IS NULL
        AND denied.reason NOT IN ('lockdown', 'paused', 'look_alike', 'pin_required')
        AND denied.detail LIKE '%"credentials": "face"%'
        AND (julianday(granted.time) - julianday(denied.time)) * 86400 BETWEEN 0 AND 30
        AND NOT EXISTS (
            SELECT 1 FROM events WHERE door = granted.door COLLATE NOCASE
                AND type = 'access.granted' AND seq > denied.seq AND seq < granted.seq
        );
    """,
)


def chain_the_log(connection: sqlite3.Connection, secret: Secret) -> None:
    """The part of that step which needs the key. It also puts a log under a new key."""
    head = chain.End.after(secret, 0, b"")
    page = f"SELECT {chain.COLUMNS} FROM events WHERE seq > ? ORDER BY seq LIMIT 1000"
    while rows := connection.execute(page, [head.seq]).fetchall():
        for row in rows:
            link = head.link(secret, row)
            connection.execute("UPDATE events SET link = ? WHERE seq = ?", (link, row[0]))
            head = chain.End.after(secret, row[0], link)
    ends = [("start", 0, chain.start_mark(secret, 0, b"")), ("head", *head)]
    connection.executemany("INSERT OR REPLACE INTO log_ends VALUES (?, ?, ?)", ends)
    connection.create_function("seal", 2, secret.seal)
    connection.execute("UPDATE people SET seal = seal(key, id)")
