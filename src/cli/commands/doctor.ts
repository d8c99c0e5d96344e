import { accessSync, constants, existsSync } from "node:fs";
import { codexVersion, runCodex, runProgram } from "../../codex/codex-command.ts";
import { readCodexConfig } from "../../codex/codex-config.ts";
import { acpLaunch, currentCodexPath } from "../../codex/locate.ts";
import { findLegacyRuntime } from "../../legacy-adapter/find-runtime.ts";
import { listRolloutFiles } from "../../rollouts/rollout-files.ts";
import { messageOf } from "../../rpc/errors.ts";
import type { Problem } from "../../shared/conversation.ts";
import { count } from "../../shared/wording.ts";
import { type Context, Exit, type ExitCode } from "../context.ts";

const ANSWER_WAIT_MS = 20_000;

/** `run` describes what it found, or throws. */
type Check = { name: string; fix: string; run: (context: Context) => string | Promise<string> };

function requireNone(problems: Problem[]): void {
  if (problems.length > 0) throw new Error(problems.map(({ path, message }) => `${path}: ${message}`).join(" "));
}

const CHECKS: Check[] = [
  {
    name: "Node",
    fix: "Install Node 22.15 or later.",
    run: async () => {
      if (!("createZstdDecompress" in (await import("node:zlib")))) throw new Error(`${process.version} has no zstd`);
      return `${process.version} at ${process.execPath}`;
    },
  },
  {
    name: "codex-acp",
    fix: "Point CODEX_BRIDGE_ACP at an ACP agent's executable, or unset it and reinstall codex-bridge.",
    // With --version it exits before it starts Codex, whose first start must never be interrupted.
    run: async ({ programs }) =>
      (await runProgram(acpLaunch(programs, ["--version"]), ANSWER_WAIT_MS)) || `${programs.acpPath}`,
  },
  {
    name: "Codex",
    fix: "Point CODEX_PATH at a Codex executable, or unset it and reinstall codex-bridge.",
    run: async ({ programs }) => (await codexVersion(currentCodexPath(programs), programs.env)).join("."),
  },
  {
    name: "Legacy runtime",
    fix: "Unset CODEX_BRIDGE_LEGACY_CODEX, or reinstall codex-bridge. Migrating works without it.",
    run: async ({ programs }) => (await findLegacyRuntime(programs)).version.join("."),
  },
  {
    name: "Codex home",
    fix: "Set CODEX_HOME to the folder that your Codex uses, and correct what is named above. `codex-bridge login` creates a new one.",
    run: ({ places }) => {
      if (!existsSync(places.codexHome)) throw new Error(`${places.codexHome} does not exist`);
      accessSync(places.codexHome, constants.R_OK | constants.W_OK);
      const problems = [readCodexConfig(places).problem ?? []].flat();
      const files = listRolloutFiles(places.codexHome, problems);
      requireNone(problems);
      return `${places.codexHome}, with ${count(files.length, "rollout")}`;
    },
  },
  {
    name: "Login",
    fix: "Run `codex-bridge login`, or set CODEX_API_KEY.",
    run: async ({ places, programs }) => {
      const provider = programs.env.MODEL_PROVIDER || readCodexConfig(places).provider;
      if (provider !== "openai") return `not needed for the provider "${provider}"`;
      if (programs.env.CODEX_API_KEY || programs.env.OPENAI_API_KEY) return "an API key is set in the environment";
      // Its output is not shown, because it quotes part of an API key.
      await runCodex(currentCodexPath(programs), ["login", "status"], programs.env, ANSWER_WAIT_MS);
      return "logged in";
    },
  },
  {
    name: "Store",
    fix: "Follow the advice above, or set CODEX_BRIDGE_HOME to a folder that you can write to. New sessions work meanwhile.",
    run: async ({ store }) => {
      const verdict = await store.write((sql) => sql.get<{ quick_check: string }>("PRAGMA quick_check")?.quick_check);
      if (verdict !== "ok") throw new Error(`${store.path} is corrupt (${verdict}). Restore it from a backup.`);
      return store.path;
    },
  },
  {
    name: "Sources",
    fix: "Repair or restore what is named above. `codex-bridge import --forget PATH` drops an imported path.",
    run: async ({ catalog }) => {
      const { conversations, problems } = await catalog.status();
      requireNone(problems);
      return conversations.length > 0
        ? count(conversations.length, "legacy conversation")
        : "none found; add a host's with `codex-bridge import PATH`";
    },
  },
];

export async function doctor(context: Context): Promise<ExitCode> {
  const { terminal, json } = context;
  const checks: { name: string; ok: boolean; detail: string; fix: string | null }[] = [];
  for (const { name, fix, run } of CHECKS) {
    try {
      checks.push({ name, ok: true, detail: await run(context), fix: null });
    } catch (error) {
      checks.push({ name, ok: false, detail: messageOf(error), fix });
    }
  }
  const ok = checks.every((check) => check.ok);
  if (json) terminal.json({ ok, checks });
  for (const check of json ? [] : checks) {
    terminal.line(
      check.ok ? { text: "✓", tone: "green" } : { text: "✗", tone: "red" },
      { text: `${check.name}:`, tone: "bold" },
      check.detail,
    );
    if (check.fix) terminal.indented(1, "Fix:", check.fix);
  }
  return ok ? Exit.done : Exit.failed;
}
