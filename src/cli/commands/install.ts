// Installs this copy of the bridge as the command `codex-bridge`, at a path that an editor's settings can keep.
import { accessSync, constants, existsSync, mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { execa } from "execa";
import { PACKAGE_FOLDER } from "../../process/entry-points.ts";
import { listUserPrograms } from "../../process/user-programs.ts";
import { type CommandContext, Exit, type ExitCode } from "../command-context.ts";
import { isFleeting } from "../lasting-paths.ts";

const NAME = "codex-bridge";

/** What npm's `--prefix` leads to. */
type Prefix = { path: string; packageFolder: string; command: string };

function describePrefix(path: string, platform: NodeJS.Platform): Prefix {
  return platform === "win32"
    ? { path, packageFolder: join(path, "node_modules", NAME), command: join(path, `${NAME}.cmd`) }
    : { path, packageFolder: join(path, "lib", "node_modules", NAME), command: join(path, "bin", NAME) };
}

function findExistingAncestor(path: string): string {
  return existsSync(path) ? path : findExistingAncestor(dirname(path));
}

function canWriteTo({ packageFolder, command }: Prefix): boolean {
  try {
    for (const path of [packageFolder, command]) accessSync(findExistingAncestor(dirname(path)), constants.W_OK);
    return true;
  } catch {
    return false;
  }
}

function willLast({ path }: Prefix): boolean {
  return !isFleeting(join(realpathSync(findExistingAncestor(path)), NAME));
}

function describeUserPrefix({ home, places: { machine } }: CommandContext): Prefix {
  const { platform, env } = machine;
  const onWindows = join(env.APPDATA ?? join(home, "AppData", "Roaming"), "npm");
  return describePrefix(platform === "win32" ? onWindows : join(home, ".local"), platform);
}

async function runNpm({ programs }: CommandContext, ...args: string[]): Promise<string> {
  const options = { env: programs.env, extendEnv: false, stdin: "ignore", stderr: "inherit" } as const;
  const { stdout, failed } = await execa("npm", args, { ...options, cwd: PACKAGE_FOLDER, reject: false });
  if (failed) throw new Error(`npm ${args[0]} failed, so ${NAME} is not installed.`);
  return stdout.trim();
}

/** No package's own script runs, so nothing is compiled. */
function installInto(context: CommandContext, { path }: Prefix, source: string): Promise<string> {
  return runNpm(context, "install", "--global", "--prefix", path, "--ignore-scripts", "--loglevel=error", source);
}

/** Given a folder, npm would only link to it, and the clone could then never be deleted. */
async function installCopy(context: CommandContext, prefix: Prefix): Promise<void> {
  const folder = mkdtempSync(join(tmpdir(), `${NAME}-`));
  try {
    await runNpm(context, "pack", "--ignore-scripts", "--loglevel=error", "--pack-destination", folder);
    await installInto(context, prefix, join(folder, `${NAME}-${context.version}.tgz`));
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

export async function runInstallSubcommand(context: CommandContext): Promise<ExitCode> {
  const { terminal, json, places, programs, version } = context;
  const usual = describePrefix(await runNpm(context, "prefix", "--global"), places.machine.platform);
  const target = canWriteTo(usual) && willLast(usual) ? usual : describeUserPrefix(context);
  terminal.note(`Installing into ${target.packageFolder}`);
  await installCopy(context, target);
  // npm's usual folder is the one that is on the PATH.
  const isLinked = target.path !== usual.path && canWriteTo(usual);
  if (isLinked) await installInto(context, usual, target.packageFolder);
  // On an old Node the first start fetches a newer one, which an editor should not have to wait for.
  await execa(target.command, ["--version"], { env: programs.env, extendEnv: false, stdin: "ignore" });

  if (json) {
    terminal.json({ version, command: target.command, folder: target.packageFolder });
    return Exit.done;
  }
  const [onPath] = listUserPrograms(NAME, programs.env);
  const commandFolders = [target, ...(isLinked ? [usual] : [])].map(({ command }) => dirname(command));
  terminal.line(`${NAME} ${version} is installed, as ${target.command}`);
  if (!onPath || !commandFolders.includes(dirname(onPath))) {
    terminal.line(`To run it by its name, put ${dirname(target.command)} at the start of your PATH.`);
  }
  terminal.line(`Next: ${NAME} migrate, or to use it in an editor: ${NAME} setup zed`);
  return Exit.done;
}
