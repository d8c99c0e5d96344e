// With `recap`, the turns that no session holds go into a copy as quoted text. A plan treats them as one more link.
import { sortBy } from "es-toolkit";
import { UNREADABLE_HEADER } from "../rollouts/rollout-header.ts";
import type { ItemsSize } from "../rollouts/size.ts";
import type { TurnIdentity } from "../shared/shown-turns.ts";
import type { Gap } from "../store/migrations.ts";
import type { ChainLink, LiveTurn, Piece } from "./chain.ts";
import type { Holdings, Material, MaterialEntry } from "./material.ts";

/** What a plan needs to know of a turn's stored text in order to quote it. `prompt` is an imprint. */
export type QuotableTurn = TurnIdentity & { prompt: string; size: ItemsSize };

/** The pseudo-link of all quoted turns. It has no file. Each of its pieces is one turn, and has that turn's number. */
export const QUOTED_LINK: ChainLink = {
  id: "quoted",
  file: { threadId: "quoted", rolloutId: "quoted", path: "", isArchived: false },
  parts: [],
  header: { ...UNREADABLE_HEADER, format: "envelope" },
  provider: null,
  resumesOn: null,
  isTooLarge: false,
  startedAt: null,
  end: { id: "quoted", bytes: 0, turns: 0, format: "envelope" },
  isCut: false,
  isTaken: false,
  isMidTask: false,
  held: [],
  turns: 0,
  turnsInContext: 0,
  liveTurns: [],
  laterFrom: 0,
  migratedAfter: null,
  migratedAt: null,
  mostPromptsShown: 0,
  pieces: [],
  scale: 1,
  recordedTokens: 0,
  model: null,
  compHash: null,
  policy: null,
  newestPolicy: null,
  ranPolicy: null,
  saved: null,
  hasUnnumberedLines: false,
  failures: [],
  holders: [],
  isMisfiled: false,
};

/**
 * Added to a rank, this puts a quotation after the turn that it completes and before any later turn, which adds 0.5.
 */
const JUST_AFTER = 0.25;

export function isQuoted({ link }: Pick<MaterialEntry, "link">): boolean {
  return link === QUOTED_LINK;
}

export function turnNumberOfGap({ turn }: Gap, hostTurns: number): number {
  return "host" in turn ? turn.host : hostTurns + turn.bridge;
}

function toQuotedEntry(turn: number, { size, prompt, mark, time }: QuotableTurn, rank: number): MaterialEntry {
  const piece: Piece = { from: 0, until: 0, turn, size, lost: 0 };
  const known = { index: turn, held: turn, start: 0, mark, time, prompts: [prompt] };
  const opens: LiveTurn = { ...known, isInModel: false, isAnswered: true, lacksAnswer: false, lacksTask: true };
  return { link: QUOTED_LINK, piece, rank, time: 0, opens };
}

/**
 * Quotes the legacy turns that no session holds, or holds only in part. A turn that the user rolled back is not brought
 * back. An incomplete turn is replayed from its session already, so its quotation opens no turn.
 */
function withOwnTurnsQuoted({ entries, ownTurns, sources }: Material, quotables: QuotableTurn[]): MaterialEntry[] {
  const opened = new Map(entries.map(({ opens }) => [opens?.held, opens]));
  const recorded = new Set(sources.flatMap(({ link }) => link.held.map(({ turn }) => turn)));
  const quoted = [...ownTurns].flatMap(([turn, rank]): MaterialEntry[] => {
    const quotable = quotables[turn];
    if (!quotable) return [];
    const live = opened.get(turn);
    const isIncomplete = live && (live.lacksAnswer || !live.isInModel);
    if (isIncomplete) return [{ ...toQuotedEntry(turn, quotable, rank + JUST_AFTER), opens: undefined }];
    return recorded.has(turn) ? [] : [toQuotedEntry(turn, quotable, rank)];
  });
  return sortBy([...entries, ...quoted], ["rank", "time"]);
}

/**
 * Quotes the turns that a base lacks. A base's pieces have no ranks, so each quotation goes where a replay would put
 * that gap: before the prompt whose number the gap has recorded.
 */
function withGapsOfBaseQuoted(
  entries: MaterialEntry[],
  { base }: Material,
  holdings: Holdings,
  quotables: QuotableTurn[],
): MaterialEntry[] {
  if (!base) return entries;
  const rolledBack = holdings.chain.flatMap(({ held, liveTurns }) =>
    held.flatMap(({ turn }) => (liveTurns.some((live) => live.held === turn) ? [] : turn)),
  );
  const replayed = entries.filter(({ link, opens }) => link === base && opens?.prompts);
  const afterBase = entries.findLastIndex(({ link }) => link === base) + 1;
  const result = [...entries];
  for (const gap of base.description.gaps.toReversed()) {
    const turn = turnNumberOfGap(gap, holdings.hostTurns);
    const [quotable, next] = [quotables[turn], replayed[gap.beforePrompt]];
    if (!quotable || rolledBack.includes(turn)) continue;
    const at = next
      ? entries.findIndex(({ link, piece }) => link === base && piece.turn === next.piece.turn)
      : afterBase;
    result.splice(at, 0, toQuotedEntry(turn, quotable, -1));
  }
  return result;
}

/**
 * Quotes the turns that only an added chat still shows. The chat shows them already, so their quotations open no turn.
 * A base with quoted text is taken to have those that were lost before it was made.
 */
function withTurnsOfAppsQuoted(
  entries: MaterialEntry[],
  { base }: Material,
  firstTurn: number,
  quotables: QuotableTurn[],
): MaterialEntry[] {
  const quotedUntil = base?.description.turns.quoted ? (base.migratedAt ?? 0) : 0;
  const result = [...entries];
  for (const [index, quotable] of quotables.slice(firstTurn).entries()) {
    const time = quotable.time ?? 0;
    if (quotedUntil > 0 && time <= quotedUntil) continue;
    const next = time > 0 ? result.find(({ opens }) => (opens?.time ?? 0) > time) : undefined;
    const at = result.findIndex(({ link, piece }) => link === next?.link && piece.turn === next.piece.turn);
    result.splice(next ? at : result.length, 0, {
      ...toQuotedEntry(firstTurn + index, quotable, -1),
      opens: undefined,
    });
  }
  return result;
}

/** `quotables` has every legacy turn, by its number, and then the turns that only an added chat still shows. */
export function withQuotedTurns(material: Material, holdings: Holdings, quotables: QuotableTurn[]): Material {
  const legacy = withGapsOfBaseQuoted(withOwnTurnsQuoted(material, quotables), material, holdings, quotables);
  return { ...material, entries: withTurnsOfAppsQuoted(legacy, material, holdings.legacyTurns.length, quotables) };
}
