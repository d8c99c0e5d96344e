// What a ChatGPT login costs beside a custom provider, and a home that Codex has rewritten beside one that it has not.
import { rmSync } from "node:fs";
import { installAionUi } from "../test/support/aionui-schemas.ts";
import { HOUSEKEEPING } from "../test/support/housekeeping.ts";
import { fillDatabase, fillHistory } from "./history.ts";
import { extraRow, inWorld, ratioRow, runCommand, sideBySide } from "./measure.ts";

const CHATS = 200;
const ROLLOUTS = 2000;
const ROUNDS = 7;
const LOGGED_IN = { isLoggedIn: true };
const INTO_AIONUI = ["migrate", "--all", "--into", "aionui", "--json"];
/** Codex gives up on its catalog after five seconds. */
const ONE_WAIT_MS = 6500;

async function timeOf(world, args) {
  return (await runCommand(world, args)).ms;
}

/** A first run happens once, so each is timed in a home of its own. */
function timeBatch(options, arrange = () => {}) {
  return inWorld(async (world) => {
    installAionUi(world, "2.1");
    fillDatabase(world, CHATS).database.close();
    await HOUSEKEEPING.reindex(world);
    arrange(world);
    const { ms, result } = await runCommand(world, INTO_AIONUI);
    if (result.migrated.length !== CHATS) throw new Error(`Only ${result.migrated.length} were migrated.`);
    return ms;
  }, options);
}

async function batchRows() {
  const hang = ({ chatGpt }) => {
    chatGpt.changeModels(() => {});
    chatGpt.state = "hanging";
  };
  const contenders = [() => timeBatch({}), () => timeBatch(LOGGED_IN), () => timeBatch(LOGGED_IN, hang)];
  const [onProvider, loggedIn, hanging] = await sideBySide(3, contenders);
  return [
    ratioRow(`${CHATS} chats into AionUi under a ChatGPT login, against a custom provider`, loggedIn, onProvider, 1.2),
    extraRow("The same while ChatGPT does not answer, against while it does", hanging, loggedIn, ONE_WAIT_MS),
  ];
}

function inTwoWorlds(options, work) {
  return inWorld((baseline) => inWorld((other) => work(baseline, other), options));
}

function statusRow() {
  return inTwoWorlds(LOGGED_IN, async (...worlds) => {
    for (const world of worlds) fillDatabase(world, CHATS).database.close();
    const contenders = worlds.map((world) => () => timeOf(world, ["status", "--json"]));
    const [onProvider, loggedIn] = await sideBySide(ROUNDS, contenders);
    return ratioRow("A warm status under that login, against a custom provider", loggedIn, onProvider, 1.2);
  });
}

function rewrittenRow() {
  return inTwoWorlds({}, async (...worlds) => {
    for (const world of worlds) await fillHistory(world, ROLLOUTS);
    await HOUSEKEEPING.reindex(worlds[1]);
    await HOUSEKEEPING.paginate(worlds[1]);
    const firstIndex = (world) => () => {
      rmSync(world.bridgeHome, { recursive: true, force: true });
      return timeOf(world, ["status", "--source", "aionui", "--json"]);
    };
    const [original, rewritten] = await sideBySide(ROUNDS, worlds.map(firstIndex));
    return ratioRow(
      "A first index of rollouts that Codex has rewritten, against the originals",
      rewritten,
      original,
      1.2,
    );
  });
}

export async function accounts() {
  return [...(await batchRows()), await statusRow(), await rewrittenRow()];
}
