// A home that has aged in every way that the guided command has a question for.
import { mkdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { installAionUi } from "./aionui-schemas.ts";
import { row } from "./aionui-store.ts";
import { answerTo } from "./model-script.ts";
import { RolloutBuilder } from "./rollout-builder.ts";
import { editLines } from "./world.ts";

const REMOTE = "git@example.test:mei/atlas.git";

export function makeFolder(...parts) {
  const folder = join(...parts);
  mkdirSync(folder, { recursive: true });
  return folder;
}

function makeClone(folder, url) {
  writeFileSync(join(makeFolder(folder, ".git"), "config"), `[remote "origin"]\n\turl = ${url}\n`);
  return folder;
}

function writeSession(world, { cwd, time, header, turns, ...options }) {
  const builder = new RolloutBuilder({
    cwd,
    time,
    model: world.oldModel,
    header: { model_provider: world.provider, ...header },
  });
  for (const [index, [prompt, answer]] of turns.entries())
    builder.turn(prompt, answer, { time: time + index * 60_000, ...options });
  return { nativeId: builder.id, path: builder.write(world.codexHome) };
}

/** A chat of two turns, titled `name`. `options` are its sessions' header, sandbox and approval. */
export function addChat(world, name, { cwd = world.workspace, ...options } = {}) {
  const time = world.nextHour();
  const prompts = [`Note the code of ${name}: ${time % 999_983}.`, `What else belongs to ${name}?`];
  const turns = prompts.map((prompt) => [prompt, answerTo(prompt)]);
  const rows = turns.flatMap(([prompt, answer], index) => [
    row.user(prompt, time + index * 60_000),
    row.assistant(answer, time + index * 60_000 + 900),
  ]);
  const session = { cwd, time, turns, ...options };
  return { name, cwd, prompts, session, id: world.store(rows, { name, cwd }), ...writeSession(world, session) };
}

/** Each of its sessions has also run a command of its own, which the host never stored. */
export function addAmbiguousChat(world, name, { twins = 2, ...options } = {}) {
  const chat = addChat(world, name, options);
  const later = (index) => writeSession(world, { ...chat.session, time: chat.session.time + 100 * (index + 1) });
  const sessions = [chat, ...Array.from({ length: twins - 1 }, (_, index) => later(index))];
  const candidates = sessions.map(({ nativeId, path }, index) => {
    const secret = `secret-${"abcdef"[index]}`;
    const call = new RolloutBuilder({ time: chat.session.time })
      .call(`call_${index}`, "cat notes", secret)
      .lines.slice(2);
    editLines(path, (lines) => lines.toSpliced(5, 0, ...call));
    return { nativeId, secret };
  });
  return { ...chat, candidates };
}

export function addMissingChat(world, name, options) {
  const chat = addChat(world, name, options);
  rmSync(chat.path);
  return chat;
}

export function addArchivedChat(world, name) {
  const chat = addChat(world, name);
  renameSync(chat.path, join(makeFolder(world.codexHome, "archived_sessions"), chat.path.split("/").at(-1)));
  return chat;
}

export function addDamagedChat(world, name) {
  const chat = addChat(world, name);
  const call = new RolloutBuilder().call("call_cut", "ls", "files").lines[2];
  editLines(chat.path, (lines) => lines.toSpliced(5, 0, call.slice(0, 120)));
  return chat;
}

export function addMovedChat(world, name) {
  const chat = addChat(world, name, { cwd: join(world.home, "atlas"), header: { git: { repository_url: REMOTE } } });
  return { ...chat, movedTo: makeClone(join(world.home, "code", "atlas-2"), "https://example.test/mei/atlas") };
}

export function temporaryFolder(world, number) {
  return join(dirname(world.databasePath), `codex-temp-${1_760_000_000_000 + number}`);
}

/** 22 chats, and one that was never used. */
export function ageHome(world) {
  installAionUi(world, "2.1");
  const several = (count, add) => Array.from({ length: count }, (_, index) => add(index + 1));
  const deletedFolder = join(world.home, "projects", "deleted");
  world.store([], { name: "Never used" });
  const chats = {
    sound: several(6, (number) => addChat(world, `Sound ${number}`)),
    readOnly: [addChat(world, "Careful", { sandbox: "read-only" })],
    temporary: several(3, (number) => addChat(world, `Scratch ${number}`, { cwd: temporaryFolder(world, number) })),
    deleted: several(2, (number) => addChat(world, `Deleted ${number}`, { cwd: deletedFolder })),
    moved: [addMovedChat(world, "Moved")],
    archived: [addArchivedChat(world, "Archived")],
    otherProvider: several(3, (number) =>
      addChat(world, `Elsewhere ${number}`, { header: { model_provider: "renamed" } }),
    ),
    asking: [addChat(world, "Asking", { approval: "untrusted" })],
    damaged: [addDamagedChat(world, "Damaged")],
    ambiguous: [addAmbiguousChat(world, "Twins")],
    missing: several(2, (number) =>
      addMissingChat(world, `Forgotten ${number}`, number === 1 ? {} : { cwd: deletedFolder }),
    ),
  };
  return { ...chats, all: Object.values(chats).flat() };
}
