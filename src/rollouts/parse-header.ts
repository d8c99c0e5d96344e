import * as z from "zod";
import type { SplitLine } from "../rpc/line-splitter.ts";
import { copyTagOfSessionId } from "../shared/ids.ts";
import { parseJson } from "../shared/json.ts";
import { abridgeJsonLine } from "./abridge.ts";
import { type RolloutHeader, UNREADABLE_HEADER } from "./rollout-header.ts";

export const STITCH_ORIGINATOR = "codex-bridge";
const LONGEST_HEADER_FIELD_BYTES = 4096;
const BYTE_ORDER_MARK = Buffer.from("\ufeff");

const envelopeHeaderSchema = z.object({
  type: z.literal("session_meta"),
  payload: z.object({
    id: z.string(),
    cwd: z.string().nullish(),
    originator: z.string().nullish(),
    cli_version: z.string().nullish(),
    source: z.unknown().optional(),
    model_provider: z.string().nullish(),
    creator_account_id: z.string().optional().catch(undefined),
    forked_from_id: z.unknown().optional(),
    parent_thread_id: z.unknown().optional(),
    history_mode: z.string().nullish(),
    history_base: z.unknown().optional(),
    codex_bridge: z.object({ conversationId: z.string() }).optional().catch(undefined),
  }),
});
const bareHeaderSchema = z.object({ id: z.string(), timestamp: z.string(), type: z.undefined().optional() });
const historyBaseSchema = z.object({ thread_id: z.string(), end_byte_offset: z.number() });

function parseHeaderSource({ source, cli_version }: z.infer<typeof envelopeHeaderSchema>["payload"]): string | null {
  if (source === undefined || source === null) return null;
  // Codex 0.44 and earlier wrote no source. A later Codex that rewrites such a file fills in its default, "vscode".
  if (source === "vscode" && /^0\.([1-3]\d|4[0-4])\./.test(cli_version ?? "")) return null;
  // A source with details is an object whose one key names its kind, such as `{ subagent: … }`.
  return typeof source === "string" ? source : (Object.keys(source)[0] ?? "unknown");
}

export function parseRolloutHeader(line: SplitLine): RolloutHeader {
  const value = Buffer.isBuffer(line) ? parseJson(abridgeJsonLine(line, LONGEST_HEADER_FIELD_BYTES).trim()) : undefined;
  const hasByteOrderMark = Buffer.isBuffer(line) && line.subarray(0, 3).equals(BYTE_ORDER_MARK);
  const payload = envelopeHeaderSchema.safeParse(value).data?.payload;
  if (!payload) {
    const id = bareHeaderSchema.safeParse(value).data?.id;
    return id === undefined ? { ...UNREADABLE_HEADER } : { ...UNREADABLE_HEADER, id, format: "bare", hasByteOrderMark };
  }
  const source = parseHeaderSource(payload);
  const isStitch = payload.originator === STITCH_ORIGINATOR && !payload.forked_from_id;
  const isChild = source === "subagent" || source === "internal" || Boolean(payload.parent_thread_id);
  const base = payload.history_base ? historyBaseSchema.safeParse(payload.history_base) : undefined;
  return {
    id: payload.id,
    format: payload.history_mode === "paginated" ? "paginated" : "envelope",
    hasByteOrderMark,
    cwd: payload.cwd ?? null,
    source,
    provider: payload.model_provider ?? null,
    account: payload.creator_account_id,
    isDerived: isStitch || isChild || Boolean(payload.forked_from_id),
    isStitch,
    stitchedFor: isStitch && !isChild ? (payload.codex_bridge?.conversationId ?? copyTagOfSessionId(payload.id)) : null,
    forkedFrom: typeof payload.forked_from_id === "string" ? payload.forked_from_id : null,
    base: base ? { rolloutId: base.data?.thread_id ?? null, bytes: base.data?.end_byte_offset ?? 0 } : null,
  };
}
