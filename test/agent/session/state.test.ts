import { expect, test } from "vitest";
import { CLOSED, transition } from "../../../src/agent/session/state.ts";

const legacyRoute = { lane: "legacy", conversationId: "c-aionui", ownerId: "c-aionui" };
const migratedRoute = {
  lane: "migrated",
  conversationId: "c-aionui",
  ownerId: "c-aionui",
  nativeId: "n",
  origin: { kind: "rollout" },
};
const precedent = { lastPolicies: [], workspace: { cwd: "/w", additional: [], standing: "own" } };

const EVENTS = {
  created: { type: "passedThrough", nativeId: "n", generation: 0, params: { cwd: "/w" }, history: "empty" },
  restarted: { type: "passedThrough", nativeId: "stand-in", generation: 1 },
  setReadOnly: { type: "optionsSet", options: { mode: "read-only" } },
  setModel: { type: "optionsSet", options: { model: "m" } },
  takenOver: { type: "takenOver" },
  load: { type: "opened", params: { cwd: "/again" }, route: migratedRoute, precedent, mode: "workspace-write" },
  legacy: { type: "entered", route: legacyRoute, precedent },
  migrated: { type: "entered", route: migratedRoute, precedent },
  closed: { type: "closed" },
  showFull: { type: "modeShown", mode: "agent-full-access" },
  showWrite: { type: "modeShown", mode: "workspace-write" },
  showReadOnly: { type: "modeShown", mode: "read-only" },
  askReadOnly: { type: "modeRequested", mode: "read-only" },
  askWrite: { type: "modeRequested", mode: "workspace-write" },
  askFull: { type: "modeRequested", mode: "agent-full-access" },
  askProfile: { type: "modeRequested", mode: "permission-profile:p" },
  readOnlySaved: { type: "modeChosen", mode: "read-only" },
  writeSaved: { type: "modeChosen", mode: "workspace-write" },
  profileRefused: { type: "requestRefused", mode: "permission-profile:p" },
  introduced: { type: "introduced" },
  command: { type: "historyNoted", history: "commandsOnly" },
  begin: { type: "turnBegan" },
  claim: { type: "turnClaimed", target: "n" },
  claimOther: { type: "turnClaimed", target: "c-aionui" },
  run: { type: "turnRan" },
  end: { type: "turnEnded" },
};

function after(names) {
  return names.split(" ").reduce((state, name) => transition(state, EVENTS[name]), CLOSED);
}

test.for([
  ["created", { lane: "passThrough", nativeId: "n", history: "empty", params: { cwd: "/w" } }],
  ["created setModel restarted", { nativeId: "stand-in", generation: 1, options: { model: "m" }, history: "empty" }],
  ["created command", { history: "commandsOnly" }],
  ["created takenOver", { lane: "unrouted", params: { cwd: "/w" } }],
  ["created migrated", { lane: "migrated", route: migratedRoute, params: { cwd: "/w" }, history: "empty" }],
  ["legacy migrated legacy", { lane: "legacy", route: legacyRoute }],
  ["legacy takenOver", { lane: "legacy" }],
  ["legacy showWrite closed", CLOSED],
])("lanes: %s", ([events, expected]) => {
  expect(after(events)).toMatchObject(expected);
});

test.for([
  ["legacy showReadOnly migrated", { shown: "read-only" }],
  ["created setReadOnly migrated", { shown: "read-only" }],
  ["created setModel migrated", { shown: undefined }],
  ["legacy showReadOnly load", { lane: "migrated", shown: "workspace-write", params: { cwd: "/again" } }],
  ["migrated showFull askReadOnly", { shown: "agent-full-access", unsaved: "read-only" }],
  ["migrated showFull askReadOnly load", { unsaved: "read-only" }],
  ["migrated showFull askReadOnly readOnlySaved", { shown: "read-only", unsaved: undefined }],
  ["migrated showFull askReadOnly askWrite writeSaved", { shown: "workspace-write", unsaved: undefined }],
  ["migrated showReadOnly askFull", { unsaved: undefined }],
  ["migrated showWrite askProfile", { unsaved: "permission-profile:p" }],
  ["migrated showWrite askProfile profileRefused", { shown: "workspace-write", unsaved: undefined }],
  ["migrated showFull askReadOnly askWrite", { unsaved: "read-only" }],
  ["migrated showFull askWrite askReadOnly", { unsaved: "read-only" }],
  ["migrated showFull askWrite askProfile profileRefused", { unsaved: "workspace-write" }],
  ["askReadOnly", { lane: "closed", unsaved: "read-only" }],
  ["legacy introduced legacy", { isIntroduced: true }],
  ["legacy introduced migrated", { isIntroduced: false }],
  ["migrated introduced load", { isIntroduced: false }],
])("modes: %s", ([events, expected]) => {
  expect(after(events)).toMatchObject(expected);
});

test.for([
  ["begin", { phase: "begun" }],
  ["begin end", { phase: "idle" }],
  ["begin claim", { phase: "claimed", target: "n" }],
  ["begin claimOther claim", { phase: "claimed", target: "n" }],
  ["begin claim end", { phase: "idle" }],
  ["begin claim migrated run", { phase: "running", target: "n", prompts: 1 }],
  ["begin claim migrated run load migrated", { phase: "running", target: "n" }],
  ["begin claim migrated run end", { phase: "idle" }],
  ["created run run end", { phase: "running", prompts: 1 }],
  ["created run run end end", { phase: "idle" }],
  ["created run closed", { phase: "running" }],
  ["created run closed end", { phase: "idle" }],
])("turns: %s", ([events, expected]) => {
  expect(after(events).turn).toMatchObject(expected);
});

test("a thread that has run a turn is used", () => {
  expect(after("created command run end").history).toBe("used");
});

test.for([
  "begin begin",
  "created run begin",
  "claim",
  "end",
  "migrated run",
  "migrated begin run",
  "begin claim migrated run run",
  "begin claim migrated run claim",
])("no thread gets to: %s", (events) => {
  expect(() => after(events)).toThrow(/cannot follow/);
});
