import * as z from "zod";
import type { CodexVersion } from "../codex/codex-command.ts";
import type { Fields } from "../rpc/message.ts";
import { hasVersionTrait } from "./version-traits.ts";

const nameValuePairsSchema = z
  .array(z.object({ name: z.string(), value: z.string() }))
  .default([])
  .transform((list) => Object.fromEntries(list.map(({ name, value }) => [name, value])));
const stdioServerSchema = z.object({
  name: z.string(),
  command: z.string(),
  args: z.array(z.string()).default([]),
  env: nameValuePairsSchema,
});
const httpServerSchema = z.object({
  type: z.literal("http"),
  name: z.string(),
  url: z.string(),
  headers: nameValuePairsSchema,
});

/** Turns the client's MCP servers into Codex's `mcp_servers` table, and names those that this version cannot use. */
export function toMcpServerConfig(servers: unknown[], version: CodexVersion): { config: Fields; unusable: string[] } {
  const config: Fields = {};
  const unusable: string[] = [];
  for (const server of servers) {
    const stdio = stdioServerSchema.safeParse(server).data;
    const http = hasVersionTrait(version, "httpMcp") ? httpServerSchema.safeParse(server).data : undefined;
    const name = z.object({ name: z.string() }).safeParse(server).data?.name ?? "unnamed";
    const key = name.replace(/[^\w-]/g, "_");
    if (stdio) config[key] = { command: stdio.command, args: stdio.args, env: stdio.env };
    else if (http) config[key] = { url: http.url, http_headers: http.headers };
    else unusable.push(name);
  }
  return { config, unusable };
}
