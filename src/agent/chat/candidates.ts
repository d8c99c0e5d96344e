import * as z from "zod";
import type { Conversation } from "../../protocol/schemas.ts";
import { code, plain } from "../../shared/markdown.ts";
import { localTime, percent } from "../../shared/wording.ts";
import { type Arrival, whileAsking } from "../lanes/lane.ts";
import { candidateForm } from "../messages.ts";

type Candidate = Conversation["candidates"][number];

const verdict = z.enum(["confirm", "reject"]);
const choice = z.object({ session: z.string(), verdict: verdict.nullish() });
const formAnswer = z.object({ action: z.literal("accept"), content: choice });

export type Choice = z.infer<typeof choice>;

function began({ startedAt }: Candidate): string {
  return startedAt ? localTime(startedAt) : "time unknown";
}

/** `command` is what to type before a candidate's number. */
export function describeCandidates({ title, candidates }: Conversation, command: string): string {
  const rows = candidates.map(
    (candidate, index) =>
      `${index + 1}. ${code(candidate.id)} · ${began(candidate)} · ${percent(candidate.confidence)} · “${plain(candidate.firstWords)}”\n` +
      `    ${plain(candidate.evidence.join(". "), 2000)}.`,
  );
  const advice =
    `Send ${code(`${command} NUMBER`)} with the right one, or ${code(`${command} reject NUMBER`)} to rule one out. ` +
    "A wrong choice gives the model another conversation's context.";
  return [`It is ambiguous which native session belongs to “${plain(title)}”:`, rows.join("\n"), advice].join("\n\n");
}

export async function chooseInForm(arrival: Arrival, { candidates }: Conversation): Promise<Choice | undefined> {
  const { bridge, thread, signal } = arrival;
  if (!bridge.client.offersForms) return undefined;
  const choices = candidates.map((candidate, index) => ({
    const: candidate.id,
    title: `${index + 1}. ${began(candidate)} · …${candidate.id.slice(-6)} · ${candidate.firstWords}`,
  }));
  const answer = await whileAsking(arrival, () => bridge.client.ask(candidateForm(thread.id, choices), signal));
  return formAnswer.safeParse(answer).data?.content;
}
