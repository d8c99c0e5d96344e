// Groups the conversations that a run has not migrated by their cause, each group with a command that would migrate it.
import { uniq } from "es-toolkit";
import { describeCause } from "../language/phrases.ts";
import type { Say } from "../language/translator.ts";
import type { Cause } from "../migration/causes.ts";
import { adviseOnMigrations, type MigrationAdvice } from "../operations/advice.ts";
import type { MigrationRequest } from "../operations/catalog.ts";
import type { ErrorObject } from "../rpc/errors.ts";
import { fieldsOf } from "../rpc/message.ts";
import { commandSharingKey, formatAdvisedCommand } from "./advised-command.ts";
import type { CommandContext } from "./command-context.ts";
import type { MigrateFlags } from "./migration-requests.ts";

/** A conversation that was not migrated. It has no `error` if the migration was never tried. */
type LeftOverChat = MigrationRequest & { error?: ErrorObject };

export type LeftOverGroup = {
  kind: Cause["kind"] | "app_running";
  /** The cause as a sentence, in the user's language. */
  cause: string;
  /**
   * The exact messages of an app or a refusal, where the cause's sentence says too little. They are never translated.
   */
  details: string[];
  chats: (Pick<MigrationAdvice, "conversationId" | "title"> & { folder?: string })[];
  /** Undefined if the user has to choose a candidate, or if no option would help. */
  command: string | undefined;
};

type AdviceWithCause = MigrationAdvice & { kind: LeftOverGroup["kind"]; detail: string | undefined };

/** For these causes the refusal's message is printed too, since it names the file, process or version to deal with. */
const CAUSES_WITH_MESSAGE: LeftOverGroup["kind"][] = ["config_invalid", "in_use", "limit_lost", "other"];

export function isAppRunningError({ data }: ErrorObject): boolean {
  return fieldsOf(data).reason === "host_running";
}

function chooseCauseToTell(advice: MigrationAdvice, error: ErrorObject | undefined): AdviceWithCause {
  const { outcome, causes } = advice.result;
  const refusal = "refusal" in outcome ? outcome.refusal : undefined;
  // If the plan is refused even with the best answers, the user needs to hear of the cause that no answer lifts.
  const cause = (refusal && causes.at(-1)) ?? advice.cause;
  const kindOfError = error && isAppRunningError(error) ? "app_running" : "other";
  const kind = cause?.kind ?? kindOfError;
  if (cause && "detail" in cause) return { ...advice, cause, kind, detail: cause.detail };
  const detail = CAUSES_WITH_MESSAGE.includes(kind) ? (refusal ?? error)?.message : undefined;
  return { ...advice, cause, kind, detail };
}

function canCommandHelp(kind: LeftOverGroup["kind"], alike: AdviceWithCause[]): boolean {
  if (kind === "ambiguous" || kind === "app_unusable") return false;
  return kind !== "other" || !alike.some(({ result }) => "refusal" in result.outcome);
}

function toLeftOverGroup(say: Say, alike: [AdviceWithCause, ...AdviceWithCause[]], command: string): LeftOverGroup {
  const [{ kind }] = alike;
  const causes = alike.map(({ cause }): Cause => cause ?? { kind: "other" });
  return {
    kind,
    cause: kind === "app_running" ? say("cause.app_running", { count: alike.length }) : describeCause(say, causes),
    details: uniq(alike.flatMap(({ detail }) => detail ?? [])),
    chats: alike.map(({ conversationId, title, cause }) => ({
      conversationId,
      title,
      folder: cause?.kind === "folder_gone" ? cause.folder : undefined,
    })),
    command: canCommandHelp(kind, alike) ? command : undefined,
  };
}

export async function groupLeftOver(
  context: CommandContext,
  say: Say,
  left: LeftOverChat[],
  flags: MigrateFlags,
): Promise<LeftOverGroup[]> {
  const errors = new Map(left.map(({ conversationId, error }) => [conversationId, error]));
  const advised = await adviseOnMigrations(context, left);
  const withCauses = advised.map((advice) => chooseCauseToTell(advice, errors.get(advice.conversationId)));
  const groups = Map.groupBy(withCauses, (each) => `${each.kind} ${commandSharingKey(each)}`);
  return [...groups.values()].map((alike) => {
    const command = formatAdvisedCommand(alike, flags, context.places.machine.platform);
    return toLeftOverGroup(say, alike as [AdviceWithCause, ...AdviceWithCause[]], command);
  });
}
