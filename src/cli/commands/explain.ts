import { localTime, percent } from "../../shared/wording.ts";
import { type Context, Exit, type ExitCode } from "../context.ts";
import { printDetails, printNextStep } from "../conversation-details.ts";
import { conversationNamed } from "../typed-ids.ts";

export async function explain(context: Context, id: string): Promise<ExitCode> {
  const { terminal } = context;
  const conversation = await conversationNamed(context, id);
  if (context.json) {
    terminal.json(conversation);
    return Exit.done;
  }
  await printDetails(terminal, conversation);
  for (const [index, candidate] of conversation.candidates.entries()) {
    const { id: nativeId, confidence, startedAt, firstWords, evidence } = candidate;
    const isLink = conversation.sessions.some((session) => session.id === nativeId);
    terminal.line();
    terminal.line(
      `${index + 1}.`,
      { text: nativeId, tone: "bold" },
      percent(confidence),
      isLink ? { text: "link", tone: "green" } : { text: "candidate", tone: "yellow" },
    );
    terminal.indented(1, startedAt ? localTime(startedAt) : "Time unknown", `"${firstWords}"`);
    for (const sentence of evidence) terminal.indented(1, "-", sentence);
  }
  if (conversation.candidates.length + conversation.rejected.length === 0) {
    terminal.line(`No rollout in ${context.places.codexHome} holds this conversation's prompts and answers.`);
  }
  if (conversation.status !== "ambiguous") printNextStep(terminal, conversation);
  else {
    terminal.line();
    terminal.line("Next:", `codex-bridge confirm ${conversation.conversationId} NUMBER, or reject in its place`);
  }
  return Exit.done;
}
