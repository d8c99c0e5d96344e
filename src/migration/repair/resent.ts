// A prompt that the service refused stays in its session. If it is sent again in a copy, the copy must not hold it
// twice.
import { type ChainLink, type LiveTurn, laterTurnsOf } from "../chain.ts";

/** The time of a session's last prompt, if that failed before the model had done anything and is not the only one. */
export function timeOfRefusedPrompt(session: ChainLink | undefined): number | undefined {
  const last = session && laterTurnsOf(session).at(-1);
  const isLeftBehind = last?.failedAtOnce && last === session?.liveTurns.at(-1) && session.liveTurns.length > 1;
  return isLeftBehind ? (last.time ?? undefined) : undefined;
}

/** Takes out of a link the refused prompts that were made at these `times`. */
export function withoutResent<Link extends ChainLink>(link: Link, times: number[]): Link {
  if (times.length === 0) return link;
  const isResent = ({ failedAtOnce, time }: LiveTurn): boolean => Boolean(failedAtOnce) && times.includes(time ?? 0);
  const resent = laterTurnsOf(link).flatMap((turn) => (isResent(turn) ? turn.index : []));
  if (resent.length === 0) return link;
  return {
    ...link,
    asRefused: link,
    liveTurns: link.liveTurns.filter(({ index }) => !resent.includes(index)),
    // A summary that was made just before the prompt stays, because it covers the earlier turns.
    pieces: link.pieces.filter(({ turn, compaction }) => compaction || !resent.includes(turn)),
  };
}
