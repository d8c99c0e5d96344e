// Parses what only the rows of AionUi's ACP era hold: the adapter's tool calls and its warnings.
import * as z from "zod";
import type { ToolItem } from "../../shared/conversation.ts";
import { clipOutput } from "../../shared/format-text.ts";

/** The adapter sends this warning as the model's own text, and AionUi joins it to the answer with no separator. */
const ADAPTER_WARNINGS =
  /(?:Warning: )?Model metadata for `[^`\n]{0,200}` not found\. Defaulting to fallback metadata; this can degrade performance and cause issues\.\s*/g;

const acpRowTextSchema = z.string().optional().catch(undefined);
const acpToolRowSchema = z.object({
  update: z.object({
    toolCallId: acpRowTextSchema,
    tool_call_id: acpRowTextSchema,
    title: acpRowTextSchema,
    kind: z.enum(["execute", "edit", "fetch", "other"]).catch("other"),
    status: acpRowTextSchema,
    rawInput: z.object({ cmd: acpRowTextSchema }).catch({}),
    content: z.array(z.object({ content: z.object({ text: acpRowTextSchema }).catch({}) })).catch([]),
  }),
});

export function withoutAdapterWarnings(answer: string): string {
  return answer.replace(ADAPTER_WARNINGS, "");
}

export function parseAcpToolRow(content: unknown): ToolItem | undefined {
  const call = acpToolRowSchema.safeParse(content).data?.update;
  if (!call) return undefined;
  // The command is preferred to the title, because a replay rewrites the row with only the tool's name as its title.
  const { cmd } = call.rawInput;
  return {
    kind: "tool",
    callId: call.toolCallId ?? call.tool_call_id ?? null,
    tool: cmd ? "execute" : call.kind,
    title: cmd ?? call.title ?? "",
    status: call.status === "completed" ? "completed" : "failed",
    output: clipOutput(call.content.map((each) => each.content.text ?? "").join("")),
  };
}
