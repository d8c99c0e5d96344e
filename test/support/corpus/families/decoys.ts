import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { HOUR, MINUTE, SECOND } from "../durations.ts";

const CLIENTS = [
  { header: { source: "cli" }, phrase: (text) => text },
  { header: { source: "exec", originator: "codex_exec" }, phrase: (text) => text },
  {
    header: { source: "vscode", originator: "codex_vscode" },
    phrase: (text) => `# Context from my IDE setup:\n\n## Open tabs:\n- README.md\n\n## My request for Codex:\n${text}`,
  },
  {
    header: { source: "vscode", originator: "AionUi" },
    phrase: (text) => `[Assistant Rules]\nBe brief.\n[/Assistant Rules]\n\n${text}`,
  },
];

/** The user puts the same question to another Codex client at about the same time. */
function askedElsewhere(world) {
  const chat = world.chat();
  const { header, phrase } = world.variant(CLIENTS);
  const task = chat.voice.task();
  const time = chat.time + world.random.between(-40 * SECOND, 40 * SECOND);
  world.session({ cwd: chat.cwd, time, header }).exchange({ text: phrase(task.text), reply: chat.voice.answer() });
  return chat.say(task).carryOn();
}

/** A row that is not a legacy conversation, whose rollout resembles that of one beside it. */
function besideLookAlike(world, options, phrase) {
  const setting = world.setting({ version: "1.8.25" });
  const turn = phrase(setting.voice);
  world.chat({ ...setting, ...options }).say(turn);
  const chat = world.chat(setting).wait(20 * SECOND, 2 * MINUTE);
  chat.say({ text: turn.text, reply: chat.voice.answer() }).carryOn();
  chat.live.deleted = world.variant([false, true]);
}

/** A fork that copies its parent's records, header and times included. */
function forked(world) {
  const chat = world.chat().talk(1, 3);
  const parent = chat.live;
  const header = { source: world.random.pick(["cli", "mcp"]), forked_from_id: parent.id };
  const fork = world.session({ cwd: chat.cwd, time: chat.wait(MINUTE, HOUR).time, header });
  fork.lines.splice(1, Infinity, ...parent.lines);
  fork.opening = parent.opening;
  fork.exchange(chat.voice.task());
  return parent;
}

/** Children share the parent's folder, start with it, and may be handed its prompt. */
function withChildren(world) {
  const chat = world.chat({ version: "1.8.25" }).talk();
  const parent = chat.live;
  const spawn = { thread_spawn: { parent_thread_id: parent.id, depth: 1 } };
  for (const subagent of [spawn, world.variant(["review", "compact", "memory_consolidation"])]) {
    const header = { source: { subagent }, session_id: parent.id };
    const child = world.session({ cwd: chat.cwd, time: parent.opening.time + world.random.between(5, 900), header });
    child.exchange({ text: parent.opening.text, reply: chat.voice.answer() });
  }
  return parent;
}

export const decoys = {
  "other-client": askedElsewhere,
  "other-client-only"(world) {
    askedElsewhere(world).live.deleted = true;
  },
  "acp-row"(world) {
    const codex = { header: { source: world.random.pick(["unknown", "vscode"]) } };
    besideLookAlike(world, { type: "acp", extra: { backend: "codex" }, codex }, (voice) => voice.task());
  },
  "health-check": (world) => besideLookAlike(world, { extra: { isHealthCheck: true } }, (voice) => voice.greeting()),
  "other-agent-row"(world) {
    world.chat({ type: "gemini" }).talk().live.deleted = true;
    world.chat().talk();
  },
  fork: forked,
  "fork-only"(world) {
    forked(world).deleted = true;
  },
  "paginated-fork"(world) {
    const chat = world.chat({ codex: { era: "paginated" } }).talk(1, 3);
    const parent = chat.live;
    const header = { source: "vscode", forked_from_id: parent.id, history_base: parent.prefix(parent.lines.length) };
    world.session({ cwd: chat.cwd, time: chat.time, era: "paginated", header }).exchange(chat.voice.task());
  },
  "sub-agents": withChildren,
  "sub-agents-only"(world) {
    withChildren(world).deleted = true;
  },
  "stray-files"(world) {
    const { live, voice } = world.chat().talk();
    const folder = join(live.pathIn(join(world.home, ".codex")), "..");
    const id = world.random.uuid();
    mkdirSync(folder, { recursive: true });
    writeFileSync(
      join(folder, `rollout-2025-04-20-${id}.json`),
      JSON.stringify({ session: { id }, items: [] }, null, 2),
    );
    writeFileSync(join(folder, ".DS_Store"), "\0\0\0\u0001Bud1");
    const headless = world.session({ cwd: live.cwd, time: live.opening.time }).exchange(voice.task());
    headless.damage = (text) => text.slice(40);
  },
};
