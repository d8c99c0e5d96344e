// The session that a conversation would go on in, and what the model would have there.
import { union } from "es-toolkit";
import { type CodexSettings, type ContextWindow, windowFor } from "../codex/settings.ts";
import type { Conversation, Fidelity } from "../protocol/schemas.ts";
import { UNKNOWN_PROCESS } from "../rollouts/holders/sighting.ts";
import { modelAskedBy, modelFor } from "../shared/model-offer.ts";
import { blockersFor, blockersSince, isUnreadable } from "./blockers.ts";
import { type ChainLink, laterTurnsOf } from "./chain.ts";
import { fittedLayout, type Layout, wholeLayout } from "./layout.ts";
import { type Material, materialIn, materialOf, type Selection } from "./material.ts";
import { type Outcome, outcomeOf, withLostTurns } from "./outcome.ts";
import { isQuoted, withQuotedTurns } from "./quoted-turns.ts";
import { type MigrationOptions, type Situation, sessionInForce } from "./situation.ts";

export type SessionPlan = Outcome & {
  /**
   * `keep` is the session in force. A takeover loads `last` itself, which may be an earlier stitch. A stitch loads a new
   * rollout made by `layout`.
   */
  method: "keep" | "takeover" | "stitch";
  material: Material;
  layout: Layout;
  window: ContextWindow;
  links: ChainLink[];
  /** The links that lose what only their own account or provider can read. */
  withoutReasoning: ChainLink[];
  /** The links that the user chose to go on without. */
  leftOut: string[];
  /** The session that holds the newest turn. */
  last: ChainLink;
  /** The model that it asks for, whether or not that is still offered. */
  model: string | null;
  /** What a stitch says of itself: the outcome, without the turns that only an app shows. */
  copied: Outcome;
  fidelity: Fidelity;
  blockers: Conversation["blockers"];
};

type Shape = Omit<SessionPlan, keyof Outcome | "links" | "copied" | "fidelity" | "blockers">;

/** The links that ran on another provider. Once there is one, a link that does not name its own is not trusted either. */
function foreignLinks(links: ChainLink[], { provider: selected }: CodexSettings): ChainLink[] {
  const isKnownToDiffer = ({ provider }: ChainLink): boolean =>
    provider !== null && selected !== null && provider !== selected;
  return links.some(isKnownToDiffer) ? links.filter(({ provider }) => provider !== selected) : [];
}

function canBeLoadedAsItIs(
  { sources, base }: Material,
  link: ChainLink,
  { provider }: CodexSettings,
  options: MigrationOptions,
): boolean {
  const isTiedToOtherProvider = provider !== null && link.resumesOn !== null && link.resumesOn !== provider;
  if (isTiedToOtherProvider && link.provider === provider) return false;
  if (sources.length > 1 || link.isCut || link.isTaken || link.isMisfiled || link.hasUnnumberedLines) return false;
  // Codex keeps its lock on a migrated session until it exits. A copy need not wait for that.
  const isStillLocked = link.holders.length > 0 && (link === base || laterTurnsOf(link).length > 0);
  if (isStillLocked || link.holders.includes(UNKNOWN_PROCESS)) return false;
  return link === base ? !link.file.isArchived : options.strategy !== "stitch";
}

/** A takeover leaves out the links before the one that it took, but none that the conversation gains afterwards. */
function selectionFor({ chain, inForce }: Situation, { strategy }: MigrationOptions): Selection {
  const allButLast = (links: { id: string }[]): string[] => links.slice(0, -1).map(({ id }) => id);
  const isTakeover = strategy === "takeover";
  if (!inForce) return { leftOut: isTakeover ? allButLast(chain) : [], mayHaveBase: !isTakeover };
  const hadLeftOut = inForce.leftOut ?? (inForce.options?.strategy === "takeover" ? allButLast(inForce.links) : []);
  return { leftOut: !strategy || isTakeover ? hadLeftOut : [], mayHaveBase: true };
}

function materialFor(situation: Situation, { recap }: MigrationOptions, selection: Selection): Material | undefined {
  const { quotables } = situation;
  if (!recap || !quotables) return materialOf(situation, selection);
  const material = materialOf(situation, { ...selection, mayQuote: true });
  return material && withQuotedTurns(material, situation, quotables);
}

