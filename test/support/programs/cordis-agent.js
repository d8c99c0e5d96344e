// An agent with Cordis plug-ins of its own. It answers each call with that call's line.
import { createInterface } from "node:readline";

const agentCapabilities = { _meta: { dsh: { cordis: { protocol: 0, own: true } } } };

for await (const line of createInterface(process.stdin)) {
  const { id, method } = JSON.parse(line);
  const result = method === "initialize" ? { protocolVersion: 1, agentCapabilities } : { line };
  console.log(JSON.stringify({ jsonrpc: "2.0", id, result }));
}
