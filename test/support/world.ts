import { createHash } from "node:crypto";
import { EventEmitter, once } from "node:events";
import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { toMerged } from "es-toolkit";
import { execa } from "execa";
import { OfflineHome } from "../../src/demo/offline-home.ts";
import { listRolloutFiles } from "../../src/rollouts/rollout-files.ts";
import { AgentProcess, BRIDGE } from "./agent-process.ts";
import { AionUiDatabase, PREAMBLE, row, standardDatabasePath } from "./aionui-store.ts";
import { AppServer, CURRENT_BINARY } from "./app-server.ts";
import { ChatGpt } from "./chatgpt/chatgpt.ts";
import { RETIRED_MODEL } from "./chatgpt/models.ts";
import { HostRuntime } from "./codex-versions.ts";
import { answerTo, steerableScript } from "./model-script.ts";
import { until, untilNoProcessOf } from "./processes.ts";
import { RolloutBuilder } from "./rollout-builder.ts";
import { Service, tokensOf } from "./service-rules.ts";

export function checksumOf(path) {
  return createHash("sha256").update(readFileSync(path)).digest("hex");
}

export function recordsOf(path) {
  return readFileSync(path, "utf8")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
}

export function editLines(path, edit) {
  writeFileSync(path, `${edit(readFileSync(path, "utf8").trimEnd().split("\n")).join("\n")}\n`);
}

/** A throwaway home with a scripted model, and every program that a test starts in it. */
export class World {
  agents = [];
  #runtimes = [];
  #hangs = new EventEmitter();
  #count = 0;
  #leftChatGpt;

  constructor(offline) {
    Object.assign(this, offline, { offline, databasePath: standardDatabasePath(offline.home) });
    this.env.TZ = "UTC";
    // A Codex that is installed on this machine would be taken for the user's own.
    const hasCodex = (folder) => !folder.includes("node_modules") && existsSync(join(folder, "codex"));
    this.env.PATH = this.env.PATH.split(delimiter)
      .filter((folder) => !hasCodex(folder))
      .join(delimiter);
    this.resetModel();
  }

  /** The usual script and rules, and no request so far. */
  resetModel() {
    this.service = new Service();
    this.model.requests.length = 0;
    this.model.script = steerableScript(() => this.#hangs.emit("hang"));
    Object.assign(this.model, { answer: this.service.answer, countTokens: tokensOf });
  }

  /** With `isLoggedIn`, its Codex has a ChatGPT login, and its old chats ran on a model that has since been retired. */
  static async create({ isLoggedIn = false } = {}) {
    const world = new this(await OfflineHome.create(process.env));
    if (isLoggedIn) world.chatGpt = await ChatGpt.start(world.offline);
    world.configure();
    return world;
  }

  /** For a program that is too old for every model of a ChatGPT login. It has to come before any chat is held. */
  useCustomProvider() {
    if (!this.chatGpt) return;
    this.#leftChatGpt = this.chatGpt;
    this.chatGpt = undefined;
    rmSync(join(this.codexHome, "auth.json"));
    this.configure();
  }

  get provider() {
    return this.chatGpt ? "openai" : "scripted";
  }

  get oldModel() {
    return this.chatGpt ? RETIRED_MODEL : "scripted-model";
  }

  /** Writes `config.toml`, with `settings` over those of the account. */
  configure(settings = {}) {
    if (!this.chatGpt) return this.offline.configure(settings);
    const noProvider = { model: undefined, model_provider: undefined, model_providers: undefined };
    const features = { plugins: false, apps: false };
    this.offline.configure({ ...noProvider, features, ...this.chatGpt.settings, ...settings });
  }

  /** What an old Codex is started with, to hold a chat as it was held then. */
  get #past() {
    if (!this.chatGpt) return { env: this.env, args: [], settings: {} };
    const url = this.chatGpt.pastUrl;
    return {
      env: { ...this.env, OPENAI_BASE_URL: url },
      args: ["-c", `openai_base_url="${url}"`],
      settings: { model: RETIRED_MODEL, config: { openai_base_url: url } },
    };
  }

