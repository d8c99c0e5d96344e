import { MINUTE } from "../durations.ts";
import { inAnyHost } from "../keeping.ts";
import { besideRivals } from "../look-alike.ts";
import { besideNearCopies } from "../near-copy.ts";

const SIGNS = [
  ["in C++ first", "in C# first"],
  ["where total > 0", "where total <= 0"],
  ["with an offset of -5", "with an offset of 5"],
  ["if a != b", "if a = b"],
  ["in C only", "in C++ only"],
];
const WORDS = [
  ["and do deploy it", "and do not deploy it"],
  ["for ticket 4711 too", "for ticket 4712 too"],
  ["using getUser there", "using getuser there"],
  ["在测试环境", "在生产环境"],
  ["see [the guide](https://example.org/v1)", "see [the guide](https://example.org/v2)"],
];
const COUNTED_IDS = [
  (count) => `functions.shell:${count}`,
  (count) => `call_${String(count).padStart(16, "0")}`,
  (count) => `functions.runShellCommand:${count}`,
  (count) => `chatcmpl-tool-${count}`,
  () => "call_9fK2mQ7xLp4TzR8w",
];
const QUOTERS = [
  (text) => `Write a title of five words for this request:\n\n${text}`,
  (text) => `Is the following safe to run? ${text}`,
  (text) => `${text}\n\nDo not do this. Only say how long it would take.`,
  (text) => `The user asked "${text}". Translate that into French.`,
  (text) => `Review this task.\n> ${text}`,
];

/** Some plain turns, one of which has the `own` words where `place` puts them. */
function differingIn(world, [own, other], place) {
  const chat = inAnyHost(world);
  const turns = world.random.between(1, 4);
  const changed = world.random.between(0, turns - 1);
  for (let turn = 0; turn < turns; turn++) {
    const task = chat.voice.task();
    chat.say(turn === changed ? { ...task, ...place(task, own, chat.voice) } : task);
  }
  return { chat, own, other };
}

const inPrompt = ({ text }, own) => ({ text: `${text} ${own}` });
const inAnswer = ({ reply }, own) => ({ reply: `${reply} ${own}.` });
const deepInPrompt = ({ text }, own, voice) => ({ text: `${text}\n${voice.log(400)}\n${own}\n${voice.log(400)}` });
const deepInAnswer = ({ reply }, own, voice) => ({ reply: `${reply}\n${voice.log(300)}\n${own}\n${voice.log(9)}` });

function withCountedIds(world) {
  const chat = world.chat({ version: "1.8.25" });
  const idOf = world.variant(COUNTED_IDS);
  let count = 0;
  chat.nextCallId = () => idOf(count++);
  return chat.say({ text: chat.voice.request(), tools: ["command"], reply: chat.voice.answer() });
}

export const smallDifferences = {
  ...besideNearCopies({
    "sign-in-prompt": (world) => differingIn(world, world.variant(SIGNS), inPrompt),
    "sign-in-answer": (world) => differingIn(world, world.variant(SIGNS), inAnswer),
    "word-in-prompt": (world) => differingIn(world, world.variant(WORDS), inPrompt),
    "word-in-answer": (world) => differingIn(world, world.variant(WORDS), inAnswer),
    "deep-in-a-long-prompt": (world) => differingIn(world, world.variant([...SIGNS, ...WORDS]), deepInPrompt),
    "deep-in-a-long-answer": (world) => differingIn(world, world.variant([...WORDS, ...SIGNS]), deepInAnswer),
    "yes-or-no"(world) {
      const chat = inAnyHost(world).work();
      chat.say({ text: "affirmative", reply: "Understood." }).carryOn(0, 1);
      return { chat, own: "affirmative", other: "no" };
    },
    "one-turn-replaced"(world) {
      const chat = inAnyHost(world).work();
      const [own, other] = [`ticket ${world.random.hex(6)}`, "something quite different from that, and longer"];
      chat.say({ text: own, reply: `${own}!` }).carryOn(0, 1);
      return { chat, own, other };
    },
    "call-ids-that-count-up"(world) {
      const chat = withCountedIds(world);
      return { chat, own: chat.rows.at(-1).content.content, other: chat.voice.answer() };
    },
  }),
  ...besideRivals(
    {
      "prompt-quoted-elsewhere"(world) {
        const chat = inAnyHost(world);
        return chat.say(chat.voice.task());
      },
      "unanswered-prompt-quoted-elsewhere"(world) {
        const chat = world.chat();
        return chat.say({ text: chat.voice.request() });
      },
    },
    (world, chat) => {
      const { time } = chat.live.opening;
      const text = world.variant(QUOTERS)(chat.rows.find(({ position }) => position === "right").content.content);
      const quotedAt = time + world.random.pick([900, 2 * MINUTE]);
      world.session({ cwd: chat.cwd, time: quotedAt }).exchange({ text, reply: chat.voice.answer() });
      return chat;
    },
  ),
};
