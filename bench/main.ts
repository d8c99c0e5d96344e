// Usage: npm run bench [-- NAME...]
import { availableParallelism } from "node:os";
import { accounts } from "./accounts.ts";
import { intoAionUi } from "./apps.ts";
import { liveCapture, migration } from "./conversations.ts";
import { growth, largeHost } from "./following.ts";
import { hostless } from "./hostless.ts";
import { busyHome, hugeRollout, legacyHome, longSessions, oddFiles, tenfold } from "./indexing.ts";
import { manyMigrations } from "./migrating.ts";
import { oneCommand } from "./one-command.ts";
import { overhead } from "./overhead.ts";
import { repair } from "./repair.ts";
import { repeats } from "./repeats.ts";

const SPEED = {
  overhead,
  busyHome,
  legacyHome,
  longSessions,
  tenfold,
  hugeRollout,
  migration,
  manyMigrations,
  repair,
  intoAionUi,
  accounts,
  oneCommand,
  liveCapture,
  growth,
  largeHost,
  oddFiles,
  repeats,
  hostless,
};
const NAMES = ["accuracy", ...Object.keys(SPEED)];
const chosen = process.argv.length > 2 ? process.argv.slice(2) : NAMES;
const unknown = chosen.find((name) => !NAMES.includes(name));
if (unknown) throw new Error(`There is no benchmark "${unknown}". Choose from: ${NAMES.join(", ")}`);

function printRow(...cells) {
  console.log(`| ${cells.join(" | ")} |`);
}

console.log(`Node ${process.version}, ${process.platform} ${process.arch}, ${availableParallelism()} cores\n`);
if (chosen.includes("accuracy")) {
  const { conversations, families, findable, bridge, usualRule, failures } = await (
    await import("./accuracy.ts")
  ).accuracy();
  const share = (count) => `${count} (${((100 * count) / findable).toFixed(1)}%)`;
  console.log(`A generated corpus: ${conversations} conversations in ${families} families, ${findable} findable\n`);
  printRow("Matcher", "Wrong claims", "Found", "Exact chains");
  for (const [name, { wrong, found, exact }] of Object.entries({
    "codex-bridge": bridge,
    "The usual rule": usualRule,
  })) {
    printRow(name, wrong, share(found), share(exact));
  }
  for (const failure of failures) console.log(JSON.stringify(failure));
  console.log();
}
printRow("Work", "Baseline", "Bridge", "Result", "At most", "");
for (const name of chosen.filter((each) => each in SPEED)) {
  for (const { work, baseline, bridge, figure, target, isMet } of await SPEED[name]()) {
    printRow(work, baseline, bridge, figure, target, isMet ? "met" : "MISSED");
  }
}
