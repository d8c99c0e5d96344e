// What migrating does to a conversation that is migrated already. Mostly nothing, so that repeating it is safe.
import { isNil, omitBy } from "es-toolkit";
import type { Blocker, Conversation } from "../protocol/schemas.ts";
import type { MigrationRecord } from "../store/migrations.ts";
import { type MigrationOptions, planMigration, type Situation, suitsDestination } from "./plan.ts";

export type Remedy =
  | { kind: "none" }
  | { kind: "unarchive" }
  | { kind: "refuse"; blockers: Conversation["blockers"] }
  /** A new migration takes its place, with the turns made since. */
  | { kind: "redo"; options: MigrationOptions };

/** `needsNewFolder`: its workspace is gone, and the user has named another. */
type Troubles = Pick<Conversation, "blockers"> & { needsNewFolder: boolean };

const PROVIDER_BLOCKERS: Blocker[] = ["provider_changed", "provider_not_configured"];
/** A session that is gone or that Codex cannot find. */
const LOST_SESSION_BLOCKERS: Blocker[] = ["damaged", "unloadable_format"];

/** What the user agreed to the first time still holds, unless the provider has changed once more. */
function optionsForRedo(record: MigrationRecord, given: MigrationOptions): MigrationOptions {
  const cwd = record.lastRun?.isFolderNamed === false ? undefined : record.cwd;
  const hadAcceptedLoss = record.options === undefined && record.fidelity === "partial";
  return { cwd, acceptLoss: hadAcceptedLoss, ...record.options, ...omitBy(given, isNil) };
}

export function remedyFor(
  record: MigrationRecord,
  { blockers, needsNewFolder }: Troubles,
  situation: Situation,
  given: MigrationOptions,
): Remedy {
  const isBlockedBy = (reasons: Blocker[]): boolean => blockers.some(({ reason }) => reasons.includes(reason));
  const refusal: Remedy = { kind: "refuse", blockers };
  const isOnOtherProvider = isBlockedBy(PROVIDER_BLOCKERS);
  if (isOnOtherProvider && !given.useCurrentProvider) return refusal;

  const options = optionsForRedo(record, given);
  const plan = planMigration(situation, options);
  const isWithoutReasoning = record.options?.dropReasoning && plan?.turns.total === record.turns.total;
  const session = [...situation.chain, ...situation.stitches].find(({ id }) => id === record.sessionId);
  const isUnsuitable = session !== undefined && !suitsDestination(session, given);
  const needsCopy =
    isUnsuitable ||
    isOnOtherProvider ||
    isBlockedBy(LOST_SESSION_BLOCKERS) ||
    (given.dropReasoning && !isWithoutReasoning);
  if (needsCopy || needsNewFolder) return plan || blockers.length === 0 ? { kind: "redo", options } : refusal;
  if (!isBlockedBy(["archived"])) return { kind: "none" };
  return given.unarchive ? { kind: "unarchive" } : refusal;
}