/** The turns of a link that Codex cannot be given are quoted, like any that are lacking. */
function withoutUnreadable(selection: Selection, { chain }: Situation): Selection {
  const unreadable = chain.filter(isUnreadable).map(({ id }) => id);
  return { ...selection, leftOut: union(selection.leftOut, unreadable) };
}

function modelAskedFor({ choices, settings }: Situation, { header, model, saved }: ChainLink): string | null {
  return (
    choices.model ?? modelAskedBy(settings, { lastTurn: model, saved: header.isStitch ? (saved?.model ?? null) : null })
  );
}

function withOutcome(
  shape: Shape,
  situation: Situation,
  wasAskedToDropReasoning: boolean,
): Omit<SessionPlan, "blockers"> {
  const { method, material, layout, window, withoutReasoning } = shape;
  const { chain, goneSessions, lostTurns } = situation;
  const dropsReasoning = (link: ChainLink): boolean => withoutReasoning.includes(link);
  const copied = outcomeOf({ material, layout, window, chain, dropsReasoning, wasAskedToDropReasoning, goneSessions });
  const outcome = withLostTurns(copied, lostTurns);
  const isOriginal = method !== "stitch" && !material.base;
  const fidelity = outcome.losses.length > 0 ? "partial" : isOriginal ? "lossless" : "stitched";
  return { ...shape, ...outcome, links: material.sources.map(({ link }) => link), copied, fidelity };
}

/** A migration made afresh. `suits` says whether a session would do as it is. Undefined if there is nothing to migrate. */
export function planNewSession(
  situation: Situation,
  options: MigrationOptions = {},
  suits: (session: ChainLink) => boolean = () => true,
): SessionPlan | undefined {
  const { settings, seesAllWriters } = situation;
  const chosen = selectionFor(situation, options);
  const selection = options.recap ? withoutUnreadable(chosen, situation) : chosen;
  const material = materialFor(situation, options, selection);
  const last = (material?.entries.findLast((entry) => !isQuoted(entry)) ?? material?.entries.at(-1))?.link;
  if (!material || !last) return undefined;
  const links = material.sources.map(({ link }) => link);
  const model = modelAskedFor(situation, last);
  const window = windowFor(settings, model);
  const foreign = options.useCurrentProvider ? foreignLinks(links, settings) : [];
  const withoutReasoning = options.dropReasoning ? links : foreign;
  const dropsReasoning = (link: ChainLink): boolean => withoutReasoning.includes(link);

  const needsNoCopy =
    seesAllWriters &&
    withoutReasoning.length === 0 &&
    !material.entries.some(isQuoted) &&
    canBeLoadedAsItIs(material, last, settings, options) &&
    suits(last);
  const whole = needsNoCopy ? wholeLayout(last, material.entries, window) : undefined;
  const isSentWhole = whole?.fitsInOneRequest && !whole.summarising;
  const method = isSentWhole ? "takeover" : "stitch";
  const layout = isSentWhole ? whole : fittedLayout(material.entries, { window, dropsReasoning });
  const shape: Shape = { method, material, layout, window, withoutReasoning, leftOut: selection.leftOut, last, model };
  const plan = withOutcome(shape, situation, Boolean(options.dropReasoning));
  return { ...plan, blockers: blockersFor(plan, situation, options) };
}

/** The session in force as it is now. Undefined if there is none, or its file is gone. */
export function planPresentSession(situation: Situation): SessionPlan | undefined {
  const last = sessionInForce(situation);
  if (!last) return undefined;
  const { leftOut } = selectionFor(situation, {});
  const material = materialIn(last, situation, leftOut);
  const model = modelAskedFor(situation, last);
  const window = windowFor(situation.settings, model);
  const whole = wholeLayout(last, material.entries, window);
  // Any session fills its window in time, which is no loss of the migration's.
  const hasFilledByItself =
    whole.summarising === "dueForSize" &&
    laterTurnsOf(last).length > 0 &&
    last.model === modelFor(situation.settings, model);
  const layout = hasFilledByItself ? { ...whole, summarising: undefined } : whole;
  const shape: Shape = { method: "keep", material, layout, window, withoutReasoning: [], leftOut, last, model };
  return { ...withOutcome(shape, situation, false), blockers: blockersSince(last, situation.settings) };
}
