// The ids of the messages that the bridge adds. They tell its rows from AionUi's, with or without the bridge's own store.

export function addedPrefixOf(chatId: string): string {
  return `${chatId}-added-`;
}

/** With no `index`, what all of a chat's begin with. They sort in the order of their messages. */
export function addedMessageId(chatId: string, sessionId: string, index?: number): string {
  return `${addedPrefixOf(chatId)}${sessionId}-${index === undefined ? "" : String(index).padStart(6, "0")}`;
}
