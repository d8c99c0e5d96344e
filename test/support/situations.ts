// Small situations for the planner, with no file behind them. Each builder takes what differs from the usual.
import { UNKNOWN_SETTINGS } from "../../src/codex/settings.ts";
import { emptySize } from "../../src/rollouts/size.ts";
import { policyOfMode } from "../../src/shared/permissions/modes.ts";

export const FOLDER = "/projects/shop";
const TURN_BYTES = 100;

export function ranIn(mode, changes = {}) {
  return { ...policyOfMode(mode, { cwd: FOLDER, additional: [] }, []), ...changes };
}

/** Each of `turns` is the number of a legacy turn, or null for any other. */
export function link(id, turns, { header, file, policy = ranIn("workspace-write"), times = [], ...changes } = {}) {
  const spanOf = (index) => ({ from: index * TURN_BYTES, until: (index + 1) * TURN_BYTES });
  const size = { ...emptySize(), messages: 10 };
  return {
    id,
    file: { path: `/codex/${id}.jsonl`, isArchived: false, ...file },
    header: { id, format: "envelope", source: "mcp", isStitch: false, base: null, ...header },
    provider: "openai",
    resumesOn: "openai",
    end: { id, bytes: turns.length * TURN_BYTES, turns: turns.length, format: "envelope" },
    held: turns.flatMap((turn, index) => (turn === null ? [] : { turn, ...spanOf(index) })),
    liveTurns: turns.map((held, index) => {
      return { index, held, start: spanOf(index).from, time: times[index] ?? null, isInModel: true, prompts: [] };
    }),
    pieces: turns.map((_, turn) => ({ ...spanOf(turn), turn, size, lost: 0 })),
    laterFrom: turns.findLastIndex((turn) => turn !== null) + 1,
    migratedAfter: null,
    migratedAt: null,
    scale: 1,
    recordedTokens: 0,
    model: "usual",
    compHash: null,
    policy,
    newestPolicy: policy,
    saved: null,
    failures: [],
    holders: [],
    ...changes,
  };
}

/** A copy of the one turn of the link "first". */
export function copy(id, { laterTurns = 0, model = "usual", savedPolicy = ranIn("workspace-write"), ...changes } = {}) {
  const description = {
    sources: [{ id: "first", turns: 1 }],
    turns: { total: 1, inContext: 1 },
    losses: [],
    gaps: [],
  };
  return link(id, Array(1 + laterTurns).fill(null), {
    header: { isStitch: true, source: "cli" },
    saved: { model, policy: savedPolicy },
    laterFrom: 1,
    migratedAfter: 1,
    description,
    isFaithful: true,
    carried: [],
    ...changes,
  });
}

export function settings({ sandbox, ...changes } = {}) {
  return {
    ...UNKNOWN_SETTINGS,
    provider: "openai",
    model: "usual",
    sandbox: { denials: [], writableRoots: [], hasWideDefault: false, defaultProfile: null, ...sandbox },
    ...changes,
  };
}

export function model(slug, compHash) {
  const window = { window: 272_000, maxWindow: 272_000, usablePercent: 95, compactLimit: null, outputTokens: 2500 };
  return { slug, isOffered: true, takesImages: true, compHash, ...window };
}

export function chat(id, sessionId, changes = {}) {
  return { id, sessionId, cwd: FOLDER, mode: "workspace-write", model: null, looksRight: true, ...changes };
}

function presence(app, chats, changes) {
  return { app, store: `/${app}`, limits: { modes: {} }, chats, placedId: undefined, ...changes };
}

/** `session` is the id of the one in force. `inAionUi` are its chats there, and Codex lists every copy. */
export function situation({ session, inAionUi = [], aionui, codex, hostTurns = 1, ...changes } = {}) {
  const listed = (changes.stitches ?? []).filter(({ file }) => !file.isArchived);
  const inCodex = listed.map(({ id, saved, liveTurns }) => {
    const mode = saved.policy.writable.length === 0 ? "read-only" : "agent-full-access";
    return chat(id, id, { mode, isUsed: liveTurns.length > 1 });
  });
  const turns = { total: 1, inContext: 1 };
  return {
    conversationId: "c0ffee00-aionui",
    title: "Shop",
    chain: [link("first", [0])],
    stitches: [],
    hostTurns,
    legacyTurns: Array.from({ length: hostTurns }, (_, turn) => ({ turn })),
    inForce: session && {
      sessionId: session,
      cwd: FOLDER,
      turns,
      links: [],
      gaps: [],
      options: {},
      leftOut: [],
      lastRun: {},
    },
    workspace: { path: FOLDER, realPath: FOLDER, isNamed: false },
    settings: settings(),
    choices: {},
    goneSessions: [],
    lostTurns: 0,
    seesAllWriters: true,
    apps: [presence("aionui", inAionUi, aionui), presence("codex", inCodex.toReversed(), codex)],
    ...changes,
  };
}
