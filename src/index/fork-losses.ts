// A fork of a copy lacks all that the copy lacks, but only the copy's header says what that is.
import type { ChainLink } from "../migration/chain.ts";
import { readSelfDescription } from "../migration/self-description.ts";
import type { Loss } from "../protocol/schemas.ts";
import { MAX_FORK_DEPTH } from "../rollouts/limits.ts";
import { findCurrentRolloutPath, readHeader } from "../rollouts/read-rollout.ts";
import type { RolloutHeader } from "../rollouts/rollout-header.ts";
import { parseNativeId } from "../shared/ids.ts";

/** Follows a fork's ancestors to the first that is a copy, and gives the losses in its header. */
async function readInheritedLosses({ forkedFrom }: RolloutHeader, codexHome: string, depth = 0): Promise<Loss[]> {
  const parentId = depth < MAX_FORK_DEPTH ? parseNativeId(forkedFrom ?? "") : undefined;
  const path = parentId && (await findCurrentRolloutPath(codexHome, parentId));
  const parent = path && (await readHeader(path).catch(() => undefined));
  if (!path || !parent) return [];
  const description = await readSelfDescription(path);
  return description?.losses ?? readInheritedLosses(parent, codexHome, depth + 1);
}

export async function loadInheritedLosses(link: ChainLink, codexHome: string): Promise<ChainLink> {
  const inheritedLosses = await readInheritedLosses(link.header, codexHome);
  return inheritedLosses.length > 0 ? { ...link, inheritedLosses } : link;
}
