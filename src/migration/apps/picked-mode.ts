// The mode that the user has picked in an added chat. It has to be remembered when that chat is removed.
import { type BuiltInMode, FULL_ACCESS } from "../../shared/permissions/modes.ts";
import { isStandIn } from "../../shared/stand-in.ts";
import type { AppPresence, Situation } from "../situation.ts";

/** Finds the widest mode that a chat may get when it replaces this one. Undefined if the user has set no limit. */
export function findPickedMode({ app, chats: [chat] }: AppPresence, situation: Situation): BuiltInMode | undefined {
  const { choices, workspace } = situation;
  const given = choices[`given_mode_in_${app}`];
  const earlier = choices[`picked_mode_in_${app}`];
  if (!chat) return earlier;
  // With no record of the mode that the bridge gave, only a chat that has never had a real folder is known to have it.
  const isAsGiven = given ? chat.mode === given : workspace.beganInStandIn && isStandIn(chat.cwd);
  if (isAsGiven) return earlier;
  return chat.mode === FULL_ACCESS ? undefined : chat.mode;
}
