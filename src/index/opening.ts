// Tells the rollouts that could belong to a conversation from the rest of a Codex home, by how they open.
import { promptKey } from "../resolver/session-lookup.ts";
import type { Header } from "../rollouts/header.ts";
import { mayBeLegacySource } from "../shared/native-session.ts";
import { workspaceKey } from "../shared/workspace-path.ts";
import type { IndexDatabase } from "./database.ts";
import { hashOf, isKnown, workspaceHashOf } from "./keys.ts";

/** It depends on the file alone, so an index that has followed changes admits the same rollouts as a fresh one. */
export type Opening = {
  /** `foreign`: one of Codex's own apps wrote it. */
  kind: "derived" | "legacy" | "foreign";
  workspace: number | null;
  /** The first prompt's readings, or every prompt's if `isWhole`. Null before the first prompt. */
  prompts: number[] | null;
  isWhole: boolean;
};

export function openingOf(
  { isDerived, source, cwd }: Header,
  prompts: string[] | undefined,
  isWhole: boolean,
): Opening {
  if (isDerived) return { kind: "derived", workspace: null, prompts: [], isWhole };
  return {
    kind: mayBeLegacySource(source) ? "legacy" : "foreign",
    workspace: cwd === null ? null : workspaceHashOf(workspaceKey(cwd)),
    prompts: prompts?.map((prompt) => hashOf(promptKey(prompt))) ?? null,
    isWhole,
  };
}

export function couldMatter(db: IndexDatabase, { kind, workspace, prompts, isWhole }: Opening): boolean {
  if (kind === "derived") return false;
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
