import { mayBeLegacySource } from "../shared/native-session.ts";
import type { Outline } from "../shared/outline.ts";
import { workspaceKey } from "../shared/workspace-path.ts";
import type { RolloutSummary } from "./summary.ts";

/** The little that decides whether a rollout is worth reading on. */
export type Opening = {
  isDerived: boolean;
  source: string | null;
  cwd: string | null;
  /** The first prompt's readings, or every prompt's if `isWhole`. Null before the first prompt. */
  prompts: string[] | null;
  isWhole?: true;
};

export function openingOf({ header, turns }: RolloutSummary): Opening {
  return { isDerived: header.isDerived, source: header.source, cwd: header.cwd, prompts: turns[0]?.prompts ?? null };
}

/** Tells the rollouts that could belong to a legacy conversation from the rest of a Codex home. */
export class Relevance {
  readonly #prompts = new Set<string>();
  readonly #workspaces = new Set<string>();
  readonly #isKnownWorkspace = new Map<string, boolean>();

  constructor(conversations: { workspaces: string[]; turns: Outline["turns"] }[]) {
    for (const { workspaces, turns } of conversations) {
      for (const workspace of workspaces) this.#workspaces.add(workspace);
      for (const { prompt } of turns) this.#prompts.add(prompt);
    }
  }

  hasAny(prompts: string[]): boolean {
    return prompts.some((prompt) => this.#prompts.has(prompt));
  }

  couldMatter({ isDerived, source, cwd, prompts, isWhole }: Opening): boolean {
    if (isDerived) return false;
    const opensAsKnown = prompts === null || this.hasAny(prompts);
    // The legacy runtime's rollouts get the benefit of one doubt: a moved workspace, or first turns that the host lost.
    return mayBeLegacySource(source)
      ? opensAsKnown || (!isWhole && this.#isInKnownWorkspace(cwd))
      : opensAsKnown && this.#isInKnownWorkspace(cwd);
  }

  #isInKnownWorkspace(cwd: string | null): boolean {
    if (cwd === null) return false;
    const isKnown = this.#isKnownWorkspace.get(cwd) ?? this.#workspaces.has(workspaceKey(cwd));
    this.#isKnownWorkspace.set(cwd, isKnown);
    return isKnown;
  }
}
