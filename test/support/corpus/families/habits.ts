import { DAY, HOUR, MINUTE } from "../durations.ts";
import { exactly, exported, timeless } from "../keeping.ts";
import { besideLookAlikes } from "../look-alike.ts";

/** What one person asks again and again, and how the model sets out each time. */
const HABITS = [
  ["Review the staged changes", "I'll start by reading the staged diff, and then check the tests around it."],
  [
    "Prüfe bitte die vorgemerkten Änderungen",
    "Ich sehe mir zuerst den Diff an und prüfe danach die zugehörigen Tests.",
  ],
  [
    "Revisa los cambios pendientes y dime si hay errores",
    "Primero voy a leer las diferencias y después revisaré las pruebas.",
  ],
  ["Проверь последние изменения в репозитории", "Сначала посмотрю изменения, затем проверю связанные с ними тесты."],
  ["ステージされた変更をレビューしてください", "まず差分を確認してから、関連するテストを見ていきます。"],
];

function habitual(world, chat) {
  const [text, preamble] = world.random.pick(HABITS);
  return chat.say({ text, preamble, reply: chat.voice.answer() });
}

/** The same few turns, word for word, in each of several sessions. */
function routines(world, count, cwdOf) {
  const setting = world.setting({ version: "1.4.0" });
  const turns = Array.from({ length: 5 }, () => setting.voice.task());
  const chats = Array.from({ length: count }, (_, index) => {
    const chat = exported(world, timeless, { ...setting, cwd: cwdOf(index) }).wait(index * DAY);
    for (const turn of turns) chat.say(turn);
    return chat;
  });
  for (const other of chats.slice(0, -1)) world.forget(other);
  return chats.at(-1);
}

export const habits = {
  ...besideLookAlikes({
    // AionUi keeps only the first message of a turn, so the model's opening is all that it has.
    "habitual-request": (world) => habitual(world, world.chat({ version: "1.8.25" })),
    "habitual-request-exported": (world) => habitual(world, exported(world, world.variant([exactly, timeless]))),
    "habitual-request-then-work": (world) => habitual(world, world.chat({ version: "1.8.25" })).talk(),
  }),
  "habit-in-two-projects-at-once"(world) {
    const { time, release } = world.setting({ version: "1.8.25" });
    const [text, preamble] = world.variant(HABITS);
    const chats = [0, 1].map(() => world.chat({ time, release, cwd: world.privateWorkspace() }).wait(0, 300));
    for (const chat of chats) chat.say({ text, preamble, reply: chat.voice.answer() });
    chats[0].live.deleted = chats[0].hasLookAlike = world.round % 2 === 0;
  },
  "routine-without-times"(world) {
    const elsewhere = world.privateWorkspace();
    const own = world.privateWorkspace();
    const count = world.variant([4, 5, 9]);
    routines(world, count, (index) => (index < 1 ? elsewhere : own)).undecidable = true;
  },
  "one-prompt-and-nothing-else"(world) {
    const chat = exported(world, timeless);
    chat.say({ text: `${chat.voice.request()} ${chat.voice.request()}` }).undecidable = true;
  },
  "prompts-held-by-another-program"(world) {
    const chat = world.chat({ codex: { header: { source: world.variant(["cli", "exec"]) } } });
    for (let turn = 0; turn < 2; turn++) chat.say({ text: chat.voice.request(), reply: "Done." }).wait(MINUTE, HOUR);
    chat.undecidable = true;
  },
};
