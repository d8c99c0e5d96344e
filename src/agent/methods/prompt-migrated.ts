import { legacySessionIdOf } from "../../model/ids.ts";
import { count } from "../../model/wording.ts";
import type { Response } from "../../rpc/message.ts";
import { lateFailureIn } from "../../runtimes/acp-errors.ts";
import { markAnnounced } from "../../store/migrations.ts";
import type { Bridge } from "../bridge.ts";
import type { Call } from "../call.ts";
import { code } from "../chat/markdown.ts";
import { readyGuarded } from "../sessions/guarded.ts";
import type { GuardedRoute } from "../sessions/route.ts";
import type { Thread } from "../sessions/session-table.ts";
import { forwardTo } from "./native-call.ts";

export const CANCELLED = { stopReason: "cancelled" };

const WAYS_OUT = {
  "foreign-reasoning":
    "This conversation's earlier reasoning was encrypted for another account or provider. Log in as before, or send `/migrate undo` and then `/migrate --drop-reasoning`, which keeps everything else and counts as partial.",
  "retired-model":
    "The model that this conversation runs on is not available to this account. Choose another in the model picker and send your message again. The context is kept.",
};

async function noticeOfLaterTurns(
  { catalog, store }: Bridge,
  { migration, conversationId }: GuardedRoute,
): Promise<string[]> {
  if (!migration) return [];
  const total = await catalog.countTurns(conversationId).catch(() => 0);
  if (total <= migration.announcedTurns) return [];
  await store.tryWrite((sql) => markAnnounced(sql, conversationId, total));
  return [
    `The legacy conversation has gained ${count(total - migration.turns.total, "turn")} since it was migrated, which the model does not have here. ` +
      `Open ${code(legacySessionIdOf(conversationId))} to read them, or send \`/migrate undo\` and \`/migrate\` to start again with them.`,
  ];
}

export async function promptMigrated(
  bridge: Bridge,
  thread: Thread,
  route: GuardedRoute,
  call: Call,
  signal: AbortSignal,
): Promise<unknown> {
  const native = await readyGuarded(bridge, thread, route);
  native.notices.push(...(await noticeOfLaterTurns(bridge, route)));
  if (signal.aborted) return CANCELLED;
  // codex-acp may have died in the meantime, and a prompt must never reach a session whose mode is not set.
  await readyGuarded(bridge, thread, route);
  for (const notice of native.notices.splice(0)) bridge.client.notice(thread.id, notice);
  native.lastReport = "";
  native.prompts++;
  return forwardTo(bridge, native, call, ({ error }: Response) => {
    native.prompts--;
    const failure = lateFailureIn(error ? JSON.stringify(error) : native.lastReport);
    if (failure) bridge.client.notice(thread.id, WAYS_OUT[failure]);
  });
}
