// The app that a conversation belongs in, unless the user names another.
import { APPS } from "../migration/apps/apps.ts";
import { codexList } from "../migration/apps/codex.ts";
import type { Conversation, Into } from "../protocol/schemas.ts";

/** Where it has been put. An app in which it is behind comes first, since that is where something is to be done. */
export function placedIn({ apps }: Conversation): Into | undefined {
  return (apps.find(({ state }) => state === "behind") ?? apps.find(({ state }) => state === "current") ?? apps[0])
    ?.app;
}

/** A host's own chats go back into it, if it takes any, and all others into Codex's list. */
export function homeAppOf({ source }: Conversation): Into {
  return APPS.find(({ name }) => name === source)?.name ?? codexList.name;
}
