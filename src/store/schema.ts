import { upgradeOldRecords } from "./old-records.ts";
import type { Statements } from "./sqlite.ts";

/**
 * Step N, which is SQL or a function, takes a store from format N to N + 1. A released step is never edited: add
 * another.
 */
export const SCHEMA_STEPS: readonly (string | ((sql: Statements) => void))[] = [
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

  ALTER TABLE sources RENAME COLUMN kind TO host;
  ALTER TABLE sources ADD COLUMN origin TEXT NOT NULL DEFAULT '';
  ALTER TABLE sources ADD COLUMN marks TEXT NOT NULL DEFAULT '[]';
  UPDATE sources SET origin = path, host = iif(host = 'neutral', 'import', substr(host, 1, instr(host, '-') - 1));

  CREATE INDEX turns_by_session ON turns (native_id);
  CREATE INDEX migrations_by_conversation ON migrations (conversation_id);
  CREATE INDEX migrations_by_session ON migrations (session_id);
  CREATE INDEX confirmations_by_conversation ON confirmations (conversation_id);

  DELETE FROM counters WHERE name = 'conversations';
  CREATE TABLE journal (
    position INTEGER PRIMARY KEY, conversation_id TEXT NOT NULL, token TEXT NOT NULL DEFAULT (hex(randomblob(8)))
  ) STRICT;
  INSERT INTO journal (conversation_id) VALUES ('');
  CREATE TRIGGER conversation_kept AFTER INSERT ON conversations
    BEGIN INSERT INTO journal (conversation_id) VALUES (new.id); END;
  CREATE TRIGGER candidate_confirmed AFTER INSERT ON confirmations
    BEGIN INSERT INTO journal (conversation_id) VALUES (new.conversation_id); END;
  CREATE TRIGGER turn_added AFTER INSERT ON turns
    BEGIN INSERT INTO journal (conversation_id) VALUES (new.conversation_id); END;
  CREATE TRIGGER id_captured AFTER UPDATE ON turns
    BEGIN INSERT INTO journal (conversation_id) VALUES (new.conversation_id); END;
  CREATE TRIGGER migration_recorded AFTER INSERT ON migrations
    BEGIN INSERT INTO journal (conversation_id) VALUES (new.conversation_id); END;
  CREATE TRIGGER migration_undone AFTER UPDATE OF undone_at ON migrations
    BEGIN INSERT INTO journal (conversation_id) VALUES (new.conversation_id); END;
  CREATE TRIGGER title_chosen AFTER INSERT ON choices WHEN new.name = 'title'
    BEGIN INSERT INTO journal (conversation_id) VALUES (new.owner_id); END;
  `,
  `
  ALTER TABLE turns ADD COLUMN said_after TEXT;
  ALTER TABLE attempts DROP COLUMN turns;

  CREATE TABLE rejections (
    conversation_id TEXT NOT NULL, native_id TEXT NOT NULL, PRIMARY KEY (conversation_id, native_id)
  ) STRICT;
  CREATE TRIGGER candidate_rejected AFTER INSERT ON rejections
    BEGIN INSERT INTO journal (conversation_id) VALUES (new.conversation_id); END;
  CREATE TRIGGER confirmation_withdrawn AFTER DELETE ON confirmations
    BEGIN INSERT INTO journal (conversation_id) VALUES (old.conversation_id); END;

  CREATE TRIGGER chat_delivered AFTER UPDATE OF json ON migrations WHEN new.json ->> 'delivery' IS NOT old.json ->> 'delivery'
    BEGIN INSERT INTO journal (conversation_id) VALUES (new.conversation_id); END;

  CREATE TABLE merges (
    native_id TEXT NOT NULL, conversation_id TEXT NOT NULL, PRIMARY KEY (native_id, conversation_id)
  ) STRICT;
  CREATE TRIGGER conversations_merged AFTER INSERT ON merges
    BEGIN INSERT INTO journal (conversation_id) VALUES (new.native_id), (new.conversation_id); END;

  CREATE TABLE preferences (name TEXT PRIMARY KEY, value TEXT NOT NULL) STRICT;
  `,
  `
  CREATE TABLE placements (
    conversation_id TEXT NOT NULL, app TEXT NOT NULL, chat_id TEXT NOT NULL, PRIMARY KEY (conversation_id, app)
  ) STRICT;
  INSERT INTO placements
    SELECT conversation_id, json ->> '$.delivery.host', json ->> '$.delivery.chatId' FROM migrations
    WHERE undone_at IS NULL AND json ->> '$.delivery.isWritten';
  -- A copy for Codex's list was not recorded as one. It is any that was not the first session of a host's chat.
  INSERT INTO placements
    SELECT conversation_id, 'codex', session_id FROM migrations AS own
    WHERE undone_at IS NULL AND json ->> '$.description' IS NOT NULL AND (json ->> '$.delivery' IS NULL OR EXISTS (
      SELECT 1 FROM migrations WHERE conversation_id = own.conversation_id AND session_id <> own.session_id
        AND json ->> '$.delivery.chatId' = own.json ->> '$.delivery.chatId'
    ));
  DROP TRIGGER chat_delivered;
  UPDATE migrations SET json = json_remove(json, '$.delivery');

  CREATE TRIGGER chat_placed AFTER INSERT ON placements
    BEGIN INSERT INTO journal (conversation_id) VALUES (new.conversation_id); END;
  CREATE TRIGGER chat_withdrawn AFTER DELETE ON placements
    BEGIN INSERT INTO journal (conversation_id) VALUES (old.conversation_id); END;
  `,
  upgradeOldRecords,
];
