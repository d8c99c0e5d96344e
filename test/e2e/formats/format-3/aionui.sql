-- AionUi's database as e52dba6 left it. The word in double braces stands for a test's folder.
PRAGMA user_version = 0;
CREATE TABLE users (id TEXT PRIMARY KEY);
INSERT INTO users VALUES ('mei');
CREATE TABLE conversations (
    id TEXT PRIMARY KEY, user_id TEXT NOT NULL DEFAULT 'mei' REFERENCES users (id), name TEXT NOT NULL,
    type TEXT NOT NULL, extra TEXT NOT NULL, model TEXT, status TEXT CHECK (status IN ('pending', 'running', 'finished')),
    created_at INTEGER NOT NULL, updated_at INTEGER NOT NULL , source TEXT
  );
INSERT INTO conversations VALUES ('c0ffee02', 'mei', 'Vault', 'codex', '{"workspace":"{{root}}/workspace"}', NULL, NULL, 1768438800123, 1768438800123, NULL);
INSERT INTO conversations VALUES ('c0ffee05', 'mei', 'Gate', 'codex', '{"workspace":"{{root}}/workspace"}', NULL, NULL, 1768446000123, 1768446000123, NULL);
INSERT INTO conversations VALUES ('c0ffee07', 'mei', 'Shed', 'codex', '{"workspace":"{{root}}/workspace"}', NULL, NULL, 1768456800123, 1768456800123, NULL);
INSERT INTO conversations VALUES ('fad9ac73', 'mei', 'Shed', 'acp', '{"workspace":"{{root}}/workspace","customWorkspace":false,"backend":"codex","acpSessionId":"881b3d7d-ce2d-464e-920c-c156129a2db7","acpSessionConversationId":"fad9ac73","acpSessionUpdatedAt":1798781282238,"sessionMode":"read-only","sandboxMode":"read-only"}', NULL, 'finished', 1768456800123, 1768456800123, 'aionui');
INSERT INTO conversations VALUES ('53af07c6', 'mei', 'Gate', 'acp', '{"workspace":"{{root}}/workspace","customWorkspace":false,"backend":"codex","acpSessionId":"01a2cfb8-269f-74c6-98ec-7baa2670a094","acpSessionConversationId":"53af07c6","acpSessionUpdatedAt":1798781282240,"sessionMode":"default","sandboxMode":"workspace-write"}', NULL, 'finished', 1768446000123, 1768446000123, 'aionui');
INSERT INTO conversations VALUES ('b2edd674', 'mei', 'Vault', 'acp', '{"workspace":"{{root}}/workspace","customWorkspace":false,"backend":"codex","acpSessionId":"a4c6af1f-adfd-423f-9a79-d4fa423e64ec","acpSessionConversationId":"b2edd674","acpSessionUpdatedAt":1798781282241,"sessionMode":"default","sandboxMode":"workspace-write"}', NULL, 'finished', 1768438800123, 1768438800123, 'aionui');
CREATE TABLE messages (
    id TEXT PRIMARY KEY, conversation_id TEXT NOT NULL REFERENCES conversations (id) ON DELETE CASCADE, msg_id TEXT,
    type TEXT NOT NULL, content TEXT NOT NULL, position TEXT, status TEXT, created_at INTEGER NOT NULL 
  );
