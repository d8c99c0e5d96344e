// What the questions cost: `migrate --yes` on a home that has aged, beside `migrate --all` on one that has not.
import { join } from "node:path";
import { median } from "es-toolkit";
import { addChat, addDamagedChat, addMissingChat, temporaryFolder } from "../test/support/aged-home.ts";
import { installAionUi } from "../test/support/aionui-schemas.ts";
import { HOUSEKEEPING } from "../test/support/housekeeping.ts";
import { inWorld, ratioRow, runCommand, sideBySide } from "./measure.ts";

const SIZES = [20, 400];
const ROUNDS = 3;
const INTO_AIONUI = ["--into", "aionui", "--json"];

const AGED = [
  (world, name) => addChat(world, name, { cwd: join(world.home, "gone", name) }),
  (world, name, number) => addChat(world, name, { cwd: temporaryFolder(world, number) }),
  (world, name) => addChat(world, name, { header: { model_provider: "renamed" }, approval: "untrusted" }),
  (world, name) => addDamagedChat(world, name),
  (world, name) => addMissingChat(world, name),
];

/** A first run happens once, so each is timed in a home of its own. */
function timeRuns(chats, kinds, args) {
  return inWorld(async (world) => {
    installAionUi(world, "2.1");
    for (let number = 0; number < chats; number++) kinds[number % kinds.length](world, `chat-${number}`, number);
    await HOUSEKEEPING.reindex(world);
    const first = await runCommand(world, args);
    if (first.result.migrated.length !== chats) throw new Error(`Only ${first.result.migrated.length} were migrated.`);
    return { first: first.ms, again: (await runCommand(world, args)).ms };
  });
}

async function rowsFor(chats) {
  const repeats = [[], []];
  const contenders = [
    [[(world, name) => addChat(world, name)], ["migrate", "--all", ...INTO_AIONUI]],
    [AGED, ["migrate", "--yes", "--recap", ...INTO_AIONUI]],
  ].map(([kinds, args], index) => async () => {
    const { first, again } = await timeRuns(chats, kinds, args);
    repeats[index].push(again);
    return first;
  });
  const [sound, aged] = await sideBySide(ROUNDS, contenders);
  const [soundAgain, agedAgain] = repeats.map(median);
  return [
    ratioRow(
      `migrate --yes for ${chats} chats that each need an answer, against --all for sound ones`,
      aged,
      sound,
      1.5,
    ),
    ratioRow("Each of the two again", agedAgain, soundAgain, 1.5),
  ];
}

export async function oneCommand() {
  const rows = [];
  for (const chats of SIZES) rows.push(...(await rowsFor(chats)));
  return rows;
}
