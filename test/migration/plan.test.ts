import { describe, expect, test } from "vitest";
import { planWithdrawal } from "../../src/migration/apps/steps.ts";
import { planMigration } from "../../src/migration/plan.ts";
import { buildMigrationPreview } from "../../src/migration/preview.ts";
import { chat, copy, link, model, ranIn, settings, situation } from "../support/situations.ts";

const [AIONUI, CODEX] = [{ into: "aionui" }, { into: "codex" }];
const WIDE = settings({ sandbox: { hasWideDefault: true } });
const DENYING = settings({ sandbox: { denials: [{ place: "/secret" }] } });
const MOVED = { path: "/moved", realPath: "/moved", isNamed: true };
const GAINED_TURN = { hostTurns: 2, chain: [link("first", [0]), link("second", [1])] };

function lastRanIn(mode, changes) {
  return { chain: [link("first", [0], { policy: ranIn(mode, changes) })] };
}

/** Migrated to a copy, which AionUi's chat is on. */
function delivered(changes = {}, chatChanges = {}) {
  return situation({
    session: "copy",
    stitches: [copy("copy")],
    inAionUi: [chat("added", "copy", chatChanges)],
    ...changes,
  });
}

function describeSessionStep({ kind, settings: saved, isListed, mode }) {
  if (kind !== "copy") return [kind, mode].filter(Boolean).join(" ");
  const traits = [saved.isReadOnly && "read-only", saved.asksEveryCommand && "asking", !isListed && "unlisted"];
  return ["copy", ...traits, saved.model !== "usual" && `on ${saved.model}`].filter(Boolean).join(" ");
}

function describeAppStep({ kind, app, chatId, mode }) {
  if (kind === "remove") return `remove ${chatId} from ${app}`;
  return `${chatId ? `update ${chatId}` : "add"} ${mode}`;
}

function stepsOf(given, options) {
  const { refusal, sessionSteps, appSteps } = planMigration(given, options);
  if (refusal) return `refused: ${refusal.blockers?.map(({ reason }) => reason) ?? refusal.reason}`;
  return [...sessionSteps.map(describeSessionStep), ...appSteps.map(describeAppStep)].join(", ");
}

describe("under a ChatGPT login", () => {
  const loggedIn = (changes) => settings({ usesChatGpt: true, catalog: [model("usual", "new")], ...changes });
  const ranWith = (changes) => ({ chain: [link("first", [0], { model: "retired", ...changes })] });
  const ownCodex = (...catalog) => ({
    settings: loggedIn({ ownCodex: { path: "/bin/codex", version: "0.1.0", catalog } }),
  });
  const OLD_AIONUI = { aionui: { limits: { modes: {}, oldCodex: { newestModel: "5.4", wayOut: "Update it." } } } };

  test.for([
    ["a link with no hash", ranWith({}), {}, "takeOver"],
    ["one with the next model's", ranWith({ compHash: "new" }), {}, "takeOver"],
    ["one with another", ranWith({ compHash: "old" }), {}, "copy"],
    ["the same, as a takeover", ranWith({ compHash: "old" }), { strategy: "takeover" }, "copy"],
    ["the same, once it is migrated", { ...ranWith({ compHash: "old" }), session: "first" }, {}, "copy"],
    ["one that nearly fills the window", ranWith({ recordedTokens: 250_000 }), {}, "copy"],
    [
      "one that has filled it since its migration",
      { chain: [link("first", [0, null], { recordedTokens: 250_000 })], session: "first" },
      {},
      "",
    ],
    ["one that a tool has relabelled", ranWith({ resumesOn: "other" }), {}, "copy"],
    ["a configured model that is retired", { settings: loggedIn({ model: "retired" }) }, CODEX, "copy"],
    ["an own Codex with other models", ownCodex(model("older", "new")), CODEX, "copy on older"],
    ["the same, in no app", ownCodex(model("older", "new")), { strategy: "stitch" }, "copy"],
    ["an own Codex with none, into Codex", ownCodex(), CODEX, "copy"],
    ["the same, into AionUi", ownCodex(), AIONUI, "refused: unsupported"],
    ["an AionUi that is too old", OLD_AIONUI, AIONUI, "refused: unsupported"],
  ])("%s", ([, changes, options, expected]) => {
    expect(stepsOf(situation({ settings: loggedIn(), ...changes }), options)).toBe(expected);
  });
});

