// Applies rollbacks to a rollout's summary, as today's Codex takes them when it resumes the session.
import { createSpan, lastLiveTurnIndex, type RolloutSummary } from "./summary.ts";

/**
 * Gives how many turns a rollback of `count` removes, and notes on a rebuilt history how far the rollback reaches into
 * it. Inside a rebuilt history Codex counts the messages, and not the turns that they were made from.
 */
function cutRebuiltHistory(summary: RolloutSummary, count: number, offset: number): number {
  const rebuilt = summary.spans.findLast(({ compaction }) => compaction?.isRebuilt);
  if (!rebuilt?.compaction) return count;
  const turnsAfter = summary.turns.filter(({ start, rolledBackAt }) => rolledBackAt === null && start > rebuilt.start);
  if (count <= turnsAfter.length) return count;
  rebuilt.compaction.cuts = [...(rebuilt.compaction.cuts ?? []), { at: offset, messages: count - turnsAfter.length }];
  for (const turn of summary.turns) turn.mayBeHidden = true;
  return turnsAfter.length;
}

/**
 * Codex ignores every replacement history in a task that a rollback touches. A file that records no tasks counts as one
 * task, which starts at 0.
 */
function voidCompactions({ spans }: RolloutSummary, taskStart: number, offset: number): void {
  for (const { start, compaction } of spans) {
    if (compaction && !compaction.isRebuilt && start >= taskStart) compaction.voidedAt ??= offset;
  }
}

export function applyRollback(summary: RolloutSummary, count: number, offset: number): void {
  if (count === 0) return;
  const live = summary.turns.filter((turn) => turn.rolledBackAt === null);
  const removedCount = cutRebuiltHistory(summary, count, offset);
  const removed = live.slice(Math.max(0, live.length - removedCount));
  for (const turn of removed) turn.rolledBackAt = offset;
  const taskStart = (removed[0] ?? live.at(-1))?.taskStart ?? 0;
  voidCompactions(summary, taskStart, offset);
  if (taskStart > 0) {
    // The display loses whole tasks, and with them any prompt that only shared a task with a removed turn.
    const mayReachAnyTask = count > 1 && summary.spans.some((span) => span.compaction);
    for (const turn of live) {
      if (mayReachAnyTask || turn.taskStart >= taskStart) turn.mayBeHidden = true;
    }
  }
  summary.taskRolledBackAt = offset;
  summary.spans.push(createSpan(offset, lastLiveTurnIndex(summary)));
}
