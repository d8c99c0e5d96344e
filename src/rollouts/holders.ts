import { closeSync, existsSync, openSync, readdirSync, readFileSync, readlinkSync, readSync, statSync } from "node:fs";
import { basename, join } from "node:path";
import { threadIdInName } from "./rollout-files.ts";

/** For each thread that a process may still write to, the ids of those processes. 0 stands for an unknown one. */
export type Holders = Map<string, number[]>;

type Hold = { threadId: string; pid: number };

/** A thread's rollout. Undefined for one whose holders are of no interest. */
type PathOf = (threadId: string) => string | undefined;

function orNothing<Item>(look: () => Item[]): Item[] {
  try {
    return look();
  } catch {
    // The process has exited, or is another user's.
    return [];
  }
}

function lockFiles(codexHome: string): { threadId: string; path: string }[] {
  const folder = join(codexHome, "thread-writer-locks");
  const names = orNothing(() => readdirSync(folder)).filter((name) => /^[0-9a-f-]{36}\.lock$/.test(name));
  return names.map((name) => ({ threadId: basename(name, ".lock"), path: join(folder, name) }));
}

function linuxWriters(pathOf: PathOf): Hold[] {
  const writersIn = (pid: string, descriptor: string): Hold[] => {
    const link = `/proc/${pid}/fd/${descriptor}`;
    const threadId = threadIdInName(basename(readlinkSync(link)));
    const path = threadId && pathOf(threadId);
    if (!path || statSync(link).ino !== statSync(path).ino) return [];
    const flags = /^flags:\s*(\d+)/m.exec(readFileSync(`/proc/${pid}/fdinfo/${descriptor}`, "latin1"))?.[1] ?? "0";
    return Number.parseInt(flags, 8) % 4 === 0 ? [] : [{ threadId, pid: Number(pid) }];
  };
  const pids = readdirSync("/proc").filter((name) => /^\d+$/.test(name));
  return pids.flatMap((pid) =>
    orNothing(() => readdirSync(`/proc/${pid}/fd`)).flatMap((fd) => orNothing(() => writersIn(pid, fd))),
  );
}

/** A lock file outlives its holder, so only the kernel's table says whether it is held. */
function linuxLocks(codexHome: string, pathOf: PathOf): Hold[] {
  const files = lockFiles(codexHome).filter(({ threadId }) => pathOf(threadId));
  // Reading the table takes the kernel some 20 ms.
  if (files.length === 0) return [];
  const table = orNothing(() => [...readFileSync("/proc/locks", "latin1").matchAll(/ WRITE +(-?\d+) \w+:\w+:(\d+) /g)]);
  const owners = new Map(table.map(([, pid, inode]) => [inode, Math.max(0, Number(pid))]));
  return files.flatMap(({ threadId, path }) =>
    orNothing(() => {
      const pid = owners.get(String(statSync(path, { bigint: true }).ino));
      return pid === undefined ? [] : [{ threadId, pid }];
    }),
  );
}

/** Reads `lsof -F pan`: a line for each process, then for each of its files the access mode and the name. */
export function parseLsof(output: string): Hold[] {
  const holds: Hold[] = [];
  let [pid, isWriter] = [0, false];
  for (const line of output.split("\n")) {
    const value = line.slice(1);
    if (line.startsWith("p")) pid = Number(value);
    else if (line.startsWith("a")) isWriter = value === "w" || value === "u";
    else if (line.startsWith("n") && isWriter) {
      const threadId =
        threadIdInName(basename(value)) ?? /thread-writer-locks\/([0-9a-f-]{36})\.lock$/.exec(value)?.[1];
      if (threadId) holds.push({ threadId, pid });
    }
  }
  return holds;
}

async function lsofHolds(): Promise<Hold[]> {
  // Only here, because `status` would otherwise load it on every platform.
  const { execa } = await import("execa");
  const { stdout } = await execa("/usr/sbin/lsof", ["-nPw", "-F", "pan", "-c", "/codex/i"], { reject: false });
  return parseLsof(stdout ?? "");
}

/** On Windows a locked file cannot be read. A writer that takes no lock cannot be seen. */
function windowsLocks(codexHome: string): Hold[] {
  return lockFiles(codexHome).flatMap(({ threadId, path }) => {
    let file: number | undefined;
    try {
      file = openSync(path, "r");
      readSync(file, Buffer.alloc(1));
      return [];
    } catch {
      return existsSync(path) ? [{ threadId, pid: 0 }] : [];
    } finally {
      if (file !== undefined) closeSync(file);
    }
  });
}

async function findHolds(codexHome: string, pathOf: PathOf): Promise<Hold[]> {
  if (process.platform === "linux") return [...linuxWriters(pathOf), ...linuxLocks(codexHome, pathOf)];
  return process.platform === "win32" ? windowsLocks(codexHome) : lsofHolds();
}

/** Looks only: it takes no lock, and so never makes Codex fail to get one. */
export async function findHolders(codexHome: string, pathOf: PathOf): Promise<Holders> {
  const holders: Holders = new Map();
  for (const { threadId, pid } of await findHolds(codexHome, pathOf)) {
    holders.set(threadId, [...new Set([...(holders.get(threadId) ?? []), pid])]);
  }
  return holders;
}
