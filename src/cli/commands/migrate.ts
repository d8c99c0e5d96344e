import { resolve } from "node:path";
import { filterAsync, partition, uniq } from "es-toolkit";
import type { MigrationOptions } from "../../migration/plan.ts";
import { Verifier } from "../../migration/verifier.ts";
import { HOSTS_ONLY, reachOfSource } from "../../operations/catalog.ts";
import { HostDelivery } from "../../operations/delivery.ts";
import { migrateAmong, migrateInto } from "../../operations/migrate-into.ts";
import type { Conversation } from "../../protocol/schemas.ts";
import { toErrorObject } from "../../rpc/errors.ts";
import { findWorkspace } from "../../shared/find-workspace.ts";
import { isHostless } from "../../sources/hosts.ts";
import { named } from "../advice.ts";
import { type Context, Exit, type ExitCode } from "../context.ts";
import { type FolderMove, movedFolder } from "../folder-map.ts";
import { printReceipts } from "../host-changes.ts";
import { nextAfterMigrating, type Outcome, printMigration, printSummary } from "../migrate-output.ts";
import type { Terminal } from "../terminal.ts";
import { nameOf, namesOf } from "../typed-ids.ts";

/** A launcher passes on the signal that the terminal has already sent to both. */
const SAME_INTERRUPT_MS = 200;

type Target = Pick<Conversation, "conversationId" | "title">;

export type CommandOptions = MigrationOptions & { map?: FolderMove[]; source?: string };

/** The first interrupt lets the current migration end. A second one exits, which is as safe as any kill. */
function watchForInterrupt(terminal: Terminal): () => boolean {
  let interruptedAt: number | undefined;
  for (const signal of ["SIGINT", "SIGTERM"]) {
    process.on(signal, () => {
      if (interruptedAt && Date.now() - interruptedAt > SAME_INTERRUPT_MS) process.exit(Exit.failed);
      if (!interruptedAt) terminal.note("Stopping after the current conversation.");
      interruptedAt ??= Date.now();
    });
  }
  return () => interruptedAt !== undefined;
}

async function workspaceOf({ catalog }: Context, conversationId: string): Promise<string> {
  return (await catalog.inspect(conversationId, "last")).conversation.cwd;
}

/** Among several, `--cwd` is only for those that have nowhere else to be: the others' permissions would move with them. */
async function optionsAmongSeveral(
  context: Context,
  conversationId: string,
  { map, ...options }: CommandOptions,
): Promise<MigrationOptions> {
  if (!map && !options.cwd) return options;
  const own = await workspaceOf(context, conversationId);
  const moved = map && movedFolder(own, map, context.places.machine);
  const needsFolder = options.cwd && !(await findWorkspace(moved ?? own));
  return { ...options, cwd: needsFolder ? options.cwd : moved };
}

function refuse({ terminal, json }: Context, outcome: Outcome, target: Target, thrown: unknown): void {
  const error = toErrorObject(thrown);
  outcome.refused.push({ conversationId: target.conversationId, error });
  if (!json) terminal.line({ text: "Refused", tone: "red" }, `${named(target)}: ${error.message}`);
}

/** If the host's store cannot be written, its conversations stay migrated, and are counted as refused. */
async function commit(context: Context, delivery: HostDelivery, isDryRun: boolean, outcome: Outcome): Promise<void> {
  const { terminal, json } = context;
  const waiting = delivery.waitingIds;
  try {
    const receipts = await delivery.commit(isDryRun);
    if (!json) printReceipts(terminal, receipts);
  } catch (thrown) {
    const error = toErrorObject(thrown);
    outcome.migrated = outcome.migrated.filter(({ conversationId }) => !waiting.includes(conversationId));
    outcome.refused.push(...waiting.map((conversationId) => ({ conversationId, error })));
    terminal.note(`Error: ${error.message}`);
  }
}

async function migrateEach(
  context: Context,
  targets: Target[],
  options: CommandOptions,
  outcome: Outcome,
): Promise<void> {
  const { terminal, json, programs } = context;
  const isInterrupted = watchForInterrupt(terminal);
  const verifier = new Verifier(programs);
  const delivery = await HostDelivery.to(context, options.into);
  for (const [index, target] of targets.entries()) {
    const { conversationId, title } = target;
    if (isInterrupted()) {
      outcome.remaining.push(conversationId);
      continue;
    }
    terminal.progress(`[${index + 1}/${targets.length}] ${named(target)}`);
    try {
      const ownOptions = await optionsAmongSeveral(context, conversationId, options);
      const migration = await migrateAmong(context, conversationId, ownOptions, { verifier, delivery });
      outcome.migrated.push(migration);
      if (!json) printMigration(terminal, migration, title);
    } catch (thrown) {
      refuse(context, outcome, target, thrown);
    }
  }
  await verifier.close();
  if (delivery) await commit(context, delivery, Boolean(options.dryRun), outcome);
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

async function migrateOne(context: Context, typedId: string, given: CommandOptions): Promise<ExitCode> {
  const { terminal, json } = context;
  const { conversationId, title } = await nameOf(context, typedId);
  const options = await optionsForOne(context, conversationId, given);
  const { migration, receipts } = await migrateInto(context, conversationId, options);
  if (json) {
    terminal.json(migration);
    return Exit.done;
  }
  printMigration(terminal, migration, title);
  printReceipts(terminal, receipts);
  terminal.line("Next:", nextAfterMigrating(options, conversationId));
  return Exit.done;
}

type Selection = Pick<Outcome, "skipped"> & { targets: Target[] };

function goneAmong(folders: string[]): Promise<string[]> {
  return filterAsync(uniq(folders), async (folder) => !(await findWorkspace(folder)));
}

/** Every conversation whose chain is known, and the migrated ones that are not in order or are to go into an app. */
async function selectAll({ terminal, catalog }: Context, options: CommandOptions): Promise<Selection> {
  const { source, into } = options;
  const { conversations: all, problems } = await catalog.status(source ? reachOfSource(source) : HOSTS_ONLY);
  // Those with no host already open with their context, and there may be thousands.
  const conversations = all.filter((each) => (source ? each.source === source : !isHostless(each)));
  terminal.problems(problems);
  const goneFolders = options.map || options.cwd ? await goneAmong(conversations.map(({ cwd }) => cwd)) : [];
  const [targets, others] = partition(conversations, ({ status, blockers, cwd }) => {
    if (status === "ready_for_migration" || blockers.length > 0) return true;
    return status === "migrated" && (Boolean(into) || goneFolders.includes(cwd));
  });
  return {
    targets,
    skipped: others.map(({ conversationId, status }) => ({ conversationId, status })),
  };
}

async function selectNamed(context: Context, typedIds: string[]): Promise<Selection> {
  return { targets: await namesOf(context, typedIds), skipped: [] };
}

/** With no ids, migrates all that can be. */
export async function migrate(context: Context, ids: string[], typedOptions: CommandOptions): Promise<ExitCode> {
  const { terminal, json } = context;
  const { source: _, cwd, ...others } = typedOptions;
  const options = { ...others, cwd: cwd && resolve(cwd) };
  if (ids.length === 1 && ids[0] !== undefined) return migrateOne(context, ids[0], options);
  const { targets, skipped } =
    ids.length > 0 ? await selectNamed(context, ids) : await selectAll(context, typedOptions);
  const outcome: Outcome = { migrated: [], refused: [], skipped, remaining: [] };
  await migrateEach(context, targets, options, outcome);
  if (json) terminal.json(outcome);
  else printSummary(terminal, outcome, options);
  return outcome.refused.length + outcome.remaining.length > 0 ? Exit.failed : Exit.done;
}
