// The part of a card that says what is in the way, which command to run, and what that command will give.
import {
  areCandidatesAlike,
  describeAnswer,
  describeCause,
  describeLossReasons,
  describeTurns,
  labelCandidate,
} from "../../language/phrases.ts";
import type { Say } from "../../language/translator.ts";
import type { Prospect } from "../../migration/prospect.ts";
import type { Fidelity } from "../../protocol/schemas.ts";
import { oneLine } from "../../shared/format-text.ts";
import type { CardContents } from "./card-contents.ts";
import { renderCopyableCommand } from "./copyable-command.ts";
import { type Html, html } from "./html.ts";
import { type CardRecommendation, findAppStillListing } from "./recommend.ts";
import { renderFateTrack } from "./timeline.ts";

function introduceCardCommand(say: Say, { conversation, recommendation }: CardContents): string {
  const { needsNothing, options, result } = recommendation;
  if (needsNothing) return say("report.do.resume", { into: findAppStillListing(conversation) ?? "neither" });
  if (result.removedFrom) return say("report.do.restore");
  return say(conversation.migration ? "report.do.update" : "report.do.bringBack", { into: options.into ?? "neither" });
}

/** Lists the answers that the user gives by running the card's command. */
function renderAnswerList(say: Say, { answers, causes }: CardRecommendation): Html | false {
  if (answers.length === 0) return false;
  const items = answers.map((answer) => html`<li>${oneLine(describeAnswer(say, answer, causes))}</li>`);
  const usesStandIn = answers.some(({ id }) => id === "stand_in");
  return html`<p class="faint">${say("report.answers")}</p><ul class="answers faint">${items}</ul>
${usesStandIn && html`<p class="faint">${say("report.movedFolder")}</p>`}`;
}

function renderExpectedResult(say: Say, { text }: CardContents, fidelity: Fidelity, prospect: Prospect): Html {
  const { turns, losses, whyReadOnly, newModel } = prospect;
  const verdict = fidelity === "partial" ? "partial" : "whole";
  const notes = describeLossReasons(say, losses);
  if (whyReadOnly) notes.push(say("report.result.readOnly", { why: say(`readOnly.${whyReadOnly}`) }));
  if (newModel) notes.push(say("report.result.newModel", { model: oneLine(newModel) }));
  return html`<div class="result ${verdict}">
<p><b>${say(`report.result.${verdict}`)}</b> <span>${say("report.result.turns", { turns: describeTurns(say, turns) })}</span></p>
${text && turns.inContext < turns.total && renderFateTrack(say, text.turns)}
${notes.length > 0 && html`<ul>${notes.map((note) => html`<li>${note}</li>`)}</ul>`}</div>`;
}

function renderCandidateList(say: Say, { conversation: { conversationId }, candidates }: CardContents): Html | false {
  if (candidates.length === 0) return false;
  const items = candidates.map((candidate) => {
    const label = oneLine(labelCandidate(say, candidate));
    const command = `codex-bridge confirm ${conversationId} ${candidate.id}`;
    return html`<li><p>${label}</p>${renderCopyableCommand(say, command)}</li>`;
  });
  return html`<div class="candidates"><p><b>${say("question.which")}</b> ${say("report.candidate.how")} ${say("candidate.warning")}</p>
${areCandidatesAlike(candidates) && html`<p>${say("candidate.alike")}</p>`}<ol>${items}</ol></div>`;
}

export function renderCardAdvice(say: Say, chat: CardContents): Html {
  const { recommendation, candidates } = chat;
  const { causes, command, result } = recommendation;
  const { outcome, prospect } = result;
  const obstacles = causes.map((cause) => html`<p class="cause">${oneLine(describeCause(say, [cause]))}</p>`);
  if ("refusal" in outcome) {
    // The refusal's message has no translation, but it names the file, process or version to deal with.
    const detail = html`<p class="faint" lang="en">${oneLine(outcome.refusal.message)}</p>`;
    return html`${obstacles}${candidates.length > 0 ? renderCandidateList(say, chat) : detail}`;
  }
  return html`${obstacles}<div class="next"><p>${introduceCardCommand(say, chat)}</p>${command && renderCopyableCommand(say, command)}</div>
${renderAnswerList(say, recommendation)}${prospect && renderExpectedResult(say, chat, outcome.migration.fidelity, prospect)}${renderCandidateList(say, chat)}`;
}
