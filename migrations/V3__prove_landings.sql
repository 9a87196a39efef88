PRAGMA user_version = 3;

-- Whether the team's own copy of the default branch holds the file or has held it, and not only a
-- local copy or a fork's. The next look at the branches sets it for the files that are known already.
ALTER TABLE landed_files ADD COLUMN teams INTEGER NOT NULL DEFAULT 0;

DROP INDEX events_written;
CREATE INDEX events_unlanded ON events (id, stage) WHERE stage IN ('written', 'committed');

-- The commits that were checked out when backups were made. They tell a backup of this repository
-- from one of another that once lay in the same folder. Local.
CREATE TABLE backup_commits (id TEXT PRIMARY KEY) STRICT, WITHOUT ROWID;
