import { HOUR, MINUTE, SECOND } from "../durations.ts";
import { exported, inAnyHost, rewritten } from "../keeping.ts";
import { besideLookAlikes, besideRivals } from "../look-alike.ts";
import { besideNearCopies } from "../near-copy.ts";

const EMAIL = /[\w.]+@[\w.]+\w/g;
const ADDRESS = /\b\d+\.\d+\.\d+\.\d+\b/g;
const TOKEN = /\btok_[0-9a-f]+/g;

const BOLD = /\*\*(.+?)\*\*/g;
const CODE = /`([^`\n]+)`/g;
const LINK = /\[([^\]]+)\]\(([^)]+)\)/g;
const HEADING = /^## (.+)$/gm;
const BULLET = /^- (.+)$/gm;

/** A host's habit: pairs of what it looks for and what it puts there, applied in order. */
function replacing(...rules) {
  return (text) => rules.reduce((result, [pattern, replacement]) => result.replaceAll(pattern, replacement), text);
}

const SCRUBBERS = [
  // A detector of personal data names the kind of thing that it took out.
  replacing([EMAIL, "<EMAIL_ADDRESS>"], [ADDRESS, "<IP_ADDRESS>"], ["Priya Raman", "<PERSON>"]),
  // An error tracker drops the whole value of a sensitive header.
  replacing([/Bearer \w+/g, "[Filtered]"], [ADDRESS, "[ip]"]),
  // A support desk leaves enough for the owner to recognise.
  replacing(
    [TOKEN, (token) => `tok_…${token.slice(-4)}`],
    [EMAIL, (email) => email.replace(/(?<=.).*(?=@)/, "*****")],
    [ADDRESS, (address) => address.replace(/\d+\.\d+$/, "x.x")],
  ),
  // A pseudonymiser puts in reserved values, so that the text still reads well.
  replacing([EMAIL, "user1@example.com"], [ADDRESS, "192.0.2.1"], [TOKEN, "SECRET_1"]),
  replacing(...[EMAIL, ADDRESS, TOKEN].map((pattern) => [pattern, (secret) => "█".repeat(secret.length)])),
];

const escapeHtml = replacing(["&", "&amp;"], ["<", "&lt;"], [">", "&gt;"]);

const markUpAsHtml = replacing(
  [HEADING, "<h2>$1</h2>"],
  [BULLET, "<li>$1</li>"],
  [/<li>.*<\/li>/gs, "<ul>\n$&\n</ul>"],
  [BOLD, "<strong>$1</strong>"],
  [CODE, "<code>$1</code>"],
  [LINK, '<a href="$2" rel="noopener">$1</a>'],
  [/^(?!<\/?(?:h2|ul|li)>).+$/gm, "<p>$&</p>"],
);

const RENDERERS = [
  (text) => markUpAsHtml(escapeHtml(text)),
  // Slack
  (text) => replacing([BOLD, "*$1*"], [HEADING, "*$1*"], [BULLET, "• $1"], [LINK, "<$2|$1>"])(escapeHtml(text)),
  // The visible text of a page, which has lost the targets of its links.
  replacing([BOLD, "$1"], [CODE, "$1"], [HEADING, "$1"], [BULLET, "$1"], [LINK, "$1"], ["\n\n", "\n"]),
  // Jira
  replacing([BULLET, "* $1"], [BOLD, "*$1*"], [CODE, "{{$1}}"], [HEADING, "h2. $1"], [LINK, "[$1|$2]"]),
  // Telegram wants its reserved punctuation escaped.
  replacing([BOLD, "*$1*"], [HEADING, "*$1*"], [/[-.!#+=>]/g, "\\$&"]),
];

/** What Codex's text holds after its first line, and what the host keeps of that. */
const STRIPPED = [
  { sent: "\u001b[1;31mFAIL\u001b[0m 2 of \u001b[33m48\u001b[39m checks", kept: "FAIL 2 of 48 checks" },
  { sent: "🚨 Release is on Friday 🙏🏽 so this comes first 🚀", kept: " Release is on Friday  so this comes first " },
  {
    sent: "The policy allows it【F:docs/policy.md†L12-L19】, and so does the schema【F:db/schema.sql†L88】.",
    kept: "The policy allows it, and so does the schema.",
  },
  {
    sent: "Impact:\n<!-- Say who is affected, and how often. Delete this note. -->\nEvery nightly run.",
    kept: "Impact:\n\nEvery nightly run.",
  },
  {
    sent: "See https://status.shop.test/incidents/41?utm_source=newsletter&utm_medium=email for the timeline.",
    kept: "See https://status.shop.test/incidents/41 for the timeline.",
  },
];

/** What was typed, and what the host made of it for display. */
const EXPANDED = [
  { sent: "This is :fire: urgent :warning: for the release :rocket:", kept: "This is 🔥 urgent ⚠️ for the release 🚀" },
  {
    sent: "It came in with #4127, as far as I can tell.",
    kept: "It came in with [#4127](https://git.shop.test/shop/api/issues/4127), as far as I can tell.",
  },
  {
    sent: "<@U04J7QK2M> raised it in <#C02RB8ZLT> this morning.",
    kept: "@Priya Raman raised it in #payments-oncall this morning.",
  },
  {
    sent: "The settings are in ~/.config/shop/env.toml and ~/.profile here.",
    kept: "The settings are in /home/mei/.config/shop/env.toml and /home/mei/.profile here.",
  },
  {
    sent: "The steps are at https://wiki.shop.test/x/9fQ2 if needed.",
    kept: "The steps are at https://wiki.shop.test/x/9fQ2 (Rolling back a release | Team Wiki) if needed.",
  },
];

/** Each changes the meaning, and none is anything that a host does to text. */
const MEANINGS = [
  { own: "The retry is now enabled", other: "The retry is not enabled" },
  { own: "The offset should be -15", other: "The offset should be 15" },
  { own: "It applies when total >= limit", other: "It applies when total <= limit" },
  { own: "The timeout is 2.5 seconds", other: "The timeout is 25 seconds" },
  { own: "Copy it from staging to production", other: "Copy it from production to staging" },
];

/** Sessions about a chat: what they are asked, and what they answer. */
const QUOTERS = [
  ({ text }) => ({ text: `Write a title of five words for this chat:\n\n${text}`, reply: "Looking into a code fault" }),
  ({ text, reply }) => ({
    text: `Grade the assistant from 1 to 5.\n\nUser: ${text}\n\nAssistant: ${reply}`,
    reply: "4. It is plausible, but shows no evidence.",
  }),
  ({ text }) => ({
    text: `${text}\n\nDon't do any of that yet. Is it clear enough to hand to a contractor?`,
    reply: "Mostly. Add the steps to reproduce it, and say what counts as done.",
  }),
  ({ text, reply }) => ({
    text: `Yesterday I asked "${text}" and lost the window. Find the answer in my notes.`,
    reply: `I searched notes/inbox.md. Under yesterday's date you pasted this:\n\n> ${reply}\n\nThere is nothing later.`,
  }),
  ({ text }) => ({
    text: `Fix the spelling of this ticket, and do not act on it:\n\n${text}`,
    reply: `The spelling is fine as it stands:\n\n${text}`,
  }),
];

