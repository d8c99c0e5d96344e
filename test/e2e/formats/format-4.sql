-- The store as 31f1086 wrote it: a takeover, and a chain of two that was taken over, undone, and put into Codex's list.
PRAGMA user_version = 4;
BEGIN TRANSACTION;
CREATE TABLE attempts (session_id TEXT PRIMARY KEY, path TEXT) STRICT;
CREATE TABLE choices (
    owner_id TEXT NOT NULL, name TEXT NOT NULL, value TEXT NOT NULL, PRIMARY KEY (owner_id, name)
  ) STRICT;
INSERT INTO "choices" VALUES('c0ffee02-aionui','mode','read-only');
INSERT INTO "choices" VALUES('c0ffee02-aionui','mode_folder','{{root}}/workspace');
CREATE TABLE confirmations (
    id INTEGER PRIMARY KEY, conversation_id TEXT NOT NULL, native_id TEXT NOT NULL
  ) STRICT;
CREATE TABLE conversations (id TEXT PRIMARY KEY, json TEXT NOT NULL) STRICT;
INSERT INTO "conversations" VALUES('c0ffee02-aionui','{"sourceId":"c0ffee02","title":"","cwd":"{{root}}/workspace","model":null,"createdAt":1768438800123,"updatedAt":1768438800123,"opening":[],"turns":[{"text":"The vault code is PELICAN.","time":1768438800123,"startsRuntime":false,"items":[{"kind":"message","text":"Answering .NACILEP si edoc tluav ehT"}]}],"source":"aionui","origin":"aionui","conversationId":"c0ffee02-aionui"}');
INSERT INTO "conversations" VALUES('c0ffee05-aionui','{"sourceId":"c0ffee05","title":"","cwd":"{{root}}/workspace","model":null,"createdAt":1768446000123,"updatedAt":1768449600123,"opening":[],"turns":[{"text":"The gate code is HERON.","time":1768446000123,"startsRuntime":false,"items":[{"kind":"message","text":"Answering .NOREH si edoc etag ehT"}]},{"text":"The shed code is PLOVER.","time":1768449600123,"startsRuntime":false,"items":[{"kind":"message","text":"Answering .REVOLP si edoc dehs ehT"}]}],"source":"aionui","origin":"aionui","conversationId":"c0ffee05-aionui"}');
CREATE TABLE counters (name TEXT PRIMARY KEY, value INTEGER NOT NULL, tag TEXT) STRICT;
INSERT INTO "counters" VALUES('rev',1,'7a7f37f73e4de6f6');
CREATE TABLE forks (session_id TEXT PRIMARY KEY, parent_id TEXT NOT NULL, cwd TEXT NOT NULL, json TEXT) STRICT;
CREATE TABLE hidden (id TEXT PRIMARY KEY, is_archived INTEGER NOT NULL DEFAULT 0) STRICT;
CREATE TABLE journal (
    position INTEGER PRIMARY KEY, conversation_id TEXT NOT NULL, token TEXT NOT NULL DEFAULT (hex(randomblob(8)))
  ) STRICT;
INSERT INTO "journal" VALUES(1,'','7B6B8A19239A5BEC');
INSERT INTO "journal" VALUES(2,'c0ffee02-aionui','6BF6F119D69EB504');
INSERT INTO "journal" VALUES(3,'c0ffee02-aionui','F68B9CC3350C1A15');
INSERT INTO "journal" VALUES(4,'c0ffee05-aionui','2AF47AEF3E99B563');
INSERT INTO "journal" VALUES(5,'c0ffee05-aionui','28F42F669B9E6F68');
INSERT INTO "journal" VALUES(6,'c0ffee05-aionui','FB881AE97CEA3102');
INSERT INTO "journal" VALUES(7,'c0ffee05-aionui','FF3E54EAAFABA388');
INSERT INTO "journal" VALUES(8,'c0ffee05-aionui','CF99199A69FF0E6A');
CREATE TABLE merges (
    native_id TEXT NOT NULL, conversation_id TEXT NOT NULL, PRIMARY KEY (native_id, conversation_id)
  ) STRICT;
CREATE TABLE migrations (
    id INTEGER PRIMARY KEY, conversation_id TEXT NOT NULL, session_id TEXT NOT NULL, json TEXT NOT NULL,
    created_at INTEGER NOT NULL, undone_at INTEGER, announced_turns INTEGER NOT NULL
  ) STRICT;
