-- The store as codex-bridge 0.1.0 (b4320d9) wrote it. Words in double braces stand for what a test makes anew.
PRAGMA user_version = 1;
CREATE TABLE counters (name TEXT PRIMARY KEY, value INTEGER NOT NULL, tag TEXT) STRICT;
INSERT INTO counters VALUES ('rev', 7, 'b1b96c40c312f87a');
INSERT INTO counters VALUES ('conversations', 3, '0.2923794530009649');
CREATE TABLE sources (path TEXT PRIMARY KEY, kind TEXT NOT NULL) STRICT;
INSERT INTO sources VALUES ('{{root}}/chats.json', 'neutral');
INSERT INTO sources VALUES ('{{root}}/elsewhere', 'aionui-folder');
CREATE TABLE conversations (id TEXT PRIMARY KEY, json TEXT NOT NULL) STRICT;
INSERT INTO conversations VALUES ('c0ffee02-aionui', '{"conversationId":"c0ffee02-aionui","source":"aionui","sourceId":"c0ffee02","origin":"aionui","title":"","cwd":"{{root}}/workspace","model":null,"createdAt":1768438800123,"updatedAt":1768438800123,"opening":[],"turns":[{"text":"The vault code is PELICAN.","time":1768438800123,"startsRuntime":false,"items":[{"kind":"message","text":"Answering .NACILEP si edoc tluav ehT"}]}]}');
INSERT INTO conversations VALUES ('3a632b814015-import', '{"conversationId":"3a632b814015-import","source":"import","sourceId":"kept","origin":"acp","title":"","cwd":"{{root}}/workspace","model":null,"createdAt":null,"updatedAt":1798741058624,"opening":[],"turns":[{"text":"Where is the kept template?","time":null,"startsRuntime":false,"items":[{"kind":"message","text":"In the billing folder."}]}]}');
INSERT INTO conversations VALUES ('2d8ede59bb8c-import', '{"conversationId":"2d8ede59bb8c-import","source":"import","sourceId":"hidden","origin":"acp","title":"","cwd":"{{root}}/workspace","model":null,"createdAt":null,"updatedAt":1798741058624,"opening":[],"turns":[{"text":"Where is the hidden template?","time":null,"startsRuntime":false,"items":[{"kind":"message","text":"In the billing folder."}]}]}');
CREATE TABLE confirmations (
    id INTEGER PRIMARY KEY, conversation_id TEXT NOT NULL, native_id TEXT NOT NULL
  ) STRICT;
CREATE TABLE turns (
    id INTEGER PRIMARY KEY, conversation_id TEXT NOT NULL, prompt TEXT NOT NULL, time INTEGER NOT NULL, native_id TEXT
  ) STRICT;
INSERT INTO turns VALUES (1, '3a632b814015-import', 'A legacy turn', 1798741058759, '01a2cd52-64cd-7101-aaac-dcc23641ff20');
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
INSERT INTO migrations VALUES (1, 'c0ffee02-aionui', '{{native}}', '{"fidelity":"lossless","turns":{"total":1,"inContext":1},"cwd":"{{root}}/workspace","mode":"workspace-write","model":"scripted-model","nativeTurns":1,"links":[{"id":"{{native}}","bytes":1423,"turns":1,"format":"envelope"}]}', 1798741058383, NULL, 1);
CREATE UNIQUE INDEX one_migration_per_conversation ON migrations (conversation_id) WHERE undone_at IS NULL;
CREATE UNIQUE INDEX one_migration_per_session ON migrations (session_id) WHERE undone_at IS NULL;
CREATE TABLE attempts (session_id TEXT PRIMARY KEY, path TEXT, turns INTEGER NOT NULL) STRICT;
CREATE TABLE threads (
    id TEXT PRIMARY KEY, conversation_id TEXT, stand_in_id TEXT, has_turns INTEGER NOT NULL
  ) STRICT;
INSERT INTO threads VALUES ('{{bound}}', 'c0ffee02-aionui', NULL, 0);
CREATE TABLE forks (session_id TEXT PRIMARY KEY, conversation_id TEXT NOT NULL, cwd TEXT NOT NULL) STRICT;
INSERT INTO forks VALUES ('{{fork}}', 'c0ffee02-aionui', '{{root}}/workspace');
CREATE TABLE choices (
    owner_id TEXT NOT NULL, name TEXT NOT NULL, value TEXT NOT NULL, PRIMARY KEY (owner_id, name)
  ) STRICT;
INSERT INTO choices VALUES ('c0ffee02-aionui', 'title', 'Vault');
INSERT INTO choices VALUES ('{{fork}}', 'model', 'scripted-model');
INSERT INTO choices VALUES ('{{fork}}', 'mode', 'read-only');
INSERT INTO choices VALUES ('{{fork}}', 'title', 'Vault');
INSERT INTO choices VALUES ('c0ffee02-aionui', 'mode', 'agent');
INSERT INTO choices VALUES ('3a632b814015-import', 'reasoning_effort', 'default');
CREATE TABLE hidden (id TEXT PRIMARY KEY) STRICT;
INSERT INTO hidden VALUES ('2d8ede59bb8c-import');
