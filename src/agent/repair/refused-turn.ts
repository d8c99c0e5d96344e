import { findDefectInReport } from "../../migration/repair/rules.ts";
import type { Defect } from "../../protocol/schemas.ts";
import { type ErrorObject, fromErrorObject } from "../../rpc/errors.ts";
import type { RpcResponse } from "../../rpc/message.ts";

type WithheldAnswer = Pick<RpcResponse, "result" | "error">;

/** The result of a prompt whose session's history was refused. The client has not been answered yet. */
export class RefusedTurn {
  readonly defect: Defect;
  readonly report: string;
  readonly #answer: WithheldAnswer;

  private constructor(defect: Defect, report: string, answer: WithheldAnswer) {
    this.defect = defect;
    this.report = report;
    this.#answer = answer;
  }

  /** Returns undefined unless `report` names a defect of the history. */
  static of(report: string, answer: WithheldAnswer): RefusedTurn | undefined {
    const defect = report ? findDefectInReport(report) : undefined;
    return defect && new RefusedTurn(defect, report, answer);
  }

  /** Makes the result of a prompt that was never sent, because Codex would not open its session on this provider. */
  static forOtherProvider(error: ErrorObject): RefusedTurn {
    return new RefusedTurn("other_provider", error.message, { error });
  }

  /**
   * Whether the prompt reached the service. A session of another provider is refused already as it is opened, with an
   * error that names the way out.
   */
  get wasSent(): boolean {
    return this.defect !== "other_provider";
  }

  /** Returns or throws what the client would have got. */
  releaseOriginalAnswer(): unknown {
    const { result, error } = this.#answer;
    if (error) throw fromErrorObject(error);
    return result;
  }
}
