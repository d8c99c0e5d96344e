import type { RequestPermissionRequest, ToolCall } from "@agentclientprotocol/sdk";
import { parseParams } from "../../catalog/operations.ts";
import { permissionOptions, verdictOf } from "../../legacy-adapter/approvals.ts";
import { promptParamsSchema, promptText } from "../../legacy-adapter/prompt-text.ts";
import type { TurnSink } from "../../legacy-adapter/run-turn.ts";
import type { LegacySettings } from "../../legacy-adapter/settings.ts";
import { TurnRecorder } from "../../legacy-adapter/turn-recorder.ts";
import { describeFidelity } from "../../migration/describe.ts";
import type { Inspection } from "../../migration/migrate.ts";
import { planMigration } from "../../migration/plan.ts";
import { findWorkspace } from "../../migration/workspace.ts";
import { count } from "../../model/wording.ts";
import { refusal } from "../../protocol/refusal.ts";
import { keepConversation } from "../../store/conversations.ts";
import { addTurn, captureNativeId } from "../../store/turns.ts";
import type { Bridge } from "../bridge.ts";
import type { Call } from "../call.ts";
import { code } from "../chat/markdown.ts";
import { nextStep } from "../chat/next-step.ts";
import { migrateWithinTurn } from "../sessions/change-route.ts";
import { settingsOf } from "../sessions/conversations.ts";
import { legacyDefaults } from "../sessions/legacy-view.ts";
import type { LegacyRoute } from "../sessions/route.ts";
import type { Thread } from "../sessions/session-table.ts";
import { CANCELLED } from "./prompt-migrated.ts";

/** The user took the offer, so the prompt goes to the migrated session instead. */
export const MIGRATED = Symbol("migrated");

type Turn = { bridge: Bridge; thread: Thread; route: LegacyRoute; signal: AbortSignal };

async function askPermission(
  { bridge, thread, signal }: Turn,
  toolCall: ToolCall,
  allow: string,
  reject: string,
): Promise<ReturnType<typeof verdictOf>> {
  const request: RequestPermissionRequest = {
    sessionId: thread.id,
    toolCall,
    options: permissionOptions(allow, reject),
  };
  return verdictOf(await bridge.client.ask("session/request_permission", request, signal));
}

function offerMigration(turn: Turn, inspection: Inspection): ReturnType<typeof askPermission> | undefined {
  const plan = inspection.conversation.status === "ready_for_migration" && planMigration(inspection);
  if (!plan) return undefined;
  // All in the title, which is the one part that every client shows.
  const title = `Migrate this conversation so that the model has its earlier turns? (${describeFidelity(plan)})`;
  const offer: ToolCall = { toolCallId: `migrate-${Date.now()}`, title, kind: "other", status: "pending" };
  return askPermission(turn, offer, "Migrate, then answer with context", "Stay on the legacy runtime, without context");
}

async function workspaceFor({ bridge, thread }: Turn, { conversation }: Inspection): Promise<string> {
  if (await findWorkspace(conversation.cwd)) return conversation.cwd;
  const cwd = String(thread.params.cwd);
  const message = `The workspace ${conversation.cwd} does not exist. Restore it, or open the conversation from a folder that does.`;
  if (!(await findWorkspace(cwd))) {
    throw refusal("blocked", message, { blockers: [{ reason: "workspace_missing", message }] });
  }
  bridge.client.notice(
    thread.id,
    `The workspace ${code(conversation.cwd)} does not exist, so Codex runs in ${code(cwd)}.`,
  );
  return cwd;
}

async function startRuntime(turn: Turn, inspection: Inspection, settings: LegacySettings): Promise<void> {
  const { bridge, thread, route } = turn;
  const { client, store, conversations } = bridge;
  const { conversation, host } = inspection;
  await store.write((sql) => keepConversation(sql, host));
  if (conversation.turns.total > 0) {
    const amnesia = `The model does not have the earlier turns of this conversation (${count(conversation.turns.total, "turn")}): the legacy runtime forgets them when it restarts.`;
    client.notice(thread.id, `${amnesia} ${nextStep(conversation)}`);
  }
  const { mcpServers } = thread.params;
  const cwd = await workspaceFor(turn, inspection);
  const unusable = await conversations
    .get(route.conversationId)
    .session.start(settings, cwd, Array.isArray(mcpServers) ? mcpServers : [], turn.signal);
  if (unusable.length > 0) {
    client.notice(thread.id, `The legacy runtime cannot use these MCP servers: ${unusable.map(code).join(", ")}.`);
  }
}

async function converse(turn: Turn, text: string): Promise<unknown> {
  const { bridge, thread, route, signal } = turn;
  const { client, store } = bridge;
  const { session } = bridge.conversations.get(route.conversationId);
  const turnId = await store.decide((sql) => addTurn(sql, route.conversationId, text, session.nativeId ?? null));
  const recorder = new TurnRecorder(store, turnId);
  const sink: TurnSink = {
    captured: (nativeId) => store.decide((sql) => captureNativeId(sql, turnId, nativeId)),
    update: async (update) => {
      await recorder.record(update);
      await client.update(thread.id, update);
    },
    approve: async (toolCall, signal) =>
      (await askPermission({ ...turn, signal }, toolCall, "Allow", "Deny")) === "allowed",
  };
  const outcome = await session.prompt(text, sink, signal);
  if (outcome.end !== "error") return { stopReason: outcome.end };
  throw refusal("turn_failed", `The turn failed: ${outcome.message}`, { cause: outcome.message });
}

/** Marks the conversation as mid-turn at once, before its first await. */
export async function promptLegacy(
  bridge: Bridge,
  thread: Thread,
  route: LegacyRoute,
  call: Call,
  signal: AbortSignal,
): Promise<unknown> {
  const text = promptText(parseParams(promptParamsSchema, call.params).prompt);
  const turn: Turn = { bridge, thread, route, signal };
  const open = bridge.conversations.get(route.conversationId);
  if (open.isMidTurn) {
    throw refusal("busy", "This conversation is in the middle of a turn. Let it finish, or cancel it.");
  }
  open.isMidTurn = true;
  try {
    const settings = settingsOf(await legacyDefaults(bridge, route.conversationId), route.choices);
    if (!open.session.runsWith(settings)) {
      const inspection = await bridge.catalog.inspect(route.conversationId, false);
      const verdict = await offerMigration(turn, inspection);
      if (signal.aborted) return CANCELLED;
      if (verdict === "allowed") {
        const migration = await migrateWithinTurn(bridge, route.conversationId, {});
        bridge.client.notice(thread.id, `Migrated: ${describeFidelity(migration)}.`);
        return MIGRATED;
      }
      await startRuntime(turn, inspection, settings);
    }
    return signal.aborted ? CANCELLED : await converse(turn, text);
  } catch (error) {
    if (signal.aborted) return CANCELLED;
    throw error;
  } finally {
    open.isMidTurn = false;
  }
}
