// Patterns that recognise a line without parsing it. Every reader of rollouts takes its patterns from here.
import type { RolloutHeader } from "./rollout-header.ts";

const LINE_HEAD_BYTES = 240;
const LINE_TYPE = /^\{[^{]*?"type":\s*"(\w+)"/;
const LINE_TIME = /^\{"timestamp":"([^"]+)"/;

/** Each pattern is tested on a line's head, which is its first bytes as `decodeLineHead` gives them. */
export const LINE_HEAD_PATTERNS = {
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

type MessageNeedles = { prompt: Buffer; reply: Buffer };

/**
 * Bytes that every displayed prompt or reply holds, by format. Other lines can hold them too, so a line that is found
 * by a needle still has to be parsed with `parseRolloutLine`.
 */
export const MESSAGE_NEEDLES: Partial<Record<RolloutHeader["format"], MessageNeedles>> = {
  envelope: { prompt: Buffer.from('user_message"'), reply: Buffer.from('agent_message"') },
  paginated: { prompt: Buffer.from('UserMessage"'), reply: Buffer.from('AgentMessage"') },
};
export const CALL_NEEDLE: Buffer = Buffer.from('_call"');

export function decodeLineHead(line: Buffer): string {
  return line.toString("latin1", 0, LINE_HEAD_BYTES);
}

export function parseLineType(head: string): string {
  return LINE_TYPE.exec(head)?.[1] ?? "";
}

/** Gives Unix milliseconds, or NaN if the line does not begin with a timestamp. */
export function parseLineTime(head: string): number {
  return Date.parse(LINE_TIME.exec(head)?.[1] ?? "");
}