  /** Resolves when the model next receives a "hang:" prompt. */
  nextHang() {
    return once(this.#hangs, "hang");
  }

  spawn({ env = {}, ...options } = {}) {
    const agent = new AgentProcess({ env: { ...this.env, ...env }, cwd: this.workspace, ...options });
    this.agents.push(agent);
    return agent;
  }

  async start({ capabilities, ...options } = {}) {
    const agent = this.spawn(options);
    await agent.initialize(capabilities);
    return agent;
  }

  cli(args, { env = {}, ...options } = {}) {
    return execa(process.execPath, [BRIDGE, ...args], {
      env: { ...this.env, ...env },
      extendEnv: false,
      cwd: existsSync(this.workspace) ? this.workspace : this.home,
      stdin: "ignore",
      reject: false,
      ...options,
    });
  }

  async json(...args) {
    return JSON.parse((await this.cli([...args, "--json"])).stdout);
  }

  /** Runs a command of today's Codex. */
  codex(...args) {
    return execa(CURRENT_BINARY, args, { env: this.env, extendEnv: false, stdin: "ignore" });
  }

  /** Codex compacts through the service for a provider of this name. */
  useRemoteCompaction(settings = {}) {
    const scripted = { name: "OpenAI", base_url: this.model.url, request_max_retries: 0, stream_max_retries: 0 };
    this.offline.configure({ model_providers: { scripted: { ...scripted, wire_api: "responses" } }, ...settings });
  }

  /** For a made-up session: an hour later than the last. */
  nextHour() {
    return Date.UTC(2026, 0, 15, ++this.#count, 0, 0, 123);
  }

  runtime(version, settings = {}) {
    const { env, args, settings: then } = this.#past;
    const runtime = new HostRuntime(version, env, toMerged({ cwd: this.workspace, ...then }, settings), args);
    this.#runtimes.push(runtime);
    return runtime;
  }

  /** With a `threadId`, resumes that thread. */
  appServer(version, threadId) {
    const { env, args, settings } = version === "current" ? { env: this.env } : this.#past;
    const server = new AppServer(version, env, this.workspace, args);
    this.#runtimes.push(server);
    return server.open(threadId, settings);
  }

  /** A thread as Codex's own apps open it. */
  async resumed(threadId) {
    const server = new AppServer("current", this.env, this.workspace);
    this.#runtimes.push(server);
    await server.resume(threadId, {});
    return server;
  }

  /** Stores rows as AionUi did, and returns the conversation's id in the bridge. */
  store(rows, { id = `c0ffee${String(++this.#count).padStart(2, "0")}`, ...conversation } = {}) {
    new AionUiDatabase(this.databasePath).add({ id, cwd: this.workspace, rows, ...conversation }).close();
    return `${id}-aionui`;
  }

  /** Holds one runtime's turns with a real Codex. The first prompt goes out wrapped, as AionUi sent it. */
  async hold(version, prompts, { keepAlive = false, ...settings } = {}) {
    const runtime = this.runtime(version, settings);
    for (const [index, prompt] of prompts.entries()) {
      await runtime.say(prompt, index === 0 ? PREAMBLE + prompt : prompt);
    }
    if (version === "0.46") await until(() => this.#hasWritten(runtime));
    if (!keepAlive) await runtime.stop();
    return { runtime, rows: runtime.rows, nativeId: runtime.sessionId, path: this.rolloutOf(runtime.sessionId) };
  }

  /** Codex 0.46 writes its rollout in the background, and does not wait for that when its input closes. */
  #hasWritten({ sessionId, rows }) {
    const path = this.rolloutOf(sessionId);
    const replies = rows.filter(({ type, position }) => type === "text" && position === "left");
    const lastReply = JSON.stringify(replies.at(-1)?.content.content ?? "");
    return path !== undefined && (replies.length === 0 || readFileSync(path, "utf8").includes(lastReply));
  }

  /** A conversation of one native session, recorded with a real Codex. */
  async record(version, prompts, settings) {
    const held = await this.hold(version, prompts, settings);
    return { ...held, id: this.store(held.rows) };
  }

  /** A made-up native session, with the host's rows for it. */
  fabricate(prompts, { time = this.nextHour(), cwd = this.workspace, ...options } = {}) {
    const builder = new RolloutBuilder({ cwd, time, model: this.oldModel, header: { model_provider: this.provider } });
    const rows = prompts.flatMap((prompt, index) => {
      const at = time + index * 60_000;
      builder.turn(prompt, answerTo(prompt), { time: at, ...options });
      return [row.user(prompt, at), row.assistant(answerTo(prompt), at + 900)];
    });
    return { builder, rows, time, nativeId: builder.id, path: builder.write(this.codexHome) };
  }

  /** A conversation of one made-up native session, where the version of Codex does not matter. */
  seed(prompts, options) {
    const made = this.fabricate(prompts, options);
    return { ...made, id: this.store(made.rows) };
  }

  /** A seeded conversation that a running bridge has migrated. */
  async migrated(prompts, options) {
    const seeded = this.seed(prompts, options);
    const bridge = await this.start();
    return { ...seeded, bridge, ...(await bridge.migrate(seeded.id)) };
  }

  /** A conversation with two native sessions that nothing tells apart. */
  seedAmbiguous(prompts) {
    const first = this.seed(prompts);
    return { id: first.id, nativeIds: [first.nativeId, this.fabricate(prompts, { time: first.time + 100 }).nativeId] };
  }

  seedMissing(prompt = "Where is the invoice template kept?") {
    return this.store([
      row.user(prompt, Date.UTC(2025, 10, 1)),
      row.assistant("In the billing folder.", Date.UTC(2025, 10, 1, 0, 1)),
    ]);
  }

  rollouts() {
    return listRolloutFiles(this.codexHome);
  }

  rolloutOf(nativeId) {
    return this.rollouts().find((file) => file.threadId === nativeId)?.path;
  }

  /** How the newest turn of a native session really ran. */
  lastTurnContext(nativeId) {
    return recordsOf(this.rolloutOf(nativeId)).findLast((record) => record.type === "turn_context").payload;
  }

  file(name, content) {
    const path = join(this.root, name);
    writeFileSync(path, content, { mode: 0o755 });
    return path;
  }

  /** For the only bridge of a walk, whose next step must not race with what that leaves to be done after its exit. */
  async stopAndSettle(bridge) {
    await bridge.stop();
    await untilNoProcessOf(this.home);
  }

  stopRuntimes() {
    return Promise.all(this.#runtimes.splice(0).map((runtime) => runtime.stop()));
  }

  async dispose() {
    await Promise.all([...this.agents.map((agent) => agent.stop()), this.stopRuntimes()]);
    await (this.chatGpt ?? this.#leftChatGpt)?.close();
    await this.offline.remove();
  }
}