describe("a first migration", () => {
  test.for([
    ["of one link", {}, {}, "takeOver"],
    ["of two", GAINED_TURN, {}, "copy"],
    ["into Codex", {}, CODEX, "copy"],
    ["into AionUi", {}, AIONUI, "copy, add workspace-write"],
    ["of a read-only chat", lastRanIn("read-only"), AIONUI, "copy read-only, add read-only"],
    ["with a mode", {}, { ...AIONUI, mode: "read-only" }, "copy read-only, chooseMode read-only, add read-only"],
    ["where Codex allows more", { settings: WIDE }, AIONUI, "copy read-only, add workspace-write"],
    ["of full access, there", { ...lastRanIn("agent-full-access"), settings: WIDE }, CODEX, "copy"],
    ["of a chat that had a reviewer", lastRanIn("agent"), AIONUI, "copy, add workspace-write"],
    ["with a retired model", { settings: settings({ model: "next" }) }, CODEX, "copy on next"],
    ["of one that asked", lastRanIn("workspace-write", { approval: "every-command" }), CODEX, "copy read-only asking"],
    [
      "of that, into AionUi",
      lastRanIn("read-only", { approval: "every-command" }),
      AIONUI,
      "refused: mode_not_applied",
    ],
    ["with denied files, into AionUi", { settings: DENYING }, AIONUI, "refused: mode_not_applied"],
    ["with unknown settings", { settings: { ...settings(), sandbox: null } }, CODEX, "refused: mode_not_applied"],
    ["with no folder", { workspace: { path: "/gone", realPath: null } }, AIONUI, "refused: workspace_missing"],
    ["with no link", { chain: [] }, AIONUI, "refused: missing"],
    ["with rival links", { chain: [], isContested: true }, {}, "refused: ambiguous"],
    [
      "with no AionUi",
      { aionui: { store: null, limits: { unsupported: "None", modes: {} } } },
      AIONUI,
      "refused: unavailable",
    ],
  ])("%s", ([, changes, options, expected]) => {
    expect(stepsOf(situation(changes), options)).toBe(expected);
  });
});

describe("a later run", () => {
  const replaced = (newCopy, mode = "workspace-write") => `${newCopy}, update added ${mode}, remove copy from codex`;
  const archived = {
    stitches: [copy("copy", { file: { isArchived: true } })],
    codex: { placedId: "copy", removal: "archived" },
  };

  test.for([
    ["with nothing changed", delivered(), AIONUI, ""],
    ["into the other app", delivered(), CODEX, ""],
    ["after turns in the copy", delivered({ stitches: [copy("copy", { laterTurns: 2 })] }), AIONUI, ""],
    [
      "after turns that the chat does not show",
      delivered({}, { looksRight: false }),
      AIONUI,
      "update added workspace-write",
    ],
    ["after the chat's session was lost", delivered({}, { sessionId: null }), AIONUI, "update added workspace-write"],
    [
      "after the chat was widened",
      delivered({}, { mode: "agent-full-access" }),
      AIONUI,
      "update added workspace-write",
    ],
    ["after the chat was narrowed", delivered({}, { mode: "read-only" }), AIONUI, ""],
    ["after a retired model was picked", delivered({}, { model: "retired" }), AIONUI, "update added workspace-write"],
    ["after a turn in the host", delivered(GAINED_TURN), AIONUI, replaced("copy")],
    ["after that, into Codex", delivered(GAINED_TURN), CODEX, replaced("copy")],
    ["after that, with no app", delivered(GAINED_TURN), {}, "copy"],
    ["after the folder has moved", delivered({ workspace: MOVED }), AIONUI, replaced("copy")],
    [
      "after its model has retired",
      delivered({ settings: settings({ model: "next" }) }),
      AIONUI,
      replaced("copy on next"),
    ],
    ["after Codex was widened", delivered({ settings: WIDE }), CODEX, replaced("copy read-only")],
    [
      "with a narrower mode",
      delivered({ codex: { placedId: "copy" } }),
      { ...AIONUI, mode: "read-only" },
      replaced("copy read-only, chooseMode read-only", "read-only"),
    ],
    ["after the copy was archived", delivered(archived), AIONUI, "copy unlisted, update added workspace-write"],
    ["after that, into Codex", delivered(archived), CODEX, "refused: archived"],
    ["after that, with --unarchive", delivered(archived), { ...CODEX, unarchive: true }, "unarchive"],
    [
      "while the copy that has to go is open",
      delivered({ ...GAINED_TURN, stitches: [copy("copy", { holders: [7] })] }),
      CODEX,
      "refused: in_use",
    ],
    [
      "with an unused twin",
      delivered({ inAionUi: [chat("added", "copy"), chat("twin", "first")] }),
      AIONUI,
      "remove twin from aionui",
    ],
    [
      "with a twin that the user has written in",
      delivered({ inAionUi: [chat("added", "copy"), chat("twin", "first", { isUsed: true })] }),
      AIONUI,
      "update twin workspace-write",
    ],
  ])("%s", ([, given, options, expected]) => {
    expect(stepsOf(given, options)).toBe(expected);
  });
});

