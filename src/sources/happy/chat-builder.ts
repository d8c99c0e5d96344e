import * as z from "zod";
import type { HostChat, HostTurn, ToolItem } from "../../shared/conversation.ts";
import { clipOutput, formatShellCommand } from "../../shared/format-text.ts";
import { parseNativeId } from "../../shared/ids.ts";
import { happyWrapping } from "./wrapping.ts";

const UNREADABLE_PROMPT = "(This prompt is cut short in Happy's log.)";

const happyTextSchema = z.string().optional().catch(undefined);
const happyRequestSchema = z.object({ prompt: z.string(), sessionId: happyTextSchema });
const happyEventSchema = z.discriminatedUnion("type", [
  z.object({
    type: z.literal("session_configured"),
    session_id: z.string(),
    model: happyTextSchema,
    cwd: happyTextSchema,
  }),
  z.object({ type: z.literal("agent_message"), message: z.string() }),
  z.object({ type: z.literal("error"), message: z.string() }),
  z.object({ type: z.literal("exec_command_begin"), call_id: z.string(), command: z.array(z.string()) }),
  z.object({
    type: z.literal("exec_command_end"),
    call_id: z.string(),
    exit_code: z.number(),
    aggregated_output: happyTextSchema,
    stdout: happyTextSchema,
  }),
  z.object({
    type: z.literal("mcp_tool_call_begin"),
    invocation: z.object({
      server: z.literal("happy"),
      tool: z.literal("change_title"),
      arguments: z.object({ title: z.string() }),
    }),
  }),
]);

export const HAPPY_EVENT_TYPES: string[] = happyEventSchema.options.map(({ shape }) => shape.type.value);

/** Builds a chat's turns from the prompts that Happy sent and the events that Codex answered with. */
export class HappyChatBuilder {
  readonly #turns: HostTurn[] = [];
  readonly #commands = new Map<string, ToolItem>();
  #title = "";
  #cwd = "";
  #model: string | null = null;

  /**
   * Adds a turn, and gives false if its prompt cannot be read. Such a prompt still makes a turn, since a migration
   * without it could otherwise pass as lossless.
   */
  addPrompt(value: unknown, time: number, startsRuntime: boolean): boolean {
    const sent = happyRequestSchema.safeParse(value).data;
    const previous = this.#turns.at(-1);
    const sessionId = startsRuntime ? undefined : (parseNativeId(sent?.sessionId ?? "") ?? previous?.sessionId);
    // If Codex never announced a session for the previous turn, that turn reached none, unless this one continues it.
    if (previous && previous.sessionId === undefined) previous.sessionId = sessionId ?? null;
    const text = sent ? (happyWrapping.unwrap(sent.prompt)[0] ?? sent.prompt) : UNREADABLE_PROMPT;
    this.#turns.push({ text, time, startsRuntime, sessionId, items: [] });
    return sent !== undefined;
  }

  addEvent(value: unknown): void {
    const { data } = happyEventSchema.safeParse(value);
    const turn = this.#turns.at(-1);
    if (!data || !turn) return;
    switch (data.type) {
      case "session_configured":
        turn.sessionId ??= parseNativeId(data.session_id);
        this.#cwd = data.cwd ?? this.#cwd;
        this.#model = data.model ?? this.#model;
        break;
      case "agent_message":
      case "error":
        turn.items.push({ kind: data.type === "error" ? "error" : "message", text: data.message });
        break;
      case "exec_command_begin": {
        const title = formatShellCommand(data.command);
        const item: ToolItem = {
          kind: "tool",
          callId: data.call_id,
          tool: "execute",
          title,
          status: "failed",
          output: "",
        };
        this.#commands.set(data.call_id, item);
        turn.items.push(item);
        break;
      }
      case "exec_command_end": {
        const item = this.#commands.get(data.call_id);
        if (!item) break;
        item.status = data.exit_code === 0 ? "completed" : "failed";
        item.output = clipOutput(data.aggregated_output ?? data.stdout ?? "");
        break;
      }
      case "mcp_tool_call_begin":
        this.#title = data.invocation.arguments.title;
        break;
    }
  }

  toChat(sourceId: string, createdAt: number): HostChat | undefined {
    const last = this.#turns.at(-1);
    if (!last) return undefined;
    const facts = { sourceId, title: this.#title, cwd: this.#cwd, model: this.#model };
    return { ...facts, createdAt, updatedAt: last.time, opening: [], turns: this.#turns };
  }
}
