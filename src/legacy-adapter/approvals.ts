import type { PermissionOption, ToolCall } from "@agentclientprotocol/sdk";
import * as z from "zod";
import type { Fields } from "../rpc/message.ts";
import { commandCall } from "./events/commands.ts";
import { changesSchema, patchCall } from "./events/patches.ts";

const ALLOW = "allow";

const approval = z.union([
  z.object({ codex_call_id: z.string(), codex_command: z.array(z.string()) }),
  z.object({ codex_call_id: z.string(), codex_changes: changesSchema }),
]);
const permissionAnswer = z.object({ outcome: z.object({ outcome: z.string(), optionId: z.string().optional() }) });

export function permissionOptions(allow: string, reject: string): PermissionOption[] {
  return [
    { optionId: ALLOW, name: allow, kind: "allow_once" },
    { optionId: "reject", name: reject, kind: "reject_once" },
  ];
}

/** Anything but an explicit allow is a refusal. */
export function verdictOf(answer: unknown): "allowed" | "rejected" | "cancelled" {
  const { outcome, optionId } = permissionAnswer.safeParse(answer).data?.outcome ?? {};
  return outcome === "cancelled" ? "cancelled" : outcome === "selected" && optionId === ALLOW ? "allowed" : "rejected";
}

/** What Codex asks approval for, or undefined for a request that the user could not judge. */
export function callToApprove(request: Fields): ToolCall | undefined {
  const { data } = approval.safeParse(request);
  if (!data) return undefined;
  return "codex_command" in data
    ? commandCall(data.codex_call_id, data.codex_command)
    : patchCall(data.codex_call_id, data.codex_changes);
}
