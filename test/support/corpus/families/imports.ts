import { DAY, HOUR, MINUTE, SECOND } from "../durations.ts";

const iso = (time) => new Date(time).toISOString();
const floored = (step) => (time) => time - (time % step);

/** Each picks one way in which another host's export may tell the time. */
const CLOCKS = {
  exact: (random) =>
    random.pick([
      iso,
      (time) => time,
      (time) => Math.floor(time / SECOND),
      (time) => iso(time + 2 * HOUR).replace("Z", "+02:00"),
    ]),
  absent: () => () => undefined,
  coarse: (random) => floored(random.pick([MINUTE, HOUR, DAY])),
  skewed(random) {
    const skew = random.pick([-1, 1]) * random.between(2 * MINUTE, 25 * MINUTE);
    return (time) => iso(time + skew);
  },
  "wrong-zone"(random) {
    const offset = random.pick([-7, 1, 5.5, 8]) * HOUR;
    return (time) => iso(time + offset);
  },
};

function imported(world, clock, { model, ...options } = {}) {
  const exported = { clock: CLOCKS[clock](world.random), model };
  return world.chat({ version: "1.4.0", stores: {}, imported: exported, codex: { model }, ...options });
}

const unreliable = (world) => world.variant(["absent", "coarse", "skewed", "wrong-zone"]);

export const imports = {
  ...Object.fromEntries(
    Object.keys(CLOCKS).map((clock) => [`import-${clock}-times`, (world) => imported(world, clock).talk()]),
  ),
  "import-restarted": (world) => imported(world, unreliable(world)).talk().restart().talk(),
  "import-generic-opening"(world) {
    const chat = imported(world, unreliable(world));
    chat.say(chat.voice.greeting()).talk();
  },
  "import-deleted"(world) {
    imported(world, unreliable(world)).talk().live.deleted = true;
  },
  "import-moved"(world) {
    const chat = imported(world, world.variant(["exact", "absent"]));
    chat.talk(2, 3).work().cwd = world.privateWorkspace();
  },
  "import-twins"(world) {
    const setting = world.setting({ version: "1.4.0" });
    const text = setting.voice.request();
    for (let twin = 0; twin < 2; twin++) {
      imported(world, unreliable(world), setting).wait(0, MINUTE).work({ text }).talk();
    }
  },
  "import-twins-by-model"(world) {
    const setting = world.setting({ version: "1.4.0" });
    const task = setting.voice.task();
    for (const model of ["gpt-5-codex", "gpt-5.1"]) imported(world, "absent", { ...setting, model }).say(task);
  },
  "import-bare-greeting"(world) {
    const chat = imported(world, unreliable(world));
    chat.say(chat.voice.greeting()).undecidable = true;
  },
  "import-indistinguishable"(world) {
    const setting = world.setting({ version: "1.4.0" });
    // A stock reply, because the same distinctive one twice would show that the host had copied a conversation.
    const task = { text: setting.voice.request(), reply: "Done." };
    imported(world, "absent", setting).say(task).undecidable = true;
    const other = imported(world, "absent", setting).wait(HOUR, DAY).say(task);
    other.undecidable = true;
    // One conversation with two rollouts is as open as two with two, or two with one.
    const lost = world.variant(["nothing", "conversation", "rollout"]);
    if (lost === "conversation") world.forget(other);
    other.live.deleted = lost === "rollout";
  },
};
