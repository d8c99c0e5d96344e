/** Step N takes a store from version N to N + 1. A released step is never edited: add another. */
export const SCHEMA_STEPS: readonly string[] = [
  `
  CREATE TABLE counters (name TEXT PRIMARY KEY, value INTEGER NOT NULL, tag TEXT) STRICT;
  CREATE TABLE sources (path TEXT PRIMARY KEY, kind TEXT NOT NULL) STRICT;
  CREATE TABLE conversations (id TEXT PRIMARY KEY, json TEXT NOT NULL) STRICT;
  CREATE TABLE confirmations (
    id INTEGER PRIMARY KEY, conversation_id TEXT NOT NULL, native_id TEXT NOT NULL
  ) STRICT;
  CREATE TABLE turns (
    id INTEGER PRIMARY KEY, conversation_id TEXT NOT NULL, prompt TEXT NOT NULL, time INTEGER NOT NULL, native_id TEXT
  ) STRICT;
  CREATE INDEX turns_by_conversation ON turns (conversation_id);
  CREATE TABLE turn_updates (
    id INTEGER PRIMARY KEY, turn_id INTEGER NOT NULL REFERENCES turns (id), json TEXT NOT NULL
  ) STRICT;
  CREATE INDEX updates_by_turn ON turn_updates (turn_id);
  CREATE TABLE migrations (
    id INTEGER PRIMARY KEY, conversation_id TEXT NOT NULL, session_id TEXT NOT NULL, json TEXT NOT NULL,
    created_at INTEGER NOT NULL, undone_at INTEGER, announced_turns INTEGER NOT NULL
  ) STRICT;
  CREATE UNIQUE INDEX one_migration_per_conversation ON migrations (conversation_id) WHERE undone_at IS NULL;
  CREATE UNIQUE INDEX one_migration_per_session ON migrations (session_id) WHERE undone_at IS NULL;
  CREATE TABLE attempts (session_id TEXT PRIMARY KEY, path TEXT, turns INTEGER NOT NULL) STRICT;
  CREATE TABLE threads (
    id TEXT PRIMARY KEY, conversation_id TEXT, stand_in_id TEXT, has_turns INTEGER NOT NULL
  ) STRICT;
  CREATE TABLE forks (session_id TEXT PRIMARY KEY, conversation_id TEXT NOT NULL, cwd TEXT NOT NULL) STRICT;
  CREATE TABLE choices (
    owner_id TEXT NOT NULL, name TEXT NOT NULL, value TEXT NOT NULL, PRIMARY KEY (owner_id, name)
  ) STRICT;
  CREATE TABLE hidden (id TEXT PRIMARY KEY) STRICT;
  `,
  `
  ALTER TABLE forks RENAME COLUMN conversation_id TO parent_id;
  ALTER TABLE forks ADD COLUMN json TEXT;
  ALTER TABLE hidden ADD COLUMN is_archived INTEGER NOT NULL DEFAULT 0;
  DELETE FROM choices WHERE name IN ('model', 'reasoning_effort') AND value = 'default';
  `,
];
