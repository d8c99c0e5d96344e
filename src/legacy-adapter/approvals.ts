// Turns the legacy runtime's requests for approval into ACP's permission options, and back into its decisions.
import type { PermissionOption, ToolCall } from "@agentclientprotocol/sdk";
import * as z from "zod";
import type { CodexVersion } from "../codex/codex-command.ts";
import { fileChangesSchema } from "../codex/file-changes.ts";
import type { Fields } from "../rpc/message.ts";
import { formatShellCommand, oneLine } from "../shared/format-text.ts";
import { buildCommandCall } from "./events/commands.ts";
import { buildPatchCall } from "./events/patches.ts";
import { hasVersionTrait } from "./version-traits.ts";

/** The answer that Codex is given to a request for approval, such as "approved". */
export type ApprovalDecision = string | Fields;
type ApprovalChoice = { option: PermissionOption; decision: ApprovalDecision };

const approvalRequestSchema = z.union([
  z.object({ codex_call_id: z.string(), codex_command: z.array(z.string()) }),
  z.object({ codex_call_id: z.string(), codex_changes: fileChangesSchema }),
]);
const commandRuleSchema = z.object({
  approved_execpolicy_amendment: z.object({ proposed_execpolicy_amendment: z.array(z.string()).min(1) }),
});
const networkRuleSchema = z.object({
  network_policy_amendment: z.object({
    network_policy_amendment: z.object({ host: z.string(), action: z.enum(["allow", "deny"]) }),
  }),
});

/** The decisions to offer where Codex lists none: for any patch, and for a command in older versions. */
const USUAL_DECISIONS = ["approved", "approved_for_session"];

function buildApprovalChoice(
  optionId: string,
  kind: PermissionOption["kind"],
  name: string,
  decision: ApprovalDecision,
): ApprovalChoice {
  return { option: { optionId, kind, name }, decision };
}

/**
 * The option that stands for one of Codex's decisions, or undefined for a decision that is not offered from here. The
 * option ids are those of codex-acp, because clients may have rules that name them.
 */
function toApprovalChoice(decision: unknown, { kind }: ToolCall): ApprovalChoice | undefined {
  if (decision === "approved") return buildApprovalChoice("allow_once", "allow_once", "Allow", decision);
  if (decision === "approved_for_session") {
    const subject = kind === "edit" ? "changes to these files" : "this command";
    return buildApprovalChoice("allow_for_session", "allow_always", `Allow ${subject} for this session`, decision);
  }

  const command = commandRuleSchema.safeParse(decision).data;
  if (command) {
    const start = oneLine(formatShellCommand(command.approved_execpolicy_amendment.proposed_execpolicy_amendment));
    return buildApprovalChoice(
      "accept_execpolicy_amendment",
      "allow_always",
      `Always allow commands that start with ${start}`,
      command,
    );
  }

  const network = networkRuleSchema.safeParse(decision).data;
  if (!network) return undefined;
  const { host, action } = network.network_policy_amendment.network_policy_amendment;
  const optionKind = action === "allow" ? "allow_always" : "reject_always";
  return buildApprovalChoice(
    `apply_network_policy_amendment:${action}`,
    optionKind,
    `Always ${action} ${oneLine(host)}`,
    network,
  );
}

export function buildDenyingDecision(version: CodexVersion): ApprovalDecision {
  return hasVersionTrait(version, "rejectionText") ? { denied: { rejection: "rejected by user" } } : "denied";
}

/** What the user can answer: the decisions that Codex has listed as `available`, and always both ways to refuse. */
export function listApprovalChoices(call: ToolCall, available: unknown, version: CodexVersion): ApprovalChoice[] {
  const decisions: unknown[] = Array.isArray(available) ? available : USUAL_DECISIONS;
  return [
    ...decisions.flatMap((decision) => toApprovalChoice(decision, call) ?? []),
    buildApprovalChoice("decline", "reject_once", "Deny, and let Codex go on", buildDenyingDecision(version)),
    buildApprovalChoice("cancel", "reject_once", "Deny, and stop the turn", "abort"),
  ];
}

/**
 * The command or patch that Codex asks approval for. Undefined for any other request, which the user could not judge.
 */
export function parseCallToApprove(request: Fields): ToolCall | undefined {
  const { data } = approvalRequestSchema.safeParse(request);
  if (!data) return undefined;
  return "codex_command" in data
    ? buildCommandCall(data.codex_call_id, data.codex_command)
    : buildPatchCall(data.codex_call_id, data.codex_changes);
}
