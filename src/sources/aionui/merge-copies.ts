import type { HostChat, HostTurn } from "../../shared/conversation.ts";

function mergeTurns(older: HostTurn[], newer: HostTurn[]): HostTurn[] {
  const merged: HostTurn[] = [];
  let next = 0;
  for (const turn of older) {
    const isSame = (other: HostTurn): boolean =>
      other.text === turn.text && (turn.time === null || other.time === turn.time);
    let at = next;
    while (at < newer.length && !isSame(newer[at] as HostTurn)) at++;
    const twin = newer[at];
    if (!twin) {
      while ((newer[next]?.time ?? Number.POSITIVE_INFINITY) < (turn.time ?? 0)) merged.push(newer[next++] as HostTurn);
      merged.push(turn);
      continue;
    }
    merged.push(...newer.slice(next, at), twin.items.length >= turn.items.length ? { ...twin, time: turn.time } : turn);
    next = at + 1;
  }
  return [...merged, ...newer.slice(next)];
}

/** One conversation from two of AionUi's stores. Either can hold messages that the other lacks. */
export function mergeCopies(older: HostChat, newer: HostChat): HostChat {
  if (newer.added) return newer;
  const turns = mergeTurns(older.turns, newer.turns);
  return {
    ...newer,
    cwd: newer.cwd || older.cwd,
    updatedAt: turns.findLast((turn) => turn.time !== null)?.time ?? newer.updatedAt,
    opening: newer.opening.length > 0 ? newer.opening : older.opening,
    turns,
  };
}
