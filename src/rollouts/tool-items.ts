// Turns a rollout's tool calls and their outputs into the items that clients are shown.
import * as z from "zod";
import type { ToolItem } from "../shared/conversation.ts";
import { clip, clipOutput, formatEditTitle, formatShellCommand } from "../shared/format-text.ts";
import { parseJson } from "../shared/json.ts";
import { extractPatch } from "../shared/patch-text.ts";
import type { RolloutRecord } from "./record.ts";
import { parseToolScript, SCRIPT_TOOL } from "./script-calls.ts";

const TOOL_TITLE_CHARS = 400;
const PATCH_CHARS = 200_000;
const PATCH_COMMAND = /^(?:cd .+? && )?apply_patch\b/;
const PATCHED_FILE = /^\*\*\* (?:Add|Update|Delete) File: (.+)$/gm;
const EXIT_CODE_LINE = /^(?:Process exited with code|Exit code:) (-?\d+)/m;
const REJECTED_BY_USER = /^.{0,200}rejected by user/is;

const callCommandSchema = z.union([z.string(), z.array(z.string())]).optional();
const callInputSchema = z
  .object({
    command: callCommandSchema,
    cmd: callCommandSchema,
    query: z.string().optional(),
    input: z.string().optional(),
  })
  .catch({});
const commandResultSchema = z.object({ output: z.string(), metadata: z.object({ exit_code: z.number() }) });

type CallRecord = Extract<RolloutRecord, { kind: "call" }>;

function titlePatch(patch: string): string {
  const paths = [...patch.matchAll(PATCHED_FILE)].map(([, path]) => path);
  return formatEditTitle(paths);
}

function toScriptItem(callId: string | null, script: string): ToolItem {
  const { commands, patch } = parseToolScript(clip(script, PATCH_CHARS));
  const item = { kind: "tool", callId, status: "failed", output: "", isScript: true } as const;
  if (patch && commands.length === 0) {
    return { ...item, tool: "edit", title: clip(titlePatch(patch), TOOL_TITLE_CHARS), patch };
  }
  return { ...item, tool: "execute", title: clip(commands.join("; ") || script, TOOL_TITLE_CHARS) };
}

function describeRecordedCall({ name, input }: CallRecord): Pick<ToolItem, "tool" | "title" | "patch"> {
  const fields = callInputSchema.parse(parseJson(input));
  const command = fields.command ?? fields.cmd;
  const line = command && formatShellCommand(command);
  if (name === "apply_patch" || PATCH_COMMAND.test(line ?? "")) {
    const patch = extractPatch(command ? [command].flat().join("\n") : (fields.input ?? input));
    return { tool: "edit", title: titlePatch(patch ?? ""), patch };
  }
  const title = line ?? fields.query ?? name;
  if (command) return { tool: "execute", title };
  return { tool: name === "web_search_call" ? "fetch" : "other", title };
}

export function toRecordedToolItem(call: CallRecord): ToolItem {
  const { callId, name, input } = call;
  if (name === SCRIPT_TOOL) return toScriptItem(callId, input);
  const { tool, title, patch } = describeRecordedCall(call);
  // A call counts as failed until its output is found. A web search has neither a call id nor an output.
  const status = callId === null ? "completed" : "failed";
  const item: ToolItem = { kind: "tool", callId, tool, title: clip(title, TOOL_TITLE_CHARS), status, output: "" };
  if (patch) item.patch = clip(patch, PATCH_CHARS);
  return item;
}

/** Sets a call's output, and its status by the exit code, which is either in JSON or in a line of the text. */
export function setRecordedOutput(item: ToolItem, text: string): void {
  const result = commandResultSchema.safeParse(parseJson(text)).data;
  const exitCode = result?.metadata.exit_code ?? Number(EXIT_CODE_LINE.exec(text)?.[1] ?? 0);
  item.output = clipOutput(result?.output ?? text);
  item.status = exitCode === 0 && !REJECTED_BY_USER.test(text) ? "completed" : "failed";
}
