import { randomUUID } from "node:crypto";
import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { AionUiDatabase, row } from "../test/support/aionui-store.ts";
import { answerTo } from "../test/support/model-script.ts";
import { RolloutBuilder } from "../test/support/rollout-builder.ts";

const ROLLOUT_BYTES = 40_000;
const ROLLOUTS_PER_CONVERSATION = 10;
const YEAR_MS = 365 * 86_400_000;
const PLACEHOLDERS = ["FIRST_PROMPT", "SECOND_PROMPT"];

function promptsOf(index) {
  // One in five opens as many people do, which makes thousands of sessions look alike at first.
  const opening = index % 50 < 10 ? "continue" : `Trace the failing ledger import, ticket ${index}`;
  return [opening, `Now cache the totals for warehouse ${index}`];
}

function timeOf(index, total) {
  return Date.UTC(2025, 9, 1) + Math.floor((index * YEAR_MS) / total) + 137;
}

/** Fills a world with copies of one real rollout, each with its own id, time and text. A tenth have a conversation. */
export async function fillHistory(world, rollouts) {
  const { path, nativeId } = await world.hold("0.114", PLACEHOLDERS);
  const recorded = readFileSync(path, "utf8");
  rmSync(path);
  const padding = "More instructions. ".repeat(Math.max(0, (ROLLOUT_BYTES - Buffer.byteLength(recorded)) / 19));
  const template = recorded.replace('"role":"developer","content":[{"type":"input_text","text":"', `$&${padding}`);
  const database = new AionUiDatabase(world.databasePath);
  database.sqlite.pragma("synchronous = OFF");
  for (let index = 0; index < rollouts; index++) {
    const time = timeOf(index, rollouts);
    const [id, prompts] = [randomUUID(), promptsOf(index)];
    let text = template.replaceAll(nativeId, id).replace(/\d{4}-\d\d-\d\dT[\d:.]+Z/g, new Date(time).toISOString());
    const replies = prompts.map((_, turn) => `Finished step ${turn} of the warehouse job numbered ${index}.`);
    for (const [turn, name] of PLACEHOLDERS.entries()) {
      text = text.replaceAll(name, prompts[turn]).replaceAll(answerTo(name), replies[turn]);
    }
    const target = new RolloutBuilder({ id, time }).pathIn(world.codexHome);
    mkdirSync(dirname(target), { recursive: true });
    writeFileSync(target, text);
    if (index % ROLLOUTS_PER_CONVERSATION !== 0) continue;
    const rows = prompts.flatMap((prompt, turn) => [row.user(prompt, time), row.assistant(replies[turn], time + 50)]);
    database.add({ id: index.toString(16).padStart(8, "0"), cwd: world.workspace, rows });
  }
  database.close();
  return { source: "aionui", chats: rollouts / ROLLOUTS_PER_CONVERSATION, conversations: rollouts };
}

const HEADER_BYTES = 22_000;
const FOLDERS = 4;

/**
 * Rollouts with long headers, all in a few folders. A quarter are the legacy runtime's, and a tenth have a conversation
 * in an import file.
 */
export function fillBusyHome(world, rollouts) {
  const folders = Array.from({ length: FOLDERS }, (_, index) => join(world.root, `project${index}`));
  for (const folder of folders) mkdirSync(folder);
  const line = 'Keep "edits" small, and say what you ran.\n';
  const base_instructions = { text: line.repeat(HEADER_BYTES / line.length) };
  const records = [];
  for (let index = 0; index < rollouts; index++) {
    const [cwd, time] = [folders[Math.floor(index / 20) % FOLDERS], timeOf(index, rollouts)];
    const header = { source: index % 4 === 0 ? "mcp" : "cli", model_provider: "scripted", base_instructions };
    const builder = new RolloutBuilder({ cwd, time, header });
    const messages = promptsOf(index).flatMap((text, turn) => {
      const answer = `Finished step ${turn} of the warehouse job numbered ${index}.`;
      builder.prompt(text, { time: time + turn * 60_000 });
      builder.call(`call_${randomUUID()}`, "cat build.log", "a line of the log\n".repeat(400)).reply(answer);
      return [
        { role: "user", text, time: builder.time },
        { role: "assistant", text: answer },
      ];
    });
    builder.write(world.codexHome);
    if (index % 20 === 0 || index % 20 === 4) records.push(JSON.stringify({ id: index, cwd, messages }));
  }
  const importPath = world.file("chats.jsonl", records.join("\n"));
  return { source: "import", importPath, chats: records.length, conversations: rollouts / 4 };
}

const LONG_SESSIONS = { rolloutsEach: 8, turns: 12, folders: 150 };

/**
 * As many bytes in an eighth as many rollouts, each of a dozen turns with long answers, in many folders. Half are the
 * legacy runtime's, and half of those have a chat in AionUi, which kept its answers without their markup.
 */
export function fillLongSessions(world, rollouts) {
  const sessions = rollouts / LONG_SESSIONS.rolloutsEach;
  const database = new AionUiDatabase(world.databasePath);
  database.sqlite.pragma("synchronous = OFF");
  for (let index = 0; index < sessions; index++) {
    const [cwd, time] = [join(world.root, `project${index % LONG_SESSIONS.folders}`), timeOf(index, sessions)];
    mkdirSync(cwd, { recursive: true });
    const header = { source: index % 2 === 0 ? "mcp" : "vscode", model_provider: "scripted" };
    const builder = new RolloutBuilder({ cwd, time, header });
    const rows = Array.from({ length: LONG_SESSIONS.turns }, (_, turn) => {
      const prompt = turn % 3 === 2 ? "go on" : `Rework part ${turn} of the report for region ${index}`;
      const points = `- **Checked** \`rows_${turn}\` against the ledger of region ${index}.\n`.repeat(12);
      const answer = `Part ${turn} of the job numbered ${3700 + index} is done.\n\n${points}`;
      builder.prompt(prompt, { time: time + turn * 90_000 });
      for (let call = 0; call < 5; call++)
        builder.call(`call_${randomUUID()}`, "make", "a line of the log\n".repeat(250));
      builder.reply(answer);
      return [row.user(prompt, builder.time), row.assistant(answer.replace(/[*`]/g, ""), builder.time + 900)];
    });
    builder.write(world.codexHome);
    if (index % 4 === 0) database.add({ id: index.toString(16).padStart(8, "0"), cwd, rows: rows.flat() });
  }
  database.close();
  return { source: "aionui", chats: Math.ceil(sessions / 4), conversations: sessions / 2 };
}

/** AionUi's database, left open, with its index. Each conversation has a small rollout and `outputBytes` of tool output. */
export function fillDatabase(world, conversations, outputBytes = 0) {
  const database = new AionUiDatabase(world.databasePath);
  database.sqlite.pragma("synchronous = OFF");
  database.sqlite.exec("CREATE INDEX IF NOT EXISTS messages_by_conversation ON messages (conversation_id)");
  const output = "a line of the log\n".repeat(500);
  const chats = Array.from({ length: conversations }, (_, index) => {
    const { builder, rows, time } = world.fabricate(promptsOf(index).toReversed(), {
      time: timeOf(index, conversations),
    });
    const calls = Array.from({ length: outputBytes / output.length }, (_, call) =>
      row.command(`c${call}`, "cat log", output, time),
    );
    const id = `b${index.toString(16).padStart(7, "0")}`;
    database.add({ id, name: `Job ${index}`, cwd: world.workspace, rows: [...rows, ...calls] });
    return { id, builder };
  });
  return { database, chats };
}
