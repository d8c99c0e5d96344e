// AionUi 1.x splits an agent's command at spaces and drops its arguments and variables, so a script has to hold them.
import { lstatSync, mkdirSync, writeFileSync } from "node:fs";
import { userInfo } from "node:os";
import { join } from "node:path";
import { removeWhenFree } from "../shared/busy-files.ts";
import { shortHash } from "../shared/ids.ts";
import { ensureStateFolder, START_SCRIPT } from "../store/state-folder.ts";
import type { BridgeInvocation } from "./client-settings.ts";
import { joinShellWords } from "./shell-words.ts";

function formatBatchFile({ command, args, env, home }: BridgeInvocation): string {
  const escapePercent = (text: string): string => text.replaceAll("%", "%%");
  // The home folder is written as %USERPROFILE%, because a user's name need not be ASCII, and a batch file cannot set
  // its code page where there is no console.
  const quote = (text: string): string =>
    `"${escapePercent(text).replace(`${escapePercent(home)}\\`, "%USERPROFILE%\\")}"`;
  const lines = [
    "@echo off",
    // UTF-8 is for any other path that is not ASCII. Without `<nul`, chcp would swallow the client's first message.
    "chcp 65001 >nul <nul",
    ...Object.entries(env).map(([name, value]) => `set ${quote(`${name}=${value}`)}`),
    `${[command, ...args].map(quote).join(" ")} %*`,
  ];
  return `${lines.join("\r\n")}\r\n`;
}

function formatShellScript({ command, args, env, platform }: BridgeInvocation): string {
  const lines = [
    "#!/bin/sh",
    ...Object.entries(env).map(([name, value]) => `export ${name}=${joinShellWords([value], platform)}`),
    `exec ${joinShellWords([command, ...args], platform)} "$@"`,
  ];
  return `${lines.join("\n")}\n`;
}

export function formatStartScript(invocation: BridgeInvocation): string {
  return invocation.platform === "win32" ? formatBatchFile(invocation) : formatShellScript(invocation);
}

/** Makes a folder, and refuses one that others can write to: they could then decide what AionUi runs. */
function ensurePrivateFolder(folder: string): void {
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  const stats = lstatSync(folder);
  const isWritableByOthers = (stats.mode & 0o022) !== 0;
  if (stats.isDirectory() && stats.uid === userInfo().uid && !isWritableByOthers) return;
  throw new Error(`${folder} is not yours alone, so no script is written there. Remove it, and try again.`);
}

/**
 * Gives a path for the script that AionUi will not split, and makes its folder. That is the state folder if possible.
 * On macOS it usually is not, because of the space in "Application Support".
 */
function prepareScriptPath({ home, platform }: BridgeInvocation, stateFolder: string): string {
  const hasSpace = (path: string): boolean => /\s/.test(path);
  // On Windows, AionUi quotes the whole command.
  if (platform === "win32" || !hasSpace(stateFolder)) {
    ensureStateFolder(stateFolder);
    return join(stateFolder, platform === "win32" ? `${START_SCRIPT}.cmd` : START_SCRIPT);
  }
  const lastingFolder = platform === "darwin" ? "/Users/Shared" : "/var/tmp";
  const folder = join(hasSpace(home) ? lastingFolder : home, `.codex-bridge-${shortHash(stateFolder, 8)}`);
  ensurePrivateFolder(folder);
  return join(folder, START_SCRIPT);
}

/** Writes the script and returns its path, which starts the bridge with no arguments or variables. */
export async function writeStartScript(invocation: BridgeInvocation, stateFolder: string): Promise<string> {
  const path = prepareScriptPath(invocation, stateFolder);
  await removeWhenFree(path);
  writeFileSync(path, formatStartScript(invocation), { mode: 0o700, flag: "wx" });
  return path;
}
