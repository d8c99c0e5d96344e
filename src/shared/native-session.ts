/** A turn's full texts. They are read only where its imprints differ from the other side's. */
export type Wording = { prompts: string[]; replies: string[] };

/** One user turn of a native session, reduced to what matching needs. Texts are imprints: see `imprint.ts`. */
export type NativeTurn = {
  /** Each way to read the prompt once the host's wrapper is gone, likeliest first. Nearly always one. */
  prompts: string[];
  /** Of a first prompt: the keys of what it may hold inside a wrapper that no host has declared. */
  innerKeys?: string[];
  /** Unix milliseconds. Null in bare-header files. */
  time: number | null;
  /** The assistant's messages, in order. Of a long turn, the first few and the last. */
  replies: string[];
  callIds: string[];
  /** The turn was interrupted, or lines of it are unreadable, so a missing reply proves nothing. */
  isCutShort: boolean;
  /** The file ends in the middle of this turn, before its answer. */
  breaksOff?: true;
  wording?: Wording;
};

/** A native session as the resolver sees it: one per thread id, whatever files hold it. */
export type NativeSession = {
  id: string;
  cwd: string | null;
  /** The header's `source`. Null in versions that wrote none, whichever program ran them. */
  source: string | null;
  model: string | null;
  turns: NativeTurn[];
};

/** Whether `codex mcp-server` may have written a rollout with this source. */
export function mayBeLegacySource(source: string | null): boolean {
  return source === null || source === "mcp";
}
