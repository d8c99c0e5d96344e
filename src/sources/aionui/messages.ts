import * as z from "zod";
import { fileChangesSchema, fileChangesToPatch } from "../../codex/file-changes.ts";
import type { HostTurn, ToolItem, TurnItem } from "../../shared/conversation.ts";
import { clipOutput, formatShellCommand } from "../../shared/format-text.ts";
import { parseAcpToolRow, withoutAdapterWarnings } from "./acp-rows.ts";

/** A message as both the database and the file store hold it, with `content` parsed. */
type AionUiMessage = {
  type: unknown;
  position: unknown;
  content: unknown;
  time: number | null;
  messageId?: unknown;
};

const textRowSchema = z.object({ content: z.string() });
const tipRowSchema = z.object({ content: z.string(), type: z.string().optional() });
const legacyRowTextSchema = z.string().optional().catch(undefined);
const statusRowSchema = z.object({ sessionId: legacyRowTextSchema, status: legacyRowTextSchema });
const legacyToolRowSchema = z.object({
  toolCallId: legacyRowTextSchema,
  subtype: z.string().default(""),
  status: legacyRowTextSchema,
  description: legacyRowTextSchema,
  content: z.array(z.object({ output: legacyRowTextSchema })).catch([]),
  data: z
    .object({
      call_id: legacyRowTextSchema,
      query: legacyRowTextSchema,
      command: z.array(z.string()).optional().catch(undefined),
      changes: fileChangesSchema.optional().catch(undefined),
    })
    .catch({}),
});

/** AionUi wrote such replies itself when a patch was approved. Codex never said them. */
const SYNTHETIC_REPLY = /^(📝|📖|🗑️?|🔧) (\*\*)?File (written|read|deleted|operation):/u;
const TOOL_BY_EVENT_FAMILY = new Map<string, ToolItem["tool"]>([
  ["exec", "execute"],
  ["patch", "edit"],
  ["web", "fetch"],
]);

/** Builds one conversation's turns from its rows, which must be added in the order in which they were written. */
export class AionUiTurnBuilder {
  readonly opening: TurnItem[] = [];
  readonly turns: HostTurn[] = [];
  readonly #tools = new Map<string, ToolItem>();
  readonly #runtimes = new Set<string>();
  #isRuntimeNew = false;
  /** The resume that is under way: the id of its status message, the items of its turn, and how many there were. */
  #resume: { messageId: unknown; items: TurnItem[]; length: number } | undefined;

  add({ type, position, content, time, messageId }: AionUiMessage): void {
    switch (type) {
      case "text":
        this.#addText(textRowSchema.safeParse(content).data?.content, position === "right", time);
        break;
      case "tips": {
        const { data } = tipRowSchema.safeParse(content);
        if (data?.type === "error") this.#items.push({ kind: "error", text: data.content });
        break;
      }
      case "agent_status":
      case "codex_status": {
        const { data } = statusRowSchema.safeParse(content);
        this.#noteRuntime(data?.sessionId);
        if (messageId) this.#noteResume(data?.status, messageId);
        break;
      }
      case "acp_tool_call":
        this.#addAcpTool(parseAcpToolRow(content));
        break;
      case "codex_tool_call":
        this.#addToolEvent(legacyToolRowSchema.safeParse(content).data);
        break;
      default:
        // Approval prompts are among the rows that are ignored. The user's answer to one was never stored, and the
        // tool's own row tells the outcome.
        break;
    }
  }

  get #items(): TurnItem[] {
    return this.turns.at(-1)?.items ?? this.opening;
  }

  #addText(body: string | undefined, isFromUser: boolean, time: number | null): void {
    if (body === undefined) return;
    if (isFromUser) {
      this.turns.push({ text: body, time, startsRuntime: this.#isRuntimeNew, items: [] });
      this.#isRuntimeNew = false;
      this.#tools.clear();
      return;
    }
    const said = withoutAdapterWarnings(body);
    const isOnlyWarning = said === "" && body !== "";
    if (!isOnlyWarning && !SYNTHETIC_REPLY.test(said)) this.#items.push({ kind: "message", text: said });
  }

  /**
   * Drops the replay that AionUi 1.8.25 stored at each resume, in which all the earlier answers came again. It lies
   * between the states "authenticated" and "session_active" of one status message.
   */
  #noteResume(state: string | undefined, messageId: unknown): void {
    const items = this.#items;
    if (state === "authenticated") this.#resume = { messageId, items, length: items.length };
    const resume = this.#resume;
    if (state !== "session_active" || !resume || resume.messageId !== messageId) return;
    this.#resume = undefined;
    // A first start has nothing to replay, and a prompt in between shows that the rows are its answer.
    const isReplay = this.turns.length > 1 && resume.items === items;
    if (isReplay) items.length = resume.length;
  }

  #addAcpTool(item: ToolItem | undefined): void {
    if (!item?.callId) return;
    const known = this.#tools.get(item.callId);
    if (known) {
      Object.assign(known, item);
      return;
    }
    this.#tools.set(item.callId, item);
    this.#items.push(item);
  }

  #noteRuntime(runtimeId: string | undefined): void {
    if (!runtimeId || this.#runtimes.has(runtimeId)) return;
    this.#runtimes.add(runtimeId);
    this.#isRuntimeNew = true;
  }

  /** Adds a legacy tool call or updates it. Before AionUi 1.8.4, every event of a call has a row of its own. */
  #addToolEvent(event: z.infer<typeof legacyToolRowSchema> | undefined): void {
    if (!event || event.subtype === "turn_diff") return;
    const family = event.subtype.split("_")[0] ?? "";
    // AionUi invents the `toolCallId` of an MCP call's end, so that is not an id of Codex's.
    const fallbackId = family === "mcp" ? null : event.toolCallId;
    const callId = event.data.call_id ?? fallbackId ?? null;
    const key = callId ?? event.toolCallId ?? "";
    let item = this.#tools.get(key);
    if (!item) {
      const tool = TOOL_BY_EVENT_FAMILY.get(family) ?? "other";
      const title = event.data.command ? formatShellCommand(event.data.command) : (event.description ?? event.subtype);
      item = { kind: "tool", callId, tool, title, status: "failed", output: "" };
      this.#tools.set(key, item);
      this.#items.push(item);
    }
    item.title = event.data.query ?? item.title;
    if (event.data.changes) item.patch = fileChangesToPatch(event.data.changes);
    item.status = event.status === "success" ? "completed" : "failed";
    item.output = clipOutput(event.content.map(({ output }) => output ?? "").join("")) || item.output;
  }
}
