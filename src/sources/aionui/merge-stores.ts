import type { HostChat, HostTurn } from "../../shared/conversation.ts";

/**
 * Merges two lists of a chat's turns. A turn that both hold is taken once, and the others are placed by their times.
 */
function mergeStoredTurns(older: HostTurn[], newer: HostTurn[]): HostTurn[] {
  const merged: HostTurn[] = [];
  let next = 0;
  for (const turn of older) {
    const isSame = (other: HostTurn): boolean =>
      other.text === turn.text && (turn.time === null || other.time === turn.time);
    let at = next;
    while (at < newer.length && !isSame(newer[at] as HostTurn)) at++;
    const twin = newer[at];
    if (!twin) {
      const isEarlier = (other: HostTurn | undefined): boolean =>
        (other?.time ?? Number.POSITIVE_INFINITY) < (turn.time ?? 0);
      for (; isEarlier(newer[next]); next++) merged.push(newer[next] as HostTurn);
      merged.push(turn);
      continue;
    }
    // The older time stays even if it is null, because a turn moved from the file store carries the time of the move.
    const fuller = twin.items.length >= turn.items.length ? { ...twin, time: turn.time } : turn;
    merged.push(...newer.slice(next, at), fuller);
    next = at + 1;
  }
  return [...merged, ...newer.slice(next)];
}

/** Merges a conversation that two of AionUi's stores hold. Either store can have messages that the other lacks. */
export function mergeStoredChats(older: HostChat, newer: HostChat): HostChat {
  if (newer.added) return newer;
  const turns = mergeStoredTurns(older.turns, newer.turns);
  return {
    ...newer,
    cwd: newer.cwd || older.cwd,
    updatedAt: turns.findLast((turn) => turn.time !== null)?.time ?? newer.updatedAt,
    opening: newer.opening.length > 0 ? newer.opening : older.opening,
    turns,
  };
}
