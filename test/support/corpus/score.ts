import { fileURLToPath } from "node:url";
import { execa } from "execa";

const EXECUTABLE = fileURLToPath(new URL("../../../bin/codex-bridge", import.meta.url));
const UNLISTED = { status: "unlisted", sessions: [], inContext: 0 };

/** What the built executable says about a corpus, run as a user with no settings would run it. */
export async function askBridge({ home, importPaths }) {
  const bridge = execa({ env: { PATH: process.env.PATH, HOME: home, USERPROFILE: home }, extendEnv: false, cwd: home });
  await bridge(process.execPath, [EXECUTABLE, "import", ...importPaths]);
  const { stdout } = await bridge(process.execPath, [EXECUTABLE, "status", "--json"]);
  return JSON.parse(stdout).conversations.map(({ sourceId, status, sessions, turns }) => ({
    sourceId,
    status: status === "missing" || status === "ambiguous" ? status : "found",
    sessions: sessions.map(({ id }) => id),
    inContext: turns.inContext,
  }));
}

function judge({ sourceId, family, expect, sessions, inContext }, answer) {
  const expected = { status: expect, sessions, inContext };
  const got = { status: answer.status, sessions: answer.sessions, inContext: answer.inContext };
  const wrong = got.sessions.some((id) => !sessions.includes(id));
  const found = !wrong && got.sessions.length > 0;
  const exact = found && got.sessions.join() === sessions.join();
  const counted = exact && got.inContext === inContext;
  const fairStatuses = expect === "unclaimed" ? ["missing", "ambiguous"] : [expect];
  const right = expect === "found" ? counted : !wrong && fairStatuses.includes(got.status);
  return { wrong, found, exact, counted, right, failure: { family, sourceId, expected, got } };
}

/**
 * Counts conversations. `wrong` ones claim a session outside their true chain; `found` ones claim only true links;
 * `exact` ones claim them all, in order; `inContext` ones also count the last link's turns right.
 */
export function score({ truth, notLegacy }, answers) {
  const byId = Map.groupBy(answers, (answer) => answer.sourceId);
  const verdicts = truth.map((row) => judge(row, byId.get(row.sourceId)?.[0] ?? UNLISTED));
  const count = (quality) => verdicts.filter((verdict) => verdict[quality]).length;
  return {
    findable: truth.filter((row) => row.expect === "found").length,
    wrong: count("wrong"),
    found: count("found"),
    exact: count("exact"),
    inContext: count("counted"),
    notLegacyOffered: notLegacy.filter((id) => byId.has(id)).length,
    listedTwice: answers.length - byId.size,
    failures: verdicts.filter((verdict) => !verdict.right).map((verdict) => verdict.failure),
  };
}
