import { existsSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { REPORT_FILE } from "../../store/state-folder.ts";
import { type Context, Exit, type ExitCode } from "../context.ts";
import { PAGE_START, reportPage } from "../report/page.ts";

function isReplaceable(path: string): boolean {
  const stats = statSync(path);
  return stats.isFile() && (stats.size === 0 || readFileSync(path, "utf8").startsWith(PAGE_START));
}

export async function report(
  { catalog, places, terminal, json }: Context,
  output: string | undefined,
): Promise<ExitCode> {
  // Not in the current folder by default: the page holds conversation text, and would end up in a commit.
  const path = output ? resolve(output) : join(places.stateFolder, REPORT_FILE);
  if (existsSync(path) && !isReplaceable(path)) {
    throw new Error(`${path} exists and is not a report. Choose another name.`);
  }
  const status = await catalog.status();
  terminal.problems(status.problems);
  // Created anew, because writing over a file would keep its permissions.
  rmSync(path, { force: true });
  writeFileSync(path, reportPage(status, new Date()), { mode: 0o600, flag: "wx" });
  if (json) terminal.json({ path, conversations: status.conversations.length });
  else terminal.line(path);
  return Exit.done;
}
