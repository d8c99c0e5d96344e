// The rules that a model's service has for each item of a history. One item that breaks them fails the whole request.
import { isPlainObject } from "es-toolkit";
import type { Fields } from "../rpc/message.ts";
import { parseJson } from "../shared/json.ts";

const USABLE_ID = /^[\w-]{1,64}$/;
/** Codex sends an item's id only if it has a prefix and an underscore, as "msg_1" has. It leaves any other id out. */
const SENT_ID = /^[^_]+_./s;
const USABLE_TOOL_NAME = /^[\w-]{1,128}$/;
const ITEM_ID_PREFIXES: Record<string, string> = {
  message: "msg",
  reasoning: "rs",
  function_call: "fc",
  function_call_output: "fc",
  custom_tool_call: "ctc",
  custom_tool_call_output: "ctc",
  local_shell_call: "lsh",
  web_search_call: "ws",
  image_generation_call: "ig",
  compaction: "cmp",
};

export function isUsableCallId(callId: string): boolean {
  return USABLE_ID.test(callId);
}

export function hasUsableId({ type, id }: Fields): boolean {
  return USABLE_ID.test(String(id)) && String(id).startsWith(ITEM_ID_PREFIXES[String(type)] ?? "");
}

export function isIdSent({ id }: Fields): boolean {
  return typeof id === "string" && SENT_ID.test(id);
}

export function isToolOutput({ type }: Fields): boolean {
  return String(type).endsWith("_output");
}

export function isToolItem(item: Fields): boolean {
  return isToolOutput(item) || String(item.type).endsWith("_call");
}

/** Some models write no arguments at all for a tool that takes none. A copy can mend such a call with no loss. */
export function hasBlankArguments({ type, arguments: given }: Fields): boolean {
  return type === "function_call" && String(given).trim() === "";
}

export function isMalformedCall(item: Fields): boolean {
  const { type, name, namespace, arguments: given } = item;
  if (type !== "function_call" && type !== "custom_tool_call") return false;
  const names = typeof namespace === "string" ? [name, namespace] : [name];
  if (!names.every((each) => USABLE_TOOL_NAME.test(String(each)))) return true;
  return type === "function_call" && !hasBlankArguments(item) && !isPlainObject(parseJson(String(given)));
}
