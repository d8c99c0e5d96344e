// Takes conversations through their open questions, one for each cause. Nothing is stored until they are migrated.
import { isDeepStrictEqual } from "node:util";
import { minBy } from "es-toolkit";
import { type Answer, answersTo } from "../migration/answers.ts";
import { CAUSE_KINDS, type Cause, type CauseKind } from "../migration/causes.ts";
import type { Preview } from "../migration/preview.ts";
import type { MigrationOptions } from "../migration/situation.ts";
import type { Request } from "./catalog.ts";
import type { Services } from "./services.ts";

/** A conversation with the options that it has so far, and the plan that they give. */
export type Case = Request & { title: string; preview: Preview };

export type Asked = Case & { cause: Cause; answers: Answer[] };

/** Those that are `ambiguous` are asked one by one, since each has its own candidates. */
export type Question = { kind: CauseKind; chats: [Asked, ...Asked[]] };

/** The options that one of a question's chats gains. Undefined leaves it as it is. */
export type Reply = (chat: Asked) => MigrationOptions | undefined;

/** `isByChoice`: it was left at a question, and not because the answer did not help. */
export type Left = Case & { cause: Cause; isByChoice: boolean };

type Means = Pick<Services, "catalog" | "places">;

export const RECOMMENDED: Reply = ({ answers }) => answers.find(({ isRecommended }) => isRecommended)?.options;

function withOptions({ conversationId, options }: Request, more: MigrationOptions): Request {
  const sessions = [...(options.sessions ?? []), ...(more.sessions ?? [])];
  return { conversationId, options: { ...options, ...more, ...(sessions.length > 0 && { sessions }) } };
}

export class Inquiry {
  readonly left: Left[] = [];
  readonly #means: Means;
  readonly #open: Map<string, Case>;

  constructor(means: Means, cases: Case[]) {
    this.#means = means;
    this.#open = new Map(cases.map((each) => [each.conversationId, each]));
  }

  /** In the order of `requests`. It updates nothing, and so follows a status or an inspection. */
  static async look({ catalog }: Means, requests: Request[]): Promise<Case[]> {
    const previews = requests.length > 0 ? await catalog.preview(requests) : [];
    const byId = new Map(previews.map((preview) => [preview.conversationId, preview]));
    return requests.flatMap(({ conversationId, options }) => {
      const preview = byId.get(conversationId);
      return preview ? [{ conversationId, options, title: preview.title, preview }] : [];
    });
  }

  /** Those that were not left. Once no question is open, any cause that they still have has no answer. */
  get cases(): Case[] {
    return [...this.#open.values()];
  }

  nextQuestion(): Question | undefined {
    const question = this.#nextCause();
    return question?.kind === "ambiguous" ? { ...question, chats: [question.chats[0]] } : question;
  }

  #nextCause(): Question | undefined {
    const asked = this.cases.flatMap((each) => this.#ask(each) ?? []);
    const first = minBy(asked, ({ cause }) => CAUSE_KINDS.indexOf(cause.kind));
    if (!first) return undefined;
    const { kind } = first.cause;
    const others = asked.filter((each) => each !== first && each.cause.kind === kind);
    return { kind, chats: [first, ...others] };
  }

  /** The plans that a reply would lead to. */
  foresee({ chats }: Question, reply: Reply): Promise<Case[]> {
    const requests = chats.flatMap((chat) => {
      const more = reply(chat);
      return more ? [withOptions(chat, more)] : [];
    });
    return Inquiry.look(this.#means, requests);
  }

  async answer(question: Question, reply: Reply): Promise<void> {
    const answered = new Map((await this.foresee(question, reply)).map((each) => [each.conversationId, each]));
    for (const { answers: _, ...before } of question.chats) {
      const after = answered.get(before.conversationId);
      if (after && !isDeepStrictEqual(after.options, before.options)) {
        this.#open.set(before.conversationId, after);
        continue;
      }
      this.#open.delete(before.conversationId);
      this.left.push({ ...before, isByChoice: !after });
    }
  }

  /** Gives every question the same kind of reply. */
  async answerAll(reply: Reply): Promise<void> {
    for (let question = this.#nextCause(); question; question = this.#nextCause()) {
      await this.answer(question, reply);
    }
  }

  #ask(each: Case): Asked | undefined {
    const { causes } = each.preview;
    // No answer would bring it back. A session that is in use, though, is often freed by quitting its app.
    if (causes.some(({ kind }) => kind === "app_unusable" || kind === "config_invalid")) return undefined;
    const [cause] = causes;
    const answers = cause ? answersTo(cause, this.#means.places.stateFolder) : [];
    return cause && answers.length > 0 ? { ...each, cause, answers } : undefined;
  }
}
