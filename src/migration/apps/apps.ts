import type { Into } from "../../protocol/schemas.ts";
import type { App } from "../../sources/app.ts";
import { HOSTS } from "../../sources/hosts.ts";
import { codexList } from "./codex-list.ts";

/**
 * The apps in the order in which they are written. Codex's list comes last, because a copy may be archived only after
 * the hosts' chats have moved off it.
 */
export const APPS: App[] = [...HOSTS.flatMap((host) => host.app ?? []), codexList];

export function appNamed(name: Into): App {
  return APPS.find((app) => app.name === name) as App;
}
