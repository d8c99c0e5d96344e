import { message } from "../../rollout-builder.ts";
import { DAY, HOUR, SECOND } from "../durations.ts";

const INJECTED = [
  "# AGENTS.md instructions for /srv/api\n\n<INSTRUCTIONS>\nRun the linter.\n</INSTRUCTIONS>",
  ...[
    "user_instructions",
    "environment_context",
    "skill",
    "user_shell_command",
    "turn_aborted",
    "subagent_notification",
    "recommended_plugins",
    "goal_context",
    "external_notes",
  ].map((tag) => `<${tag}>\nAdded by Codex.\n</${tag}>`),
  '<codex_internal_context source="goal">\nAdded by Codex.\n</codex_internal_context>',
];

function kept(world, copies) {
  const { live } = world.chat().talk(1, 3);
  live.copies = copies(live);
}

function continueElsewhere(chat, link) {
  const later = chat.time + chat.random.between(HOUR, 30 * DAY);
  link.laterTurns = chat.random.between(1, 5);
  for (let turn = link.laterTurns; turn > 0; turn--) link.exchange(chat.voice.task(), later - turn * 60_000);
}

export const rollouts = {
  "bare-header": (world) => world.chat({ version: "1.3.1", codex: { era: "bare" } }).talk(),
  "bare-then-envelope"(world) {
    const chat = world.chat({ version: "1.3.1", codex: { era: "bare" } }).talk();
    chat.codex = {};
    chat.restart().talk();
  },
  "no-source"(world) {
    world.chat({ version: "1.3.1", codex: { header: { source: undefined, cli_version: "0.39.0" } } }).talk();
  },
  paginated: (world) => world.chat({ codex: { era: "paginated" } }).talk(),
  "long-header"(world) {
    const header = { base_instructions: { text: "Work carefully. ".repeat(world.variant([1500, 6000])) } };
    world.chat({ codex: { header } }).talk();
  },
  "idle-start": (world) =>
    world
      .chat({ version: "1.8.25" })
      .work({ idle: 32 * SECOND })
      .carryOn(),
  archived: (world) => kept(world, () => [{ archived: true }]),
  compressed: (world) => kept(world, () => [{ compressed: true, archived: world.variant([false, true]) }]),
  "duplicated-file"(world) {
    const stale = world.variant([{ compressed: true }, { archived: true }]);
    kept(world, ({ turnStarts }) => [{}, { ...stale, end: turnStarts.at(-1) }]);
  },
  "injected-text"(world) {
    const chat = world.chat({ version: "1.3.1", codex: { era: world.variant(["bare", "envelope", "paginated"]) } });
    const { live } = chat.work();
    for (const text of INJECTED) live.item(message("user", text));
    live.item(message("developer", "Approvals are on request."));
    chat.talk();
  },
  "unknown-records"(world) {
    const chat = world.chat().work();
    chat.live.add("world_state", { full: true }).add("not_invented_yet", { message: "hi" });
    chat.live.item({ type: "ghost_snapshot" }).event({ type: "thread_name_updated", thread_name: "Renamed" });
    chat.talk();
  },
  compacted(world) {
    const chat = world.chat().talk(1, 3);
    const summary = `Summary so far: ${chat.voice.answer()}`;
    const history = [message("user", chat.live.opening.text), message("user", summary)];
    chat.live.add("compacted", { message: summary, replacement_history: world.variant([history, undefined]) });
    chat.talk();
  },
  "rolled-back"(world) {
    const chat = world.chat().talk(2, 4);
    const { live } = chat;
    const [foreign, undone] = world.variant([
      [0, 1],
      [1, 1],
      [1, 2],
    ]);
    live.time = chat.time + DAY;
    if (foreign) live.exchange(chat.voice.task());
    live.event({ type: "thread_rolled_back", num_turns: undone });
    live.hostTurns -= undone - foreign;
  },
  reverted(world) {
    const chat = world.chat({ codex: { era: "paginated" } }).talk(2, 4);
    const { live, cwd } = chat;
    const time = chat.time + DAY;
    const header = { history_base: live.prefix(live.turnStarts.at(-1)) };
    const successor = world.session({ id: live.id, cwd, time, era: "paginated", header });
    successor.rolloutId = world.random.uuid(time);
    live.laterTurns = world.variant([1, 0]);
    if (live.laterTurns > 0) successor.exchange(chat.voice.task());
    live.hostTurns--;
  },
  "continued-elsewhere"(world) {
    const chat = world.chat().talk();
    if (world.variant([false, true])) chat.restart().talk();
    continueElsewhere(chat, chat.links[0]);
  },
  // With no lock, a terminal could resume the thread while the host still ran it.
  "interleaved-writers"(world) {
    const chat = world.chat().talk();
    chat.live.exchange(chat.voice.task(), chat.time);
    chat.wait(10 * SECOND, HOUR).talk();
  },
};