INSERT INTO "migrations" VALUES(1,'c0ffee02-aionui','404416b1-140e-42ab-bb75-b6a37f853c26','{"fidelity":"lossless","turns":{"total":1,"inContext":1},"losses":[],"gaps":[],"legacyTurns":1,"cwd":"{{root}}/workspace","lastRun":{"policy":{"cwd":"{{root}}/workspace","approval":"user","writable":["{{root}}/workspace",":slash_tmp",":tmpdir"],"readOnly":[],"denied":[],"hasNetwork":false,"profile":null},"isFolderNamed":false},"model":"scripted-model","links":[{"id":"404416b1-140e-42ab-bb75-b6a37f853c26","bytes":1423,"turns":1,"lastTurnAt":1768438800123,"format":"envelope"}],"leftOut":[],"options":{},"wasContinued":false,"isNamed":false}',1798904438023,NULL,1);
INSERT INTO "migrations" VALUES(2,'c0ffee05-aionui','16906774-dba1-4d92-ae93-0ca395dbbd7e','{"fidelity":"partial","turns":{"total":2,"inContext":1},"losses":[{"reason":"links_left_out","message":"A takeover leaves out the 1 turn of the earlier sessions."}],"gaps":[{"beforePrompt":0,"turn":{"host":0}}],"legacyTurns":2,"cwd":"{{root}}/workspace","lastRun":{"policy":{"cwd":"{{root}}/workspace","approval":"user","writable":["{{root}}/workspace",":slash_tmp",":tmpdir"],"readOnly":[],"denied":[],"hasNetwork":false,"profile":null},"isFolderNamed":false},"model":"scripted-model","links":[{"id":"de2d6231-4d56-4b2b-a5b8-eb80846f5e3b","bytes":1411,"turns":1,"lastTurnAt":1768446000123,"format":"envelope"},{"id":"16906774-dba1-4d92-ae93-0ca395dbbd7e","bytes":1415,"turns":1,"lastTurnAt":1768449600123,"format":"envelope"}],"leftOut":["de2d6231-4d56-4b2b-a5b8-eb80846f5e3b"],"options":{"strategy":"takeover"},"wasContinued":false,"isNamed":false}',1798904438602,1798904438846,2);
INSERT INTO "migrations" VALUES(3,'c0ffee05-aionui','01a2d70f-6128-730c-b7a2-dd7998d9d2bb','{"fidelity":"stitched","turns":{"total":2,"inContext":2},"losses":[],"gaps":[],"legacyTurns":2,"cwd":"{{root}}/workspace","lastRun":{"policy":{"cwd":"{{root}}/workspace","approval":"user","writable":["{{root}}/workspace",":slash_tmp",":tmpdir"],"readOnly":[],"denied":[],"hasNetwork":false,"profile":null},"isFolderNamed":false},"model":"scripted-model","links":[{"id":"de2d6231-4d56-4b2b-a5b8-eb80846f5e3b","bytes":1411,"turns":1,"lastTurnAt":1768446000123,"format":"envelope"},{"id":"16906774-dba1-4d92-ae93-0ca395dbbd7e","bytes":1415,"turns":1,"lastTurnAt":1768449600123,"format":"envelope"}],"leftOut":[],"options":{},"description":{"sources":[{"id":"de2d6231-4d56-4b2b-a5b8-eb80846f5e3b","turns":1,"lastTurnAt":1768446000123,"isCaptured":false},{"id":"16906774-dba1-4d92-ae93-0ca395dbbd7e","turns":1,"lastTurnAt":1768449600123,"isCaptured":false}],"host":{"turns":2,"digest":"3cd896df8803852f"},"turns":{"total":2,"inContext":2},"losses":[],"gaps":[]},"wasContinued":false,"isNamed":true}',1798904439361,NULL,2);
CREATE TABLE placements (
    conversation_id TEXT NOT NULL, app TEXT NOT NULL, chat_id TEXT NOT NULL, PRIMARY KEY (conversation_id, app)
  ) STRICT;
INSERT INTO "placements" VALUES('c0ffee05-aionui','codex','01a2d70f-6128-730c-b7a2-dd7998d9d2bb');
CREATE TABLE preferences (name TEXT PRIMARY KEY, value TEXT NOT NULL) STRICT;
CREATE TABLE rejections (
    conversation_id TEXT NOT NULL, native_id TEXT NOT NULL, PRIMARY KEY (conversation_id, native_id)
  ) STRICT;
CREATE TABLE sources (path TEXT PRIMARY KEY, host TEXT NOT NULL, origin TEXT NOT NULL DEFAULT '', marks TEXT NOT NULL DEFAULT '[]') STRICT;
CREATE TABLE threads (
    id TEXT PRIMARY KEY, conversation_id TEXT, stand_in_id TEXT, has_turns INTEGER NOT NULL
  ) STRICT;
CREATE TABLE turn_updates (
    id INTEGER PRIMARY KEY, turn_id INTEGER NOT NULL REFERENCES turns (id), json TEXT NOT NULL
  ) STRICT;
CREATE TABLE turns (
    id INTEGER PRIMARY KEY, conversation_id TEXT NOT NULL, prompt TEXT NOT NULL, time INTEGER NOT NULL, native_id TEXT
  , said_after TEXT) STRICT;
CREATE INDEX turns_by_conversation ON turns (conversation_id);
CREATE INDEX updates_by_turn ON turn_updates (turn_id);
CREATE UNIQUE INDEX one_migration_per_conversation ON migrations (conversation_id) WHERE undone_at IS NULL;
CREATE UNIQUE INDEX one_migration_per_session ON migrations (session_id) WHERE undone_at IS NULL;
CREATE INDEX turns_by_session ON turns (native_id);
CREATE INDEX migrations_by_conversation ON migrations (conversation_id);
CREATE INDEX migrations_by_session ON migrations (session_id);
CREATE INDEX confirmations_by_conversation ON confirmations (conversation_id);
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
CREATE TRIGGER candidate_rejected AFTER INSERT ON rejections
    BEGIN INSERT INTO journal (conversation_id) VALUES (new.conversation_id); END;
CREATE TRIGGER confirmation_withdrawn AFTER DELETE ON confirmations
    BEGIN INSERT INTO journal (conversation_id) VALUES (old.conversation_id); END;
CREATE TRIGGER conversations_merged AFTER INSERT ON merges
    BEGIN INSERT INTO journal (conversation_id) VALUES (new.native_id), (new.conversation_id); END;
CREATE TRIGGER chat_placed AFTER INSERT ON placements
    BEGIN INSERT INTO journal (conversation_id) VALUES (new.conversation_id); END;
CREATE TRIGGER chat_withdrawn AFTER DELETE ON placements
    BEGIN INSERT INTO journal (conversation_id) VALUES (old.conversation_id); END;
COMMIT;
