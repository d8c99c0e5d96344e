/** Begins the title of a chat that the bridge has added to a host's list. */
export const MARK = "✓";
