// `doctor`: runs every check, and says how to fix what fails.
import { messageOf } from "../../rpc/errors.ts";
import { type CommandContext, Exit, type ExitCode } from "../command-context.ts";
import { ACCOUNT_CHECKS } from "../doctor/account-checks.ts";
import type { DoctorCheck } from "../doctor/check.ts";
import { CONVERSATION_CHECKS } from "../doctor/conversation-checks.ts";
import { INSTALLATION_CHECKS } from "../doctor/installation-checks.ts";
import type { Cell, Terminal } from "../terminal.ts";

const DOCTOR_CHECKS: DoctorCheck[] = [...INSTALLATION_CHECKS, ...ACCOUNT_CHECKS, ...CONVERSATION_CHECKS];

/** `--json` prints these as they are. */
type DoctorCheckResult = { name: string; ok: boolean; detail: string; fix: string | null };

async function runDoctorCheck(context: CommandContext, { name, fix, run }: DoctorCheck): Promise<DoctorCheckResult> {
  try {
    return { name, ok: true, detail: await run(context), fix: null };
  } catch (error) {
    return { name, ok: false, detail: messageOf(error), fix };
  }
}

function printCheckResult(terminal: Terminal, { name, ok, detail, fix }: DoctorCheckResult): void {
  const mark: Cell = ok ? { text: "✓", tone: "green" } : { text: "✗", tone: "red" };
  terminal.line(mark, { text: `${name}:`, tone: "bold" }, detail);
  if (fix) terminal.indented(1, "Fix:", fix);
}

export async function runDoctorSubcommand(context: CommandContext): Promise<ExitCode> {
  const { terminal, json } = context;
  const checks: DoctorCheckResult[] = [];
  for (const check of DOCTOR_CHECKS) checks.push(await runDoctorCheck(context, check));
  const ok = checks.every((check) => check.ok);
  if (json) terminal.json({ ok, checks });
  else for (const check of checks) printCheckResult(terminal, check);
  return ok ? Exit.done : Exit.failed;
}
