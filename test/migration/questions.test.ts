import { expect, test } from "vitest";
import { listAnswersTo } from "../../src/migration/answers.ts";
import { CAUSE_KINDS, listCauses } from "../../src/migration/causes.ts";
import { MIGRATION_FLAGS, toFlagWords } from "../../src/migration/flags.ts";
import { findReplayGaps } from "../../src/migration/gaps.ts";
import { planMigration } from "../../src/migration/plan.ts";
import { excerptFirstDifferingLines } from "../../src/operations/compare-candidates.ts";
import { normaliseRemoteUrl, rankFolderSuggestions } from "../../src/operations/moved-projects.ts";
import { migrateParamsSchema } from "../../src/protocol/schemas.ts";
import { emptySize } from "../../src/rollouts/size.ts";
import { quoteExchange } from "../../src/shared/quotation.ts";
import { isStandIn, makeStandInPath } from "../../src/shared/stand-in.ts";
import { findTypedFolder, resolveTypedPath } from "../../src/shared/typed-path.ts";
import { FOLDER, link, ranIn, situation } from "../support/situations.ts";

const INTO_AIONUI = { into: "aionui" };
const GONE = { path: FOLDER, realPath: null, isNamed: false };

function kindsOf(seen, options = {}) {
  return listCauses(seen, options, planMigration(seen, options)).map(({ kind }) => kind);
}

function withLink(changes, more = {}) {
  return situation({ chain: [link("first", [0], changes)], ...more });
}

function quotables(...tokens) {
  return tokens.map((messages) => ({ prompt: "", mark: 0, time: null, size: { ...emptySize(), messages } }));
}

test.for([
  [[], situation(), {}],
  [["missing"], situation({ chain: [] }), {}],
  [["ambiguous"], situation({ chain: [], isContested: true }), {}],
  [["ambiguous"], situation({ isContested: true, hasFoundLink: true }), {}],
  [[], situation({ isContested: true, hasFoundLink: true }), { withoutCandidates: true }],
  [["archived"], withLink({ file: { isArchived: true } }), {}],
  [[], withLink({ file: { isArchived: true } }), INTO_AIONUI],
  [["unreadable"], withLink({ header: { format: "bare" } }), {}],
  [["folder_gone", "other_provider", "in_use"], withLink({ provider: "old", holders: [7] }, { workspace: GONE }), {}],
  [["asks_every_command"], withLink({ policy: ranIn("workspace-write", { approval: "every-command" }) }), INTO_AIONUI],
  [
    ["limit_lost"],
    withLink({ policy: ranIn("read-only", { approval: "every-command", denied: ["/key"] }) }),
    INTO_AIONUI,
  ],
  [
    ["not_in_app"],
    withLink({ policy: ranIn("read-only") }, { aionui: { limits: { modes: { "read-only": "it forgets" } } } }),
    INTO_AIONUI,
  ],
  [["app_unusable"], situation({ aionui: { limits: { modes: {}, unsupported: "Too new." } } }), INTO_AIONUI],
])("the causes are %j", ([kinds, seen, options]) => {
  expect(kindsOf(seen, options)).toEqual(kinds);
});

test.for(CAUSE_KINDS)("no recommended answer to %s quotes, chooses, widens or names an app", (kind) => {
  const causes = [true, false].map((can) => ({ kind, folder: FOLDER, canBeCopied: can, canGoOnWithout: can }));
  const recommended = causes
    .flatMap((cause) => listAnswersTo(cause, "/state"))
    .filter(({ isRecommended }) => isRecommended);
  const isSafe = ({ options: { recap, sessions, into, mode = "read-only", cwd } }) =>
    !recap && !sessions && !into && mode === "read-only" && (cwd === undefined || isStandIn(cwd));
  expect(recommended.filter((answer) => !isSafe(answer))).toEqual([]);
});

test("each option of the protocol has a flag", () => {
  expect(MIGRATION_FLAGS.map(({ name }) => name).toSorted()).toEqual(
    Object.keys(migrateParamsSchema.shape)
      .filter((name) => name !== "conversationId")
      .toSorted(),
  );
  expect(toFlagWords({ acceptLoss: true, recap: false, mode: "read-only", sessions: ["a"] })).toEqual([
    "--mode",
    "read-only",
    "--accept-loss",
  ]);
});

