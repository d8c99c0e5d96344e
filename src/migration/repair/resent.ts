// A prompt that the service refused is in its session all the same. Sent again in a copy, it must not be there twice.
import { type ChainLink, type LiveTurn, laterTurnsOf } from "../chain.ts";

/** The time of a session's last prompt, if that failed before the model had done anything, and has any before it. */
export function timeOfRefusedPrompt(session: ChainLink | undefined): number | undefined {
  const last = session && laterTurnsOf(session).at(-1);
  const isLeftBehind = last?.failedAtOnce && last === session?.liveTurns.at(-1) && session.liveTurns.length > 1;
  return isLeftBehind ? (last.time ?? undefined) : undefined;
}

export function withoutResent<Link extends ChainLink>(link: Link, times: number[]): Link {
  if (times.length === 0) return link;
  const isResent = ({ failedAtOnce, time }: LiveTurn): boolean => Boolean(failedAtOnce) && times.includes(time ?? 0);
  const resent = laterTurnsOf(link).flatMap((turn) => (isResent(turn) ? turn.index : []));
  if (resent.length === 0) return link;
  return {
    ...link,
    asRefused: link,
    liveTurns: link.liveTurns.filter(({ index }) => !resent.includes(index)),
    // A summary that was made just before the prompt stands for the turns before it.
    pieces: link.pieces.filter(({ turn, compaction }) => compaction || !resent.includes(turn)),
  };
}
