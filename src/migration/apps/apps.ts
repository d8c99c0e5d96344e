import type { Into } from "../../protocol/schemas.ts";
import type { App } from "../../sources/app.ts";
import { HOSTS } from "../../sources/hosts.ts";
import { codexList } from "./codex.ts";

/** In the order in which they are written: a session is archived only once no host's chat needs it. */
export const APPS: App[] = [...HOSTS.flatMap((host) => host.app ?? []), codexList];

export function appNamed(name: Into): App {
  return APPS.find((app) => app.name === name) as App;
}
