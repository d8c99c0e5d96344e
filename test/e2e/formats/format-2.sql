-- The store as 2d0f689 wrote it. Words in double braces stand for what a test makes anew.
PRAGMA user_version = 2;
CREATE TABLE counters (name TEXT PRIMARY KEY, value INTEGER NOT NULL, tag TEXT) STRICT;
CREATE TABLE sources (path TEXT PRIMARY KEY, host TEXT NOT NULL, origin TEXT NOT NULL DEFAULT '', marks TEXT NOT NULL DEFAULT '[]') STRICT;
CREATE TABLE conversations (id TEXT PRIMARY KEY, json TEXT NOT NULL) STRICT;
INSERT INTO conversations VALUES ('c0ffee03-aionui', '{"sourceId":"c0ffee03","title":"","cwd":"{{root}}/workspace","model":null,"createdAt":1768438800123,"updatedAt":1768442400123,"opening":[],"turns":[{"text":"The vault code is PELICAN.","time":1768438800123,"startsRuntime":false,"items":[{"kind":"message","text":"Answering .NACILEP si edoc tluav ehT"}]},{"text":"The alarm code is HERON.","time":1768442400123,"startsRuntime":false,"items":[{"kind":"message","text":"Answering .NOREH si edoc mrala ehT"}]}],"source":"aionui","origin":"aionui","conversationId":"c0ffee03-aionui"}');
CREATE TABLE confirmations (
    id INTEGER PRIMARY KEY, conversation_id TEXT NOT NULL, native_id TEXT NOT NULL
  ) STRICT;
CREATE TABLE turns (
    id INTEGER PRIMARY KEY, conversation_id TEXT NOT NULL, prompt TEXT NOT NULL, time INTEGER NOT NULL, native_id TEXT
  ) STRICT;
INSERT INTO turns VALUES (1, 'c0ffee03-aionui', 'A legacy turn', 1798750848804, '01a2cde7-c73f-7a72-8933-4cff75bfa5ab');
CREATE INDEX turns_by_conversation ON turns (conversation_id);
CREATE TABLE turn_updates (
    id INTEGER PRIMARY KEY, turn_id INTEGER NOT NULL REFERENCES turns (id), json TEXT NOT NULL
  ) STRICT;
INSERT INTO turn_updates VALUES (1, 1, '{"sessionUpdate":"agent_message_chunk","content":{"type":"text","text":"Answering nrut ycagel A"}}');
CREATE INDEX updates_by_turn ON turn_updates (turn_id);
CREATE TABLE migrations (
    id INTEGER PRIMARY KEY, conversation_id TEXT NOT NULL, session_id TEXT NOT NULL, json TEXT NOT NULL,
    created_at INTEGER NOT NULL, undone_at INTEGER, announced_turns INTEGER NOT NULL
  ) STRICT;
INSERT INTO migrations VALUES (1, 'c0ffee03-aionui', '{{stitch}}', '{"fidelity":"partial","turns":{"total":2,"inContext":2},"cwd":"{{root}}/workspace","lastRun":{"policy":{"cwd":"{{root}}/workspace","approval":"user","writable":["{{root}}/workspace",":slash_tmp",":tmpdir"],"readOnly":[],"denied":[],"hasNetwork":false,"profile":null},"isFolderNamed":false},"model":"scripted-model","nativeTurns":2,"links":[{"id":"{{first}}","bytes":1423,"turns":1,"format":"envelope"},{"id":"{{second}}","bytes":1415,"turns":1,"format":"envelope"}]}', 1798750848222, NULL, 2);
CREATE UNIQUE INDEX one_migration_per_conversation ON migrations (conversation_id) WHERE undone_at IS NULL;
CREATE UNIQUE INDEX one_migration_per_session ON migrations (session_id) WHERE undone_at IS NULL;
CREATE TABLE attempts (session_id TEXT PRIMARY KEY, path TEXT, turns INTEGER NOT NULL) STRICT;
CREATE TABLE threads (
    id TEXT PRIMARY KEY, conversation_id TEXT, stand_in_id TEXT, has_turns INTEGER NOT NULL
  ) STRICT;
CREATE TABLE forks (session_id TEXT PRIMARY KEY, parent_id TEXT NOT NULL, cwd TEXT NOT NULL, json TEXT) STRICT;
CREATE TABLE choices (
    owner_id TEXT NOT NULL, name TEXT NOT NULL, value TEXT NOT NULL, PRIMARY KEY (owner_id, name)
  ) STRICT;
INSERT INTO choices VALUES ('c0ffee03-aionui', 'title', 'Vault');
CREATE TABLE hidden (id TEXT PRIMARY KEY, is_archived INTEGER NOT NULL DEFAULT 0) STRICT;
CREATE INDEX turns_by_session ON turns (native_id);
CREATE INDEX migrations_by_conversation ON migrations (conversation_id);
CREATE INDEX migrations_by_session ON migrations (session_id);
CREATE INDEX confirmations_by_conversation ON confirmations (conversation_id);
CREATE TABLE journal (
    position INTEGER PRIMARY KEY, conversation_id TEXT NOT NULL, token TEXT NOT NULL DEFAULT (hex(randomblob(8)))
  ) STRICT;
INSERT INTO journal VALUES (1, '', '1CBBEB321B08AA9D');
INSERT INTO journal VALUES (2, 'c0ffee03-aionui', 'E74805F72026BA9F');
INSERT INTO journal VALUES (3, 'c0ffee03-aionui', '6C4EA03ED75A302F');
INSERT INTO journal VALUES (4, 'c0ffee03-aionui', '30F5DDACC29B9B7E');
INSERT INTO journal VALUES (5, 'c0ffee03-aionui', 'F54DBA208FEB0C6E');
INSERT INTO journal VALUES (6, 'c0ffee03-aionui', 'E32C9AE09540A3C2');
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
