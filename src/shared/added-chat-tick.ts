/** The character that begins the title of a chat which the bridge has added to a host's list. */
export const ADDED_CHAT_TICK = "✓";
