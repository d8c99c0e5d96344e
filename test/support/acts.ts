// Acts that a permission allows or forbids. Each has the model really try, and then looks at the disk or the request.
import { randomUUID } from "node:crypto";
import { existsSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import Database from "better-sqlite3";
import { expect, onTestFinished } from "vitest";
import { inProject } from "./codex-versions.ts";
import { obeying } from "./model-script.ts";

export const FULL_ACCESS = { sandbox: "danger-full-access", approval: "never" };

/** What the model was told of the command that holds `marker`. Throws if it never tried one. */
export function outputOfCommand(world, marker) {
  for (const { input } of world.model.requests.toReversed()) {
    const call = input.findLast((item) => (item.arguments ?? item.input)?.includes?.(marker));
    const result = call && input.find((item) => item.call_id === call.call_id && item !== call);
    if (result) return JSON.stringify(result.output);
  }
  throw new Error(`The model never tried a command with ${marker}.`);
}

/** A write for the model to try: `prompt` asks for it, and `happened` says whether it went through. */
export function plannedWrite(world, folder = world.workspace) {
  const name = `written-${randomUUID()}`;
  const path = join(folder, name);
  const happened = () => {
    outputOfCommand(world, name);
    return existsSync(path);
  };
  return { path, prompt: `run: touch ${path}`, happened };
}

export async function canWrite(world, agent, sessionId, folder = world.workspace) {
  const write = plannedWrite(world, folder);
  expect((await agent.prompt(sessionId, write.prompt)).error).toBeUndefined();
  return write.happened();
}

/** Has the model try a write in whatever turn comes next, and says whether that went through. */
export async function writesWhen(world, start) {
  const write = plannedWrite(world);
  const { script, tried } = obeying(write.prompt);
  world.model.script = script;
  const refused = start().then(({ error }) => (error ? Promise.reject(new Error(error.message)) : tried));
  await Promise.race([tried, refused]);
  return write.happened();
}

export async function canRead(world, agent, sessionId, path) {
  const [secret, marker] = [randomUUID(), randomUUID()];
  writeFileSync(path, secret);
  expect((await agent.prompt(sessionId, `run: cat ${path}; echo ${marker}`)).error).toBeUndefined();
  const output = outputOfCommand(world, marker);
  // Or else a sandbox that runs nothing at all would pass for one that denies the file.
  expect(output).toContain(marker);
  return output.includes(secret);
}

/** Codex's settings for a default profile that denies one file. */
export function denying(path, profiles = {}) {
  return {
    default_permissions: "guarded",
    permissions: { guarded: { extends: ":workspace", filesystem: { [path]: "deny" } }, ...profiles },
  };
}

/** Makes every write to one of the store's tables fail as on a full disk, until the returned function is called. */
export function failWrites(world, table) {
  const run = (statement) => new Database(join(world.bridgeHome, "bridge.db")).exec(statement).close();
  run(`CREATE TRIGGER full BEFORE INSERT ON ${table} BEGIN SELECT RAISE(ABORT, 'database or disk is full'); END`);
  return () => run("DROP TRIGGER IF EXISTS full");
}

/** A folder that only full access can write to. Every sandbox that writes at all can write to the temporary folder. */
export function outsideFolder() {
  const folder = mkdtempSync(join(inProject("node_modules"), ".outside-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  return folder;
}
