import { row } from "../../aionui-store.ts";
import { FILES_MARKER, REQUEST_MARKER, RULES_MARKER } from "../releases.ts";

const PRESET = "You are a careful reviewer. Answer in the user's language, and never push to main.";
const SYNTHETIC = ["📝 **File written:**", "📖 **File read:**", "🗑️ **File deleted:**", "🔧 **File operation:**"];

function withPreset(world, version, presetContext = PRESET) {
  return world.chat({ version, extra: { presetContext } });
}

function attaching(world, version) {
  const chat = withPreset(world, version);
  const files = world.variant([
    { uploads: ["/tmp/uploads/screen shot.png"] },
    { items: ["README.md", chat.voice.file()] },
    { uploads: ["C:\\Users\\Mei\\Desktop\\需求.docx", "/tmp/uploads/notes.txt"], items: ["package.json"] },
  ]);
  chat
    .work({ text: `${chat.voice.request()} (see @README.md)`, files })
    .carryOn(0, 1)
    .work({ files });
}

export const messages = {
  "suffix-wrapper": (world) =>
    withPreset(world, world.variant(["1.7.0", "1.7.1"]))
      .talk()
      .restart()
      .talk(),
  "prefix-wrapper": (world) =>
    withPreset(world, world.variant(["1.7.2", "1.8.25"]))
      .talk()
      .restart()
      .talk(),
  "marker-in-rules"(world) {
    withPreset(world, "1.8.0", `Requests look like this:${REQUEST_MARKER}Summarise the diff.`).talk();
  },
  "marker-in-user-text"(world) {
    const [version, phrase] = world.variant([
      ["1.8.25", (text) => `What does this template do?${REQUEST_MARKER}${text}`],
      ["1.4.0", (text) => `${RULES_MARKER}\nBe brief.${REQUEST_MARKER}${text}`],
      ["1.7.0", (text) => `${text}\n\n<system_instruction>\nBe brief.\n</system_instruction>`],
      ["1.4.0", (text) => `Our logs print ${FILES_MARKER} before this: ${text}`],
      ["1.8.0", (text) => `<environment_context> shows up unclosed in the output. ${text}`],
    ]);
    const chat = withPreset(world, version);
    chat.work({ text: phrase(chat.voice.request()) }).carryOn(0, 2);
  },
  "files-marker-in-user-text"(world) {
    const chat = world.chat({ version: "1.8.25" });
    const text = `${chat.voice.request()} ${FILES_MARKER} is printed too`;
    chat.work({ text, files: { uploads: ["/tmp/uploads/output.log"] } }).carryOn();
  },
  "mentioned-attachments": (world) => attaching(world, world.random.pick(["1.3.1", "1.4.0", "1.7.0"])),
  "listed-attachments": (world) => attaching(world, world.random.pick(["1.7.1", "1.7.2", "1.8.25"])),
  "attachment-only"(world) {
    const chat = world.chat({ version: world.variant(["1.8.25", "1.7.1", "1.4.0"]) });
    const attachment = { text: "", files: { uploads: ["/tmp/uploads/image.png"] } };
    chat.work(attachment).carryOn(0, 2);
    if (world.random.chance(0.5)) chat.work(attachment);
  },
  "only-first-reply"(world) {
    const chat = world.chat({ version: world.variant(["1.4.0", "1.8.25"]) });
    const turn = () => ({ preamble: chat.voice.preamble(), tools: ["command", "mcp"] });
    chat.work(turn()).work(turn());
  },
  "cut-deltas"(world) {
    const chat = world.chat({ version: "1.3.1" });
    chat.work({ preamble: chat.voice.preamble(), tools: ["command"] });
    // A late tool row lands in the middle of the answer.
    const [tool, answer] = chat.rows.splice(-2);
    const text = answer.content.content;
    const cut = world.random.between(3, text.length - 3);
    chat.store(row.assistant(text.slice(0, cut), answer.time), tool, row.assistant(text.slice(cut), answer.time));
    chat.work({ preamble: chat.voice.preamble(), tools: [] });
  },
  "synthetic-rows"(world) {
    const chat = world.chat({ version: world.random.pick(["1.3.1", "1.4.0", "1.8.0"]) });
    chat.work({ preamble: undefined, tools: ["patch"] });
    const answer = chat.rows.pop();
    const notice = row.assistant(`${world.variant(SYNTHETIC)} \`${chat.voice.file()}\``, answer.time - 500);
    chat.store({ ...notice, msgId: world.random.hex(8) }, answer).carryOn(0, 1);
  },
  channel(world) {
    const [source, prefix] = world.variant([
      ["telegram", "tg"],
      ["lark", "lark"],
      ["dingtalk", "ding"],
    ]);
    const chat = world.chat({ version: "1.8.25", source, name: `${prefix}-codex-${world.random.hex(8)}` });
    chat.cwd = world.tempWorkspace(chat.time);
    chat.say(chat.voice.greeting()).carryOn().restart().talk();
    for (const each of chat.rows.filter(({ position }) => position === "right")) {
      each.id = each.msgId = `channel_msg_${each.time}_${world.random.hex(6)}`;
    }
  },
};
