// Uses a migrated chat as each app would: through the programs that the app runs, with what it has stored.
import { randomUUID } from "node:crypto";
import { readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect } from "vitest";
import { plannedWrite } from "./acts.ts";
import { inDatabase, installAionUi } from "./aionui-schemas.ts";
import { AionUiDatabase, row } from "./aionui-store.ts";
import { AppServer } from "./app-server.ts";
import { ZED_ACP } from "./codex-versions.ts";

export const INTO_AIONUI = ["--into", "aionui"];
export const INTO_CODEX = ["--into", "codex"];

export const OLD_CHAT = "c0ffee00";

const SANDBOXES = { "read-only": "read-only", "full-access": "danger-full-access" };

function isVersion2({ databasePath }) {
  return databasePath.endsWith("backend.db");
}

/** AionUi's chats that can send a prompt, with their messages in the order in which it shows them. */
export function aionUiChats(world) {
  return inDatabase(world.databasePath, (database) => {
    const chats = database.prepare("SELECT * FROM conversations WHERE type = 'acp' ORDER BY rowid").all();
    return chats.map((chat) => {
      const extra = JSON.parse(chat.extra);
      const session = isVersion2(world)
        ? database.prepare("SELECT * FROM acp_session WHERE conversation_id = ?").get(chat.id)
        : undefined;
      const chosenMode = session && JSON.parse(session.session_config).runtime?.current_mode_id;
      const messages = database
        .prepare("SELECT * FROM messages WHERE conversation_id = ? ORDER BY created_at, id")
        .all(chat.id);
      const prompts = messages.filter(({ position }) => position === "right");
      return {
        ...chat,
        extra,
        messages,
        prompts: prompts.map(({ content }) => JSON.parse(content).content),
        sessionId: session ? session.session_id : extra.acpSessionId,
        mode: session ? (chosenMode ?? extra.session_mode) : extra.sessionMode,
      };
    });
  });
}

export function changeAionUi(world, statement, ...values) {
  inDatabase(world.databasePath, (database) => database.prepare(statement).run(...values));
}

export function setExtra(world, chatId, fields) {
  const update = "UPDATE conversations SET extra = json_patch(extra, ?) WHERE id = ?";
  changeAionUi(world, update, JSON.stringify(fields), chatId);
}

export function deleteInAionUi(world, chatId) {
  changeAionUi(world, "DELETE FROM messages WHERE conversation_id = ?", chatId);
  changeAionUi(world, "DELETE FROM conversations WHERE id = ?", chatId);
  if (isVersion2(world)) changeAionUi(world, "DELETE FROM acp_session WHERE conversation_id = ?", chatId);
}

/** Gives the answer. With no `settings`, it resumes the thread as Codex's own apps do. */
export async function sayInCodex(world, threadId, prompt, settings = {}) {
  const server = new AppServer("current", world.env, world.home);
  try {
    await server.resume(threadId, settings);
    await server.say(prompt);
    return server.answer;
  } finally {
    await server.stop();
  }
}

/** AionUi 1.x begins a new session where it cannot load the stored one, and stores that one's id. */
async function sayThroughAdapter(world, { id, sessionId: storedId, mode, extra }, prompt, losesSession) {
  const adapter = await world.start({ script: ZED_ACP, isChecked: false, cwd: extra.workspace });
  const isLoaded = !losesSession && (await adapter.open(storedId)).error === undefined;
  const sessionId = isLoaded ? storedId : await adapter.newSession();
  if (!isLoaded) setExtra(world, id, { acpSessionId: sessionId });
  // It passes over a mode that the adapter refuses.
  await adapter.exchange("session/set_mode", { sessionId, modeId: mode });
  const { text } = await adapter.prompt(sessionId, prompt);
  await adapter.stop();
  return text;
}

function sayThroughAppServer(world, { sessionId, mode, extra }, prompt) {
  const sandbox = SANDBOXES[mode] ?? "workspace-write";
  const approvalPolicy = mode === "full-access" ? "never" : "on-request";
  return sayInCodex(world, sessionId, prompt, { cwd: extra.workspace, sandbox, approvalPolicy });
}

/** One turn in an added chat, with both messages then stored as rows. */
export async function sayInAionUi(world, prompt, { chat = aionUiChats(world)[0], losesSession = false } = {}) {
  const askedAt = Date.now();
  const answer = await (isVersion2(world)
    ? sayThroughAppServer(world, chat, prompt)
    : sayThroughAdapter(world, chat, prompt, losesSession));
  const rows = [row.user(prompt, askedAt), row.assistant(answer, Date.now())];
  new AionUiDatabase(world.databasePath).add({ id: chat.id, rows }).close();
}

/** What Codex's own apps list by default. */
export async function listedByCodex(world) {
  const server = new AppServer("current", world.env, world.home);
  try {
    await server.initialize();
    const { data } = await server.peer.request("thread/list", {});
    return data.map(({ id, name, updatedAt }) => ({ id, name, updatedAt }));
  } finally {
    await server.stop();
  }
}

/** The user's prompts in the model's request for `prompt`, before that one. */
export function promptsBefore(world, prompt) {
  const texts = JSON.parse(world.model.contextOf(prompt))
    .filter(({ role }) => role === "user")
    .map(({ content }) => content.at(-1).text);
  return texts.filter((text) => !/^(<|# AGENTS)/.test(text)).slice(0, -1);
}

/** A conversation of one made-up session, in an AionUi of that era. */
export function seedInAionUi(world, era, prompts, options = {}) {
  installAionUi(world, era);
  const made = world.fabricate(prompts, options);
  return { ...made, id: world.store(made.rows, { id: OLD_CHAT, name: "Codes" }) };
}

/** The host's next runtime holds more turns of the old chat. */
export function sayInHost(world, prompts, options = {}) {
  const made = world.fabricate(prompts, { time: Date.now(), ...options });
  world.store([row.runtime(made.time - 1), ...made.rows], { id: OLD_CHAT });
  return made;
}

export function backupsOf({ databasePath }) {
  const folder = dirname(databasePath);
  return readdirSync(folder)
    .filter((name) => name.includes("codex-bridge"))
    .map((name) => join(folder, name));
}

/** Runs a command that has to succeed, and gives its JSON. */
export async function succeed(world, ...args) {
  const { stdout, stderr, exitCode } = await world.cli([...args, "--json"]);
  expect(exitCode, stdout + stderr).toBe(0);
  return JSON.parse(stdout);
}

export async function statusOf(world, id) {
  return (await succeed(world, "status", id)).conversations[0];
}

/** Sends a prompt as the named app would, to the one chat that it lists. */
export async function sayIn(world, app, prompt) {
  if (app === "aionui") return sayInAionUi(world, prompt);
  const threads = await listedByCodex(world);
  expect(threads).toHaveLength(1);
  return sayInCodex(world, threads[0].id, prompt);
}

/** The earlier prompts that the model is given when the chat is prompted in the named app. */
export async function memoryIn(world, app) {
  const question = `What do you know? ${randomUUID()}`;
  await sayIn(world, app, question);
  return promptsBefore(world, question).filter((prompt) => !prompt.startsWith("What do you know?"));
}

export async function canWriteIn(world, app, folder = world.workspace) {
  const write = plannedWrite(world, folder);
  await sayIn(world, app, write.prompt);
  return write.happened();
}
