// An editor's settings name Node and the bridge by their paths, which have to outlive an upgrade of Node.
import { existsSync, realpathSync } from "node:fs";
import { createRequire } from "node:module";
import { OWN_NODE_MODULE } from "../process/entry-points.ts";
import { listUserPrograms } from "../process/user-programs.ts";

/** As in `Cellar/node/24.1.0`, `.nvm/versions/node/v22.15.0` and `/snap/node/10245`. */
const FOLDER_OF_ONE_VERSION = /\d+\.\d+\.\d+[^/\\]*[/\\]|^\/snap\/[^/]+\/\d+\//;
const CACHE_FOLDER = /[/\\](_npx|\.cache|Caches|fnm_multishells)[/\\]/;
const NPM_FOLDER = /[/\\]node_modules[/\\]/;
const IN_HOMEBREW_CELLAR = /\/Cellar\/([^/]+)\/[^/]+\//;

/** Whether an upgrade of Node, or the cleaning of a cache, will delete the file at this path. */
export function isFleeting(path: string): boolean {
  return FOLDER_OF_ONE_VERSION.test(path) || CACHE_FOLDER.test(path);
}

/** A clone is the user's own folder, whatever they have named it. */
export function isFleetingInstallation(executable: string): boolean {
  return NPM_FOLDER.test(executable) && isFleeting(executable);
}

/** A path that leads to `node` now, and to its successor later. Homebrew keeps one in `opt` for each formula. */
function findLastingAlias(node: string, env: NodeJS.ProcessEnv): string | undefined {
  const aliases = [node, node.replace(IN_HOMEBREW_CELLAR, "/opt/$1/"), ...listUserPrograms("node", env)];
  const lasts = (path: string): boolean => !isFleeting(path) && !NPM_FOLDER.test(path);
  return aliases.find((path) => lasts(path) && existsSync(path) && realpathSync(path) === realpathSync(node));
}

/** Where the running Node has no lasting path, as under nvm, the bridge keeps a copy of it. */
export function secureLastingNode(env: NodeJS.ProcessEnv): string {
  const alias = findLastingAlias(process.execPath, env);
  if (alias) return alias;
  const ownNode: { keepCopyOfRunningNode(): string } = createRequire(import.meta.url)(OWN_NODE_MODULE);
  return ownNode.keepCopyOfRunningNode();
}
