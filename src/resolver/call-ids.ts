// No id of a tool call is taken to be unique. Many providers count theirs up, or make them of the tool's name.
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

/** `call_Xk29fQ7bLw01` may be one call's alone. `functions.shell:0` and `call_0000000017` are in any session. */
export function mayBeUnique(callId: string): boolean {
  return (
    callId.length >= SHORTEST_ID &&
    callId
      .replaceAll("-", "")
      .split(/[^a-z\d]+/i)
      .some(looksRandom)
  );
}

export function tellingCallIds(turn: { callIds: string[] }): string[] {
  return turn.callIds.filter(mayBeUnique);
}
