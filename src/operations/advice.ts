// The options with which a conversation would come back, found by planning, so that a printed command works as it is.
import type { Answer } from "../migration/answers.ts";
import type { Cause } from "../migration/causes.ts";
import type { Preview } from "../migration/preview.ts";
import type { Request } from "./catalog.ts";
import { type Case, Inquiry, type Reply } from "./inquiry.ts";
import type { Services } from "./services.ts";

export type Advice = Request & {
  title: string;
  /** The first cause that takes a decision of the user's, or else the first that is in the way at all. */
  cause: Cause | undefined;
  /** The best answer to each question. None chooses a candidate. */
  answers: Answer[];
  /** The plan with those answers. It is still refused if a cause has none. */
  result: Preview;
};

function firstRefusingCause({ preview }: Case): Cause | undefined {
  return preview.causes.find((cause) => cause.kind !== "ambiguous" || !cause.canGoOnWithout);
}

/** It updates nothing, and so follows a status or an inspection. */
export async function advise(services: Pick<Services, "catalog" | "places">, requests: Request[]): Promise<Advice[]> {
  const cases = await Inquiry.look(services, requests);
  const taken = new Map<string, Answer[]>(cases.map(({ conversationId }) => [conversationId, []]));
  const toDecide = new Map<string, Cause>();
  const takeBest: Reply = ({ conversationId, cause, answers: [best] }) => {
    if (!best?.isRecommended && !toDecide.has(conversationId)) toDecide.set(conversationId, cause);
    if (!best || (cause.kind === "ambiguous" && !cause.canGoOnWithout)) return undefined;
    taken.get(conversationId)?.push(best);
    return best.options;
  };
  const inquiry = new Inquiry(services, cases);
  await inquiry.answerAll(takeBest);
  const results = new Map([...inquiry.cases, ...inquiry.left].map((each) => [each.conversationId, each.preview]));
  return cases.map((each) => {
    const { conversationId, options, title, preview } = each;
    const [answers = [], result = preview] = [taken.get(conversationId), results.get(conversationId)];
    return {
      conversationId,
      options,
      title,
      cause: toDecide.get(conversationId) ?? firstRefusingCause(each),
      answers,
      result,
    };
  });
}
