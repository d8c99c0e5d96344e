import { row } from "../aionui-store.ts";

function toolRow(toolCallId, subtype, status, data, time) {
  const kind = subtype === "turn_diff" ? "patch" : "execute";
  const content = { toolCallId, subtype, status, kind, data: { type: subtype, ...data } };
  return { type: "codex_tool_call", position: "left", content, time };
}

export function runtimeRow(release, time) {
  if (!release.fileStore) return row.runtime(time);
  const content = { status: "session_active", message: "Ready", sessionId: row.runtime(time).content.sessionId };
  return { type: "codex_status", position: "center", content, time };
}

export function permissionRow(callId, time) {
  const subtype = "exec_approval_request";
  const content = { subtype, agentType: "codex", sessionId: "", options: [], data: { type: subtype, call_id: callId } };
  return { type: "codex_permission", position: "left", content, msgId: `permission_${callId}`, time };
}

const EVENTS = { patch: "patch_apply", search: "web_search", command: "exec_command" };

/** What one tool call leaves in the host: a row per event, or one merged row that is written 2 s late. */
export function toolRows(release, random, { kind, callId, command, output }, time) {
  const data = { call_id: callId };
  if (kind === "mcp") {
    // The host invents both ids here, so Codex's own is only inside `data`.
    return ["begin", "end"].map((stage) =>
      toolRow(`mcp_lookup_${random.hex(8)}`, `mcp_tool_call_${stage}`, "success", data, time),
    );
  }
  const ended = release.rowPerEvent ? time + 200 : time + 2000;
  const end =
    kind === "command"
      ? row.command(callId, command, output, ended)
      : toolRow(callId, `${EVENTS[kind]}_end`, "success", data, ended);
  const begin = release.rowPerEvent ? [toolRow(callId, `${EVENTS[kind]}_begin`, "executing", data, time)] : [];
  const diff =
    kind === "patch" ? [toolRow(`turn_diff_${time}_${random.hex(6)}`, "turn_diff", "success", {}, ended)] : [];
  return [...begin, end, ...diff];
}
