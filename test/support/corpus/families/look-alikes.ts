import { HOUR, MINUTE, SECOND } from "../durations.ts";

/** Conversations in one folder that are about to be sent the same task, up to `spread` apart. */
function group(world, size, spread, options) {
  const setting = world.setting(options);
  const chats = Array.from({ length: size }, () => world.chat(setting).wait(0, spread));
  return { chats, task: setting.voice.task() };
}

function toldApartByTool(world, kind, version) {
  const { chats, task } = group(world, 2, 100, { version });
  for (const chat of chats) chat.say({ ...task, tools: [kind] });
}

export const lookAlikes = {
  "generic-opening"(world) {
    const chat = world.chat();
    chat.say(chat.voice.greeting()).talk();
  },
  // The host's clock is Codex's, to the millisecond, which is all that makes a lone greeting certain.
  "greeting-only"(world) {
    const chat = world.chat();
    chat.say(chat.voice.greeting());
  },
  "greeting-deleted"(world) {
    const setting = world.setting();
    const greeting = setting.voice.greeting();
    world.chat(setting).say(greeting).live.deleted = true;
    world
      .chat(setting)
      .wait(2 * MINUTE, 8 * MINUTE)
      .say(greeting);
  },
  twins(world) {
    const { chats, task } = group(world, 2, MINUTE);
    for (const chat of chats) chat.work({ text: task.text }).carryOn(1, 3);
  },
  "twins-diverging-late"(world) {
    const { chats, task } = group(world, 2, 200);
    const nudge = chats[0].voice.nudge();
    for (const chat of chats) chat.say(task).say(nudge).talk();
  },
  "twins-apart-in-time"(world) {
    const { chats, task } = group(world, 2, 0);
    chats[1].wait(world.variant([45 * SECOND, 4 * MINUTE, 3 * HOUR]));
    for (const chat of chats) chat.say(task);
  },
  "twins-apart-in-folder"(world) {
    const { chats, task } = group(world, 2, 100);
    chats[1].cwd += world.variant(["-v2", "/docs"]);
    for (const chat of chats) chat.say(task);
  },
  "twins-by-call-id": (world) => toldApartByTool(world, world.variant(["command", "patch"]), "1.8.25"),
  "twins-by-per-event-rows": (world) => toldApartByTool(world, "command", "1.4.0"),
  "twins-by-mcp-id": (world) => toldApartByTool(world, "mcp"),
  "twin-deleted"(world) {
    const { chats, task } = group(world, 2, world.variant([200, 30 * SECOND]));
    for (const chat of chats) chat.say({ ...task, reply: chat.voice.answer() }).carryOn(0, 2);
    chats[0].live.deleted = true;
  },
  "twin-left-by-a-deleted-conversation"(world) {
    const { chats, task } = group(world, 2, 20 * SECOND);
    for (const chat of chats) chat.say({ ...task, reply: chat.voice.answer() }).talk(0, 1);
    world.forget(chats[1]);
    chats[0].live.deleted = world.variant([true, false]);
  },
  "fan-out"(world) {
    const { chats, task } = group(world, world.random.between(3, 5), 300);
    for (const chat of chats) chat.say({ ...task, reply: chat.voice.answer() });
  },
  "same-log-pasted"(world) {
    const { chats } = group(world, 2, 200);
    for (const chat of chats) {
      const log = chat.voice.log(150);
      chat.say({ text: `${log}\n${chat.voice.request()}\n${log}`, reply: "Fixed." });
    }
  },
  indistinguishable(world) {
    const { chats, task } = group(world, 2, 0);
    const [first, second] = chats;
    first.say(world.variant([task, first.voice.greeting()]));
    // Made as exact duplicates, so that not even the jitter of a clock separates them.
    second.store(...first.rows.map(({ id, msgId, ...rest }) => rest));
    const header = { cli_version: first.release.codex };
    const time = Date.parse(JSON.parse(first.live.lines[0]).timestamp);
    const session = world.session({ cwd: first.cwd, time, header });
    session.lines.splice(1, Infinity, ...first.live.lines.slice(1));
    Object.assign(session, { opening: first.live.opening, turnStarts: first.live.turnStarts });
    for (const chat of chats) chat.undecidable = true;
  },
};
