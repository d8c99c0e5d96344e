export type Header = {
  id: string | null;
  format: "bare" | "envelope" | "paginated" | "unreadable";
  hasByteOrderMark: boolean;
  cwd: string | null;
  source: string | null;
  provider: string | null;
  /** The ChatGPT account that began it, in the versions that record one. */
  account?: string;
  /** A fork, a sub-agent or a stitched copy: it may repeat a conversation's text, but no host ran it. */
  isDerived: boolean;
  /** The bridge wrote it. A fork of a stitch is not one. */
  isStitch: boolean;
  /** The conversation that it was stitched for or, once Codex has rewritten the header, the tag in its id. */
  stitchedFor: string | null;
  forkedFrom: string | null;
  /** The earlier file whose start this one continues. `rolloutId` is null if the reference cannot be read. */
  base: { rolloutId: string | null; bytes: number } | null;
};

export const UNREADABLE_HEADER: Header = {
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
