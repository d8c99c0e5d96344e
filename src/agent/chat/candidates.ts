import * as z from "zod";
import { isCandidateNumber } from "../../conversations/find-by-id.ts";
import { areAlike, describeCandidate } from "../../language/phrases.ts";
import { inEnglish } from "../../language/translator.ts";
import { noteCandidatesShown, readCandidatesShown, withoutNumber } from "../../operations/candidate-numbers.ts";
import { type ComparedCandidate, compareCandidates } from "../../operations/candidates.ts";
import type { Conversation } from "../../protocol/schemas.ts";
import { code, plain } from "../../shared/markdown.ts";
import { percent } from "../../shared/wording.ts";
import { type Arrival, whileAsking } from "../lanes/lane.ts";
import { candidateForm, type FormChoice } from "../messages.ts";

const LONGEST_ROW_CHARS = 2000;

const verdict = z.enum(["confirm", "reject"]);
const choice = z.object({ session: z.string(), verdict: verdict.nullish() });
const formAnswer = z.object({ action: z.literal("accept"), content: choice });

export type Choice = z.infer<typeof choice>;

/** Numbers the open candidates, and stores the numbers as those that this thread was shown. */
export async function numberCandidates(
  { services, thread }: Arrival,
  conversation: Conversation,
  chosen?: string[],
): Promise<ComparedCandidate[]> {
  const compared = await compareCandidates(services.places.codexHome, conversation, chosen);
  await noteCandidatesShown(services.store, conversation.conversationId, compared, thread.storedId);
  return compared;
}

/** Resolves a typed id or number to a candidate's id. Returns undefined for a number if no list has been shown. */
export async function candidateMeant(
  { services, thread }: Arrival,
  { conversationId }: Conversation,
  typed: string,
): Promise<string | undefined> {
  if (!isCandidateNumber(typed)) return typed;
  const shown = await readCandidatesShown(services.store, conversationId, thread.storedId);
  return shown && withoutNumber(conversationId, shown, typed);
}

export function listCandidates(
  { title, candidates }: Conversation,
  compared: ComparedCandidate[],
  withEvidence: boolean,
): string {
  const rows = compared.map((each) => {
    const { confidence = 0, firstWords = "", evidence = [] } = candidates.find(({ id }) => id === each.id) ?? {};
    const traits = plain(describeCandidate(inEnglish, each), LONGEST_ROW_CHARS);
    const row = `${each.number}. ${code(each.id)} · ${percent(confidence)} · “${plain(firstWords)}” · ${traits}`;
    return withEvidence ? `${row}\n    - ${plain(evidence.join(". "), LONGEST_ROW_CHARS)}.` : row;
  });
  const caution = inEnglish(areAlike(compared) ? "candidate.alike" : "candidate.warning");
  return [`It is ambiguous which of Codex's sessions belongs to “${plain(title)}”:`, rows.join("\n"), caution].join(
    "\n\n",
  );
}

/** `command` is what to type before a candidate's number. */
export function describeCandidates(conversation: Conversation, compared: ComparedCandidate[], command: string): string {
  const without =
    conversation.sessions.length > 0 ? ` ${code(`${command} --accept-loss`)} goes on without those turns.` : "";
  const advice = `Send ${code(`${command} NUMBER`)} with the right one, or ${code(`${command} reject NUMBER`)} to rule one out. ${code(`${command} --recap`)} goes on from their text alone.${without}`;
  return `${listCandidates(conversation, compared, true)}\n\n${advice}`;
}

export async function chooseInForm(
  admitted: Arrival,
  choices: FormChoice[],
  mayReject: boolean,
): Promise<Choice | undefined> {
  const { services, thread, signal } = admitted;
  const form = candidateForm(thread.id, "Which of Codex's sessions holds this chat's memory?", choices, mayReject);
  const answer = await whileAsking(admitted, () => services.client.ask(form, signal));
  return formAnswer.safeParse(answer).data?.content;
}
