import { HOUR, MINUTE } from "./durations.ts";
import { besideRivals } from "./look-alike.ts";

const TEXT_FIELDS = ["message", "text", "last_agent_message"];
/** The first is a job that was started twice at once. */
const DELAYS = [700, 3 * HOUR + 11 * MINUTE, 4 * MINUTE];

/** A session that no conversation owns: the chat's own line for line, call ids too, but with `edit` made to every text. */
function nearCopyOf(world, chat, edit) {
  const delay = world.random.pick(DELAYS);
  const copy = world.session({ cwd: chat.cwd, time: chat.time + delay, header: { cli_version: chat.release.codex } });
  const revive = (key, value) => {
    if (key === "timestamp") return new Date(Date.parse(value) + delay).toISOString();
    return TEXT_FIELDS.includes(key) && typeof value === "string" ? edit(value) : value;
  };
  const lines = chat.live.lines.slice(1).map((line) => JSON.stringify(JSON.parse(line, revive)));
  copy.lines.splice(1, Number.POSITIVE_INFINITY, ...lines);
  copy.opening = { text: edit(chat.live.opening.text), time: chat.live.opening.time + delay };
  return copy;
}

/** A family gives its chat, and the `own` words that the copy has `other` ones for. */
export function besideNearCopies(families) {
  return besideRivals(families, (world, { chat, own, other }) => {
    nearCopyOf(world, chat, (text) => text.replaceAll(own, other));
    return chat;
  });
}
