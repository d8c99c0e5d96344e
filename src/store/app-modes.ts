// Records the modes of a conversation's added chats. Only these records tell a mode that the user picked in an app from
// one that the bridge set.
import { APPS } from "../protocol/choices.ts";
import type { Into } from "../protocol/schemas.ts";
import type { BuiltInMode } from "../shared/permissions/modes.ts";
import type { Statements } from "./sqlite.ts";
import { type Choices, dropChoice, putChoices } from "./threads-and-choices.ts";

export function noteGivenMode(sql: Statements, conversationId: string, app: Into, mode: BuiltInMode): void {
  putChoices(sql, conversationId, { [`given_mode_in_${app}`]: mode });
}

/**
 * Remembers the mode that the user had picked in a chat that is being removed, for the app's next chat. With no `mode`,
 * that chat gets the conversation's own.
 */
export function keepPickedMode(sql: Statements, conversationId: string, app: Into, mode?: BuiltInMode): void {
  const name = `picked_mode_in_${app}` as const;
  if (mode) putChoices(sql, conversationId, { [name]: mode });
  else dropChoice(sql, conversationId, name);
}

export function forgetPickedModes(sql: Statements, conversationId: string): void {
  for (const app of APPS) keepPickedMode(sql, conversationId, app);
}

export function hasPickedModes(choices: Choices): boolean {
  return APPS.some((app) => choices[`picked_mode_in_${app}`] !== undefined);
}
