/** A made-up session's rows as a conversation of an imported file. */
export function asImported({ rows }, id, cwd) {
  return {
    id,
    cwd,
    messages: rows.map(({ position, content, time }) => ({
      role: position === "right" ? "user" : "assistant",
      text: content.content,
      time,
    })),
  };
}
