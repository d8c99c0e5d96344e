// codex-acp reports a failed turn as text that belongs to no message, and then ends it as a success.
import { type Fields, fieldsOf, type RpcResponse } from "../../rpc/message.ts";
import { airFieldsOf } from "../list/air.ts";
import { codexStatusOf, extractCodexReport, FAILED_STATUS } from "../upstream-session/updates.ts";

/** Returns the failure that an answer itself reports: as an error or, for JetBrains Air, in its result. */
function extractAnswerFailure({ result, error }: RpcResponse): string | undefined {
  if (error) return JSON.stringify(error);
  const { title } = fieldsOf(airFieldsOf(fieldsOf(result)).sessionFailure);
  return typeof title === "string" ? title : undefined;
}

/** Keeps the reason why each session's turn has failed, from the moment that it fails until its prompt is answered. */
export class FailureReports {
  readonly #reports = new Map<unknown, string>();

  get isEmpty(): boolean {
    return this.#reports.size === 0;
  }

  hasFailed(nativeId: string): boolean {
    return this.#reports.has(nativeId);
  }

  noteUpdate(nativeId: unknown, update: Fields): void {
    const status = codexStatusOf(update);
    if (status === FAILED_STATUS) this.#reports.set(nativeId, this.#reports.get(nativeId) ?? "");
    else if (status === "active") this.#reports.delete(nativeId);
    const report = extractCodexReport(update);
    if (report !== undefined && this.#reports.has(nativeId)) this.#reports.set(nativeId, report);
  }

  /** Returns and forgets the report for the prompt that `answer` ends. The report is empty if the turn did not fail. */
  take(nativeId: string, answer: RpcResponse): string {
    const heard = this.#reports.get(nativeId);
    this.#reports.delete(nativeId);
    return extractAnswerFailure(answer) ?? heard ?? "";
  }
}
