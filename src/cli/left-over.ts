// Groups the conversations that a run has not migrated by their cause, each group with a command that would migrate it.
import { uniq } from "es-toolkit";
import { describeCause } from "../language/phrases.ts";
import type { Say } from "../language/translator.ts";
import type { Cause } from "../migration/causes.ts";
import { type Advice, advise } from "../operations/advice.ts";
import type { Request } from "../operations/catalog.ts";
import type { ErrorObject } from "../rpc/errors.ts";
import { fieldsOf } from "../rpc/message.ts";
import { commandFor, keyOfCommand } from "./command-text.ts";
import type { Context } from "./context.ts";
import type { CommandOptions } from "./selection.ts";

/** A conversation that was not migrated. It has no `error` if the migration was never tried. */
type LeftOver = Request & { error?: ErrorObject };

export type LeftGroup = {
  kind: Cause["kind"] | "app_running";
  /** The cause as a sentence, in the user's language. */
  cause: string;
  /**
   * The exact messages of an app or a refusal, where the cause's sentence says too little. They are never translated.
   */
  details: string[];
  chats: (Pick<Advice, "conversationId" | "title"> & { folder?: string })[];
  /** Undefined if the user has to choose a candidate, or if no option would help. */
  command: string | undefined;
};

type Judged = Advice & { kind: LeftGroup["kind"]; detail: string | undefined };

/** For these causes the refusal's message is printed too, since it names the file, process or version to deal with. */
const TOLD_IN_DETAIL: LeftGroup["kind"][] = ["config_invalid", "in_use", "limit_lost", "other"];

export function isForRunningApp({ data }: ErrorObject): boolean {
  return fieldsOf(data).reason === "host_running";
}

function judge(advice: Advice, error: ErrorObject | undefined): Judged {
  const { outcome, causes } = advice.result;
  const refusal = "refusal" in outcome ? outcome.refusal : undefined;
  // If the plan is refused even with the best answers, the user needs to hear of the cause that no answer lifts.
  const cause = (refusal && causes.at(-1)) ?? advice.cause;
  const kindOfError = error && isForRunningApp(error) ? "app_running" : "other";
  const kind = cause?.kind ?? kindOfError;
  if (cause && "detail" in cause) return { ...advice, cause, kind, detail: cause.detail };
  const detail = TOLD_IN_DETAIL.includes(kind) ? (refusal ?? error)?.message : undefined;
  return { ...advice, cause, kind, detail };
}

function canCommandHelp(kind: LeftGroup["kind"], alike: Judged[]): boolean {
  if (kind === "ambiguous" || kind === "app_unusable") return false;
  return kind !== "other" || !alike.some(({ result }) => "refusal" in result.outcome);
}

function groupOf(say: Say, alike: [Judged, ...Judged[]], command: string): LeftGroup {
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
  context: Context,
  say: Say,
  left: LeftOver[],
  flags: CommandOptions,
): Promise<LeftGroup[]> {
  const errors = new Map(left.map(({ conversationId, error }) => [conversationId, error]));
  const advised = await advise(context, left);
  const withCauses = advised.map((advice) => judge(advice, errors.get(advice.conversationId)));
  const groups = Map.groupBy(withCauses, (each) => `${each.kind} ${keyOfCommand(each)}`);
  return [...groups.values()].map((alike) => {
    const command = commandFor(alike, flags, context.places.machine.platform);
    return groupOf(say, alike as [Judged, ...Judged[]], command);
  });
}
