import * as z from "zod";
import { isCandidateNumber } from "../../conversations/find-by-id.ts";
import { areCandidatesAlike, describeCandidate } from "../../language/phrases.ts";
import { inEnglish } from "../../language/translator.ts";
import {
  noteCandidatesShown,
  readCandidatesShown,
  resolveCandidateNumber,
} from "../../operations/candidate-numbers.ts";
import { type ComparedCandidate, compareCandidates } from "../../operations/compare-candidates.ts";
import type { Conversation } from "../../protocol/schemas.ts";
import { formatPercent } from "../../shared/format-text.ts";
import { escapeMarkdown, inlineCode } from "../../shared/markdown.ts";
import { type AdmittedCall, releaseQueueWhileAsking } from "../lanes/lane.ts";
import { candidateForm, type FormChoice } from "../messages.ts";

const LONGEST_ROW_CHARS = 2000;

const formVerdictSchema = z.enum(["confirm", "reject"]);
const formChoiceSchema = z.object({ session: z.string(), verdict: formVerdictSchema.nullish() });
const formAnswer = z.object({ action: z.literal("accept"), content: formChoiceSchema });

export type CandidateFormChoice = z.infer<typeof formChoiceSchema>;

/** Numbers the open candidates, and stores the numbers as those that this thread was shown. */
export async function numberCandidates(
  { services, thread }: AdmittedCall,
  conversation: Conversation,
  chosen?: string[],
): Promise<ComparedCandidate[]> {
  const compared = await compareCandidates(services.places.codexHome, conversation, chosen);
  await noteCandidatesShown(services.store, conversation.conversationId, compared, thread.storedId);
  return compared;
}

/** Resolves a typed id or number to a candidate's id. Returns undefined for a number if no list has been shown. */
export async function resolveTypedCandidate(
  { services, thread }: AdmittedCall,
  { conversationId }: Conversation,
  typed: string,
): Promise<string | undefined> {
  if (!isCandidateNumber(typed)) return typed;
  const shown = await readCandidatesShown(services.store, conversationId, thread.storedId);
  return shown && resolveCandidateNumber(conversationId, shown, typed);
}

export function formatCandidateList(
  { title, candidates }: Conversation,
  compared: ComparedCandidate[],
  withEvidence: boolean,
): string {
  const rows = compared.map((each) => {
    const { confidence = 0, firstWords = "", evidence = [] } = candidates.find(({ id }) => id === each.id) ?? {};
    const traits = escapeMarkdown(describeCandidate(inEnglish, each), LONGEST_ROW_CHARS);
    const row = `${each.number}. ${inlineCode(each.id)} · ${formatPercent(confidence)} · “${escapeMarkdown(firstWords)}” · ${traits}`;
    return withEvidence ? `${row}\n    - ${escapeMarkdown(evidence.join(". "), LONGEST_ROW_CHARS)}.` : row;
  });
  const caution = inEnglish(areCandidatesAlike(compared) ? "candidate.alike" : "candidate.warning");
  return [
    `It is ambiguous which of Codex's sessions belongs to “${escapeMarkdown(title)}”:`,
    rows.join("\n"),
    caution,
  ].join("\n\n");
}

/** `command` is what to type before a candidate's number. */
export function formatCandidatesWithAdvice(
  conversation: Conversation,
  compared: ComparedCandidate[],
  command: string,
): string {
  const without =
    conversation.sessions.length > 0 ? ` ${inlineCode(`${command} --accept-loss`)} goes on without those turns.` : "";
  const advice = `Send ${inlineCode(`${command} NUMBER`)} with the right one, or ${inlineCode(`${command} reject NUMBER`)} to rule one out. ${inlineCode(`${command} --recap`)} goes on from their text alone.${without}`;
  return `${formatCandidateList(conversation, compared, true)}\n\n${advice}`;
}

export async function chooseInForm(
  admitted: AdmittedCall,
  choices: FormChoice[],
  mayReject: boolean,
): Promise<CandidateFormChoice | undefined> {
  const { services, thread, signal } = admitted;
  const form = candidateForm(thread.id, "Which of Codex's sessions holds this chat's memory?", choices, mayReject);
  const answer = await releaseQueueWhileAsking(admitted, () => services.client.ask(form, signal));
  return formAnswer.safeParse(answer).data?.content;
}
