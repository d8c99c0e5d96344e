// Turns the legacy runtime's requests for approval into ACP's permission options, and back into its decisions.
import type { PermissionOption, ToolCall } from "@agentclientprotocol/sdk";
import * as z from "zod";
import type { Version } from "../codex/codex-command.ts";
import { changesSchema } from "../codex/file-changes.ts";
import type { Fields } from "../rpc/message.ts";
import { commandLine, oneLine } from "../shared/wording.ts";
import { commandCall } from "./events/commands.ts";
import { patchCall } from "./events/patches.ts";
import { has } from "./versions.ts";

/** The answer that Codex is given to a request for approval, such as "approved". */
export type Decision = string | Fields;
type ApprovalChoice = { option: PermissionOption; decision: Decision };

const approval = z.union([
  z.object({ codex_call_id: z.string(), codex_command: z.array(z.string()) }),
  z.object({ codex_call_id: z.string(), codex_changes: changesSchema }),
]);
const commandRule = z.object({
  approved_execpolicy_amendment: z.object({ proposed_execpolicy_amendment: z.array(z.string()).min(1) }),
});
const hostRule = z.object({
  network_policy_amendment: z.object({
    network_policy_amendment: z.object({ host: z.string(), action: z.enum(["allow", "deny"]) }),
  }),
});

/** The decisions to offer where Codex lists none: for any patch, and for a command in older versions. */
const USUAL_DECISIONS = ["approved", "approved_for_session"];

function choice(optionId: string, kind: PermissionOption["kind"], name: string, decision: Decision): ApprovalChoice {
  return { option: { optionId, kind, name }, decision };
}

/**
 * The option that stands for one of Codex's decisions, or undefined for a decision that is not offered from here. The
 * option ids are those of codex-acp, because clients may have rules that name them.
 */
function choiceFor(decision: unknown, { kind }: ToolCall): ApprovalChoice | undefined {
  if (decision === "approved") return choice("allow_once", "allow_once", "Allow", decision);
  if (decision === "approved_for_session") {
    const subject = kind === "edit" ? "changes to these files" : "this command";
    return choice("allow_for_session", "allow_always", `Allow ${subject} for this session`, decision);
  }

  const command = commandRule.safeParse(decision).data;
  if (command) {
    const start = oneLine(commandLine(command.approved_execpolicy_amendment.proposed_execpolicy_amendment));
    return choice(
      "accept_execpolicy_amendment",
      "allow_always",
      `Always allow commands that start with ${start}`,
      command,
    );
  }

  const network = hostRule.safeParse(decision).data;
  if (!network) return undefined;
  const { host, action } = network.network_policy_amendment.network_policy_amendment;
  const optionKind = action === "allow" ? "allow_always" : "reject_always";
  return choice(`apply_network_policy_amendment:${action}`, optionKind, `Always ${action} ${oneLine(host)}`, network);
}

export function denial(version: Version): Decision {
  return has(version, "rejectionText") ? { denied: { rejection: "rejected by user" } } : "denied";
}

/** What the user can answer: the decisions that Codex has listed as `available`, and always both ways to refuse. */
export function approvalChoices(call: ToolCall, available: unknown, version: Version): ApprovalChoice[] {
  const decisions: unknown[] = Array.isArray(available) ? available : USUAL_DECISIONS;
  return [
    ...decisions.flatMap((decision) => choiceFor(decision, call) ?? []),
    choice("decline", "reject_once", "Deny, and let Codex go on", denial(version)),
    choice("cancel", "reject_once", "Deny, and stop the turn", "abort"),
  ];
}

/**
 * The command or patch that Codex asks approval for. Undefined for any other request, which the user could not judge.
 */
export function callToApprove(request: Fields): ToolCall | undefined {
  const { data } = approval.safeParse(request);
  if (!data) return undefined;
  return "codex_command" in data
    ? commandCall(data.codex_call_id, data.codex_command)
    : patchCall(data.codex_call_id, data.codex_changes);
}
