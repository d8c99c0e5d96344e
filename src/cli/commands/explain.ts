import { areAlike, describeCandidate } from "../../language/phrases.ts";
import { inEnglish } from "../../language/translator.ts";
import { noteCandidatesShown } from "../../operations/candidate-numbers.ts";
import { compareCandidates } from "../../operations/candidates.ts";
import { localTime, percent } from "../../shared/wording.ts";
import { type Context, Exit, type ExitCode } from "../context.ts";
import { printDetails } from "../conversation-details.ts";
import { printNextStep } from "../next-step.ts";
import { conversationShown } from "../typed-ids.ts";

export async function explain(context: Context, typedId: string): Promise<ExitCode> {
  const { terminal, places, store } = context;
  const conversation = await conversationShown(context, typedId);
  const { conversationId, candidates, rejected, status } = conversation;
  if (candidates.length > 0) await noteCandidatesShown(store, conversationId, candidates);
  if (context.json) {
    terminal.json(conversation);
    return Exit.done;
  }
  const open = await compareCandidates(places.codexHome, conversation);
  await printDetails(terminal, conversation);
  for (const [index, { id, confidence, startedAt, firstWords, evidence }] of candidates.entries()) {
    const compared = open.find((each) => each.id === id);
    terminal.line();
    terminal.line(
      `${index + 1}.`,
      { text: id, tone: "bold" },
      percent(confidence),
      compared ? { text: "candidate", tone: "yellow" } : { text: "link", tone: "green" },
    );
    const opening = [...(startedAt ? [localTime(startedAt)] : []), ...(firstWords ? [`"${firstWords}"`] : [])];
    if (opening.length > 0) terminal.indented(1, ...opening);
    for (const sentence of evidence) terminal.indented(1, "-", sentence);
    if (compared && open.length > 1)
      terminal.indented(1, "What tells it apart:", describeCandidate(inEnglish, compared));
    if (compared) terminal.indented(1, `If it is this one: codex-bridge confirm ${conversationId} ${id}`);
  }
  if (candidates.length + rejected.length === 0) {
    terminal.line(`No session in ${places.codexHome} holds this conversation's prompts and answers.`);
  }
  if (areAlike(open)) {
    terminal.line();
    terminal.line(inEnglish("candidate.alike"));
  }
  if (status !== "ambiguous") await printNextStep(context, conversation);
  else {
    terminal.line();
    terminal.line("Next:", `codex-bridge confirm ${conversationId} NUMBER, or reject in its place`);
  }
  return Exit.done;
}
