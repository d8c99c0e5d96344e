// Tells the ids of tool calls that can identify a session from those that cannot. Many providers count their ids up, or
// make them of the tool's name.
const SHORTEST_ID = 12;
const SHORTEST_RANDOM_RUN = 10;
const FEWEST_CHARACTERS = 6;
const FEWEST_GROUPS = 4;
const WORDS_AND_NUMBER = /^[a-z]*(?:[A-Z][a-z]+)*\d*$/;

function looksRandom(run: string): boolean {
  if (run.length < SHORTEST_RANDOM_RUN) return false;
  const groups = run.match(/\d+|[a-z]+|[A-Z]+/g)?.length ?? 0;
  const isVaried = new Set(run).size >= FEWEST_CHARACTERS && groups >= FEWEST_GROUPS;
  return isVaried && !WORDS_AND_NUMBER.test(run);
}

/**
 * Whether an id looks random, as `call_Xk29fQ7bLw01` does. Any session can have `functions.shell:0` or
 * `call_0000000017`.
 */
export function mayCallIdBeUnique(callId: string): boolean {
  return (
    callId.length >= SHORTEST_ID &&
    callId
      .replaceAll("-", "")
      .split(/[^a-z\d]+/i)
      .some(looksRandom)
  );
}

export function identifyingCallIds(turn: { callIds: string[] }): string[] {
  return turn.callIds.filter(mayCallIdBeUnique);
}
