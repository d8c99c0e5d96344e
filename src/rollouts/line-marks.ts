// Patterns that recognise a line without parsing it. Every reader of rollouts takes its patterns from here.
import type { Header } from "./header-facts.ts";

const SNIFFED_BYTES = 240;
const LINE_TYPE = /^\{[^{]*?"type":\s*"(\w+)"/;
const LINE_TIME = /^\{"timestamp":"([^"]+)"/;

/** Each pattern is tested on a line's head, which is its first bytes as `decodeLineHead` gives them. */
export const HEADS = {
  turnSettings: /"type":\s*"turn_context"/,
  threadSettings: /"type":\s*"thread_settings_applied"/,
  summary: /"type":\s*"compacted"/,
  tokenCount: /"type":\s*"token_count",\s*"info":\s*\{/,
  goal: /"type":\s*"thread_goal_updated"|"name":\s*"create_goal"/,
  ofNoUseForMatching: new RegExp(
    [
      '^\\{[^{]*"type":"(?:world_state|token_usage_record|compacted)"',
      '^\\{[^{]*\\{"type":"(?:token_count|reasoning|agent_reasoning|\\w+_output)"',
      '^\\{[^{]*\\{"type":"message",[^{]*(?:"role":"developer"|\\{"type":"input_text","text":"# AGENTS.md instructions)',
    ].join("|"),
  ),
};

type Marks = { prompt: Buffer; reply: Buffer };

/**
 * Bytes that every displayed prompt or reply holds, by format. Other lines can hold them too, so a line that is found
 * by a needle still has to be parsed with `parseRolloutLine`.
 */
export const MARKS: Partial<Record<Header["format"], Marks>> = {
  envelope: { prompt: Buffer.from('user_message"'), reply: Buffer.from('agent_message"') },
  paginated: { prompt: Buffer.from('UserMessage"'), reply: Buffer.from('AgentMessage"') },
};
export const CALL_MARK: Buffer = Buffer.from('_call"');

export function headOf(line: Buffer): string {
  return line.toString("latin1", 0, SNIFFED_BYTES);
}

export function typeIn(head: string): string {
  return LINE_TYPE.exec(head)?.[1] ?? "";
}

/** Gives Unix milliseconds, or NaN if the line does not begin with a timestamp. */
export function timeIn(head: string): number {
  return Date.parse(LINE_TIME.exec(head)?.[1] ?? "");
}
