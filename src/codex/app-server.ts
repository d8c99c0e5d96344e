// Talks to `codex app-server` directly, for the requests that codex-acp does not pass on to Codex.
import * as z from "zod";
import type { Child } from "../process/child.ts";
import { startChild } from "../process/start-child.ts";
import { refusal } from "../protocol/refusal.ts";
import { messageOf } from "../rpc/errors.ts";
import { type Fields, toJsonLine } from "../rpc/message.ts";
import { Peer } from "../rpc/peer.ts";
import { currentCodexPath, type Programs, toSpawnCommand } from "./locate.ts";

const APP_SERVER_HANDSHAKE = {
  clientInfo: { name: "codex-bridge", version: "0" },
  capabilities: { experimentalApi: true },
};
const STARTUP_PROBE = toJsonLine({ id: "bridge-exit", method: "initialize", params: APP_SERVER_HANDSHAKE }).trim();

const tomlTableSchema = z.record(z.string(), z.unknown());
const configAnswerSchema = z.object({
  config: tomlTableSchema,
  layers: z.array(z.object({ config: tomlTableSchema })),
});
const goalAnswerSchema = z.object({ goal: z.object({ status: z.string() }).nullish() });
const threadItemSchema = z.object({
  type: z.string(),
  content: z.array(z.object({ text: z.string().optional() })).catch([]),
});
const threadAnswerSchema = z.object({
  thread: z.object({ turns: z.array(z.object({ items: z.array(threadItemSchema) })) }),
});

/**
 * Codex's configuration for one folder. `config` is the merged result, and `layers` are the files that went into it. A
 * project's own file is among the layers even while the project is not trusted.
 */
export type ConfigAnswer = z.infer<typeof configAnswerSchema>;

export type ThreadPolicy = ({ sandbox: string } | { permissions: string }) & {
  approvalPolicy?: "on-request";
  approvalsReviewer?: "user";
};

/**
 * What a thread is resumed with. `config` has to define `modelProvider`, unless Codex's own files do. A null `model`
 * means the configured one.
 */
type ThreadResumeSettings = ThreadPolicy & { cwd: string; model: string | null; modelProvider: string; config: Fields };

/** One `codex app-server` process of today's Codex. While no thread is open, it starts no MCP server or hook. */
export class AppServer {
  readonly ready: Promise<Peer>;
  readonly #child: Child;

  constructor(programs: Programs) {
    const command = toSpawnCommand(currentCodexPath(programs), ["app-server"]);
    const child = startChild(command, { env: programs.env, startupProbe: STARTUP_PROBE });
    const codex = new Peer(child.stdout, child.stdin);
    codex.listen({ message: () => {}, rejected: () => {} }).catch(() => child.stop());
    void child.ended.then((cause) => codex.fail(new Error(`Codex ${cause}`)));
    this.#child = child;
    this.ready = codex.request("initialize", APP_SERVER_HANDSHAKE).then(() => {
      child.markStarted();
      return codex;
    });
  }

  stop(): Promise<void> {
    return this.#child.stop();
  }
}

/** Starts an app-server, lets `questions` send requests to it, and stops it again. */
export async function askCodex<Answer>(
  programs: Programs,
  questions: (codex: Peer) => Promise<Answer>,
): Promise<Answer> {
  const server = new AppServer(programs);
  try {
    return await questions(await server.ready);
  } finally {
    await server.stop();
  }
}

/** Reads the text of each prompt in a thread, without opening the thread. */
export async function readPrompts(codex: Peer, threadId: string): Promise<string[]> {
  const { thread } = threadAnswerSchema.parse(await codex.request("thread/read", { threadId, includeTurns: true }));
  const prompts = thread.turns.flatMap(({ items }) => items.filter(({ type }) => type === "userMessage"));
  return prompts.map(({ content }) => content.map(({ text }) => text ?? "").join(""));
}

export async function readConfig(codex: Peer, cwd: string): Promise<ConfigAnswer> {
  return configAnswerSchema.parse(await codex.request("config/read", { cwd, includeLayers: true }));
}

export async function askConfig(programs: Programs, cwd: string): Promise<ConfigAnswer> {
  try {
    return await askCodex(programs, (codex) => readConfig(codex, cwd));
  } catch (error) {
    const cause = messageOf(error);
    throw refusal("unavailable", `Codex's configuration cannot be read: ${cause}`, { cause });
  }
}

/** Pauses a thread's goal, whether or not any Codex has the thread open. Returns whether a goal was active. */
export function pauseGoal(programs: Programs, threadId: string): Promise<boolean> {
  return askCodex(programs, async (codex) => {
    const { goal } = goalAnswerSchema.parse(await codex.request("thread/goal/get", { threadId }));
    if (goal?.status !== "active") return false;
    await codex.request("thread/goal/set", { threadId, status: "paused" });
    return true;
  });
}

/**
 * Replaces the permissions that Codex has saved for a thread. This fails while any other Codex has the thread loaded.
 */
export async function setThreadPolicy(
  programs: Programs,
  threadId: string,
  settings: ThreadResumeSettings,
): Promise<void> {
  await askCodex(programs, (codex) => codex.request("thread/resume", { threadId, ...settings, excludeTurns: true }));
}
