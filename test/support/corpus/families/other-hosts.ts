import { DAY, HOUR, MINUTE, SECOND } from "../durations.ts";
import { exactly, exported, inAnyHost, rewritten, textRows, timeless } from "../keeping.ts";
import { besideLookAlikes, lookAlikeOf } from "../look-alike.ts";

/** A routine request, and the whole of what the model usually answers. */
const ROUTINES = [
  ["스테이징된 변경 사항을 검토해 주세요", "변경 사항을 모두 검토했으며 특별한 문제는 발견되지 않았습니다."],
  ["راجع التغييرات الأخيرة في المستودع من فضلك", "راجعت جميع التغييرات ولم أجد أي مشكلة تستحق الذكر."],
  ["Lance toute la suite de tests et corrige ce qui échoue", "Tous les tests passent, il n'y avait rien à corriger."],
  ["ช่วยตรวจสอบโค้ดที่แก้ไขล่าสุดให้หน่อย", "ตรวจสอบเรียบร้อยแล้ว ไม่พบปัญหาใดในโค้ดที่แก้ไข"],
  ["Update the changelog for the next release", "The changelog is up to date, and nothing else needed changing."],
];

/** Every prompt goes out with more around it than the host stores. */
function wrappingEach(chat, wrap, turns) {
  for (let turn = 0; turn < turns; turn++) {
    const { text, reply } = chat.voice.task();
    chat.say({ text: wrap(text), reply });
    textRows(chat, "right").at(-1).content = { content: text };
  }
  return chat;
}

function withJoinedAnswers(chat) {
  const joined = [];
  for (const row of textRows(chat)) {
    const last = joined.at(-1);
    if (row.position === "left" && last?.position === "left")
      last.content = { content: `${last.content.content}\n\n${row.content.content}` };
    else joined.push(row);
  }
  chat.rows = joined;
  return chat;
}

/** The same request got the same answer on another day, or in another project. */
function routine(world, isDeleted) {
  const [text, reply] = world.variant(ROUTINES);
  const chat = world.random.chance(0.5) ? world.chat({ version: "1.8.25" }) : exported(world, exactly);
  const [delay, cwd] = world.random.pick([
    [9 * DAY, chat.cwd],
    [-40 * DAY, chat.cwd],
    [20 * MINUTE, world.privateWorkspace()],
    [5 * HOUR + 7 * MINUTE, chat.cwd],
  ]);
  world.session({ cwd, time: chat.time + delay }).exchange({ text, reply });
  chat.say({ text, reply });
  chat.live.deleted = chat.hasLookAlike = isDeleted;
}

export const otherHosts = {
  ...besideLookAlikes({
    "every-prompt-wrapped": (world) =>
      wrappingEach(
        inAnyHost(world),
        world.variant([(text) => `[from Slack] ${text}`, (text) => `${text}\n\n-- sent from my phone`]),
        3,
      ),
    "cut-in-the-middle"(world) {
      const chat = inAnyHost(world);
      chat.work({ text: `${chat.voice.request()}\n${chat.voice.log(60)}\n${chat.voice.request()}` }).carryOn();
      const shortened = (text) => (text.length > 600 ? `${text.slice(0, 300)}\n[…]\n${text.slice(-300)}` : text);
      return rewritten(chat, shortened, "right");
    },
    "everything-cut-at-100": (world) => rewritten(inAnyHost(world).talk(1, 3), (text) => text.slice(0, 100)),
    "lower-case-on-one-line": (world) =>
      rewritten(inAnyHost(world).talk(), (text) => text.toLowerCase().replace(/\s+/g, " ")),
    "answers-joined"(world) {
      const chat = exported(world, world.variant([exactly, timeless]));
      for (let turn = 0; turn < 2; turn++) chat.work({ preamble: chat.voice.preamble() });
      return withJoinedAnswers(chat);
    },
    "clock-set-back-midway"(world) {
      const chat = exported(world, (time) => (time > changedAt ? time - HOUR : time)).talk(1, 2);
      const changedAt = chat.time - SECOND;
      return chat.talk(1, 2);
    },
    "stamped-alike-across-a-restart": (world) =>
      exported(world, () => Date.UTC(2026, 3, 2, 8, 15, 31))
        .talk()
        .restart()
        .talk(),
    "sent-in-the-middle-of-a-turn"(world) {
      const chat = world.chat({ version: "1.8.25" }).talk(0, 1).work().work();
      const [answer, prompt] = [textRows(chat, "left").at(-2), textRows(chat, "right").at(-1)];
      chat.rows = chat.rows.filter((row) => row !== prompt);
      chat.rows.splice(chat.rows.indexOf(answer), 0, { ...prompt, time: answer.time - SECOND });
      return chat;
    },
  }),
  "routine-with-the-usual-answer": (world) => routine(world, false),
  "routine-with-the-usual-answer-deleted": (world) => routine(world, true),
  "one-of-sixty-without-times"(world) {
    const chat = exported(world, timeless);
    chat.say({ text: "continue", reply: chat.voice.answer() }).say({ text: "go on", reply: chat.voice.answer() });
    if (world.round % 4 === 0) for (let twin = 0; twin < 60; twin++) lookAlikeOf(world, chat);
  },
};
