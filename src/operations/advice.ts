// Finds the options with which a conversation would come back, by planning with them, so that a command which the
// bridge prints for the user works as it is.
import type { CauseAnswer } from "../migration/answers.ts";
import type { Cause } from "../migration/causes.ts";
import type { MigrationPreview } from "../migration/preview.ts";
import type { MigrationRequest } from "./catalog.ts";
import { Inquiry, type InquiryReply, type MigrationCase } from "./inquiry.ts";
import type { Services } from "./services.ts";

export type MigrationAdvice = MigrationRequest & {
  title: string;
  /** The first cause that needs a decision of the user's, or else the first that is in the way at all. */
  cause: Cause | undefined;
  /** The best answer to each question. No answer here chooses a candidate. */
  answers: CauseAnswer[];
  /** The plan with those answers. It is still a refusal if some cause has no answer. */
  result: MigrationPreview;
};

function firstRefusingCause({ preview }: MigrationCase): Cause | undefined {
  return preview.causes.find((cause) => cause.kind !== "ambiguous" || !cause.canGoOnWithout);
}

/** Does not refresh the index, so call it after a status or an inspection. */
export async function adviseOnMigrations(
  services: Pick<Services, "catalog" | "places">,
  requests: MigrationRequest[],
): Promise<MigrationAdvice[]> {
  const cases = await Inquiry.readCases(services, requests);
  const answersTaken = new Map<string, CauseAnswer[]>(cases.map(({ conversationId }) => [conversationId, []]));
  const causesToDecide = new Map<string, Cause>();
  const takeBest: InquiryReply = ({ conversationId, cause, answers: [best] }) => {
    if (!best?.isRecommended && !causesToDecide.has(conversationId)) causesToDecide.set(conversationId, cause);
    const needsCandidate = cause.kind === "ambiguous" && !cause.canGoOnWithout;
    if (!best || needsCandidate) return undefined;
    answersTaken.get(conversationId)?.push(best);
    return best.options;
  };
  const inquiry = new Inquiry(services, cases);
  await inquiry.answerAll(takeBest);
  const results = new Map([...inquiry.cases, ...inquiry.left].map((each) => [each.conversationId, each.preview]));
  return cases.map((each) => {
    const { conversationId, options, title, preview } = each;
    const answers = answersTaken.get(conversationId) ?? [];
    const result = results.get(conversationId) ?? preview;
    return {
      conversationId,
      options,
      title,
      cause: causesToDecide.get(conversationId) ?? firstRefusingCause(each),
      answers,
      result,
    };
  });
}
