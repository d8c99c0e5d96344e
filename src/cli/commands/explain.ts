// `explain`: prints the evidence for each session that holds, or may hold, a conversation's turns.
import { areCandidatesAlike, describeCandidate } from "../../language/phrases.ts";
import { inEnglish } from "../../language/translator.ts";
import { noteCandidatesShown } from "../../operations/candidate-numbers.ts";
import { type ComparedCandidate, compareCandidates } from "../../operations/compare-candidates.ts";
import type { Conversation } from "../../protocol/schemas.ts";
import { formatLocalTime, formatPercent } from "../../shared/format-text.ts";
import { type CommandContext, Exit, type ExitCode } from "../command-context.ts";
import { printConversationDetails } from "../conversation-details.ts";
import { printNextCommand } from "../next-step.ts";
import type { Cell, Terminal } from "../terminal.ts";
import { findTypedForDisplay } from "../typed-ids.ts";

/** `undecided` are the candidates that the user still has to choose from. The others are shown as links. */
function printCandidateEvidence(
  terminal: Terminal,
  { conversationId, candidates }: Conversation,
  undecided: ComparedCandidate[],
): void {
  for (const [index, { id, confidence, startedAt, firstWords, evidence }] of candidates.entries()) {
    const compared = undecided.find((each) => each.id === id);
    const role: Cell = compared ? { text: "candidate", tone: "yellow" } : { text: "link", tone: "green" };
    terminal.line();
    terminal.line(`${index + 1}.`, { text: id, tone: "bold" }, formatPercent(confidence), role);
    const beginning: string[] = [];
    if (startedAt) beginning.push(formatLocalTime(startedAt));
    if (firstWords) beginning.push(`"${firstWords}"`);
    if (beginning.length > 0) terminal.indented(1, ...beginning);
    for (const sentence of evidence) terminal.indented(1, "-", sentence);
    if (!compared) continue;
    if (undecided.length > 1) terminal.indented(1, "What tells it apart:", describeCandidate(inEnglish, compared));
    terminal.indented(1, `If it is this one: codex-bridge confirm ${conversationId} ${id}`);
  }
}

export async function runExplainSubcommand(context: CommandContext, typedId: string): Promise<ExitCode> {
  const { terminal, places, store } = context;
  const conversation = await findTypedForDisplay(context, typedId);
  const { conversationId, candidates, rejected, status } = conversation;
  if (candidates.length > 0) await noteCandidatesShown(store, conversationId, candidates);
  if (context.json) {
    terminal.json(conversation);
    return Exit.done;
  }
  const undecided = await compareCandidates(places.codexHome, conversation);
  await printConversationDetails(terminal, conversation);
  printCandidateEvidence(terminal, conversation, undecided);
  if (candidates.length + rejected.length === 0) {
    terminal.line(`No session in ${places.codexHome} holds this conversation's prompts and answers.`);
  }
  if (areCandidatesAlike(undecided)) {
    terminal.line();
    terminal.line(inEnglish("candidate.alike"));
  }
  if (status === "ambiguous") {
    terminal.line();
    terminal.line("Next:", `codex-bridge confirm ${conversationId} NUMBER, or reject in its place`);
  } else {
    await printNextCommand(context, conversation);
  }
  return Exit.done;
}
