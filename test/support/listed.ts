import { readdirSync } from "node:fs";
import { join } from "node:path";
import Database from "better-sqlite3";
import { editLines } from "./world.ts";

/** A made-up session that was held in Codex's own terminal. */
export function inTerminal(world, prompts) {
  const session = world.fabricate(prompts);
  editLines(session.path, (lines) => lines.with(0, lines[0].replace('"mcp"', '"cli"')));
  return session;
}

export function indexedIds(world, table) {
  const name = readdirSync(world.bridgeHome).find((each) => /^index-.*\.db$/.test(each));
  const database = new Database(join(world.bridgeHome, name), { readonly: true });
  const ids = database.prepare(`SELECT id FROM ${table}`).pluck().all();
  database.close();
  return ids;
}

export function idsIn({ conversations }) {
  return conversations.map(({ conversationId }) => conversationId);
}
