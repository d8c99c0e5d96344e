// A host that hands its old chats to the bridge, migrates those that are ready, and stores what it gets back.
// Usage: node examples/host.js CHATS.json RESULT.json
import { spawn } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { Readable, Writable } from "node:stream";
import { fileURLToPath } from "node:url";
import { client, methods, ndJsonStream } from "@agentclientprotocol/sdk";
import { migrationSchema, statusResultSchema } from "codex-bridge";

const [chatsFile, resultFile] = process.argv.slice(2);
const conversations = JSON.parse(readFileSync(chatsFile, "utf8"));

const executable = fileURLToPath(new URL("bin/codex-bridge", import.meta.resolve("codex-bridge/package.json")));
const bridge = spawn(process.execPath, [executable], { stdio: ["pipe", "pipe", "inherit"] });
const stream = ndJsonStream(Writable.toWeb(bridge.stdin), Readable.toWeb(bridge.stdout));

const stored = {};
await client({ name: "example-host" }).connectWith(stream, async (agent) => {
  await agent.request(methods.agent.initialize, { protocolVersion: 1 });
  const found = statusResultSchema.parse(
    await agent.request("_bridge/import", { origin: "example-host", conversations }),
  );
  for (const { conversationId, sourceId, status, extra } of found.conversations) {
    if (status === "ready_for_migration" || status === "migrated") {
      const { conversation, fidelity } = migrationSchema.parse(
        await agent.request("_bridge/migrate", { conversationId }),
      );
      stored[sourceId] = conversation;
      console.log(`${sourceId}: migrated, ${fidelity}`);
    } else {
      stored[sourceId] = { type: "codex", extra };
      console.log(`${sourceId}: ${status}`);
    }
  }
});
bridge.stdin.end();
writeFileSync(resultFile, JSON.stringify(stored, null, 2));
