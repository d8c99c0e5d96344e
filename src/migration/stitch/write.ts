// Writes a stitch: a header, the lines of the layout's pieces, and the settings to resume with.
import { type FileHandle, mkdir, open } from "node:fs/promises";
import { dirname } from "node:path";
import { pick, sumBy } from "es-toolkit";
import { keepHeapSmallOnceLarge } from "../../process/heap.ts";
import { STITCH_ORIGINATOR } from "../../rollouts/parse-header.ts";
import { readRolloutLines } from "../../rollouts/rollout-lines.ts";
import type { SplitLine } from "../../rpc/line-splitter.ts";
import type { Fields } from "../../rpc/message.ts";
import { renameWhenFree } from "../../shared/busy-files.ts";
import type { Exchange } from "../../shared/quotation.ts";
import type { SelfDescription } from "../../store/migrations.ts";
import type { ChainLink, Piece } from "../chain.ts";
import { isQuoted, QUOTED_LINK } from "../quoted-turns.ts";
import { readHeaderFields } from "../self-description.ts";
import type { SessionPlan } from "../session-plan.ts";
import { StitchCopier } from "./copier.ts";
import { quotedLines } from "./quoted-lines.ts";
import { buildSavedSettingsEvent, type CopySettings } from "./saved-settings.ts";
import { draftPathOf, type StitchTarget } from "./target.ts";

const FLUSH_CHARS = 2 ** 20;
/**
 * The fields that a copy takes from the header of its last link. An app's own tools, and the choice to keep a session
 * out of Codex's memories, are recorded nowhere else.
 */
const COPIED_HEADER_FIELDS = [
  "base_instructions",
  "instructions",
  "git",
  "dynamic_tools",
  "memory_mode",
  "multi_agent_version",
];

export type StitchHeader = {
  conversationId: string;
  cwd: string;
  provider: string | null;
  description: SelfDescription;
  settings: CopySettings;
  /** Codex's own list is to show the copy. */
  isListed: boolean;
};

type LinkLineReader = AsyncGenerator<[SplitLine, number]>;

async function buildStitchHeaderLine(
  { last, links, layout }: SessionPlan,
  target: StitchTarget,
  header: StitchHeader,
): Promise<string> {
  const original: Fields = last === QUOTED_LINK ? {} : await readHeaderFields(last.file.path);
  const { conversationId, cwd, provider, description } = header;
  const timestamp = new Date(links[0]?.startedAt ?? layout.steps[0]?.opens?.time ?? target.createdAt).toISOString();
  const payload = {
    id: target.sessionId,
    timestamp,
    cwd,
    originator: STITCH_ORIGINATOR,
    cli_version: original.cli_version ?? "0.0.0",
    source: header.isListed ? "cli" : "unknown",
    model_provider: provider ?? undefined,
    codex_bridge: { conversationId, ...description },
    ...pick(original, COPIED_HEADER_FIELDS),
  };
  return `${JSON.stringify({ timestamp, type: "session_meta", payload })}\n`;
}

function buildStitchSettingsLine(
  { sessionId, createdAt }: StitchTarget,
  { cwd, provider, settings }: StitchHeader,
  lastTurn: Fields,
): string {
  if (!settings.model || !provider) return "";
  const payload = buildSavedSettingsEvent(settings, { sessionId, cwd, provider, lastTurn });
  return `${JSON.stringify({ timestamp: createdAt.toISOString(), type: "event_msg", payload })}\n`;
}

/**
 * Reads a piece's lines from its link's reader. Each link is read once, front to back, because a compressed file can
 * only be read from its start.
 */
async function* readPieceLines(
  { from, until }: Piece,
  link: ChainLink,
  lines: LinkLineReader,
): AsyncGenerator<SplitLine> {
  for (let reached = from; reached < until; ) {
    const { value } = await lines.next();
    const [line, offset] = value ?? [];
    if (!line || offset === undefined || offset > reached) {
      throw new Error(`${link.file.path} changed while it was being copied.`);
    }
    if (offset < from) continue;
    reached = offset + line.length;
    yield line;
  }
}

async function copySteps(
  plan: SessionPlan,
  exchanges: Exchange[],
  copier: StitchCopier,
  draft: FileHandle,
): Promise<void> {
  const readers = new Map(plan.links.map((link) => [link, readRolloutLines(link.parts, 0, link.end.bytes)]));
  try {
    for (const step of plan.layout.steps) {
      const lines = isQuoted(step)
        ? quotedLines(step, exchanges[step.piece.turn] as Exchange, copier.timestamp)
        : readPieceLines(step.piece, step.link, readers.get(step.link) as LinkLineReader);
      for await (const line of lines) {
        copier.copy(step, line);
        if (copier.pendingLength > FLUSH_CHARS) await draft.appendFile(copier.take());
      }
      copier.endStep(step);
    }
  } finally {
    for (const reader of readers.values()) await reader.return(undefined);
  }
  copier.finish(plan.layout.tokens, plan.window.tokens);
  await draft.appendFile(copier.take());
}

/**
 * Writes the plan's layout as one new rollout, all at once or not at all. The links are only read. `exchanges` has the
 * text of the turns that may be quoted, by their numbers.
 */
export async function writeStitch(
  plan: SessionPlan,
  target: StitchTarget,
  header: StitchHeader,
  exchanges: Exchange[] = [],
): Promise<void> {
  keepHeapSmallOnceLarge(sumBy(plan.links, ({ end }) => end.bytes));
  await mkdir(dirname(target.path), { recursive: true });
  // Only the owner may read the copy, so that nobody can read it who could not read its sources.
  const draft = await open(draftPathOf(target.path), "ax", 0o600);
  try {
    await draft.appendFile(await buildStitchHeaderLine(plan, target, header));
    const copier = new StitchCopier(plan, target.createdAt);
    await copySteps(plan, exchanges, copier, draft);
    await draft.appendFile(buildStitchSettingsLine(target, header, copier.lastTurnContext));
    // Codex takes a file's modification time for the time of its last turn.
    await draft.utimes(target.createdAt, copier.lastSaidAt);
    await draft.sync();
  } finally {
    await draft.close();
  }
  await renameWhenFree(draftPathOf(target.path), target.path);
}
