import * as z from "zod";
import { type EventTranslator, toFencedContent } from "./translator.ts";

const callEventSchema = z.object({ call_id: z.string() });
const mcpBeginSchema = callEventSchema.extend({
  invocation: z.object({ server: z.string(), tool: z.string(), arguments: z.unknown().optional() }),
});
const mcpResultSchema = z.object({
  content: z.array(z.object({ text: z.string().optional() })),
  isError: z.boolean().nullish(),
});
const mcpEndSchema = callEventSchema.extend({
  result: z.object({ Ok: mcpResultSchema.optional(), Err: z.string().optional() }),
});
const searchEndSchema = callEventSchema.extend({ query: z.string().default("") });

export const translateMcpCall: EventTranslator = (event) => {
  const begin = event.type === "mcp_tool_call_begin" && mcpBeginSchema.safeParse(event).data;
  if (begin) {
    const { server, tool, arguments: rawInput } = begin.invocation;
    return [
      {
        sessionUpdate: "tool_call",
        toolCallId: begin.call_id,
        kind: "other",
        title: `${server}.${tool}`,
        rawInput,
        status: "in_progress",
      },
    ];
  }
  const end = event.type === "mcp_tool_call_end" && mcpEndSchema.safeParse(event).data;
  if (!end) return [];
  const { Ok: result, Err: failure = "" } = end.result;
  const content = toFencedContent(result?.content.map((part) => part.text ?? "").join("\n") ?? failure);
  return [
    {
      sessionUpdate: "tool_call_update",
      toolCallId: end.call_id,
      status: result && !result.isError ? "completed" : "failed",
      content,
    },
  ];
};

export const translateWebSearch: EventTranslator = (event) => {
  const begin = event.type === "web_search_begin" && callEventSchema.safeParse(event).data;
  if (begin) {
    return [
      {
        sessionUpdate: "tool_call",
        toolCallId: begin.call_id,
        kind: "fetch",
        title: "Web search",
        status: "in_progress",
      },
    ];
  }
  const end = event.type === "web_search_end" && searchEndSchema.safeParse(event).data;
  if (!end) return [];
  const title = `Web search: ${end.query}`;
  return [{ sessionUpdate: "tool_call_update", toolCallId: end.call_id, title, status: "completed" }];
};
