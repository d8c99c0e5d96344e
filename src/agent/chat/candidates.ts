import * as z from "zod";
import type { Conversation } from "../../protocol/schemas.ts";
import { localTime, percent } from "../../shared/wording.ts";
import { type Arrival, whileAsking } from "../lanes/lane.ts";
import { candidateForm } from "../messages.ts";
import { code, plain } from "./markdown.ts";

type Candidate = Conversation["candidates"][number];

const formAnswer = z.object({ action: z.literal("accept"), content: z.object({ session: z.string() }) });

function began({ startedAt }: Candidate): string {
  return startedAt ? localTime(startedAt) : "time unknown";
}

/** `command` is what to type before a candidate's id. */
export function describeCandidates({ title, candidates }: Conversation, command: string): string {
  const rows = candidates.map(
    (candidate) =>
      `- ${code(candidate.id)} · ${began(candidate)} · ${percent(candidate.confidence)} · “${plain(candidate.firstWords)}”\n` +
      `  ${plain(candidate.evidence.join(". "), 2000)}.`,
  );
  const advice = `Send ${code(`${command} NATIVE_ID`)} with the right one. A wrong choice gives the model another conversation's context.`;
  return [`It is ambiguous which native session belongs to “${plain(title)}”:`, rows.join("\n"), advice].join("\n\n");
}

export async function chooseInForm(arrival: Arrival, { candidates }: Conversation): Promise<string | undefined> {
  const { bridge, thread, signal } = arrival;
  if (!bridge.client.offersForms) return undefined;
  const choices = candidates.map((candidate) => ({
    const: candidate.id,
    title: `${began(candidate)} · …${candidate.id.slice(-6)} · ${candidate.firstWords}`,
  }));
  const answer = await whileAsking(arrival, () => bridge.client.ask(candidateForm(thread.id, choices), signal));
  return formAnswer.safeParse(answer).data?.content.session;
}
