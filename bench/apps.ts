// What it costs to put many long chats into AionUi, and to find that there is nothing left to do.
import { mkdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { mean } from "es-toolkit";
import { installAionUi } from "../test/support/aionui-schemas.ts";
import { AionUiDatabase, row } from "../test/support/aionui-store.ts";
import { STOCK_ACP } from "../test/support/codex-versions.ts";
import { RolloutBuilder } from "../test/support/rollout-builder.ts";
import { inWorld, limitRow, ratioRow, runCommand, sideBySide, timed } from "./measure.ts";

const TURNS = 20;
const OUTPUT_BYTES = 12_000;
const ROUNDS = 5;
const INTO_AIONUI = ["migrate", "--all", "--into", "aionui", "--json"];

function outputOf(chat, turn) {
  const line = (number) => `src/ledger/part${chat}.ts:${turn * 300 + number}: "total" is rounded twice\n`;
  return Array.from({ length: 300 }, (_, number) => line(number))
    .join("")
    .slice(0, OUTPUT_BYTES);
}

/** Each chat has a folder of its own. Gives the first one's session. */
export function fillChats(world, chats) {
  installAionUi(world, "1.9");
  const database = new AionUiDatabase(world.databasePath);
  database.sqlite.pragma("synchronous = OFF");
  database.sqlite.exec("CREATE INDEX messages_by_conversation ON messages (conversation_id, created_at)");
  const sessions = Array.from({ length: chats }, (_, chat) => {
    const [cwd, time] = [join(world.root, `project-${chat}`), world.nextHour()];
    mkdirSync(cwd);
    const builder = new RolloutBuilder({ cwd, time, header: { model_provider: "scripted" } });
    const rows = Array.from({ length: TURNS }, (_, turn) => {
      const at = time + turn * 60_000;
      const prompt = `Trace the rounding of invoice ${chat * 7919 + turn}`;
      const answer = `Invoice ${chat * 7919 + turn} is rounded twice, and I have marked where.`;
      builder.prompt(prompt, { time: at }).call(`call_${chat}_${turn}`, "grep -rn total", outputOf(chat, turn));
      builder.reply(answer);
      return [row.user(prompt, at), row.assistant(answer, at + 900)];
    });
    builder.write(world.codexHome);
    database.add({ id: `b${chat.toString(16).padStart(7, "0")}`, name: `Job ${chat}`, cwd, rows: rows.flat() });
    return { id: builder.id, cwd };
  });
  database.close();
  return sessions[0];
}

async function rowsFor(world, chats) {
  const { id, cwd } = fillChats(world, chats);
  const load = async () => {
    const open = async () => (await world.start({ script: STOCK_ACP, isChecked: false })).open(id, { cwd });
    const ms = await timed(open);
    await world.agents.pop().stop();
    return ms;
  };
  const timeOf = (args) => async () => (await runCommand(world, args)).ms;
  const status = timeOf(["status", "--json"]);
  // Codex indexes its home at its first start, and so does the bridge.
  await load();
  await status();

  // A first run happens once, so its baseline is measured on both sides of it.
  const [loadBefore] = await sideBySide(ROUNDS, [load]);
  const bytesBefore = statSync(world.databasePath).size;
  const first = await runCommand(world, INTO_AIONUI);
  if (first.result.migrated.length !== chats) throw new Error(`Only ${first.result.migrated.length} were migrated.`);
  const growth = statSync(world.databasePath).size - bytesBefore;
  const [loadAfter] = await sideBySide(ROUNDS, [load]);
  const [again, warmStatus] = await sideBySide(ROUNDS, [timeOf(INTO_AIONUI), status]);

  const among = `${chats.toLocaleString("en")} chats`;
  const baseline = mean([loadBefore, loadAfter]);
  return [
    ratioRow(`Each of ${among} into AionUi, against starting codex-acp and loading`, first.ms / chats, baseline, 0.15),
    ratioRow("The same command again, against a warm status", again, warmStatus, 3),
    limitRow(`Peak memory, for ${among}`, first.peakMib, 300, " MiB"),
    limitRow("Growth of AionUi's database, for each turn", growth / chats / TURNS / 1000, 4, " KB"),
  ];
}

export async function intoAionUi() {
  const few = await inWorld((world) => rowsFor(world, 200));
  return [...few, ...(await inWorld((world) => rowsFor(world, 1000)))];
}
