// An ACP agent for what the real one cannot be made to do. PUPPET chooses the misbehaviour.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { appendFileSync, existsSync } from "node:fs";
import { createInterface } from "node:readline";
import { setTimeout as delay } from "node:timers/promises";

const { PUPPET = "", PUPPET_LOG, PUPPET_GATE } = process.env;
const send = (message) => process.stdout.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
const note = (text) => PUPPET_LOG && appendFileSync(PUPPET_LOG, `${text}\n`);
const update = (sessionId, sessionUpdate, text) =>
  send({ method: "session/update", params: { sessionId, update: { sessionUpdate, content: { type: "text", text } } } });

if (PUPPET === "stubborn") {
  process.on("SIGTERM", () => note("TERM"));
  spawn(process.execPath, ["-e", "process.on('SIGTERM', () => {}); setInterval(() => {}, 1000)"], {
    detached: true,
    stdio: "ignore",
  });
  setInterval(() => {}, 1000);
}
process.stdin.on("end", () => note("stdin closed"));
note("started");

async function answer({ id, method, params }) {
  if (method === "initialize" && PUPPET_GATE) {
    while (!existsSync(PUPPET_GATE)) await delay(10);
    note("backfill done");
  }
  if (method === "_puppet/crash") {
    process.stderr.write("out of memory\n");
    process.exit(7);
  }
  if (method === "_puppet/ask") send({ id: 0, method: "_puppet/question", params });
  if (method === "_puppet/flood") {
    for (let count = 0; count < params.lines; count++) {
      if (!update("flood", "agent_message_chunk", "x".repeat(10_000))) await once(process.stdout, "drain");
      if (count % 100 === 0) note(`sent ${count}`);
    }
  }
  if (method === "_puppet/huge") return send({ id, result: { text: "x".repeat(params.bytes) } });
  if (method === "_session/read" && PUPPET === "forgetful") {
    update(params.sessionId, "user_message_chunk", "another conversation");
  }
  if (method === "_session/read" && PUPPET === "broken") {
    return send({ id, error: { code: -32603, message: "Internal error", data: { details: "disk on fire" } } });
  }
  return send({
    id,
    result: method === "initialize" ? { protocolVersion: 1 } : method === "session/new" ? { sessionId: "s" } : {},
  });
}

createInterface({ input: process.stdin }).on("line", (line) => {
  if (line === "") return;
  note(line);
  const message = JSON.parse(line);
  if (message.method && message.id !== undefined) void answer(message);
});
