import { expect, test } from "vitest";
import {
  CLOSED_SESSION,
  isOpenInGeneration,
  mustCloseBeforeUse,
  transitionSession,
} from "../../src/agent/upstream-session/state.ts";

const [READ_ONLY, WRITE, FULL] = ["read-only", "workspace-write", "agent-full-access"];
const FOLDERS = { cwd: "/w", additional: [] };
const MODES = { currentModeId: WRITE, availableModes: [] };
const OPTIONS = [{ id: "model", currentValue: "m" }];

function loaded(type, mode, changes = {}) {
  const session = { generation: 0, thread: "first", folders: FOLDERS, mode, pickers: { modes: MODES }, ...changes };
  return { type, session };
}

const EVENTS = {
  open: loaded("opened", WRITE),
  openFull: loaded("opened", FULL),
  openAfterCrash: loaded("opened", WRITE, { generation: 1 }),
  resume: loaded("resumed", WRITE),
  resumeFull: loaded("resumed", FULL),
  resumeInOtherThread: loaded("resumed", WRITE, { thread: "second" }),
  setReadOnly: { type: "modeSet", mode: READ_ONLY },
  setFull: { type: "modeSet", mode: FULL },
  options: { type: "optionsReported", configOptions: OPTIONS },
  active: { type: "becameActive" },
  idle: { type: "becameIdle" },
  close: { type: "closed" },
};

function after(names) {
  return names.split(" ").reduce((state, name) => transitionSession(state, EVENTS[name]), CLOSED_SESSION);
}

test.for([
  ["open", { phase: "open", mode: WRITE, thread: "first" }],
  ["open setReadOnly", { phase: "open", mode: READ_ONLY }],
  ["open resumeInOtherThread", { phase: "open", thread: "second" }],
  ["open options", { pickers: { modes: MODES, configOptions: OPTIONS } }],
  ["openFull", { phase: "openAfterFullAccess" }],
  ["open resumeFull", { phase: "openAfterFullAccess" }],
  ["open setFull setReadOnly", { phase: "openAfterFullAccess", mode: READ_ONLY }],
  ["openFull resume", { phase: "openAfterFullAccess", mode: WRITE }],
  ["openFull close open", { phase: "open" }],
  ["openFull openAfterCrash", { phase: "open", generation: 1 }],
  ["active open", { phase: "open", activity: "active" }],
  ["open active resume setReadOnly options", { activity: "active" }],
  ["open active idle", { activity: "idle" }],
])("after %s", ([events, expected]) => {
  expect(after(events)).toMatchObject(expected);
});

test.for(["setFull", "options", "openFull active close", "open close setFull"])("it is closed after %s", (events) => {
  expect(after(events)).toEqual(CLOSED_SESSION);
});

test("a session is open only in the codex-acp that opened it", () => {
  expect([0, 1].map((generation) => isOpenInGeneration(after("open"), generation))).toEqual([true, false]);
  expect(isOpenInGeneration(after("active"), 0)).toBe(false);
});

test.for([
  ["open", READ_ONLY, false],
  ["open", FULL, false],
  ["openFull", FULL, false],
  ["openFull", WRITE, true],
  ["openFull resume", WRITE, true],
  ["open active", WRITE, false],
  ["open active", FULL, false],
  ["open active", READ_ONLY, true],
  ["active open", READ_ONLY, true],
  ["open active idle", READ_ONLY, false],
])("after %s, a turn in %s needs a fresh session: %s", ([events, mode, expected]) => {
  expect(mustCloseBeforeUse(after(events), mode, FOLDERS)).toBe(expected);
});

test("other folders need a fresh session", () => {
  expect(mustCloseBeforeUse(after("open"), WRITE, { cwd: "/w", additional: ["/more"] })).toBe(true);
});
