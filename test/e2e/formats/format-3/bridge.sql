-- The store as e52dba6 left it. The word in double braces stands for a test's folder.
PRAGMA user_version = 3;
CREATE TABLE counters (name TEXT PRIMARY KEY, value INTEGER NOT NULL, tag TEXT) STRICT;
INSERT INTO counters VALUES ('rev', 2, 'da7747d9a13cdb9f');
CREATE TABLE sources (path TEXT PRIMARY KEY, host TEXT NOT NULL, origin TEXT NOT NULL DEFAULT '', marks TEXT NOT NULL DEFAULT '[]') STRICT;
CREATE TABLE conversations (id TEXT PRIMARY KEY, json TEXT NOT NULL) STRICT;
INSERT INTO conversations VALUES ('c0ffee07-aionui', '{"sourceId":"c0ffee07","title":"Shed","cwd":"{{root}}/workspace","model":null,"createdAt":1768456800123,"updatedAt":1768456800123,"opening":[],"turns":[{"text":"The shed code is PLOVER.","time":1768456800123,"startsRuntime":false,"items":[{"kind":"message","text":"Answering .REVOLP si edoc dehs ehT"}]}],"source":"aionui","origin":"aionui","conversationId":"c0ffee07-aionui"}');
INSERT INTO conversations VALUES ('c0ffee05-aionui', '{"sourceId":"c0ffee05","title":"Gate","cwd":"{{root}}/workspace","model":null,"createdAt":1768446000123,"updatedAt":1768449600123,"opening":[],"turns":[{"text":"The alarm code is HERON.","time":1768446000123,"startsRuntime":false,"items":[{"kind":"message","text":"Answering .NOREH si edoc mrala ehT"}]},{"text":"The gate code is OSPREY.","time":1768449600123,"startsRuntime":false,"items":[{"kind":"message","text":"Answering .YERPSO si edoc etag ehT"}]}],"source":"aionui","origin":"aionui","conversationId":"c0ffee05-aionui"}');
INSERT INTO conversations VALUES ('c0ffee02-aionui', '{"sourceId":"c0ffee02","title":"Vault","cwd":"{{root}}/workspace","model":null,"createdAt":1768438800123,"updatedAt":1768438800123,"opening":[],"turns":[{"text":"The vault code is PELICAN.","time":1768438800123,"startsRuntime":false,"items":[{"kind":"message","text":"Answering .NACILEP si edoc tluav ehT"}]}],"source":"aionui","origin":"aionui","conversationId":"c0ffee02-aionui"}');
CREATE TABLE confirmations (
    id INTEGER PRIMARY KEY, conversation_id TEXT NOT NULL, native_id TEXT NOT NULL
  ) STRICT;
CREATE TABLE turns (
    id INTEGER PRIMARY KEY, conversation_id TEXT NOT NULL, prompt TEXT NOT NULL, time INTEGER NOT NULL, native_id TEXT
  , said_after TEXT) STRICT;
CREATE INDEX turns_by_conversation ON turns (conversation_id);
CREATE TABLE turn_updates (
    id INTEGER PRIMARY KEY, turn_id INTEGER NOT NULL REFERENCES turns (id), json TEXT NOT NULL
  ) STRICT;
CREATE INDEX updates_by_turn ON turn_updates (turn_id);
CREATE TABLE migrations (
    id INTEGER PRIMARY KEY, conversation_id TEXT NOT NULL, session_id TEXT NOT NULL, json TEXT NOT NULL,
    created_at INTEGER NOT NULL, undone_at INTEGER, announced_turns INTEGER NOT NULL
  ) STRICT;
