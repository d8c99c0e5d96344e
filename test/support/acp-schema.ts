import { createRequire } from "node:module";
import Ajv from "ajv/dist/2020.js";
import {
  conversationSchema,
  migrationSchema,
  statusResultSchema,
  statusUpdateSchema,
} from "../../src/protocol/index.ts";

const schema = createRequire(import.meta.url)("@agentclientprotocol/sdk/schema/v1/schema.unstable.json");
const ajv = new Ajv({ strict: false, validateFormats: false }).addSchema(schema, "acp");

const PARAMS = {
  "session/update": "SessionNotification",
  "session/request_permission": "RequestPermissionRequest",
  "elicitation/create": "CreateElicitationRequest",
  "$/cancel_request": "CancelRequestNotification",
  "_bridge/status_update": statusUpdateSchema,
};
const RESULTS = {
  initialize: "InitializeResponse",
  "session/new": "NewSessionResponse",
  "session/load": "LoadSessionResponse",
  "session/resume": "ResumeSessionResponse",
  "session/fork": "ForkSessionResponse",
  "session/list": "ListSessionsResponse",
  "session/prompt": "PromptResponse",
  "session/set_mode": "SetSessionModeResponse",
  "session/set_config_option": "SetSessionConfigOptionResponse",
  "session/close": "CloseSessionResponse",
  "session/delete": "DeleteSessionResponse",
  "_bridge/status": statusResultSchema,
  "_bridge/import": statusResultSchema,
  "_bridge/confirm": conversationSchema,
  "_bridge/undo": conversationSchema,
  "_bridge/migrate": migrationSchema,
};

/** Why a message from the agent breaks the SDK's JSON schema, or the bridge's own. `answered` names a response's request. */
export function schemaViolation(message, answered) {
  const [shape, value] = message.method
    ? [PARAMS[message.method], message.params]
    : message.error
      ? ["Error", message.error]
      : [RESULTS[answered], message.result];
  if (message.jsonrpc !== "2.0") return "jsonrpc is not 2.0";
  if (typeof shape !== "string") return shape?.safeParse(value).error?.message;
  const validate = ajv.getSchema(`acp#/$defs/${shape}`);
  return validate(value) ? undefined : `${shape}: ${JSON.stringify(value).slice(0, 300)}`;
}
