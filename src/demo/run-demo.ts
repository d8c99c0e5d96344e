// The demo: a chat loses its context when its app restarts, and the bridge brings that context back.
import { join } from "node:path";
import { methods } from "@agentclientprotocol/sdk";
import { BARE_HANDSHAKE } from "../codex/acp-process.ts";
import type { Programs } from "../codex/locate.ts";
import { describeFidelity } from "../migration/describe-migration.ts";
import { type Migration, migrationSchema, statusResultSchema } from "../protocol/schemas.ts";
import { formatCount, formatPercent } from "../shared/format-text.ts";
import { DemoAcpClient } from "./acp-client.ts";
import { readDemoSidebar, storeDemoChat } from "./aionui-database.ts";
import { DemoLegacyHost } from "./legacy-host.ts";
import { OfflineHome } from "./offline-home.ts";
import { lastPromptOf, type ModelRequest } from "./scripted-model.ts";

const EARLIER_TURNS = ["Our next release is called Blue Heron.", "It ships on the ninth of March."];
const QUESTION_BEFORE = "What is our next release called?";
const QUESTION_AFTER = "Once more: what is our next release called?";

type DemoNarrator = { step: (text: string) => void; detail: (text: string) => void };
type DemoResult = { turnsSeenAfterRestart: number; turnsSeenAfterMigration: number; migration: Migration };

/** The script of the demo's model. Like a real model, it knows only what its request holds. */
function answerFromContext(request: ModelRequest): string[] {
  if (!lastPromptOf(request).endsWith("?")) return ["Noted."];
  const name = /release is called ([\w ]+)\./.exec(JSON.stringify(request.input))?.[1];
  return [name ? `It is called ${name}.` : "I don't know. You haven't told me."];
}

/** Gives the one of AionUi's standard data folders that is the same on every platform, where the bridge will look. */
function locateAionUiData({ home }: OfflineHome): string {
  return join(home, ".aionui-server", "aionui");
}

async function playDemoSteps(
  home: OfflineHome,
  host: DemoLegacyHost,
  client: DemoAcpClient,
  { step, detail }: DemoNarrator,
): Promise<DemoResult> {
  const exchange = async (text: string, say: (text: string) => Promise<string>): Promise<void> => {
    detail(`You: ${text}`);
    detail(`Codex: ${await say(text)}`);
  };
  const requireTurnsSeen = (question: string, expected: number): number => {
    const seen = EARLIER_TURNS.filter((turn) => home.model.contextOf(question).includes(turn)).length;
    detail(`The model's request held ${seen} of the ${EARLIER_TURNS.length} earlier turns.`);
    if (seen !== expected) {
      throw new Error(`The demo failed: the model should have been sent ${expected} of the earlier turns.`);
    }
    return seen;
  };

  step("1. An app like AionUi holds a chat over `codex mcp-server`, and keeps only its text.");
  await host.start();
  for (const turn of EARLIER_TURNS) await exchange(turn, (text) => host.say(text));

  step("2. The app restarts. The history still shows, but the model has lost it.");
  await host.start();
  await exchange(QUESTION_BEFORE, (text) => host.say(text));
  const turnsSeenAfterRestart = requireTurnsSeen(QUESTION_BEFORE, 0);
  await host.stop();
  storeDemoChat(locateAionUiData(home), host.chat);

  step("3. The bridge finds the chat's sessions in Codex's own files, and migrates it.");
  await client.agent.request(methods.agent.initialize, BARE_HANDSHAKE);
  const [found] = statusResultSchema.parse(await client.agent.request("_bridge/status", {})).conversations;
  if (!found) throw new Error("The demo failed: the conversation was not found.");
  const { conversationId } = found;
  detail(
    `Found “${found.title}”: ${formatCount(found.sessions.length, "Codex session")}, ${formatPercent(found.confidence)} sure`,
  );
  const migrated = migrationSchema.parse(await client.agent.request("_bridge/migrate", { conversationId }));
  detail(`Migrated: ${describeFidelity(migrated)}`);

  step("4. An ACP client opens the same chat, now through codex-acp.");
  await client.agent.request(methods.agent.session.load, {
    sessionId: conversationId,
    cwd: home.workspace,
    mcpServers: [],
  });
  await exchange(QUESTION_AFTER, (text) => client.say(conversationId, text));
  const turnsSeenAfterMigration = requireTurnsSeen(QUESTION_AFTER, EARLIER_TURNS.length);

  step("5. The chat goes home, into AionUi's database, beside the old one.");
  const migration = migrationSchema.parse(
    await client.agent.request("_bridge/migrate", { conversationId, into: "aionui" }),
  );
  const sidebar = readDemoSidebar(locateAionUiData(home));
  for (const { name, sessionId, messages } of sidebar) {
    detail(`${name}: ${formatCount(messages, "message")}, ${sessionId ? "with its memory" : "as it was"}`);
  }
  if (sidebar.at(-1)?.sessionId !== migration.sessionId) throw new Error("The demo failed: no chat was added.");
  return { turnsSeenAfterRestart, turnsSeenAfterMigration, migration };
}

/**
 * Runs the real programs in a temporary home. It throws unless the model's requests show both the loss of the context
 * and its recovery.
 */
export async function runDemo(
  { env, acpPath, legacyCodexPath }: Programs,
  narrator: DemoNarrator,
): Promise<DemoResult> {
  const home = await OfflineHome.create(env);
  home.model.script = answerFromContext;
  const host = new DemoLegacyHost({ acpPath, legacyCodexPath, env: home.env }, home.workspace);
  const client = new DemoAcpClient({ ...home.env, CODEX_BRIDGE_ACP: acpPath });
  try {
    return await playDemoSteps(home, host, client, narrator);
  } finally {
    await Promise.all([host.stop(), client.stop()]);
    await home.remove();
  }
}
