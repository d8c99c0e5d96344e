// Ways in which a host keeps a conversation otherwise than Codex got it.

export const exactly = (time) => time;
export const timeless = () => undefined;

export function exported(world, clock, options = {}) {
  return world.chat({ version: "1.4.0", stores: {}, imported: { clock }, ...options });
}

/** In AionUi, in an export with times, or in one without. */
export function inAnyHost(world, options = {}) {
  const clock = world.random.pick([undefined, exactly, timeless]);
  return clock ? exported(world, clock, options) : world.chat({ version: "1.4.0", ...options });
}

export function textRows(chat, position) {
  return chat.rows.filter((row) => row.type === "text" && (position === undefined || row.position === position));
}

export function rewritten(chat, rewrite, position) {
  for (const row of textRows(chat, position)) row.content = { content: rewrite(row.content.content) };
  return chat;
}

/** The first prompt of each runtime goes out with more around it than the host stores. */
export function wrapping(chat, wrap) {
  chat.release = { ...chat.release, wrap };
  return chat;
}
