// Draws the panel as Martty's nodes. The rail, at the right, cannot scroll and is as narrow as 30 columns. The dock is
// one line at the input.
import { STATUS_WORDS } from "../../conversations/status-words.ts";
import { describeFidelity, lossesOf } from "../../migration/describe-migration.ts";
import type { NearbyConversations } from "../../operations/catalog.ts";
import type { Conversation } from "../../protocol/schemas.ts";
import { clip, formatCount, oneLine } from "../../shared/format-text.ts";
import type { PanelNode } from "./cordis.ts";
import { MIGRATE_COMMAND } from "./plug-in.ts";

export const LISTED_CHATS = 5;
const TITLE_CHARS = 40;
const LOSS_CHARS = 80;
const MESSAGE_CHARS = 240;

/** How the last migration that was asked for in the panel went. */
export type PanelMigrationStatus = { state: "running" | "ok" | "err"; text: string };

type PanelScene = NearbyConversations & {
  /** Whether the open thread is the preserved original, which a migration leaves behind. */
  isOriginal: boolean;
  migrationStatus: PanelMigrationStatus | undefined;
};

export type PanelDrawing = { rail: PanelNode[]; dock: PanelNode[] };

export function clipPanelTitle({ title }: Pick<Conversation, "title">): string {
  return clip(oneLine(title), TITLE_CHARS);
}

function clipPanelMessage(text: string): string {
  return clip(oneLine(text), MESSAGE_CHARS);
}

/** Sums up a chat's status. An expected loss is named, so that the user sees it before the click that accepts it. */
function summarisePanelChat({ status, turns, migration, expectedFidelity }: Conversation): string {
  const { label } = STATUS_WORDS[status];
  if (migration) return `${label}: ${describeFidelity(migration)}`;
  return `${label}, ${formatCount(turns.total, "turn")}${expectedFidelity === "partial" ? ", would be partial" : ""}`;
}

function drawChatCard(id: string, conversation: Conversation, ...moreLines: string[]): PanelNode {
  const { migration, blockers } = conversation;
  const isWhole = migration !== null && migration.fidelity !== "partial" && blockers.length === 0;
  const body = [summarisePanelChat(conversation), ...moreLines].join("\n");
  return { id, kind: "generic", title: clipPanelTitle(conversation), body, ...(isWhole && { status: "ok" }) };
}

function drawCaption(id: string, text: string): PanelNode {
  return { id, kind: "text", text, tone: "caption" };
}

function advisePanelUser({ status }: Conversation, isOriginal: boolean): string[] {
  if (status === "ambiguous") return ["Send /migrate to choose its session."];
  if (status === "missing") return ["Send /recap to give the model its text."];
  return status === "migrated" && isOriginal ? ["This is the original. /resume has the migrated one."] : [];
}

function drawOpenSection(open: Conversation, isOriginal: boolean): PanelNode[] {
  const warnings = [...open.blockers, ...lossesOf(open)].map(({ message }) => message);
  return [
    drawCaption("open-heading", "This conversation"),
    drawChatCard("open", open, ...advisePanelUser(open, isOriginal)),
    ...warnings.map(
      (text, index): PanelNode => ({
        id: `warning-${index}`,
        kind: "notice",
        level: "warn",
        text: clipPanelMessage(text),
      }),
    ),
  ];
}

/** Describes only the first loss, because the list has room for one. The open chat's section shows them all. */
function describeFirstLoss({ expectedLosses }: Conversation): string[] {
  return expectedLosses.slice(0, 1).map(({ message }) => clip(oneLine(message), LOSS_CHARS));
}

function drawWorkspaceSection({ others, unlisted }: NearbyConversations): PanelNode[] {
  if (others.length === 0) return [];
  return [
    drawCaption("others-heading", "Old chats in this workspace"),
    ...others.map((each) =>
      drawChatCard(`chat-${each.conversationId}`, each, ...describeFirstLoss(each), each.conversationId),
    ),
    drawCaption("how", `${unlisted > 0 ? `/legacy lists ${unlisted} more. ` : ""}/resume opens one.`),
  ];
}

/**
 * Finds the chat that the dock offers to migrate. If an old conversation is open, only that one can be offered, so that
 * a click never concerns another. Otherwise it is the first that is ready.
 */
export function findOfferedChat({ open, others }: NearbyConversations): Conversation | undefined {
  return (open ? [open] : others).find(({ status }) => status === "ready_for_migration");
}

function drawDockLine(scene: PanelScene): PanelNode[] {
  const { migrationStatus } = scene;
  const offered = findOfferedChat(scene);
  const line = { id: "dock", kind: "generic", body: "" } as const;
  if (migrationStatus)
    return [{ ...line, title: clipPanelMessage(migrationStatus.text), status: migrationStatus.state }];
  if (!offered) return [];
  const warning = offered.expectedFidelity === "partial" ? " (partial)" : "";
  const action = { kind: "command", name: MIGRATE_COMMAND, args: offered.conversationId } as const;
  return [{ ...line, title: `Click to migrate${warning}: ${clipPanelTitle(offered)}`, action }];
}

export function drawPanel(scene: PanelScene): PanelDrawing {
  const { open, isOriginal, migrationStatus } = scene;
  const failure: PanelNode[] =
    migrationStatus?.state === "err"
      ? [{ id: "failure", kind: "notice", level: "error", text: clipPanelMessage(migrationStatus.text) }]
      : [];
  const rail = [...failure, ...(open ? drawOpenSection(open, isOriginal) : []), ...drawWorkspaceSection(scene)];
  return { rail, dock: drawDockLine(scene) };
}
