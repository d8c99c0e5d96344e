import { mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { MINUTE } from "../durations.ts";

/** A greeting has nothing to go by but its folder and time, so it shows whether the two spellings were equated. */
function spelled(world, cwd, recorded) {
  const chat = world.chat({ cwd, codex: { cwd: recorded } });
  return world.random.chance(0.5) ? chat.say(chat.voice.greeting()) : chat.talk();
}

function moved(world) {
  const original = world.chat({ version: "1.8.25" });
  original.cwd = world.tempWorkspace(original.time);
  return { original, copy: original.talk().copyTo(world.privateWorkspace()) };
}

export const workspaces = {
  windows(world) {
    const cwd = "C:\\Users\\Mei\\Projects\\Shop";
    spelled(world, cwd, world.variant([`\\\\?\\${cwd}`, "c:/users/mei/projects/shop", `${cwd}\\`]));
  },
  wsl(world) {
    const [cwd, recorded] = world.variant([
      ["D:\\Work\\Api", "/mnt/d/Work/Api"],
      ["/mnt/c/Users/Mei/Site", "/mnt/c/users/mei/site"],
      ["/mnt/e/games", "C:\\mnt\\e\\games"],
    ]);
    spelled(world, cwd, recorded);
  },
  macos(world) {
    const temp = `codex-temp-${world.setting().time}`;
    const [cwd, recorded] = world.variant([
      [`/Users/mei/.aionui/${temp}`, `/Users/mei/Library/Application Support/AionUi/aionui/${temp}`],
      ["/tmp/sketch", "/private/tmp/sketch"],
      ["/var/folders/k2/T/try", "/private/var/folders/k2/T/try"],
    ]);
    spelled(world, cwd, recorded);
  },
  symlink(world) {
    const [real, link] = ["disk", "link"].map((name) => join(world.home, `${name}-${world.random.hex(6)}`));
    mkdirSync(real, { recursive: true });
    symlinkSync(real, link, "dir");
    spelled(world, link, real);
  },
  "cloned-temp-workspace"(world) {
    const setting = world.setting();
    setting.cwd = world.tempWorkspace(setting.time);
    const greeting = setting.voice.greeting();
    const first = world.chat(setting).say(greeting).carryOn();
    world
      .chat(setting)
      .wait(MINUTE, 5 * MINUTE)
      .say(greeting)
      .carryOn();
    first.live.deleted = world.variant([false, true]);
  },
  moved: (world) => world.forget(moved(world).original),
  "moved-and-continued"(world) {
    const { original, copy } = moved(world);
    world.forget(original);
    copy.talk();
  },
  // The original outlives the move in a backup, so two conversations truly share a session.
  copied(world) {
    const { original, copy } = moved(world);
    original.stores = { backup: true };
    if (world.variant([false, true])) copy.talk();
  },
};
