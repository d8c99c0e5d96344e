/** A turn's prompts and replies in full. They are read only where the host's imprints differ from the session's. */
export type FullTurnTexts = { prompts: string[]; replies: string[] };

/** One user turn of a native session, reduced to what matching needs. Texts are imprints: see `imprint.ts`. */
export type NativeTurn = {
  /**
   * Each thing that the user may have typed, without the host's wrapper, likeliest first. There is nearly always one.
   */
  prompts: string[];
  /** Set on a session's first turn: lookup keys for what its prompt may hold inside a wrapper that no host declares. */
  innerKeys?: string[];
  /** Unix milliseconds. Null in rollouts of the bare format, whose lines have no time. */
  time: number | null;
  /** The assistant's messages, in order. A long turn keeps only the first few and the last. */
  replies: string[];
  callIds: string[];
  /** The turn was interrupted, or lines of it are unreadable, so a missing reply proves nothing. */
  isCutShort: boolean;
  /** The file ends in the middle of this turn, before its answer. */
  breaksOff?: true;
  wording?: FullTurnTexts;
};

/**
 * A native session as the resolver sees it. There is one for each of Codex's thread ids, however many files hold it.
 */
export type NativeSession = {
  id: string;
  cwd: string | null;
  /** The `source` in the rollout's header, such as "mcp" or "cli". Null in the versions of Codex that wrote none. */
  source: string | null;
  model: string | null;
  turns: NativeTurn[];
};

/** Whether `codex mcp-server` may have written a rollout with this source. */
export function mayBeLegacySource(source: string | null): boolean {
  return source === null || source === "mcp";
}