test.for([
  ["a takeover", {}, ["lossless", 1, 1]],
  ["a link that is gone", { hostTurns: 2 }, ["partial", 1, 2]],
  ["a turn that only an app shows", { lostTurns: 1 }, ["partial", 1, 2]],
  ["a turn that no host shows", { chain: [link("first", [0, null])] }, ["lossless", 2, 2]],
  [
    "turns in the host and in a copy",
    { ...GAINED_TURN, stitches: [copy("copy", { laterTurns: 2 })] },
    ["stitched", 4, 4],
  ],
])("the label of %s", ([, changes, expected]) => {
  const { fidelity, turns } = planMigration(situation(changes)).session;
  expect([fidelity, turns.inContext, turns.total]).toEqual(expected);
});

test.for([
  ["deleted in the app that is named", { aionui: { removal: "deleted" } }, AIONUI, "aionui"],
  ["deleted in another", { aionui: { removal: "deleted" } }, CODEX, undefined],
  ["archived", { codex: { removal: "archived" } }, CODEX, "codex"],
  ["archived, with --unarchive", { codex: { removal: "archived" } }, { ...CODEX, unarchive: true }, undefined],
])("whether a batch leaves out a chat that was %s", ([, changes, options, expected]) => {
  expect(buildMigrationPreview(situation(changes), options).removedFrom).toBe(expected);
});

test.for([
  ["neither is used", delivered(), ["remove added from aionui", "remove copy from codex"], []],
  ["the chat is used", delivered({}, { isUsed: true }), [], ["used", "needed"]],
  ["the old chat is gone", delivered({}, { isLastCopy: true }), [], ["lastCopy", "needed"]],
  [
    "the copy is used",
    delivered({ stitches: [copy("copy", { laterTurns: 1 })] }),
    ["remove added from aionui"],
    ["used"],
  ],
  ["AionUi cannot be read", delivered({ inAionUi: [], aionui: { store: null, placedId: "added" } }), [], ["needed"]],
])("an undo where %s", ([, given, expectedSteps, expectedKept]) => {
  const { steps, kept } = planWithdrawal(given);
  expect([steps.map(describeAppStep), kept.map(({ reason }) => reason)]).toEqual([expectedSteps, expectedKept]);
});

test("a conversation follows its read-only chat to another folder as read-only, and keeps asking about a denial", () => {
  const choices = { mode: "workspace-write", mode_folder: "/before" };
  const before = { ...lastRanIn("workspace-write", { denied: ["/secret"] }), choices, workspace: MOVED };
  const { permissions } = planMigration(delivered(before, { cwd: MOVED.path, mode: "read-only" }));
  expect(permissions).toMatchObject({ mode: "read-only", lostDenials: ["/secret"], givenUpDenials: [] });
});
