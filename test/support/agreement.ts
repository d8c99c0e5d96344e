import { isDeepStrictEqual } from "node:util";

/** What a migration's answer says, in the terms that a status has too. */
function verdictOf({ result, error }) {
  if (error) return { refused: error.data?.blockers?.map(({ reason }) => reason) ?? error.data?.reason };
  return { fidelity: result.fidelity, losses: result.losses };
}

function expectedBy({ status, blockers, expectedFidelity, expectedLosses }) {
  if (status === "missing" || status === "ambiguous") return { refused: status };
  if (blockers.length > 0) return { refused: blockers.map(({ reason }) => reason) };
  return { fidelity: expectedFidelity, losses: expectedLosses };
}

/** Where a status, a dry run and the migration that followed them disagree. A status knows of no options. */
export function disagreementOf(conversation, dryRun, migration, options) {
  // These come from another program, or from the moment, and not from the plan.
  if (["load_failed", "busy", "unavailable"].includes(migration.error?.data?.reason)) return undefined;
  const isForetold = conversation && conversation.status !== "migrated" && Object.keys(options).length === 0;
  const verdicts = [verdictOf(migration), verdictOf(dryRun), ...(isForetold ? [expectedBy(conversation)] : [])];
  const totals = [migration.result?.turns, dryRun.result?.turns];
  const isSameTotal = !isForetold || !migration.result || conversation.turns.total === migration.result.turns.total;
  const agree = verdicts.every((each) => isDeepStrictEqual(each, verdicts[0])) && isDeepStrictEqual(...totals);
  return agree && isSameTotal ? undefined : `Disagreement: ${JSON.stringify({ verdicts, totals })}`;
}

/** Where a dry run after a migration would do more, or says something else. */
export function unrestOf(migration, dryRun) {
  const summaryOf = ({ sessionId, fidelity, turns, losses, dryRun }) => ({
    sessionId,
    fidelity,
    turns,
    losses,
    dryRun,
  });
  const summaries = [summaryOf(migration), dryRun.result ? summaryOf(dryRun.result) : dryRun.error];
  return migration.dryRun || isDeepStrictEqual(...summaries) ? undefined : `Unrest: ${JSON.stringify(summaries)}`;
}
