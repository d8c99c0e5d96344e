import * as z from "zod";
import type { Line } from "../rpc/line-splitter.ts";
import type { ToolItem, TurnItem } from "../shared/conversation.ts";
import { parseJson } from "../shared/json.ts";
import { clip, clipOutput, commandLine } from "../shared/wording.ts";
import { readRecord } from "./read-record.ts";
import type { Channel, RolloutRecord } from "./record.ts";
import { type RolloutPart, scanLines } from "./rollout-lines.ts";

const TITLE_CHARS = 400;
/** One turn can have gigabytes of tool output. Past this much, its calls are shown without theirs. */
const OUTPUT_CHARS_PER_TURN = 4_000_000;

const command = z.union([z.string(), z.array(z.string())]).optional();
const callInput = z.object({ command, cmd: command, query: z.string().optional() }).catch({});
const commandResult = z.object({ output: z.string(), metadata: z.object({ exit_code: z.number() }) });

function toolItem({ callId, name, input }: Extract<RolloutRecord, { kind: "call" }>): ToolItem {
  const { command, cmd, query } = callInput.parse(parseJson(input));
  const words = command ?? cmd;
  const tool = name === "apply_patch" ? "edit" : words ? "execute" : name === "web_search_call" ? "fetch" : "other";
  const title = clip(words ? commandLine(words) : (query ?? name), TITLE_CHARS);
  // A call stays failed until its output is found. A web search has none.
  return { kind: "tool", callId, tool, title, status: callId === null ? "completed" : "failed", output: "" };
}

function withOutput(item: ToolItem, text: string): void {
  const result = commandResult.safeParse(parseJson(text)).data;
  const exitCode =
    result?.metadata.exit_code ?? Number(/^(?:Process exited with code|Exit code:) (-?\d+)/m.exec(text)?.[1] ?? 0);
  item.output = clipOutput(result?.output ?? text);
  item.status = exitCode === 0 && !/^.{0,200}rejected by user/is.test(text) ? "completed" : "failed";
}

/** What Codex said and did between two offsets: the final answers and the reasoning that a host never stored. */
export async function readTurnItems(
  parts: RolloutPart[],
  isBare: boolean,
  from: number,
  until: number,
): Promise<TurnItem[]> {
  const items: TurnItem[] = [];
  const calls = new Map<string | null, ToolItem>();
  const texts: Record<Channel, TurnItem[]> = { model: [], display: [] };
  let outputChars = 0;
  const visit = (line: Line): boolean => {
    const record = readRecord(line, isBare, true);
    if (record.kind === "call") {
      const item = toolItem(record);
      calls.set(record.callId, item);
      items.push(item);
    } else if (record.kind === "output") {
      const item = calls.get(record.callId);
      if (item) withOutput(item, record.text);
      outputChars += item?.output.length ?? 0;
      if (item && outputChars > OUTPUT_CHARS_PER_TURN) item.output = "";
    } else if ((record.kind === "reply" || record.kind === "reasoning") && record.text !== "") {
      const item: TurnItem = { kind: record.kind === "reply" ? "message" : "reasoning", text: record.text };
      texts[record.channel].push(item);
      items.push(item);
    }
    // What follows the end of the turn is housekeeping, such as the summary for a compaction.
    return record.kind !== "turn-end";
  };
  const unfinished = await scanLines(parts, { from, until, visit });
  if (unfinished) visit(unfinished);
  // Each text stands in both channels. The fuller channel is shown, so that damage in one costs nothing.
  const messagesIn = (channel: Channel): number => texts[channel].filter(({ kind }) => kind === "message").length;
  const twins = new Set(texts[messagesIn("display") > messagesIn("model") ? "model" : "display"]);
  return items.filter((item) => !twins.has(item));
}
