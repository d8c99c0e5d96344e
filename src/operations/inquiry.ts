// Takes conversations through the questions that stand between them and their migration, with one question for each
// cause. The answers only add to each conversation's options, and nothing is stored until it is migrated.
import { isDeepStrictEqual } from "node:util";
import { minBy } from "es-toolkit";
import { type CauseAnswer, listAnswersTo } from "../migration/answers.ts";
import { CAUSE_KINDS, type Cause, type CauseKind } from "../migration/causes.ts";
import type { MigrationPreview } from "../migration/preview.ts";
import type { MigrationOptions } from "../migration/situation.ts";
import type { MigrationRequest } from "./catalog.ts";
import type { Services } from "./services.ts";

/** A conversation with the options that it has so far, and the plan that those options give. */
export type MigrationCase = MigrationRequest & { title: string; preview: MigrationPreview };

/** A case with the cause that it is being asked about, and the possible answers. */
export type AskedCase = MigrationCase & { cause: Cause; answers: CauseAnswer[] };

/** One question, for all the conversations that have the same kind of cause. */
export type InquiryQuestion = { kind: CauseKind; chats: [AskedCase, ...AskedCase[]] };

/** The user's reply to a question: for each chat, the options to add. Undefined means that the chat is not migrated. */
export type InquiryReply = (chat: AskedCase) => MigrationOptions | undefined;

/**
 * A case that was dropped at a question. `isByChoice` means that the reply had no options for it, as opposed to having
 * options that changed nothing.
 */
export type LeftCase = MigrationCase & { cause: Cause; isByChoice: boolean };

type InquiryServices = Pick<Services, "catalog" | "places">;

export const replyAsRecommended: InquiryReply = ({ answers }) =>
  answers.find(({ isRecommended }) => isRecommended)?.options;

function addRequestOptions(
  { conversationId, options }: MigrationRequest,
  addedOptions: MigrationOptions,
): MigrationRequest {
  const sessions = [...(options.sessions ?? []), ...(addedOptions.sessions ?? [])];
  return { conversationId, options: { ...options, ...addedOptions, ...(sessions.length > 0 && { sessions }) } };
}

export class Inquiry {
  readonly left: LeftCase[] = [];
  readonly #services: InquiryServices;
  readonly #openCases: Map<string, MigrationCase>;

  constructor(services: InquiryServices, cases: MigrationCase[]) {
    this.#services = services;
    this.#openCases = new Map(cases.map((each) => [each.conversationId, each]));
  }

  /**
   * Plans each request, and keeps their order. Does not refresh the index, so call it after a status or an inspection.
   */
  static async readCases({ catalog }: InquiryServices, requests: MigrationRequest[]): Promise<MigrationCase[]> {
    const previews = requests.length > 0 ? await catalog.previewMigrations(requests) : [];
    const byId = new Map(previews.map((preview) => [preview.conversationId, preview]));
    return requests.flatMap(({ conversationId, options }) => {
      const preview = byId.get(conversationId);
      return preview ? [{ conversationId, options, title: preview.title, preview }] : [];
    });
  }

  /** The cases that have not been dropped. Once no question is left, any cause that they still have has no answer. */
  get cases(): MigrationCase[] {
    return [...this.#openCases.values()];
  }

  /** Conversations that are `ambiguous` are asked about one at a time, since each has its own candidates. */
  nextQuestion(): InquiryQuestion | undefined {
    const question = this.#nextGroupedQuestion();
    return question?.kind === "ambiguous" ? { ...question, chats: [question.chats[0]] } : question;
  }

  #nextGroupedQuestion(): InquiryQuestion | undefined {
    const asked = this.cases.flatMap((each) => this.#toAskedCase(each) ?? []);
    const first = minBy(asked, ({ cause }) => CAUSE_KINDS.indexOf(cause.kind));
    if (!first) return undefined;
    const { kind } = first.cause;
    const others = asked.filter((each) => each !== first && each.cause.kind === kind);
    return { kind, chats: [first, ...others] };
  }

  /** The plans that a reply would lead to. The inquiry itself does not change. */
  previewReply({ chats }: InquiryQuestion, reply: InquiryReply): Promise<MigrationCase[]> {
    const requests = chats.flatMap((chat) => {
      const addedOptions = reply(chat);
      return addedOptions ? [addRequestOptions(chat, addedOptions)] : [];
    });
    return Inquiry.readCases(this.#services, requests);
  }

  async answer(question: InquiryQuestion, reply: InquiryReply): Promise<void> {
    const answered = new Map((await this.previewReply(question, reply)).map((each) => [each.conversationId, each]));
    for (const { answers: _, ...before } of question.chats) {
      const after = answered.get(before.conversationId);
      if (after && !isDeepStrictEqual(after.options, before.options)) {
        this.#openCases.set(before.conversationId, after);
        continue;
      }
      this.#openCases.delete(before.conversationId);
      this.left.push({ ...before, isByChoice: !after });
    }
  }

  /** Answers every remaining question with the same `reply`. */
  async answerAll(reply: InquiryReply): Promise<void> {
    for (let question = this.#nextGroupedQuestion(); question; question = this.#nextGroupedQuestion()) {
      await this.answer(question, reply);
    }
  }

  #toAskedCase(each: MigrationCase): AskedCase | undefined {
    const { causes } = each.preview;
    // Nothing is asked if no answer could bring the conversation back. A session that is in use does not count as such
    // a case, because quitting its app often frees it.
    if (causes.some(({ kind }) => kind === "app_unusable" || kind === "config_invalid")) return undefined;
    const [cause] = causes;
    const answers = cause ? listAnswersTo(cause, this.#services.places.stateFolder) : [];
    return cause && answers.length > 0 ? { ...each, cause, answers } : undefined;
  }
}
