import { row } from "../../aionui-store.ts";
import { DAY, HOUR, MINUTE, SECOND } from "../durations.ts";

function restarted(world, links) {
  const chat = world.chat().talk();
  while (chat.links.length < links) chat.restart().talk(0, 2);
  return chat;
}

/** Runs a scheduled job on the clock. Unless `keepsRuntime`, each run kills the runtime first. */
function runJob(chat, { text, reply, every, runs, keepsRuntime = false }) {
  const first = chat.time;
  for (let run = 0; run < runs; run++) {
    if (!keepsRuntime) chat.live = null;
    chat.time = first + run * every;
    const cronMeta = { source: "cron", cronJobId: `job-${chat.id}`, cronJobName: "check", triggeredAt: chat.time };
    chat.wait(5 * SECOND, 6 * SECOND).say({ text, reply: reply ?? chat.voice.answer(), content: { cronMeta } });
  }
  return chat;
}

function job(world, voice) {
  const reply = world.variant([undefined, "Nothing has changed since the last run."]);
  return { text: voice.request(), reply, every: world.random.pick([5 * MINUTE, 10 * MINUTE, HOUR, DAY]), runs: 5 };
}

export const chains = {
  plain: (world) => world.chat().talk(0, 7),
  "single-turn": (world) => world.chat().work(),
  long: (world) => world.chat().talk(25, 50),
  restarted: (world) => restarted(world, world.random.between(2, 5)),
  "restarted-with-a-nudge"(world) {
    const chat = world.chat().talk();
    const { text } = chat.voice.nudge();
    for (let link = 0; link < 2; link++) {
      chat.restart().say({ text, reply: chat.voice.answer() }).carryOn(0, 1);
    }
  },
  "resent-after-restart"(world) {
    const chat = world.chat();
    const task = chat.voice.task();
    chat.say(task).restart(MINUTE).work({ text: task.text }).carryOn();
  },
  "deleted-link"(world) {
    restarted(world, 3).links[world.variant([0, 1, 2])].deleted = true;
  },
  "deleted-chain"(world) {
    for (const link of restarted(world, world.variant([1, 2])).links) link.deleted = true;
  },
  "never-started"(world) {
    const chat = world.chat();
    chat.sayUnheard(world.variant([chat.voice.request(), chat.voice.greeting().text])).fail("spawn codex ENOENT");
  },
  stopped(world) {
    const chat = world.chat().talk().work({ reply: undefined });
    chat.sayUnheard(chat.voice.nudge().text).sayUnheard(chat.voice.request());
  },
  "stopped-then-resent"(world) {
    const chat = world.chat().talk().work({ reply: undefined });
    const task = chat.voice.task();
    chat.sayUnheard(task.text).sayUnheard(task.text).restart(MINUTE).say(task).carryOn();
  },
  "usage-limit"(world) {
    const chat = world.chat();
    const task = chat.voice.task();
    chat.send({ text: task.text }).fail("You've hit your usage limit");
    if (world.variant([true, false])) chat.wait(MINUTE, HOUR).say(task).carryOn();
  },
  "repeated-turns"(world) {
    const chat = world.chat().work();
    const nudge = chat.voice.nudge();
    chat.say(nudge).say(nudge).restart(MINUTE).say(nudge).say(nudge).say(nudge);
  },
  cron(world) {
    const chat = world.chat({ version: "1.8.0" }).work();
    chat.say({ text: "[System Response]\nScheduled task created", reply: "The job is scheduled." });
    runJob(chat, job(world, chat.voice));
    const missed = { content: "A scheduled run was missed", type: "warning" };
    chat.store({ ...row.error("", chat.time), content: missed });
  },
  "cron-in-one-runtime"(world) {
    const chat = world.chat({ version: "1.8.25", extra: { sessionMode: "yolo" } });
    runJob(chat, { ...job(world, chat.voice), keepsRuntime: true });
  },
  "cron-with-deleted-runs"(world) {
    const chat = world.chat({ version: "1.8.25" });
    const { links } = runJob(chat, job(world, chat.voice));
    for (const run of world.variant([[0], [1, 2], [4]])) links[run].deleted = true;
  },
  "cron-in-two-conversations"(world) {
    const setting = world.setting({ version: "1.8.25" });
    const shared = job(world, setting.voice);
    runJob(world.chat(setting), shared).links[2].deleted = true;
    runJob(world.chat(setting).wait(MINUTE, 2 * MINUTE), shared);
  },
};
