import * as z from "zod";
import { outputContent, type Translator } from "./translator.ts";

const call = z.object({ call_id: z.string() });
const mcpBegin = call.extend({
  invocation: z.object({ server: z.string(), tool: z.string(), arguments: z.unknown().optional() }),
});
const mcpResult = z.object({
  content: z.array(z.object({ text: z.string().optional() })),
  isError: z.boolean().nullish(),
});
const mcpEnd = call.extend({ result: z.object({ Ok: mcpResult.optional(), Err: z.string().optional() }) });
const searchEnd = call.extend({ query: z.string().default("") });

export const translateMcpCall: Translator = (event) => {
  const begin = event.type === "mcp_tool_call_begin" && mcpBegin.safeParse(event).data;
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
  const end = event.type === "mcp_tool_call_end" && mcpEnd.safeParse(event).data;
  if (!end) return [];
  const { Ok: result, Err: failure = "" } = end.result;
  const content = outputContent(result?.content.map((part) => part.text ?? "").join("\n") ?? failure);
  return [
    {
      sessionUpdate: "tool_call_update",
      toolCallId: end.call_id,
      status: result && !result.isError ? "completed" : "failed",
      content,
    },
  ];
};

export const translateWebSearch: Translator = (event) => {
  const begin = event.type === "web_search_begin" && call.safeParse(event).data;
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
  const end = event.type === "web_search_end" && searchEnd.safeParse(event).data;
  if (!end) return [];
  const title = `Web search: ${end.query}`;
  return [{ sessionUpdate: "tool_call_update", toolCallId: end.call_id, title, status: "completed" }];
};
