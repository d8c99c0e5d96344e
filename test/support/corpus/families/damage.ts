/** Rewrites the lines of a session's file. */
function spoil(session, edit) {
  session.damage = (text) => edit(text.split("\n")).join("\n");
}

const torn = (line) => line.slice(0, Math.floor(line.length / 2));

export const damage = {
  "torn-tail"(world) {
    const { live } = world.chat().talk(2, 4);
    const losesPrompt = world.variant([true, false]);
    const end = losesPrompt
      ? live.turnStarts.at(-1)
      : live.lines.findLastIndex((line) => line.includes('"agent_message"'));
    spoil(live, (lines) => [...lines.slice(0, end), torn(lines[end])]);
    // Versions that write an answer's event first lose the answer with it.
    const losesAnswer = end < live.lines.findLastIndex((line) => line.includes('"output_text"'));
    if (losesPrompt || losesAnswer) live.hostTurns--;
  },
  "fragment-before-record"(world) {
    const { live } = world.chat().talk(1, 3);
    const at = live.lines.findLastIndex((line) => line.includes('"user_message"'));
    spoil(live, (lines) => lines.toSpliced(at, 0, torn(lines[at])));
  },
  "damaged-record"(world) {
    const { live } = world.chat().talk(1, 3);
    const at = live.lines.findIndex((line) => line.includes('"output_text"'));
    spoil(live, (lines) => lines.with(at, world.random.pick([torn(lines[at]), "\0".repeat(200)])));
    const answersOfTurn = live.lines.slice(at, live.turnStarts[1]).filter((line) => line.includes('"output_text"'));
    if (answersOfTurn.length === 1) live.hostTurns--;
  },
  "rewritten-on-windows"(world) {
    const { live } = world.chat().talk();
    live.damage = world.variant([(text) => text.replaceAll("\n", "\r\n"), (text) => `\uFEFF${text}`]);
  },
  "long-line"(world) {
    const chat = world.chat().work();
    chat.live.call(`call_${world.random.hex(24)}`, "base64 screenshot.png", "QUJD".repeat(300_000));
    chat.talk();
  },
  emptied(world) {
    const chat = world.chat().talk();
    const keptLines = world.variant([0, 1]);
    spoil(chat.live, (lines) => [...lines.slice(0, keptLines), ""]);
    chat.live.opening = undefined;
    chat.links = [];
  },
};
