import { type FileHandle, mkdir, open, rename } from "node:fs/promises";
import { dirname, join } from "node:path";
import { v7 as uuidV7 } from "uuid";
import { STITCH_ORIGINATOR } from "../rollouts/header.ts";
import { dayFolderOf, rolloutFolders } from "../rollouts/rollout-files.ts";
import { firstLine, scanLines } from "../rollouts/rollout-lines.ts";
import type { Line } from "../rpc/line-splitter.ts";
import { type Fields, fieldsOf } from "../rpc/message.ts";
import { parseJson } from "../shared/json.ts";
import type { ChainLink } from "./chain.ts";
import type { Plan } from "./plan.ts";
import { LinkCopier } from "./stitch-records.ts";

export type StitchTarget = { sessionId: string; path: string; createdAt: Date };
export type StitchOptions = { conversationId: string; cwd: string; dropReasoning: boolean };

/** A UUIDv7, as Codex's own ids are, and the file name that Codex would give it. */
export function newStitchTarget(codexHome: string): StitchTarget {
  const createdAt = new Date();
  const sessionId = uuidV7({ msecs: createdAt.getTime() });
  const day = dayFolderOf(createdAt);
  const clock = createdAt.toTimeString().slice(0, 8).replaceAll(":", "-");
  const path = join(rolloutFolders(codexHome).active, ...day, `rollout-${day.join("-")}T${clock}-${sessionId}.jsonl`);
  return { sessionId, path, createdAt };
}

/** Codex does not take a file of this name for a rollout. */
export function draftPathOf(path: string): string {
  return `${path}.draft`;
}

async function headerFields(link: ChainLink): Promise<Fields> {
  const line = await firstLine(link.file.path);
  return fieldsOf(fieldsOf(parseJson(line.toString().trim())).payload);
}

async function headerLine({ links, last }: Plan, target: StitchTarget, options: StitchOptions): Promise<string> {
  const { cli_version, model_provider, base_instructions, instructions, git } = await headerFields(last);
  const timestamp = target.createdAt.toISOString();
  const payload = {
    id: target.sessionId,
    timestamp,
    cwd: options.cwd,
    originator: STITCH_ORIGINATOR,
    cli_version: cli_version ?? "0.0.0",
    source: "mcp",
    codex_bridge: { conversationId: options.conversationId, stitchedFrom: links.map((link) => link.id) },
    ...{ model_provider, base_instructions, instructions, git },
  };
  return `${JSON.stringify({ timestamp, type: "session_meta", payload })}\n`;
}

async function copyLink(link: ChainLink, copier: LinkCopier, draft: FileHandle): Promise<void> {
  let pending = "";
  let reached = 0;
  const visit = (line: Line, offset: number): boolean => {
    for (const copied of copier.copy(line, offset)) pending += `${JSON.stringify(copied)}\n`;
    reached = offset + line.length;
    return true;
  };
  const flush = (): Promise<void> => {
    const text = pending;
    pending = "";
    return draft.appendFile(text);
  };
  const unfinished = await scanLines(link.parts, { until: link.end.bytes, visit, flush });
  if (unfinished) visit(unfinished, reached);
  await flush();
  if (reached !== link.end.bytes) throw new Error(`${link.file.path} changed while it was being copied.`);
}

/** Writes the links' records as one new rollout, all at once or not at all. The links are only read. */
export async function stitch(plan: Plan, target: StitchTarget, options: StitchOptions): Promise<void> {
  await mkdir(dirname(target.path), { recursive: true });
  // For the owner alone, so nobody can read it who could not read its sources.
  const draft = await open(draftPathOf(target.path), "ax", 0o600);
  try {
    await draft.appendFile(await headerLine(plan, target, options));
    const usedCallIds = new Set<string>();
    for (const link of plan.links) {
      await copyLink(link, new LinkCopier(link, usedCallIds, options.dropReasoning), draft);
    }
    await draft.sync();
  } finally {
    await draft.close();
  }
  await rename(draftPathOf(target.path), target.path);
}
