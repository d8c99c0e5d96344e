// Which app a conversation goes into, unless the user names another.
import { APPS } from "../migration/apps/apps.ts";
import { codexList } from "../migration/apps/codex-list.ts";
import type { Conversation, Into } from "../protocol/schemas.ts";

/**
 * Gives the app that the conversation has been put into, even if the user has removed it there. Among several, an app
 * in which it is behind comes first, since that is where something is left to do.
 */
export function findAppPlacedIn({ apps }: Conversation): Into | undefined {
  const behind = apps.find(({ state }) => state === "behind");
  const current = apps.find(({ state }) => state === "current");
  return (behind ?? current ?? apps[0])?.app;
}

/** A conversation goes back into its host if the bridge can add chats to that, and otherwise into Codex's list. */
export function chooseDefaultApp({ source }: Conversation): Into {
  return APPS.find(({ name }) => name === source)?.name ?? codexList.name;
}
