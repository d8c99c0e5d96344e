import { accessSync, constants, existsSync } from "node:fs";
import { memoize } from "es-toolkit";
import { codexVersion, isOlder, runProgram } from "../../codex/codex-command.ts";
import { acpLaunch, currentCodexPath } from "../../codex/locate.ts";
import { FIRST_TO_PRINT_ITS_CATALOG } from "../../codex/model-catalog.ts";
import { findOwnCodex } from "../../codex/own-codex.ts";
import { findLegacyRuntime } from "../../legacy-adapter/find-runtime.ts";
import { EVERY_OLD_CHAT } from "../../operations/catalog.ts";
import { lookAtAll } from "../../operations/looks.ts";
import type { Conversation } from "../../protocol/schemas.ts";
import { listRolloutFiles } from "../../rollouts/rollout-files.ts";
import { messageOf } from "../../rpc/errors.ts";
import type { Problem } from "../../shared/conversation.ts";
import { count } from "../../shared/wording.ts";
import { isHostless } from "../../sources/hosts.ts";
import { named, withTurns } from "../advice.ts";
import { type Context, Exit, type ExitCode } from "../context.ts";
import { ACCOUNT_CHECKS } from "../doctor/account-checks.ts";
import type { Check } from "../doctor/check.ts";
import { findNextCommand } from "../next-step.ts";

const ANSWER_WAIT_MS = 20_000;

function requireNone(problems: Problem[]): void {
  if (problems.length > 0) throw new Error(problems.map(({ path, message }) => `${path}: ${message}`).join(" "));
}

async function describeBroken(context: Context, conversation: Conversation): Promise<string> {
  const causes = conversation.blockers.map(({ message }) => message).join(" ");
  return `${named(conversation)}: ${causes} (${await findNextCommand(context, conversation)})`;
}

async function describeCodex({ programs }: Context): Promise<string> {
  const { env } = programs;
  const [version, own] = await Promise.all([codexVersion(currentCodexPath(programs), env), findOwnCodex(env)]);
  if (isOlder(version, FIRST_TO_PRINT_ITS_CATALOG))
    throw new Error(`CODEX_PATH names Codex ${version.join(".")}, which is too old.`);
  if (!own || !isOlder(version, own.version)) return version.join(".");
  return `${version.join(".")}. Your own, ${own.version.join(".")}, is newer: to run that, set CODEX_PATH=${own.path}`;
}

const statusOf = memoize(({ catalog }: Context) => lookAtAll(catalog, EVERY_OLD_CHAT));

/** A source that cannot be read fails its own check, and no other. */
function withConversations(
  check: (conversations: Conversation[], context: Context) => string | Promise<string>,
): Check["run"] {
  return async (context) => {
    const status = await statusOf(context).catch(() => undefined);
    return status ? check(status.conversations, context) : "not checked, until the sources can be read";
  };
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
    fix: "Point CODEX_PATH at a recent Codex, or unset it. If it is not set, reinstall codex-bridge.",
    run: describeCodex,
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
      const problems: Problem[] = [];
      const files = listRolloutFiles(places.codexHome, problems);
      requireNone(problems);
      return `${places.codexHome}, with ${count(files.length, "session file")}`;
    },
  },
  ...ACCOUNT_CHECKS,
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
    run: async (context) => {
      const { conversations, problems } = await statusOf(context);
      requireNone(problems);
      return conversations.length > 0
        ? count(conversations.length, "legacy conversation")
        : "none found; add a host's with `codex-bridge import PATH`";
    },
  },
  {
    name: "Context",
    fix: "Copy the folders `sessions` and `archived_sessions` from the Codex home that these chats were made with (usually ~/.codex on the old machine) into this one, or set CODEX_HOME to that home.",
    run: withConversations((conversations, context) => {
      const chats = withTurns(conversations).filter((each) => !isHostless(each));
      const found = chats.filter((each) => each.status !== "missing");
      if (chats.length > 0 && found.length === 0) {
        throw new Error(
          `${context.places.codexHome} has no session of any of the ${count(chats.length, "conversation")}`,
        );
      }
      return chats.length > 0
        ? `found for ${found.length} of ${count(chats.length, "host's conversation")}`
        : "none is needed";
    }),
  },
  {
    name: "Migrated sessions",
    fix: "Run the command that follows each.",
    run: withConversations(async (conversations, context) => {
      const migrated = conversations.filter(({ migration }) => migration);
      const broken = migrated.filter(({ blockers }) => blockers.length > 0);
      const descriptions = await Promise.all(broken.map((each) => describeBroken(context, each)));
      if (broken.length > 0) throw new Error(descriptions.join(" "));
      return `${count(migrated.length, "session")}, each in its place`;
    }),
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
