import { HOUR, MINUTE, SECOND } from "../durations.ts";
import { exported, inAnyHost, rewritten, textRows, wrapping } from "../keeping.ts";
import { besideLookAlikes } from "../look-alike.ts";

const cutAt =
  (length, mark = "") =>
  (text) =>
    text.length > length ? text.slice(0, length) + mark : text;

const WRAPPERS = [
  (text) => `${text}\n\nWhen you are done, call the notify tool with a one-line summary.`,
  (text) => `You are running inside a phone app. Keep answers short.\n\n${text}`,
  (text) => `${text} Answer in the language of the question.`,
  (text) => `<task>\n${text}\n</task>`,
];

const NORMALISERS = [
  (text) => text.normalize("NFD"),
  (text) => text.replace(/[`*]/g, ""),
  (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;").replaceAll('"', "&quot;"),
  (text) => text.replaceAll("\n", "\r\n").replaceAll("'", "’"),
  (text) => text.normalize("NFKC"),
];

/** From one turn on, each answer is stored under the next prompt, and the last is lost. */
function withLateAnswers(chat, from) {
  const answers = textRows(chat, "left").slice(from);
  const texts = answers.map(({ content }) => content);
  for (const [index, row] of answers.entries()) row.content = texts[index - 1];
  chat.rows = chat.rows.filter((row) => row !== answers[0]);
  return chat;
}

function plainTurns(chat, count) {
  for (let turn = 0; turn < count; turn++) chat.say(chat.voice.task());
  return chat;
}

export const keptText = besideLookAlikes({
  wrapped: (world) => wrapping(inAnyHost(world), world.variant(WRAPPERS)).talk(),
  "wrapped-single-turn": (world) => plainTurns(wrapping(inAnyHost(world), world.variant(WRAPPERS)), 1),
  "prompt-cut-short"(world) {
    const chat = inAnyHost(world);
    chat.work({ text: `${chat.voice.request()}\n${chat.voice.log(40)}` }).carryOn();
    return rewritten(chat, world.variant([cutAt(500), cutAt(500, "…"), cutAt(200, "... [truncated]")]), "right");
  },
  "answers-cut-short": (world) => rewritten(plainTurns(inAnyHost(world), 3), cutAt(70, "…"), "left"),
  normalised(world) {
    const chat = inAnyHost(world);
    chat.work({ text: `Résumé für „Café“ & Co: ${chat.voice.request()}` }).carryOn();
    return rewritten(chat, world.variant(NORMALISERS));
  },
  "answers-late": (world) => withLateAnswers(plainTurns(inAnyHost(world), 5), world.variant([0, 1, 2])),
  "clock-drifts"(world) {
    let start = null;
    const [skew, rate] = [world.variant([40 * SECOND, -7 * MINUTE, 50 * MINUTE]), world.variant([0.004, -0.01])];
    const drifting = (time) => {
      start ??= time;
      return Math.round(time + skew + (time - start) * rate);
    };
    return exported(world, drifting).talk(2, 4).work();
  },
  "stamped-alike"(world) {
    const chat = exported(world, () => stamp);
    const startedAt = chat.time;
    chat.talk(1, 3).work();
    const stamp = world.variant([startedAt, chat.time, chat.time + 5 * HOUR, chat.time + 2000 * HOUR]);
    return chat;
  },
});
