import { readdirSync, readFileSync, readlinkSync, realpathSync, statfsSync, statSync } from "node:fs";
import { basename } from "node:path";
import { listLinuxPids } from "../../process/process-table.ts";
import { parseRolloutThreadId, rolloutFolders } from "../rollout-files.ts";
import { mayBeWrittenFromOutside } from "./container.ts";
import {
  emptyOnError,
  type HolderScan,
  listWriterLocks,
  type RolloutHold,
  type RolloutPathLookup,
  UNKNOWN_PROCESS,
} from "./holder-scan.ts";

/**
 * The `statfs` types of NFS, the kinds of SMB, and WSL's two views of a Windows drive. Another system's programs can
 * write to these, and /proc does not show them.
 */
const SHARED_FILE_SYSTEMS = [0x6969, 0x517b, 0xff534d42, 0xfe534d42, 0x01021997, 0x53464846];
const ROOT_UID = 0;

/** Gives a hold if a process's file descriptor is a rollout that is open for writing. */
function readDescriptorHold(pid: string, descriptor: string, findPath: RolloutPathLookup): RolloutHold[] {
  const link = `/proc/${pid}/fd/${descriptor}`;
  const threadId = parseRolloutThreadId(basename(readlinkSync(link)));
  const path = threadId && findPath(threadId);
  if (!path || statSync(link).ino !== statSync(path).ino) return [];
  const flags = /^flags:\s*(\d+)/m.exec(readFileSync(`/proc/${pid}/fdinfo/${descriptor}`, "latin1"))?.[1] ?? "0";
  // The flags are in octal. Their lowest two bits are the access mode, in which 0 is read-only.
  const isReadOnly = Number.parseInt(flags, 8) % 4 === 0;
  return isReadOnly ? [] : [{ threadId, pid: Number(pid) }];
}

/**
 * Whether the text of /proc/PID/status is that of a live Codex which can write to the home of `ownerUid`. Some versions
 * of Codex hide their open files even from their own user, and such a process may hold any rollout.
 */
export function isCodexThatCanWrite(status: string, ownerUid: number): boolean {
  const uid = Number(/^Uid:\s*(\d+)/m.exec(status)?.[1]);
  const hasExited = /^State:\s*Z/m.test(status);
  return /^Name:.*codex/im.test(status) && !hasExited && (uid === ownerUid || uid === ROOT_UID);
}

function scanProcessFiles(pid: string, ownerUid: number, findPath: RolloutPathLookup): HolderScan {
  try {
    const holds = readdirSync(`/proc/${pid}/fd`).flatMap((fd) =>
      emptyOnError(() => readDescriptorHold(pid, fd, findPath)),
    );
    return { holds, isComplete: true };
  } catch {
    const [status = ""] = emptyOnError(() => [readFileSync(`/proc/${pid}/status`, "latin1")]);
    return { holds: [], isComplete: !isCodexThatCanWrite(status, ownerUid) };
  }
}

/** A lock file outlives its holder, so only the kernel's table in /proc/locks says whether it is held. */
function findHeldWriterLocks(codexHome: string, findPath: RolloutPathLookup): RolloutHold[] {
  const files = listWriterLocks(codexHome).filter(({ threadId }) => findPath(threadId));
  // Reading /proc/locks takes the kernel some 20 ms, so it is skipped if there is no lock file.
  if (files.length === 0) return [];
  const table = [...readFileSync("/proc/locks", "latin1").matchAll(/ WRITE +(-?\d+) \w+:\w+:(\d+) /g)];
  const owners = new Map(table.map(([, pid, inode]) => [inode, Math.max(UNKNOWN_PROCESS, Number(pid))]));
  return files.flatMap(({ threadId, path }) =>
    emptyOnError(() => {
      const pid = owners.get(String(statSync(path, { bigint: true }).ino));
      return pid === undefined ? [] : [{ threadId, pid }];
    }),
  );
}

/** Whether this process runs in a container, and processes outside it may write to the rollouts. */
function isSharedWithContainerHost(codexHome: string): boolean {
  const [pidNamespace] = emptyOnError(() => [readlinkSync("/proc/self/ns/pid")]);
  // A kernel without this link has no namespaces, and so no containers.
  if (pidNamespace === undefined) return false;
  const [mountInfo] = emptyOnError(() => [readFileSync("/proc/self/mountinfo", "utf8")]);
  if (mountInfo === undefined) return true;
  const folders = Object.values(rolloutFolders(codexHome)).flatMap((folder) =>
    emptyOnError(() => [realpathSync(folder)]),
  );
  return mayBeWrittenFromOutside({ pidNamespace, mountInfo }, folders);
}

export function scanHoldersOnLinux(codexHome: string, findPath: RolloutPathLookup): HolderScan {
  const isShared = SHARED_FILE_SYSTEMS.includes(statfsSync(codexHome).type) || isSharedWithContainerHost(codexHome);
  const { uid } = statSync(codexHome);
  const scans = listLinuxPids().map((pid) => scanProcessFiles(pid, uid, findPath));
  return {
    holds: [...scans.flatMap(({ holds }) => holds), ...findHeldWriterLocks(codexHome, findPath)],
    isComplete: !isShared && scans.every(({ isComplete }) => isComplete),
  };
}
