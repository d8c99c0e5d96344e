import { join } from "node:path";
import { writeAionUiStores } from "./aionui-stores.ts";
import { chains } from "./families/chains.ts";
import { changedText } from "./families/changed-text.ts";
import { damage } from "./families/damage.ts";
import { decoys } from "./families/decoys.ts";
import { habits } from "./families/habits.ts";
import { imports } from "./families/imports.ts";
import { keptText } from "./families/kept-text.ts";
import { lookAlikes } from "./families/look-alikes.ts";
import { messages } from "./families/messages.ts";
import { otherHosts } from "./families/other-hosts.ts";
import { retries } from "./families/retries.ts";
import { rollouts } from "./families/rollouts.ts";
import { smallDifferences } from "./families/small-differences.ts";
import { storedOtherwise } from "./families/stored-otherwise.ts";
import { stores } from "./families/stores.ts";
import { workspaces } from "./families/workspaces.ts";
import { writeImportFiles } from "./import-files.ts";
import { World } from "./world.ts";

/** Each family stages one situation in a world. */
export const FAMILIES = {
  ...chains,
  ...retries,
  ...lookAlikes,
  ...decoys,
  ...messages,
  ...stores,
  ...workspaces,
  ...rollouts,
  ...damage,
  ...imports,
  ...keptText,
  ...habits,
  ...otherHosts,
  ...smallDifferences,
  ...changedText,
  ...storedOtherwise,
};

const isLegacy = ({ type, extra }) => type === "codex" && !extra.isHealthCheck;

/**
 * Writes whole rounds of every family under `home`, until there are at least `conversations` legacy ones.
 * `notLegacy` lists the host's rows that must never be offered.
 */
export function generateCorpus({ home, seed, conversations }) {
  const world = new World(home, seed);
  for (world.round = 0; world.chats.filter(isLegacy).length < conversations; world.round++) {
    for (const [family, stage] of Object.entries(FAMILIES)) {
      world.family = family;
      stage(world);
    }
  }
  const sessions = world.sessions.filter((session) => !session.deleted);
  for (const session of sessions) session.save(join(home, ".codex"));
  writeAionUiStores(world);
  const chats = world.chats.filter(isLegacy);
  return {
    home,
    truth: chats.map((chat) => chat.truth),
    notLegacy: world.chats.filter((chat) => !isLegacy(chat)).map((chat) => chat.id),
    importPaths: writeImportFiles(world),
    chats,
    sessions,
  };
}