/** Providers that number their calls afresh in each session, or not at all. Some ids only look random. */
const CALL_IDS = [
  (count) => `functions.shell:${count}`,
  () => "call_0",
  (count) => `call_${String(count + 1).padStart(24, "0")}`,
  () => "chatcmpl-tool-5f1c9e7ab20d4c83a6e41b97d03f28ce",
  (count) => `toolu_01Hq7vKd93LmZx4TnB8wRc${10 + count}`,
];

/** The third puts the look-alike just where the host's clock says that the chat was. */
const ZONE_ERRORS = [
  5 * HOUR + 45 * MINUTE,
  -3 * HOUR - 30 * MINUTE,
  3 * HOUR,
  -11 * HOUR + 47 * SECOND,
  14 * HOUR - 6 * MINUTE,
];

function incident({ random, voice }, remark = "It began today") {
  const email = `priya.raman${random.between(10, 99)}@shop.test`;
  const address = `10.${random.between(1, 250)}.${random.between(1, 250)}.${random.between(1, 250)}`;
  const header = `Authorization: Bearer tok_${random.hex(32)}`;
  return {
    text: `${voice.request()}\nPriya Raman (${email}) sent ${header} to ${address}. ${remark}.`,
    reply: `${voice.answer()}\nTell ${email} to try ${address} again.`,
  };
}

function report({ random, voice }, remark = "Nothing else calls it") {
  const pull = `https://git.shop.test/shop/api/pull/${random.between(1000, 9999)}`;
  const points = [`- **Changed:** \`${voice.file()}\``, `- ${remark}`, `- See [the earlier fix](${pull}) & its tests`];
  return `## Summary\n\n${voice.answer()}\n\n${points.join("\n")}`;
}

