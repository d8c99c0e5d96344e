// What a stitch says of itself in its header, so that a bridge that has lost its state can take it up again.
import * as z from "zod";
import { lossSchema } from "../protocol/schemas.ts";
import { readFirstRolloutLine } from "../rollouts/rollout-lines.ts";
import { type Fields, fieldsOf } from "../rpc/message.ts";
import { shortHash } from "../shared/ids.ts";
import { parseJson } from "../shared/json.ts";
import { sketchHead } from "../shared/text-sketch.ts";
import type { SelfDescription } from "../store/migrations.ts";

const wholeNumberSchema = z.number().int().nonnegative();
const selfDescriptionSchema: z.ZodType<SelfDescription> = z.object({
  sources: z.array(
    z.object({ id: z.string(), turns: wholeNumberSchema, lastTurnAt: z.number().optional(), isCaptured: z.boolean() }),
  ),
  host: z.object({ turns: wholeNumberSchema, digest: z.string() }),
  turns: z.object({ total: wholeNumberSchema, inContext: wholeNumberSchema, quoted: wholeNumberSchema.optional() }),
  losses: z.array(lossSchema),
  gaps: z.array(z.object({ beforePrompt: wholeNumberSchema, turn: z.object({ host: wholeNumberSchema }) })),
  rejected: z.array(z.string()).optional(),
});

/** The digest tells a conversation from another that a host has put under the same id. */
export function digestOfPrompts(imprints: string[]): string {
  // Only the start of each imprint counts, because that stays the same if imprints come to keep more of a text.
  return shortHash(JSON.stringify(imprints.map(sketchHead)), 16);
}

/**
 * Whether a description was made for these turns. Hosts use an id again for other text, so a stitch of which the store
 * has no record has to pass this check.
 */
export function describesTurns({ host }: SelfDescription, turns: { prompt: string }[]): boolean {
  return digestOfPrompts(turns.slice(0, host.turns).map(({ prompt }) => prompt)) === host.digest;
}

export async function readHeaderFields(path: string): Promise<Fields> {
  const line = await readFirstRolloutLine(path);
  return fieldsOf(fieldsOf(parseJson(line.toString().trim())).payload);
}

/** Gives undefined for a rollout that is no stitch, or whose header has no description. */
export async function readSelfDescription(path: string): Promise<SelfDescription | undefined> {
  return selfDescriptionSchema.safeParse((await readHeaderFields(path)).codex_bridge).data;
}
