// The conversations that a run has not brought back, by cause, each group with a command that would.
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

/** One with no `error` was never tried. */
export type LeftOver = Request & { error?: ErrorObject };

export type LeftGroup = {
  kind: Cause["kind"] | "app_running";
  cause: string;
  /** What a program has said, where no cause has words for it. It is never translated. */
  details: string[];
  chats: (Pick<Advice, "conversationId" | "title"> & { folder?: string })[];
  /** Undefined where the user has to choose, or no option would help. */
  command: string | undefined;
};

type Judged = Advice & { kind: LeftGroup["kind"]; detail: string | undefined };

/** These name a file, a process or a version that the user has to deal with. */
const TOLD_IN_DETAIL: LeftGroup["kind"][] = ["config_invalid", "in_use", "limit_lost", "other"];

export function isForRunningApp({ data }: ErrorObject): boolean {
  return fieldsOf(data).reason === "host_running";
}

function judge(advice: Advice, error: ErrorObject | undefined): Judged {
  const { outcome, causes } = advice.result;
  const refusal = "refusal" in outcome ? outcome.refusal : undefined;
  // A cause that no answer lifts is the one to tell, whichever came first.
  const cause = (refusal && causes.at(-1)) ?? advice.cause;
  const kind = cause?.kind ?? (error && isForRunningApp(error) ? "app_running" : "other");
  const message = TOLD_IN_DETAIL.includes(kind) ? (refusal ?? error)?.message : undefined;
  return { ...advice, cause, kind, detail: cause && "detail" in cause ? cause.detail : message };
}

function groupOf(say: Say, alike: [Judged, ...Judged[]], command: string): LeftGroup {
  const [{ kind }] = alike;
  const causes = alike.map(({ cause }): Cause => cause ?? { kind: "other" });
  const hasNoWay =
    kind === "ambiguous" || (kind === "other" && alike.some(({ result }) => "refusal" in result.outcome));
  return {
    kind,
    cause: kind === "app_running" ? say("cause.app_running", { count: alike.length }) : describeCause(say, causes),
    details: uniq(alike.flatMap(({ detail }) => detail ?? [])),
    chats: alike.map(({ conversationId, title, cause }) => ({
      conversationId,
      title,
      folder: cause?.kind === "folder_gone" ? cause.folder : undefined,
    })),
    command: hasNoWay || kind === "app_unusable" ? undefined : command,
  };
}

export async function groupLeftOver(
  context: Context,
  say: Say,
  left: LeftOver[],
  given: CommandOptions,
): Promise<LeftGroup[]> {
  const errors = new Map(left.map(({ conversationId, error }) => [conversationId, error]));
  const judged = (await advise(context, left)).map((advice) => judge(advice, errors.get(advice.conversationId)));
  const groups = Map.groupBy(judged, (each) => `${each.kind} ${keyOfCommand(each)}`);
  return [...groups.values()].map((alike) =>
    groupOf(say, alike as [Judged, ...Judged[]], commandFor(alike, given, context.places.machine.platform)),
  );
}
