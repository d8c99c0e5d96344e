// Tracks a process's descendants on Windows. Node's job object ends the bridge's own children with the bridge, but not
// the commands that Codex has started.
import { isProcessRunning, listProcesses, type ProcessEntry } from "./process-table.ts";
import type { System } from "./system.ts";

/**
 * A process, identified by its id and the time at which it was created. The id alone will not do, because Windows soon
 * reuses ids, and its table keeps the id of a parent that has exited.
 */
export type FamilyMember = Pick<ProcessEntry, "pid" | "createdAt">;

/** Node's clock can lag this far behind the clock with which Windows stamps a process's creation. */
const CLOCK_SLACK_MS = 100;

/** Gives the `members`, running or not, and all their descendants. A member whose id has been reused is left out. */
export function withDescendants(members: FamilyMember[], processes: ProcessEntry[]): FamilyMember[] {
  const hasLostItsId = ({ pid, createdAt = 0 }: FamilyMember): boolean =>
    processes.some((other) => other.pid === pid && (other.createdAt ?? 0) > createdAt + CLOCK_SLACK_MS);
  const family = new Map(members.filter((member) => !hasLostItsId(member)).map((member) => [member.pid, member]));
  for (const { pid, createdAt = 0 } of family.values()) {
    const children = processes.filter((other) => other.parent === pid && (other.createdAt ?? 0) >= createdAt);
    for (const child of children) family.set(child.pid, child);
  }
  return [...family.values()];
}

/**
 * Kills the members and their descendants. The processes are listed afresh, so that no stranger with a reused id is
 * hit.
 */
export async function killFamilyMembers(system: System, members: FamilyMember[]): Promise<void> {
  const processes = await listProcesses(system);
  const listed = new Set(processes.map(({ pid }) => pid));
  for (const { pid } of withDescendants(members, processes)) {
    if (listed.has(pid)) system.signal(pid, "SIGKILL");
  }
}

export function filterRunningMembers(system: System, members: FamilyMember[]): FamilyMember[] {
  return members.filter(({ pid }) => isProcessRunning(pid, system));
}
