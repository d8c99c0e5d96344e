import { basename } from "node:path";
import type { System } from "../../process/system.ts";
import { parseRolloutThreadId } from "../rollout-files.ts";
import type { HolderScan, RolloutHold } from "./holder-scan.ts";

/** A network drive that is gone can hold lsof up for minutes. */
const LSOF_WAIT_MS = 3000;

/**
 * Parses the output of `lsof -F pan`: a line for each process, then for each of its files the access mode and the name.
 */
function parseLsofHolds(lines: string[]): RolloutHold[] {
  const holds: RolloutHold[] = [];
  let pid = 0;
  let isWriter = false;
  for (const line of lines) {
    const value = line.slice(1);
    if (line.startsWith("p")) pid = Number(value);
    else if (line.startsWith("a")) isWriter = value === "w" || value === "u";
    else if (line.startsWith("n") && isWriter) {
      const threadId =
        parseRolloutThreadId(basename(value)) ?? /thread-writer-locks\/([0-9a-f-]{36})\.lock$/.exec(value)?.[1];
      if (threadId) holds.push({ threadId, pid });
    }
  }
  return holds;
}

/**
 * lsof exits with 1 both when it fails and when no Codex runs. It is therefore also asked for this process, whose
 * presence in the output proves that lsof worked.
 */
export async function scanHoldersOnMacOs(system: System): Promise<HolderScan> {
  const args = ["-nPw", "-F", "pan", "-c", "/codex/i", "-p", String(process.pid)];
  const lines = (await system.run("/usr/sbin/lsof", args, LSOF_WAIT_MS)).split("\n");
  return { holds: parseLsofHolds(lines), isComplete: lines.includes(`p${process.pid}`) };
}
