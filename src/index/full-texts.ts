// The resolver compares short imprints of texts. For the turns whose imprints are not equal, this reads the full texts
// of both the conversation and its sessions.
import { zip } from "es-toolkit";
import { findTurnsNeedingFullText } from "../resolver/full-text-turns.ts";
import { type PreparedSubject, prepareSubject } from "../resolver/subject.ts";
import { summaryOfReading } from "../rollouts/reading.ts";
import { readTurns } from "../rollouts/transcript.ts";
import { promptReadings } from "../rollouts/turn-boundaries.ts";
import { answerTextsOf } from "../shared/conversation.ts";
import { imprint } from "../shared/imprint.ts";
import type { NativeSession, NativeTurn } from "../shared/native-session.ts";
import { toFullTurnTexts } from "../sources/outline.ts";
import { readStoredText } from "./families.ts";
import { readRolloutCached } from "./readings.ts";
import type { IndexServices } from "./services.ts";

type WithFullTexts = { subject: PreparedSubject; sessions: NativeSession[] };

/** The reader caches the turns that it has read, because many conversations find the same look-alike sessions. */
export class FullTextReader {
  readonly #services: IndexServices;
  readonly #worded = new WeakMap<NativeTurn, NativeTurn>();

  constructor(services: IndexServices) {
    this.#services = services;
  }

  async addFullTexts(subject: PreparedSubject, sessions: NativeSession[]): Promise<WithFullTexts> {
    const worded: NativeSession[] = [];
    for (const session of sessions)
      worded.push(await this.#addToSession(session, findTurnsNeedingFullText(subject, session)));
    const areAllSettled = worded.every((session, index) => session === sessions[index]);
    return { subject: areAllSettled ? subject : await this.#addToSubject(subject), sessions: worded };
  }

  async #addToSubject(subject: PreparedSubject): Promise<PreparedSubject> {
    const { db, store } = this.#services;
    const turns = (await store.read((sql) => readStoredText(db, sql, subject.conversationId)))?.turns;
    if (turns?.length !== subject.turns.length) return subject;
    return prepareSubject({
      ...subject,
      turns: zip(subject.turns, turns).map(([turn, host]) => ({ ...turn, wording: toFullTurnTexts(host) })),
    });
  }

  async #addToSession(session: NativeSession, indexes: number[]): Promise<NativeSession> {
    if (indexes.length === 0) return session;
    const unread = indexes.filter((index) => !this.#worded.has(session.turns[index] as NativeTurn));
    // If the file has just been deleted, its turns keep only their imprints, and so match only what is exactly equal.
    if (unread.length > 0) await this.#read(session, unread).catch(() => {});
    const wanted = new Set(indexes);
    return {
      ...session,
      turns: session.turns.map((turn, index) => (wanted.has(index) ? (this.#worded.get(turn) ?? turn) : turn)),
    };
  }

  async #read(session: NativeSession, indexes: number[]): Promise<void> {
    const rollout = await readRolloutCached(this.#services, session.id);
    if (!rollout) return;
    const { turns, header, offset } = summaryOfReading(rollout.reading);
    const ranges = indexes.map((index) => ({
      from: turns[index]?.start ?? offset,
      until: turns[index + 1]?.start ?? offset,
    }));
    const waiting = indexes.map((index) => session.turns[index] as NativeTurn);
    const transcripts = readTurns(rollout.reading.parts, header.format === "bare", ranges, { isThorough: false });
    for await (const { prompt, items } of transcripts) {
      const turn = waiting.shift();
      if (!turn) return;
      const prompts = promptReadings(prompt);
      const isItsPrompt = prompts.some((reading) => turn.prompts.includes(imprint(reading)));
      const replies = answerTextsOf(items).filter((text) => text.trim() !== "");
      const hasItsReplies = replies.length > 0 || turn.replies.length === 0;
      this.#worded.set(turn, isItsPrompt && hasItsReplies ? { ...turn, wording: { prompts, replies } } : turn);
    }
  }
}
