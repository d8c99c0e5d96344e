import { resolve } from "node:path";
import type { Preview } from "../../migration/preview.ts";
import type { MigrationOptions } from "../../migration/situation.ts";
import { HOSTS_ONLY, reachOfSource } from "../../operations/catalog.ts";
import { migrateOne } from "../../operations/migrate.ts";
import type { Conversation } from "../../protocol/schemas.ts";
import { findWorkspace } from "../../shared/find-workspace.ts";
import { isHostless } from "../../sources/hosts.ts";
import { type Context, Exit, type ExitCode } from "../context.ts";
import { type FolderMove, movedFolder } from "../folder-map.ts";
import { printReceipts } from "../host-changes.ts";
import { nextAfterMigrating, type Outcome, printMigration, printSummary } from "../migrate-output.ts";
import { nameOf, namesOf } from "../typed-ids.ts";
import { migrateBatch, type Target } from "./migrate-batch.ts";

export type CommandOptions = MigrationOptions & { map?: FolderMove[]; source?: string };

type Selection = Pick<Outcome, "skipped"> & { targets: Target[] };

async function workspaceOf({ catalog }: Context, conversationId: string): Promise<string> {
  return (await catalog.inspect(conversationId, "last")).conversation.cwd;
}

/** Among several, `--cwd` is only for those that have nowhere else to be: the others' permissions would move with them. */
async function optionsAmongSeveral(
  { places }: Context,
  findOwn: () => string | Promise<string>,
  { map, source: _, ...options }: CommandOptions,
): Promise<MigrationOptions> {
  if (!map && !options.cwd) return options;
  const own = await findOwn();
  const moved = map && movedFolder(own, map, places.machine);
  const needsFolder = options.cwd && !(await findWorkspace(moved ?? own));
  return { ...options, cwd: needsFolder ? options.cwd : moved };
}

/** The options for one conversation, with `--map` applied to its workspace. */
export async function optionsForOne(
  context: Context,
  conversationId: string,
  { map, cwd, ...options }: CommandOptions,
): Promise<MigrationOptions> {
  const moved = map && movedFolder(await workspaceOf(context, conversationId), map, context.places.machine);
  return { ...options, cwd: cwd ? resolve(cwd) : moved };
}

async function migrateNamed(context: Context, typedId: string, given: CommandOptions): Promise<ExitCode> {
  const { terminal, json } = context;
  const { conversationId, title } = await nameOf(context, typedId);
  const options = await optionsForOne(context, conversationId, given);
  const { receipts, ...migrated } = await migrateOne(context, { conversationId, options });
  if (json) {
    terminal.json(migrated.migration);
    return Exit.done;
  }
  printMigration(terminal, migrated, title);
  printReceipts(terminal, receipts);
  terminal.line("Next:", nextAfterMigrating(options, conversationId));
  return Exit.done;
}

/** With an app named, one that is in order is reported too, with its chat there. */
function isWorthTrying({ status }: Conversation, { outcome }: Preview, { into }: MigrationOptions): boolean {
  if (status === "missing" || status === "ambiguous") return false;
  return Boolean(into) || "refusal" in outcome || outcome.changesSession || outcome.appSteps.length > 0;
}

/** Every conversation whose chain is known, less those that the user has removed and those that need nothing. */
async function selectAll(context: Context, given: CommandOptions): Promise<Selection> {
  const { terminal, catalog } = context;
  const { source } = given;
  const { conversations: all, problems } = await catalog.status(source ? reachOfSource(source) : HOSTS_ONLY);
  terminal.problems(problems);
  // Those with no host already open with their context, and there may be thousands.
  const conversations = all.filter((each) => (source ? each.source === source : !isHostless(each)));
  const requests: Target[] = [];
  for (const { conversationId, title, cwd } of conversations) {
    requests.push({ conversationId, title, options: await optionsAmongSeveral(context, () => cwd, given) });
  }
  const previews = new Map((await catalog.preview(requests, "asItIs")).map((each) => [each.conversationId, each]));
  const selection: Selection = { targets: [], skipped: [] };
  for (const [index, conversation] of conversations.entries()) {
    const { conversationId, status } = conversation;
    const preview = previews.get(conversationId);
    const removedFrom = preview?.removedFrom;
    const isTarget = preview && !removedFrom && isWorthTrying(conversation, preview, given);
    if (isTarget) selection.targets.push({ ...(requests[index] as Target), preview });
    else selection.skipped.push({ conversationId, status, removedFrom });
  }
  return selection;
}

async function selectNamed(context: Context, typedIds: string[], given: CommandOptions): Promise<Selection> {
  const targets: Target[] = [];
  for (const { conversationId, title } of await namesOf(context, typedIds)) {
    const options = await optionsAmongSeveral(context, () => workspaceOf(context, conversationId), given);
    targets.push({ conversationId, title, options });
  }
  return { targets, skipped: [] };
}

/** With no ids, migrates all that can be. */
export async function migrate(context: Context, ids: string[], typedOptions: CommandOptions): Promise<ExitCode> {
  const { terminal, json } = context;
  const options = { ...typedOptions, cwd: typedOptions.cwd && resolve(typedOptions.cwd) };
  if (ids.length === 1 && ids[0] !== undefined) return migrateNamed(context, ids[0], options);
  const { targets, skipped } = await (ids.length > 0
    ? selectNamed(context, ids, options)
    : selectAll(context, options));
  const { migrated, refused, remaining, inOrder } = await migrateBatch(context, targets);
  const outcome: Outcome = { migrated, refused, skipped, remaining };
  if (json) terminal.json(outcome);
  else printSummary(terminal, outcome, inOrder, options);
  return refused.length + remaining.length > 0 ? Exit.failed : Exit.done;
}
