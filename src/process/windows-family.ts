// Node's job object ends the bridge's children with it, but not the commands that Codex has started.
import { isRunning, listProcesses, type ProcessEntry } from "./process-table.ts";
import type { System } from "./system.ts";

/** Windows reuses an id soon, and its table keeps the id of a parent that has exited. So the time is part of the name. */
export type Member = Pick<ProcessEntry, "pid" | "createdAt">;

/** Node's clock can lag behind the one that stamps processes. */
const CLOCK_SLACK_MS = 100;

/** The members, whether or not they still run, and all that descends from them. */
export function withDescendants(members: Member[], processes: ProcessEntry[]): Member[] {
  const hasLostItsId = ({ pid, createdAt = 0 }: Member): boolean =>
    processes.some((other) => other.pid === pid && (other.createdAt ?? 0) > createdAt + CLOCK_SLACK_MS);
  const family = new Map(members.filter((member) => !hasLostItsId(member)).map((member) => [member.pid, member]));
  for (const { pid, createdAt = 0 } of family.values()) {
    const children = processes.filter((other) => other.parent === pid && (other.createdAt ?? 0) >= createdAt);
    for (const child of children) family.set(child.pid, child);
  }
  return [...family.values()];
}

/** Ends only what a fresh table shows to be of the family. */
export async function endMembers(system: System, members: Member[]): Promise<void> {
  const processes = await listProcesses(system);
  const listed = new Set(processes.map(({ pid }) => pid));
  for (const { pid } of withDescendants(members, processes)) {
    if (listed.has(pid)) system.signal(pid, "SIGKILL");
  }
}

export function stillRunning(system: System, members: Member[]): Member[] {
  return members.filter(({ pid }) => isRunning(pid, system));
}
