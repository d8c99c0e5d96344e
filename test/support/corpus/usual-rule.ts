import { MINUTE } from "./durations.ts";
import { FILES_MARKER, REQUEST_MARKER, RULES_MARKER } from "./releases.ts";

const WINDOW = 10 * MINUTE;

function unwrap(text) {
  const request = text.startsWith(RULES_MARKER)
    ? text.slice(text.indexOf(REQUEST_MARKER) + REQUEST_MARKER.length)
    : text;
  return request
    .split(FILES_MARKER)[0]
    .replace(/<system_instruction>.*<\/system_instruction>$/s, "")
    .replaceAll("@", "")
    .replace(/\s+/g, " ")
    .trim();
}

function openingOf({ rows, imported }) {
  const { content, time } = rows.find(({ position }) => position === "right");
  const exported = imported ? imported.clock(time) : time;
  const isSeconds = typeof exported === "number" && exported < 1e11;
  return { text: unwrap(content.content), time: new Date(isSeconds ? exported * 1000 : exported).getTime() };
}

/**
 * The baseline: same folder, same first message, within ten minutes; the nearest in time wins.
 * It is handed the generator's own records, so no store or file format counts against it.
 */
export function usualRule({ chats, sessions }) {
  const opened = sessions.filter((session) => session.opening);
  const byOpening = Map.groupBy(opened, ({ cwd, opening }) => `${cwd}\n${unwrap(opening.text)}`);
  return chats.map((chat) => {
    const { text, time } = openingOf(chat);
    const distance = (session) => Math.abs(session.opening.time - time);
    const [nearest] = (byOpening.get(`${chat.cwd}\n${text}`) ?? [])
      .filter((session) => distance(session) <= WINDOW)
      .sort((a, b) => distance(a) - distance(b));
    return nearest
      ? { sourceId: chat.id, status: "found", sessions: [nearest.id], inContext: nearest.turnStarts.length }
      : { sourceId: chat.id, status: "missing", sessions: [], inContext: 0 };
  });
}
