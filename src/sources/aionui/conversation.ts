import * as z from "zod";
import type { HostChat } from "../../shared/conversation.ts";
import { parseNativeId } from "../../shared/ids.ts";
import type { AionUiTurnBuilder } from "./messages.ts";

const LATEST_TIME_MS = 8e15;

export const storedTimeSchema = z.number().positive().max(LATEST_TIME_MS).nullable().catch(null);
const chatExtraSchema = z
  .object({
    workspace: z.string().catch(""),
    codexModel: z.string().nullable().catch(null),
    acpSessionId: z.string().optional().catch(undefined),
    acp_session_id: z.string().optional().catch(undefined),
    isHealthCheck: z.unknown().optional(),
    is_health_check: z.unknown().optional(),
  })
  .catch({ workspace: "", codexModel: null });

type AionUiRow = {
  id: string;
  type: unknown;
  name: unknown;
  extra: unknown;
  createdAt: unknown;
  updatedAt: unknown;
  /** AionUi 2 keeps the session of an ACP chat in a table of its own, and ignores the one in `extra`. */
  sessionId?: unknown;
};

/**
 * Gives undefined for the health checks that AionUi ran to see whether Codex works, and for a chat that ran on the
 * bridge.
 */
export function aionUiRowToChat(row: AionUiRow, { opening, turns }: AionUiTurnBuilder): HostChat | undefined {
  const { workspace, codexModel, isHealthCheck, is_health_check, ...ids } = chatExtraSchema.parse(row.extra);
  const storedId = (typeof row.sessionId === "string" && row.sessionId) || ids.acpSessionId || ids.acp_session_id;
  const sessionId = storedId ? parseNativeId(storedId) : null;
  const isAcp = row.type === "acp";
  // An ACP chat whose stored id is not a native one has an id of the bridge's.
  const ranOnBridge = isAcp && sessionId === undefined;
  if (isHealthCheck || is_health_check || ranOnBridge) return undefined;
  return {
    sourceId: row.id,
    title: typeof row.name === "string" ? row.name : "",
    cwd: workspace,
    model: codexModel,
    createdAt: storedTimeSchema.parse(row.createdAt),
    // The last prompt's time is preferred, as AionUi renews its own column on any change, even a move to a newer store.
    updatedAt: turns.findLast((turn) => turn.time !== null)?.time ?? storedTimeSchema.parse(row.updatedAt),
    opening,
    turns,
    ...(isAcp && { acp: { sessionId: sessionId ?? null } }),
  };
}
