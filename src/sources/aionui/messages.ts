import * as z from "zod";
import { changesSchema, patchOfChanges } from "../../codex/file-changes.ts";
import type { HostTurn, ToolItem, TurnItem } from "../../shared/conversation.ts";
import { clipOutput, commandLine } from "../../shared/wording.ts";
import { acpToolOf, withoutWarnings } from "./acp-rows.ts";

/** A message as both the database and the file store hold it, with `content` parsed. */
type AionUiMessage = {
  type: unknown;
  position: unknown;
  content: unknown;
  time: number | null;
  messageId?: unknown;
};

const text = z.object({ content: z.string() });
const tip = z.object({ content: z.string(), type: z.string().optional() });
const optionalText = z.string().optional().catch(undefined);
const status = z.object({ sessionId: optionalText, status: optionalText });
const toolCall = z.object({
  toolCallId: optionalText,
  subtype: z.string().default(""),
  status: optionalText,
  description: optionalText,
  content: z.array(z.object({ output: optionalText })).catch([]),
  data: z
    .object({
      call_id: optionalText,
      query: optionalText,
      command: z.array(z.string()).optional().catch(undefined),
      changes: changesSchema.optional().catch(undefined),
    })
    .catch({}),
});

/** AionUi wrote such replies itself when a patch was approved. Codex never said them. */
const SYNTHETIC_REPLY = /^(📝|📖|🗑️?|🔧) (\*\*)?File (written|read|deleted|operation):/u;
const TOOL_KINDS = new Map<string, ToolItem["tool"]>([
  ["exec", "execute"],
  ["patch", "edit"],
  ["web", "fetch"],
]);

/** Builds one conversation's turns from its rows, which must be added in the order in which they were written. */
export class TurnBuilder {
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
        this.#addText(text.safeParse(content).data?.content, position === "right", time);
        break;
      case "tips": {
        const { data } = tip.safeParse(content);
        if (data?.type === "error") this.#items.push({ kind: "error", text: data.content });
        break;
      }
      case "agent_status":
      case "codex_status": {
        const { data } = status.safeParse(content);
        this.#noteRuntime(data?.sessionId);
        if (messageId) this.#noteResume(data?.status, messageId);
        break;
      }
      case "acp_tool_call":
        this.#addAcpTool(acpToolOf(content));
        break;
      case "codex_tool_call":
        this.#addToolEvent(toolCall.safeParse(content).data);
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
    const said = withoutWarnings(body);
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
  #addToolEvent(event: z.infer<typeof toolCall> | undefined): void {
    if (!event || event.subtype === "turn_diff") return;
    const family = event.subtype.split("_")[0] ?? "";
    // AionUi invents the `toolCallId` of an MCP call's end, so that is not an id of Codex's.
    const fallbackId = family === "mcp" ? null : event.toolCallId;
    const callId = event.data.call_id ?? fallbackId ?? null;
    const key = callId ?? event.toolCallId ?? "";
    let item = this.#tools.get(key);
    if (!item) {
      const tool = TOOL_KINDS.get(family) ?? "other";
      const title = event.data.command ? commandLine(event.data.command) : (event.description ?? event.subtype);
      item = { kind: "tool", callId, tool, title, status: "failed", output: "" };
      this.#tools.set(key, item);
      this.#items.push(item);
    }
    item.title = event.data.query ?? item.title;
    if (event.data.changes) item.patch = patchOfChanges(event.data.changes);
    item.status = event.status === "success" ? "completed" : "failed";
    item.output = clipOutput(event.content.map(({ output }) => output ?? "").join("")) || item.output;
  }
}
