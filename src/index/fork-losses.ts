// A fork of a copy lacks all that the copy lacks, but only the copy's header says what that is.
import type { ChainLink } from "../migration/chain.ts";
import { readSelfDescription } from "../migration/self-description.ts";
import type { Loss } from "../protocol/schemas.ts";
import type { Header } from "../rollouts/header-facts.ts";
import { MAX_FORK_DEPTH } from "../rollouts/limits.ts";
import { currentPathOf, readHeader } from "../rollouts/read-rollout.ts";
import { nativeIdIn } from "../shared/ids.ts";

/** Follows a fork's ancestors to the first that is a copy, and gives the losses in its header. */
async function lossesBehind({ forkedFrom }: Header, codexHome: string, depth = 0): Promise<Loss[]> {
  const parentId = depth < MAX_FORK_DEPTH ? nativeIdIn(forkedFrom ?? "") : undefined;
  const path = parentId && (await currentPathOf(codexHome, parentId));
  const parent = path && (await readHeader(path).catch(() => undefined));
  if (!path || !parent) return [];
  const description = await readSelfDescription(path);
  return description?.losses ?? lossesBehind(parent, codexHome, depth + 1);
}

export async function withLossesOfFork(link: ChainLink, codexHome: string): Promise<ChainLink> {
  const inheritedLosses = await lossesBehind(link.header, codexHome);
  return inheritedLosses.length > 0 ? { ...link, inheritedLosses } : link;
}