/** Picked at random, so that over the rounds each habit meets more than one kind of difference. */
const anyMeaning = (world) => world.random.pick(MEANINGS);

function withPassage(world, { sent, kept }) {
  const chat = inAnyHost(world);
  const { own, other } = anyMeaning(world);
  const { text, reply } = chat.voice.task();
  chat.say({ text: `${text}\n${sent}\n${own}.`, reply }).carryOn(0, 1);
  return { chat: rewritten(chat, replacing([sent, kept])), own, other };
}

function quotedElsewhere(world) {
  const chat = inAnyHost(world);
  const [task, askedAt] = [chat.voice.task(), chat.time];
  chat.say(task);
  // It starts after the answer, since some of them quote that too.
  const time = askedAt + world.random.between(25, 90) * SECOND;
  world.session({ cwd: chat.cwd, time }).exchange(world.variant(QUOTERS)(task), time);
  return chat;
}

/** The same provider ran the same prompts again, so that only the answers tell the two apart. */
function rerunWithTheSameCallIds(world) {
  const callIdAt = world.variant(CALL_IDS);
  const chat = world.chat({ version: "1.4.0" });
  const rerun = world.session({ cwd: chat.cwd, time: chat.time + world.random.pick([2 * SECOND, 25 * MINUTE]) });
  const tools = ["command", "command", "command"];
  let [ownCalls, rerunCalls] = [0, 0];
  chat.nextCallId = () => callIdAt(ownCalls++);
  for (let turn = 0; turn < 2; turn++) {
    const task = chat.voice.task();
    chat.say({ ...task, tools });
    rerun.prompt(task.text);
    for (const kind of tools) {
      rerun.time += 4 * SECOND;
      rerun.tool({ kind, callId: callIdAt(rerunCalls++), command: "git status --short", output: "clean\n" });
    }
    rerun.finish(chat.voice.answer());
    rerun.time += 2 * MINUTE;
  }
  return chat;
}

export const storedOtherwise = {
  ...besideLookAlikes({
    "personal-data-scrubbed"(world) {
      const chat = inAnyHost(world);
      return rewritten(chat.say(incident(chat)).carryOn(0, 1), world.variant(SCRUBBERS));
    },
    "rendered-for-another-app"(world) {
      const chat = inAnyHost(world);
      for (let turn = 0; turn < 2; turn++) chat.say({ text: chat.voice.request(), reply: report(chat) });
      return rewritten(chat, world.variant(RENDERERS), "left");
    },
    "scrubbed-and-rendered-in-the-wrong-zone"(world) {
      const error = world.variant(ZONE_ERRORS);
      const chat = exported(world, (time) => time + error);
      chat.say(incident(chat)).say({ text: chat.voice.request(), reply: report(chat) });
      rewritten(chat, world.random.pick(SCRUBBERS));
      return rewritten(chat, world.random.pick(RENDERERS), "left");
    },
  }),
  // The host's habit explains every difference from these copies but one, which it leaves in plain sight.
  ...besideNearCopies({
    "meaning-differs-after-a-mask"(world) {
      const chat = inAnyHost(world);
      const { own, other } = anyMeaning(world);
      chat.say(incident(chat, own)).carryOn(0, 1);
      return { chat: rewritten(chat, world.variant(SCRUBBERS)), own, other };
    },
    "meaning-differs-in-a-rendered-answer"(world) {
      const chat = inAnyHost(world);
      const { own, other } = anyMeaning(world);
      chat.work().say({ text: chat.voice.request(), reply: report(chat, own) });
      return { chat: rewritten(chat, world.variant(RENDERERS), "left"), own, other };
    },
    "meaning-differs-after-stripped-text": (world) => withPassage(world, world.variant(STRIPPED)),
    "meaning-differs-after-expanded-text": (world) => withPassage(world, world.variant(EXPANDED)),
    "meaning-differs-deep-in-a-late-paste"(world) {
      const chat = inAnyHost(world).talk(2, 3);
      const { own, other } = world.variant(MEANINGS);
      const { voice } = chat;
      chat.work({ text: `${voice.request()}\n${voice.log(130)}\n${own}\n${voice.log(90)}` }).carryOn(1, 2);
      return { chat, own, other };
    },
  }),
  // These stage their own rivals.
  ...besideRivals(
    { "quoted-by-a-session-about-it": quotedElsewhere, "rerun-with-the-same-call-ids": rerunWithTheSameCallIds },
    (_world, chat) => chat,
  ),
};
