// Tells the rollouts that could belong to a conversation from the rest of a Codex home, by how they open.
import { promptKey } from "../resolver/session-lookup.ts";
import type { Header } from "../rollouts/header.ts";
import { keyOf } from "../shared/imprint.ts";
import { mayBeLegacySource } from "../shared/native-session.ts";
import { workspaceKey } from "../shared/workspace-path.ts";
import type { IndexDatabase } from "./database.ts";
import { hashOf, isKnown, namedSessionKey, workspaceHashOf } from "./keys.ts";

/** It depends on the file alone, so an index that has followed changes admits the same rollouts as a fresh one. */
export type Opening = {
  /** `foreign`: one of Codex's own apps wrote it. */
  kind: "derived" | "legacy" | "foreign";
  workspace: number | null;
  /** The first prompt's readings, or every prompt's if `isWhole`. Null before the first prompt. */
  prompts: number[] | null;
  isWhole: boolean;
  /** The conversation that a stitch says it was made for. */
  stitchedFor?: string;
};

export function openingOf(
  { isDerived, stitchedFor, source, cwd }: Header,
  prompts: string[] | undefined,
  innerKeys: string[],
  isWhole: boolean,
): Opening {
  if (isDerived)
    return { kind: "derived", workspace: null, prompts: [], isWhole, stitchedFor: stitchedFor ?? undefined };
  return {
    kind: mayBeLegacySource(source) ? "legacy" : "foreign",
    workspace: cwd === null ? null : workspaceHashOf(workspaceKey(cwd)),
    prompts: prompts ? [...prompts.map(keyOf), ...innerKeys].map((key) => hashOf(promptKey(key))) : null,
    isWhole,
  };
}

export function couldMatter(
  db: IndexDatabase,
  threadId: string,
  { kind, workspace, prompts, isWhole }: Opening,
): boolean {
  if (kind === "derived") return false;
  if (isKnown(db, hashOf(namedSessionKey(threadId).key))) return true;
  const opensAsKnown = (): boolean => prompts?.some((prompt) => isKnown(db, prompt)) ?? true;
  const isInKnownWorkspace = (): boolean => workspace !== null && isKnown(db, workspace);
  if (kind === "foreign") return isInKnownWorkspace() && opensAsKnown();
  // The legacy runtime's rollouts get the benefit of one doubt: a moved workspace, or first turns that the host lost.
  return opensAsKnown() || (!isWhole && isInKnownWorkspace());
}

/** The keys on which `couldMatter` depends. */
export function keysOfOpening(opening: Opening | undefined): number[] {
  if (!opening) return [];
  const { kind, workspace, prompts, isWhole } = opening;
  const dependsOnWorkspace = workspace !== null && (kind === "foreign" || !isWhole);
  return [...(prompts ?? []), ...(dependsOnWorkspace ? [workspace] : [])];
}
