// What the user has picked in a host's chat, which has to outlast that chat.
import { type BuiltInMode, FULL_ACCESS } from "../../shared/permissions/modes.ts";
import { isStandIn } from "../../shared/stand-in.ts";
import type { Presence, Situation } from "../situation.ts";

/** The widest mode for the chat that takes this one's place. Undefined if the user has set no limit. */
export function pickedModeIn({ app, chats: [chat] }: Presence, situation: Situation): BuiltInMode | undefined {
  const { choices, workspace } = situation;
  const [given, earlier] = [choices[`given_mode_in_${app}`], choices[`picked_mode_in_${app}`]];
  if (!chat) return earlier;
  // With no record, only a chat that has never had a real folder is known to have the bridge's mode.
  const isAsGiven = given ? chat.mode === given : workspace.beganInStandIn && isStandIn(chat.cwd);
  if (isAsGiven) return earlier;
  return chat.mode === FULL_ACCESS ? undefined : chat.mode;
}
