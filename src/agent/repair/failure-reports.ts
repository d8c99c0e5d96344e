// codex-acp reports a failed turn as text that belongs to no message, and then ends it as a success.
import { type Fields, fieldsOf, type Response } from "../../rpc/message.ts";
import { FAILED_STATUS, reportIn, threadStatusIn } from "../lanes/native-updates.ts";
import { airFieldsOf } from "../list/air.ts";

/** Returns the failure that an answer itself reports: as an error or, for JetBrains Air, in its result. */
function reportInAnswer({ result, error }: Response): string | undefined {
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
    const status = threadStatusIn(update);
    if (status === FAILED_STATUS) this.#reports.set(nativeId, this.#reports.get(nativeId) ?? "");
    else if (status === "active") this.#reports.delete(nativeId);
    const report = reportIn(update);
    if (report !== undefined && this.#reports.has(nativeId)) this.#reports.set(nativeId, report);
  }

  /** Returns and forgets the report for the prompt that `answer` ends. The report is empty if the turn did not fail. */
  take(nativeId: string, answer: Response): string {
    const heard = this.#reports.get(nativeId);
    this.#reports.delete(nativeId);
    return reportInAnswer(answer) ?? heard ?? "";
  }
}