INSERT INTO migrations VALUES (1, 'c0ffee07-aionui', '881b3d7d-ce2d-464e-920c-c156129a2db7', '{"fidelity":"lossless","turns":{"total":1,"inContext":1},"losses":[],"gaps":[],"legacyTurns":1,"cwd":"{{root}}/workspace","lastRun":{"policy":{"cwd":"{{root}}/workspace","approval":"user","writable":[],"readOnly":[],"denied":[],"hasNetwork":false,"profile":null},"isFolderNamed":false},"model":"scripted-model","links":[{"id":"881b3d7d-ce2d-464e-920c-c156129a2db7","bytes":1409,"turns":1,"format":"envelope"}],"options":{},"wasContinued":false,"isNamed":false,"delivery":{"host":"aionui","store":"{{root}}/home/.config/AionUi/aionui/aionui.db","chatId":"fad9ac73","isWritten":true}}', 1798781281855, 1798781283761, 1);
INSERT INTO migrations VALUES (2, 'c0ffee05-aionui', '01a2cfb8-269f-74c6-98ec-7baa2670a094', '{"fidelity":"stitched","turns":{"total":2,"inContext":2},"losses":[],"gaps":[],"legacyTurns":2,"cwd":"{{root}}/workspace","lastRun":{"policy":{"cwd":"{{root}}/workspace","approval":"user","writable":["{{root}}/workspace",":slash_tmp",":tmpdir"],"readOnly":[],"denied":[],"hasNetwork":false,"profile":null},"isFolderNamed":false},"model":"scripted-model","links":[{"id":"1b239c64-1002-412a-aa48-5cdd65e2646d","bytes":1415,"turns":1,"format":"envelope"},{"id":"c25e3930-789b-4336-ba31-cdb82223f76a","bytes":1415,"turns":1,"format":"envelope"}],"options":{},"description":{"sources":[{"id":"1b239c64-1002-412a-aa48-5cdd65e2646d","turns":1,"isCaptured":false},{"id":"c25e3930-789b-4336-ba31-cdb82223f76a","turns":1,"isCaptured":false}],"host":{"turns":2,"digest":"dd336283d2ccf62a"},"turns":{"total":2,"inContext":2},"losses":[],"gaps":[]},"wasContinued":true,"isNamed":true,"delivery":{"host":"aionui","store":"{{root}}/home/.config/AionUi/aionui/aionui.db","chatId":"53af07c6","isWritten":true}}', 1798781282011, NULL, 2);
INSERT INTO migrations VALUES (3, 'c0ffee02-aionui', 'a4c6af1f-adfd-423f-9a79-d4fa423e64ec', '{"fidelity":"lossless","turns":{"total":1,"inContext":1},"losses":[],"gaps":[],"legacyTurns":1,"cwd":"{{root}}/workspace","lastRun":{"policy":{"cwd":"{{root}}/workspace","approval":"user","writable":["{{root}}/workspace",":slash_tmp",":tmpdir"],"readOnly":[],"denied":[],"hasNetwork":false,"profile":null},"isFolderNamed":false},"model":"scripted-model","links":[{"id":"a4c6af1f-adfd-423f-9a79-d4fa423e64ec","bytes":1423,"turns":1,"format":"envelope"}],"options":{},"wasContinued":false,"isNamed":false,"delivery":{"host":"aionui","store":"{{root}}/home/.config/AionUi/aionui/aionui.db","chatId":"b2edd674","isWritten":true}}', 1798781282104, NULL, 1);
INSERT INTO migrations VALUES (4, 'c0ffee07-aionui', '01a2cfb8-2bb1-7782-becb-6fffc4a6eded', '{"fidelity":"stitched","turns":{"total":1,"inContext":1},"losses":[],"gaps":[],"legacyTurns":1,"cwd":"{{root}}/workspace","lastRun":{"policy":{"cwd":"{{root}}/workspace","approval":"user","writable":[],"readOnly":[],"denied":[],"hasNetwork":false,"profile":null},"isFolderNamed":false},"model":"scripted-model","links":[{"id":"881b3d7d-ce2d-464e-920c-c156129a2db7","bytes":1409,"turns":1,"format":"envelope"}],"options":{"acceptLoss":false},"description":{"sources":[{"id":"881b3d7d-ce2d-464e-920c-c156129a2db7","turns":1,"isCaptured":false}],"host":{"turns":1,"digest":"7d342d30061aedd1"},"turns":{"total":1,"inContext":1},"losses":[],"gaps":[]},"delivery":{"host":"aionui","store":"{{root}}/home/.config/AionUi/aionui/aionui.db","chatId":"fad9ac73","isWritten":true},"wasContinued":false,"isNamed":true}', 1798781283761, NULL, 1);
CREATE UNIQUE INDEX one_migration_per_conversation ON migrations (conversation_id) WHERE undone_at IS NULL;
CREATE UNIQUE INDEX one_migration_per_session ON migrations (session_id) WHERE undone_at IS NULL;
CREATE TABLE attempts (session_id TEXT PRIMARY KEY, path TEXT) STRICT;
CREATE TABLE threads (
    id TEXT PRIMARY KEY, conversation_id TEXT, stand_in_id TEXT, has_turns INTEGER NOT NULL
  ) STRICT;
CREATE TABLE forks (session_id TEXT PRIMARY KEY, parent_id TEXT NOT NULL, cwd TEXT NOT NULL, json TEXT) STRICT;
CREATE TABLE choices (
    owner_id TEXT NOT NULL, name TEXT NOT NULL, value TEXT NOT NULL, PRIMARY KEY (owner_id, name)
  ) STRICT;
CREATE TABLE hidden (id TEXT PRIMARY KEY, is_archived INTEGER NOT NULL DEFAULT 0) STRICT;
CREATE INDEX turns_by_session ON turns (native_id);
CREATE INDEX migrations_by_conversation ON migrations (conversation_id);
CREATE INDEX migrations_by_session ON migrations (session_id);
CREATE INDEX confirmations_by_conversation ON confirmations (conversation_id);
CREATE TABLE journal (
    position INTEGER PRIMARY KEY, conversation_id TEXT NOT NULL, token TEXT NOT NULL DEFAULT (hex(randomblob(8)))
  ) STRICT;
INSERT INTO journal VALUES (1, '', '2C36C26CCED91D2E');
INSERT INTO journal VALUES (2, 'c0ffee07-aionui', '69F4A2A287EFD188');
INSERT INTO journal VALUES (3, 'c0ffee07-aionui', '0DC7AB1C19F9EFB7');
INSERT INTO journal VALUES (4, 'c0ffee05-aionui', 'BBC099A8AAA2FF1D');
INSERT INTO journal VALUES (5, 'c0ffee05-aionui', '254B186618936795');
INSERT INTO journal VALUES (6, 'c0ffee02-aionui', 'C262FAD6D169EBEA');
INSERT INTO journal VALUES (7, 'c0ffee02-aionui', '4EC0CD197FDB46CE');
INSERT INTO journal VALUES (8, 'c0ffee07-aionui', '5FE7A005C16BEB9F');
INSERT INTO journal VALUES (9, 'c0ffee05-aionui', 'CAC1609A067B8960');
INSERT INTO journal VALUES (10, 'c0ffee02-aionui', '2B5717FAB0F0C140');
INSERT INTO journal VALUES (11, 'c0ffee07-aionui', '0908ECFC14839EE8');
INSERT INTO journal VALUES (12, 'c0ffee05-aionui', 'E98F23FC83CAE0B5');
INSERT INTO journal VALUES (13, 'c0ffee02-aionui', '584439881EE9F242');
INSERT INTO journal VALUES (14, 'c0ffee07-aionui', '0E874E0D97C667EB');
INSERT INTO journal VALUES (15, 'c0ffee07-aionui', '3D3511FE265E6980');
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
