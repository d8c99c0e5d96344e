// The checks that the programs which the bridge runs are there, and that Codex's home can be used.
import { accessSync, constants, existsSync } from "node:fs";
import { askCodexVersion, isOlderVersion, runForOutput } from "../../codex/codex-command.ts";
import { currentCodexPath, prepareAcpLaunch } from "../../codex/locate.ts";
import { FIRST_TO_PRINT_ITS_CATALOG } from "../../codex/model-catalog.ts";
import { findOwnCodex } from "../../codex/own-codex.ts";
import { findLegacyRuntime } from "../../legacy-adapter/find-runtime.ts";
import { listRolloutFiles } from "../../rollouts/rollout-files.ts";
import type { Problem } from "../../shared/conversation.ts";
import { formatCount } from "../../shared/format-text.ts";
import type { CommandContext } from "../command-context.ts";
import { type DoctorCheck, requireNoProblems } from "./check.ts";

const ACP_VERSION_WAIT_MS = 20_000;

async function checkNode(): Promise<string> {
  const zlib = await import("node:zlib");
  if (!("createZstdDecompress" in zlib)) throw new Error(`${process.version} has no zstd`);
  return `${process.version} at ${process.execPath}`;
}

async function checkCodexAcp({ programs }: CommandContext): Promise<string> {
  // With --version, codex-acp exits without starting Codex, whose first start must never be interrupted.
  const version = await runForOutput(prepareAcpLaunch(programs, ["--version"]), ACP_VERSION_WAIT_MS);
  return version || `${programs.acpPath}`;
}

async function checkCodexVersion({ programs }: CommandContext): Promise<string> {
  const { env } = programs;
  const [version, own] = await Promise.all([askCodexVersion(currentCodexPath(programs), env), findOwnCodex(env)]);
  if (isOlderVersion(version, FIRST_TO_PRINT_ITS_CATALOG)) {
    throw new Error(`CODEX_PATH names Codex ${version.join(".")}, which is too old.`);
  }
  if (!own || !isOlderVersion(version, own.version)) return version.join(".");
  return `${version.join(".")}. Your own, ${own.version.join(".")}, is newer: to run that, set CODEX_PATH=${own.path}`;
}

async function checkLegacyRuntime({ programs }: CommandContext): Promise<string> {
  const { version } = await findLegacyRuntime(programs);
  return version.join(".");
}

function checkCodexHome({ places: { codexHome } }: CommandContext): string {
  if (!existsSync(codexHome)) throw new Error(`${codexHome} does not exist`);
  accessSync(codexHome, constants.R_OK | constants.W_OK);
  const problems: Problem[] = [];
  const files = listRolloutFiles(codexHome, problems);
  requireNoProblems(problems);
  return `${codexHome}, with ${formatCount(files.length, "session file")}`;
}

export const INSTALLATION_CHECKS: DoctorCheck[] = [
  {
    name: "Node",
    fix: "Install Node 22.15 or later.",
    run: checkNode,
  },
  {
    name: "codex-acp",
    fix: "Point CODEX_BRIDGE_ACP at an ACP agent's executable, or unset it and reinstall codex-bridge.",
    run: checkCodexAcp,
  },
  {
    name: "Codex",
    fix: "Point CODEX_PATH at a recent Codex, or unset it. If it is not set, reinstall codex-bridge.",
    run: checkCodexVersion,
  },
  {
    name: "Legacy runtime",
    fix: "Unset CODEX_BRIDGE_LEGACY_CODEX, or reinstall codex-bridge. Migrating works without it.",
    run: checkLegacyRuntime,
  },
  {
    name: "Codex home",
    fix: "Set CODEX_HOME to the folder that your Codex uses, and correct what is named above. `codex-bridge login` creates a new one.",
    run: checkCodexHome,
  },
];
