import { HOUR, MINUTE, SECOND } from "../durations.ts";
import { exported, inAnyHost, rewritten } from "../keeping.ts";
import { besideLookAlikes } from "../look-alike.ts";

const SECRET = /sk-live-\w+/g;
const LINK = /\[([^\]]+)\]\(([^)]+)\)/g;

const REDACTIONS = [
  (text) => text.replace(SECRET, "[REDACTED]"),
  (text) => text.replace(SECRET, (key) => "*".repeat(key.length)),
  (text) => text.replace(SECRET, (key) => `${key.slice(0, 5)}…${key.slice(-4)}`),
  (text) => text.replace(SECRET, "<API_KEY>"),
  (text) => text.replace(SECRET, ""),
];
const LINK_RENDERERS = [
  (text) => text.replace(LINK, "$1"),
  (text) => text.replace(LINK, "$1 ($2)"),
  (text) => text.replace(LINK, '<a href="$2">$1</a>'),
  (text) => text.replace(LINK, "<$2|$1>"),
  (text) => text.replace(LINK, "$2"),
];
const RENDERERS = [
  (text) => text.replace(/\*\*|`|^## /gm, "").replace(/^- /gm, "• "),
  (text) => `<p>${text.replace(/\*\*(.+?)\*\*/g, "<b>$1</b>").replace(/`(.+?)`/g, "<code>$1</code>")}</p>`,
  (text) => text.replace(/[*_`#>]/g, ""),
];
const STRIPPERS = [
  (text) => text.replace(/```[\s\S]*?```/g, ""),
  (text) => text.replace(/```[\s\S]*?```/g, "[code block]"),
  (text) => text.replace(/<thinking>.*?<\/thinking>|\p{Extended_Pictographic}/gu, ""),
];
const OFFSETS = [3 * HOUR + 17 * MINUTE, -(9 * HOUR + 41 * MINUTE + 13 * SECOND), 21 * HOUR + 8 * MINUTE];

function withSecret(chat, [before, after]) {
  const key = `sk-live-${chat.random.hex(32)}`;
  return { text: `${before}${key}${after}`, reply: chat.voice.answer(), key };
}

function around(chat) {
  const request = chat.voice.request();
  return chat.random.pick([
    ["", ` is the key. ${request}`],
    ["With the key ", `, ${request}`],
    [`${request} Use `, ""],
  ]);
}

function withLinks({ voice }) {
  const file = voice.file();
  return `[${file}](https://git.example.org/shop/${file}) has it. ${voice.answer()} See [the guide](docs/guide.md).`;
}

export const changedText = besideLookAlikes({
  "secret-redacted"(world) {
    const chat = inAnyHost(world);
    return rewritten(chat.say(withSecret(chat, around(chat))).carryOn(0, 1), world.variant(REDACTIONS));
  },
  "secret-redacted-in-both"(world) {
    const chat = inAnyHost(world);
    const { text, reply, key } = withSecret(chat, around(chat));
    return rewritten(chat.say({ text, reply: `${key} works. ${reply}` }), world.variant(REDACTIONS));
  },
  "links-rendered"(world) {
    const chat = inAnyHost(world);
    chat.say({ text: chat.voice.request(), reply: withLinks(chat) }).carryOn(0, 1);
    return rewritten(chat, world.variant(LINK_RENDERERS), "left");
  },
  "redacted-and-rendered"(world) {
    const chat = inAnyHost(world);
    chat.say({ ...withSecret(chat, around(chat)), reply: withLinks(chat) });
    return rewritten(rewritten(chat, world.variant(REDACTIONS)), world.random.pick(LINK_RENDERERS));
  },
  "markdown-rendered"(world) {
    const chat = inAnyHost(world);
    const reply = `## Result\n\n${chat.voice.answer()}\n\n- **Tests:** pass\n- \`max_rows\` is unchanged`;
    return rewritten(chat.say({ text: chat.voice.request(), reply }).carryOn(0, 2), world.variant(RENDERERS), "left");
  },
  "parts-stripped"(world) {
    const chat = inAnyHost(world);
    const code = `\`\`\`ts\nconst rows = load("${chat.voice.file()}");\n\`\`\``;
    const reply = `<thinking>Look first.</thinking>✅ ${chat.voice.answer()}\n\n${code}\n\nThat is all.`;
    return rewritten(chat.say({ text: chat.voice.request(), reply }).carryOn(0, 1), world.variant(STRIPPERS), "left");
  },
  "short-forms-expanded"(world) {
    const chat = inAnyHost(world);
    const file = chat.voice.file();
    const [typed, sent] = world.variant([
      [`@${file}`, `/home/mei/code/shop/${file}`],
      ["~/notes.txt", "/home/mei/notes.txt"],
      [`@${file}`, `\n\`\`\`\nexport const limit = 20;\n\`\`\`\n`],
      ["[Pasted text #1 +30 lines]", chat.voice.log(30)],
      [":tada:", "🎉"],
    ]);
    chat.say({ text: `Look at ${sent} first. ${chat.voice.request()}`, reply: chat.voice.answer() });
    return rewritten(chat, (text) => text.replace(sent, typed), "right");
  },
  "clock-hours-off"(world) {
    const offset = world.variant(OFFSETS);
    const chat = exported(world, (time) => time + offset);
    return chat.say(chat.voice.task()).carryOn(0, 1);
  },
});