INSERT INTO messages VALUES ('ab0d1bc4b764c11a', 'c0ffee02', NULL, 'text', '{"content":"The vault code is PELICAN."}', 'right', NULL, 1768438800123);
INSERT INTO messages VALUES ('7fcc8e9d048c3f9e', 'c0ffee02', NULL, 'text', '{"content":"Answering .NACILEP si edoc tluav ehT"}', 'left', NULL, 1768438801023);
INSERT INTO messages VALUES ('5d517a13337a612c', 'c0ffee05', NULL, 'text', '{"content":"The alarm code is HERON."}', 'right', NULL, 1768446000123);
INSERT INTO messages VALUES ('0bd52188145d242e', 'c0ffee05', NULL, 'text', '{"content":"Answering .NOREH si edoc mrala ehT"}', 'left', NULL, 1768446001023);
INSERT INTO messages VALUES ('d803ca503091bae7', 'c0ffee05', NULL, 'text', '{"content":"The gate code is OSPREY."}', 'right', NULL, 1768449600123);
INSERT INTO messages VALUES ('8a0186ecfb533993', 'c0ffee05', NULL, 'text', '{"content":"Answering .YERPSO si edoc etag ehT"}', 'left', NULL, 1768449601023);
INSERT INTO messages VALUES ('b036e90eeb20bad6', 'c0ffee07', NULL, 'text', '{"content":"The shed code is PLOVER."}', 'right', NULL, 1768456800123);
INSERT INTO messages VALUES ('414fa865ce58e99c', 'c0ffee07', NULL, 'text', '{"content":"Answering .REVOLP si edoc dehs ehT"}', 'left', NULL, 1768456801023);
INSERT INTO messages VALUES ('fad9ac73-added-881b3d7d-ce2d-464e-920c-c156129a2db7-000000', 'fad9ac73', 'fad9ac73-added-881b3d7d-ce2d-464e-920c-c156129a2db7-000000', 'text', '{"content":"The shed code is PLOVER."}', 'right', 'finish', 1768456800123);
INSERT INTO messages VALUES ('fad9ac73-added-881b3d7d-ce2d-464e-920c-c156129a2db7-000001', 'fad9ac73', 'fad9ac73-added-881b3d7d-ce2d-464e-920c-c156129a2db7-000001', 'text', '{"content":"Answering .REVOLP si edoc dehs ehT"}', 'left', 'finish', 1768456800124);
INSERT INTO messages VALUES ('53af07c6-added-01a2cfb8-269f-74c6-98ec-7baa2670a094-000000', '53af07c6', '53af07c6-added-01a2cfb8-269f-74c6-98ec-7baa2670a094-000000', 'text', '{"content":"The alarm code is HERON."}', 'right', 'finish', 1768446000123);
INSERT INTO messages VALUES ('53af07c6-added-01a2cfb8-269f-74c6-98ec-7baa2670a094-000001', '53af07c6', '53af07c6-added-01a2cfb8-269f-74c6-98ec-7baa2670a094-000001', 'text', '{"content":"Answering .NOREH si edoc mrala ehT"}', 'left', 'finish', 1768446000124);
INSERT INTO messages VALUES ('53af07c6-added-01a2cfb8-269f-74c6-98ec-7baa2670a094-000002', '53af07c6', '53af07c6-added-01a2cfb8-269f-74c6-98ec-7baa2670a094-000002', 'text', '{"content":"The gate code is OSPREY."}', 'right', 'finish', 1768449600123);
INSERT INTO messages VALUES ('53af07c6-added-01a2cfb8-269f-74c6-98ec-7baa2670a094-000003', '53af07c6', '53af07c6-added-01a2cfb8-269f-74c6-98ec-7baa2670a094-000003', 'text', '{"content":"Answering .YERPSO si edoc etag ehT"}', 'left', 'finish', 1768449600124);
INSERT INTO messages VALUES ('b2edd674-added-a4c6af1f-adfd-423f-9a79-d4fa423e64ec-000000', 'b2edd674', 'b2edd674-added-a4c6af1f-adfd-423f-9a79-d4fa423e64ec-000000', 'text', '{"content":"The vault code is PELICAN."}', 'right', 'finish', 1768438800123);
INSERT INTO messages VALUES ('b2edd674-added-a4c6af1f-adfd-423f-9a79-d4fa423e64ec-000001', 'b2edd674', 'b2edd674-added-a4c6af1f-adfd-423f-9a79-d4fa423e64ec-000001', 'text', '{"content":"Answering .NACILEP si edoc tluav ehT"}', 'left', 'finish', 1768438800124);
INSERT INTO messages VALUES ('585c9b29c8594278', 'b2edd674', NULL, 'text', '{"content":"In AionUi: the vault is now WALRUS."}', 'right', NULL, 1798781283900);
INSERT INTO messages VALUES ('9b29217a43edd2f9', 'b2edd674', NULL, 'text', '{"content":"Answering .SURLAW won si tluav eht :iUnoiA nI"}', 'left', NULL, 1798781284214);
INSERT INTO messages VALUES ('a98557b538337484', '53af07c6', NULL, 'text', '{"content":"In AionUi: the alarm is now MAGPIE."}', 'right', NULL, 1798781287607);
INSERT INTO messages VALUES ('0343d34504601a41', '53af07c6', NULL, 'text', '{"content":"Answering .EIPGAM won si mrala eht :iUnoiA nI"}', 'left', NULL, 1798781287863);
INSERT INTO messages VALUES ('775a5fcbe006055c', 'fad9ac73', NULL, 'text', '{"content":"In AionUi: the shed is now CURLEW."}', 'right', NULL, 1798781288170);
INSERT INTO messages VALUES ('a7c4b0f4022d6c69', 'fad9ac73', NULL, 'text', '{"content":"Answering .WELRUC won si dehs eht :iUnoiA nI"}', 'left', NULL, 1798781288811);
CREATE TABLE acp_session (
    conversation_id TEXT PRIMARY KEY, agent_source TEXT NOT NULL, agent_id TEXT NOT NULL, session_id TEXT,
    session_config TEXT NOT NULL DEFAULT '{}' , agent_backend TEXT NOT NULL
  );