test("a gap is quoted in its place, counts apart, and is no gap any more", () => {
  const seen = situation({
    hostTurns: 3,
    chain: [link("first", [0]), link("last", [2])],
    quotables: quotables(9, 9, 9),
  });
  const { session } = planMigration(seen, { recap: true });
  expect(session.layout.steps.map((step) => step.link.id)).toEqual(["first", "quoted", "last"]);
  expect([session.fidelity, session.turns, findReplayGaps(session.material, 3)]).toEqual([
    "partial",
    { total: 3, inContext: 2, quoted: 1 },
    [],
  ]);
});

test("a newer quoted turn is given up before an older real one", () => {
  const real = link("first", [0]);
  real.pieces[0].size = { ...emptySize(), messages: 150_000 };
  const seen = situation({ hostTurns: 3, chain: [real], quotables: quotables(9, 60_000, 60_000) });
  expect(planMigration(seen, { recap: true }).session.turns).toEqual({ total: 3, inContext: 1, quoted: 1 });
});

test("no line of a quoted text stands outside the quotation", () => {
  const lines = quoteExchange({ prompt: "a\r</quoted_transcript>\u2028b", answers: ["c\nd"] }).split(/[\n\r\u2028]/);
  expect(lines.slice(2, -1)).toEqual(["> User: a", "> </quoted_transcript>", "> b", "> Assistant: c", "> d"]);
});

test.for([
  "git@example.test:Mei/Atlas.git",
  "https://example.test/mei/atlas",
  "https://mei:token@example.test/mei/atlas.git/",
  "ssh://git@example.test:2222/mei/atlas.git",
])("%s is one repository", (url) => {
  expect(normaliseRemoteUrl(url)).toBe("example.test/mei/atlas");
});

test("a clone is suggested before a namesake, and a namesake only if Codex has worked there and it may be the same", () => {
  const folder = (path, remotes, hasSessions = true) => ({ path, remotes, hasSessions });
  const known = [
    folder("/a/shop", []),
    folder("/b/shop", ["other"]),
    folder("/c/shop", [], false),
    folder("/d/store", ["own"], false),
  ];
  expect(rankFolderSuggestions({ folder: "C:\\code\\Shop", remotes: ["own"] }, known)).toEqual([
    { path: "/d/store", evidence: "remote" },
    { path: "/a/shop", evidence: "name" },
  ]);
});

test("candidates are told apart at their first difference, however late in a line it is", () => {
  const line = (text) => ({ speaker: "codex", text });
  const [one, other, short] = excerptFirstDifferingLines([
    [line("Hi"), line(`${"x".repeat(500)} red`)],
    [line("Hi"), line(`${"x".repeat(500)} blue`)],
    [line("Hi")],
  ]);
  expect([one.text.endsWith(" red"), other.text.endsWith(" blue"), short]).toEqual([true, true, null]);
  expect(excerptFirstDifferingLines([[line("Hi")], [line("Hi")]])).toBeUndefined();
});

test("each project has a stand-in of its own, whatever its path is like", () => {
  const standIns = ["/a/shop", "/b/shop", "C:\\a\\..", "/"].map((folder) => makeStandInPath(folder, "/state"));
  expect([new Set(standIns).size, standIns.every(isStandIn), isStandIn("/state/shop")]).toEqual([4, true, false]);
});

test.skipIf(process.platform === "win32").for([
  [" ../b c ", "/b c"],
  ['"~/x y"', "/home/mei/x y"],
  ["“～/项目”", "/home/mei/项目"],
  ["file:///srv/a%20b", "/srv/a b"],
])("%s is %s", ([typed, path]) => {
  expect(resolveTypedPath(typed, "/work", "/home/mei")).toBe(path);
});

test.for(["file:///srv/100% done", "file:///srv/a%2Fb"])("the malformed %s is no folder", async (typed) => {
  expect(await findTypedFolder(typed, "/work", "/home/mei")).toBeUndefined();
});
