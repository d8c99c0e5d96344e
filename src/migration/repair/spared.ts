// A cure is meant for what the history held when it was refused. A copy that was made with the cure holds none of that,
// so later migrations spare it. For example, an image that was added and accepted after a cure for images is kept.
import { union } from "es-toolkit";
import type { Cures } from "../../store/migrations.ts";
import { type ChainLink, laterTurnsOf } from "../chain.ts";
import { type Situation, sessionInForce, sessionWithId } from "../situation.ts";
import type { DefectFinding, ServedModel } from "./finding.ts";

type CureRemoval = keyof NonNullable<Cures["spared"]>;

const CURE_REMOVALS: CureRemoval[] = ["dropReasoning", "dropImages", "dropCalls"];

/** Whether the cures remove reasoning, images or calls from this link. */
export function appliesRemoval({ id }: ChainLink, removal: CureRemoval, cures: Cures): boolean {
  return Boolean(cures[removal]) && !cures.spared?.[removal]?.includes(id);
}

function holdsOnlyAccepted(session: ChainLink): boolean {
  const later = laterTurnsOf(session);
  return session.header.isStitch && (later.length === 0 || later.some(({ isAnswered }) => isAnswered));
}

/** Whether a session's images can stay. That another model has accepted an image says nothing of this model. */
function canKeepImages(session: ChainLink | undefined, { model, window }: ServedModel): boolean {
  return window.takesImages && (!session || laterTurnsOf(session).length === 0 || session.model === model);
}

function findSparedIds(
  removal: CureRemoval,
  earlier: Cures,
  findings: DefectFinding[],
  situation: Situation,
): string[] {
  if (!earlier[removal]) return [];
  const present = sessionInForce(situation);
  const known = earlier.spared?.[removal] ?? [];
  const cured = union(known, present ? [present.id] : []);
  // The service does not say which item it refuses, and each copy holds the items of the copies before it. So after
  // another refusal no copy is spared.
  const isRefusedAgain = findings.some(({ refusedIn, cures }) => cures?.[removal] && cured.includes(refusedIn ?? ""));
  if (isRefusedAgain) return [];
  return present && holdsOnlyAccepted(present) ? cured : known;
}

/**
 * Finds the copies that each removal spares. `earlier` are the cures that the session in force was made with, as far as
 * they still hold.
 */
export function findSparedCopies(
  earlier: Cures,
  findings: DefectFinding[],
  situation: Situation,
  service: ServedModel,
): Cures["spared"] {
  const entries = CURE_REMOVALS.map((removal) => {
    const isAccepted = (id: string): boolean =>
      removal !== "dropImages" || canKeepImages(sessionWithId(situation, id), service);
    return [removal, findSparedIds(removal, earlier, findings, situation).filter(isAccepted)] as const;
  });
  return Object.fromEntries(entries.filter(([, ids]) => ids.length > 0));
}

/** No copy is spared a removal that the user asks for, as with `--drop-images`. */
export function sparedUnlessAsked(asked: Cures, learned: Cures | undefined): Cures["spared"] {
  const unasked = CURE_REMOVALS.filter((removal) => !asked[removal]);
  return Object.fromEntries(unasked.map((removal) => [removal, learned?.spared?.[removal]]));
}
