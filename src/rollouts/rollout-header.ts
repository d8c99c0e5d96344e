/** What the first line of a rollout says. This type is apart from its parser so that using it does not load zod. */
export type RolloutHeader = {
  id: string | null;
  /** `bare` is the oldest format, with no envelope around its items. See README.md in this folder. */
  format: "bare" | "envelope" | "paginated" | "unreadable";
  hasByteOrderMark: boolean;
  cwd: string | null;
  /** The kind of program that began the session, such as "mcp" or "cli". Null in versions that wrote none. */
  source: string | null;
  provider: string | null;
  /** The ChatGPT account that began the session, in the versions that record one. */
  account?: string;
  /** The session is a fork, a sub-agent or a stitch, so it may repeat a conversation's text although no host ran it. */
  isDerived: boolean;
  /** The bridge wrote this rollout. A fork of a stitch is not a stitch. */
  isStitch: boolean;
  /**
   * The conversation that a stitch was made for. Once Codex has rewritten the header, only the tag in its id is left.
   */
  stitchedFor: string | null;
  forkedFrom: string | null;
  /**
   * Set after a revert: this file continues the first `bytes` of an earlier file. `rolloutId` is null if the reference
   * cannot be read.
   */
  base: { rolloutId: string | null; bytes: number } | null;
};

export const UNREADABLE_HEADER: RolloutHeader = {
  id: null,
  format: "unreadable",
  hasByteOrderMark: false,
  cwd: null,
  source: null,
  provider: null,
  isDerived: false,
  isStitch: false,
  stitchedFor: null,
  forkedFrom: null,
  base: null,
};
