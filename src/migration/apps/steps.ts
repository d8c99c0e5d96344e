// The steps that leave each app with one chat on the conversation's session, or with none after an undo.

import type { Into } from "../../protocol/schemas.ts";
import { UNKNOWN_PROCESS } from "../../rollouts/holders/holder-scan.ts";
import { isModelOffered } from "../../shared/model-offer.ts";
import type { BuiltInMode } from "../../shared/permissions/modes.ts";
import type { ChatToPut } from "../../sources/app.ts";
import type { ChainLink } from "../chain.ts";
import { type AppChat, type AppPresence, type Situation, sessionWithId } from "../situation.ts";
import { appNamed } from "./apps.ts";
import { findPickedMode } from "./picked-mode.ts";
import type { AppTarget } from "./targets.ts";

type AppStepLocation = { app: Into; store: string };

type PutStepDetails = Pick<ChatToPut, "chatId" | "cwd" | "mode" | "dropsModel"> & {
  /** Undefined while the session is still to be made. */
  sessionId: string | undefined;
  /** The chat is new, or this step changes its mode. */
  setsMode: boolean;
};

export type AppStep =
  | (AppStepLocation & { kind: "put" } & PutStepDetails)
  /** `pickedMode` is the mode that the user had picked in a host's chat. It is stored when an undo removes the chat. */
  | (AppStepLocation & { kind: "remove"; chatId: string; pickedMode?: BuiltInMode });

/**
 * A chat that an undo leaves in its app: the user has written in it (`used`), nothing else is left of the conversation
 * (`lastCopy`), or it is a copy that another chat runs on or that cannot be archived (`needed`).
 */
export type KeptChat = { app: Into; chatId: string; reason: "used" | "lastCopy" | "needed" };

/**
 * Whether a known process has the session open, in which case Codex refuses to archive it. A holder that cannot be
 * named does not count, because it may be the bridge itself.
 */
export function isOpenInKnownProcess({ holders }: ChainLink): boolean {
  return holders.some((pid) => pid !== UNKNOWN_PROCESS);
}

function canBeArchived(situation: Situation, sessionId: string): boolean {
  const hasChatInUnreadStore = situation.apps.some(({ store, placedId }) => store === null && placedId !== undefined);
  // A chat in a store that cannot be read may run on this very session.
  if (hasChatInUnreadStore) return false;
  const session = sessionWithId(situation, sessionId);
  return session !== undefined && !isOpenInKnownProcess(session);
}

function splitHostsFromList(apps: AppPresence[]): { hosts: AppPresence[]; list: AppPresence | undefined } {
  const list = apps.find(({ app }) => appNamed(app).listsSessions);
  return { hosts: apps.filter((presence) => presence !== list), list };
}

function planChatRemoval({ app, store }: AppPresence, { id }: AppChat, pickedMode?: BuiltInMode): AppStep[] {
  return store === null ? [] : [{ kind: "remove", app, store, chatId: id, pickedMode }];
}

/** Plans the steps for one host. Of several chats, the first stays, and so does each that the user has written in. */
function planHostSteps({ presence, mode }: AppTarget, situation: Situation, sessionId: string | undefined): AppStep[] {
  const { app, store, chats } = presence;
  if (store === null) return [];
  const cwd = situation.workspace.path;
  const put = { kind: "put", app, store, sessionId, cwd, mode } as const;
  if (chats.length === 0) return [{ ...put, chatId: undefined, dropsModel: false, setsMode: true }];
  return chats.flatMap((chat, index): AppStep[] => {
    if (index > 0 && !chat.isUsed) return planChatRemoval(presence, chat);
    const dropsModel = chat.model !== null && !isModelOffered(situation.settings, chat.model);
    const isInOrder = chat.sessionId === sessionId && chat.cwd === cwd && chat.mode === mode && chat.looksRight;
    return isInOrder && !dropsModel ? [] : [{ ...put, chatId: chat.id, dropsModel, setsMode: chat.mode !== mode }];
  });
}

/** Finds the copies in Codex's list that the session `sessionId` replaces. */
export function findSupersededCopies({ apps }: Situation, sessionId: string | undefined): AppChat[] {
  return splitHostsFromList(apps).list?.chats.filter(({ id }) => id !== sessionId) ?? [];
}

/**
 * Plans the steps for all apps. A host other than `into` is written to only if its chat runs on a copy that has to
 * leave Codex's list, and only if it is among the `targets`, which are empty when no app was named. A copy on which an
 * untouched host's chat runs stays in the list.
 */
export function planAppSteps(
  situation: Situation,
  targets: AppTarget[],
  into: Into | null | undefined,
  sessionId: string | undefined,
): AppStep[] {
  const { hosts, list } = splitHostsFromList(situation.apps);
  const superseded = findSupersededCopies(situation, sessionId);
  const runsOnSupersededCopy = ({ chats, limits }: AppPresence): boolean =>
    !limits.unsupported && chats.some((chat) => superseded.some(({ id }) => id === chat.sessionId));
  const written = targets.filter(
    ({ app, presence }) => !app.listsSessions && (app.name === into || runsOnSupersededCopy(presence)),
  );
  const untouched = hosts.filter((host) => !written.some(({ presence }) => presence === host));
  const needed = untouched.flatMap(({ chats }) => chats.map((chat) => chat.sessionId));
  const archived = superseded.filter(({ id }) => !needed.includes(id) && canBeArchived(situation, id));
  return [
    ...written.flatMap((target) => planHostSteps(target, situation, sessionId)),
    ...archived.flatMap((copy) => (list ? planChatRemoval(list, copy) : [])),
  ];
}

/** Plans an undo in the apps: the steps that remove chats, and the chats that have to stay. */
export function planWithdrawal(situation: Situation): { steps: AppStep[]; kept: KeptChat[] } {
  const steps: AppStep[] = [];
  const kept: KeptChat[] = [];
  const needed: (string | null)[] = [];
  const reasonToKeep = ({ app }: AppPresence, { id, isUsed, isLastCopy }: AppChat): KeptChat["reason"] | undefined => {
    if (isUsed) return "used";
    if (isLastCopy) return "lastCopy";
    const isNeeded = appNamed(app).listsSessions && (needed.includes(id) || !canBeArchived(situation, id));
    return isNeeded ? "needed" : undefined;
  };
  for (const presence of situation.apps) {
    const pickedMode = appNamed(presence.app).listsSessions ? undefined : findPickedMode(presence, situation);
    for (const chat of presence.chats) {
      const reason = reasonToKeep(presence, chat);
      if (!reason) {
        steps.push(...planChatRemoval(presence, chat, pickedMode));
        continue;
      }
      kept.push({ app: presence.app, chatId: chat.id, reason });
      needed.push(chat.sessionId);
    }
  }
  return { steps, kept };
}
