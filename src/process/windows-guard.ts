// The guard of a child on Windows. Its input ends however the bridge dies, and it then kills the child's family.
import { createInterface } from "node:readline";
import { listProcesses } from "./process-table.ts";
import { realSystem } from "./system.ts";
import { type FamilyMember, filterRunningMembers, killFamilyMembers, withDescendants } from "./windows-family.ts";

/** A member that has exited is forgotten within this time, because Windows may give its id to an unrelated process. */
const FORGET_EVERY_MS = 1000;

async function guardFamily(child: FamilyMember): Promise<void> {
  const system = realSystem();
  let family = [child];
  const forgetting = setInterval(() => {
    family = filterRunningMembers(system, family);
  }, FORGET_EVERY_MS).unref();
  for await (const line of createInterface(process.stdin)) {
    if (line === "released") return;
    // Codex is noted while it runs. It dies with codex-acp, and after that only its id leads to the commands it
    // started.
    if (line === "started") family = withDescendants(family, await listProcesses(system));
  }
  clearInterval(forgetting);
  await killFamilyMembers(system, family);
}

const [pid = 0, createdAt] = process.argv.slice(2).map(Number);
void guardFamily({ pid, createdAt });
