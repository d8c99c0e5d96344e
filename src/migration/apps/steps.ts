// The steps that leave each app with one chat on the conversation's session, or with none after an undo.

import type { Into } from "../../protocol/schemas.ts";
import { UNKNOWN_PROCESS } from "../../rollouts/holders/sighting.ts";
import { isOffered } from "../../shared/model-offer.ts";
import type { BuiltInMode } from "../../shared/permissions/modes.ts";
import type { ChatToPut } from "../../sources/app.ts";
import type { ChainLink } from "../chain.ts";
import { type AppChat, type Presence, type Situation, sessionWithId } from "../situation.ts";
import { appNamed } from "./apps.ts";
import { pickedModeIn } from "./picked-mode.ts";
import type { Target } from "./targets.ts";

type InApp = { app: Into; store: string };

type Put = Pick<ChatToPut, "chatId" | "cwd" | "mode" | "dropsModel"> & {
  /** Undefined while the session is still to be made. */
  sessionId: string | undefined;
  /** The chat is new, or this step changes its mode. */
  setsMode: boolean;
};

export type AppStep =
  | (InApp & { kind: "put" } & Put)
  /** `pickedMode` is the mode that the user had picked in a host's chat. It is stored when an undo removes the chat. */
  | (InApp & { kind: "remove"; chatId: string; pickedMode?: BuiltInMode });

/**
 * A chat that an undo leaves in its app: the user has written in it (`used`), nothing else is left of the conversation
 * (`lastCopy`), or it is a copy that another chat runs on or that cannot be archived (`needed`).
 */
export type Kept = { app: Into; chatId: string; reason: "used" | "lastCopy" | "needed" };

/**
 * Whether a known process has the session open, in which case Codex refuses to archive it. A holder that cannot be
 * named does not count, because it may be the bridge itself.
 */
export function isHeld({ holders }: ChainLink): boolean {
  return holders.some((pid) => pid !== UNKNOWN_PROCESS);
}

function canBeArchived(situation: Situation, sessionId: string): boolean {
  const hasChatInUnreadStore = situation.apps.some(({ store, placedId }) => store === null && placedId !== undefined);
  // A chat in a store that cannot be read may run on this very session.
  if (hasChatInUnreadStore) return false;
  const session = sessionWithId(situation, sessionId);
  return session !== undefined && !isHeld(session);
}

function splitByKind(apps: Presence[]): { hosts: Presence[]; list: Presence | undefined } {
  const list = apps.find(({ app }) => appNamed(app).listsSessions);
  return { hosts: apps.filter((presence) => presence !== list), list };
}

function removal({ app, store }: Presence, { id }: AppChat, pickedMode?: BuiltInMode): AppStep[] {
  return store === null ? [] : [{ kind: "remove", app, store, chatId: id, pickedMode }];
}

/** Plans the steps for one host. Of several chats, the first stays, and so does each that the user has written in. */
function hostSteps({ presence, mode }: Target, situation: Situation, sessionId: string | undefined): AppStep[] {
  const { app, store, chats } = presence;
  if (store === null) return [];
  const cwd = situation.workspace.path;
  const put = { kind: "put", app, store, sessionId, cwd, mode } as const;
  if (chats.length === 0) return [{ ...put, chatId: undefined, dropsModel: false, setsMode: true }];
  return chats.flatMap((chat, index): AppStep[] => {
    if (index > 0 && !chat.isUsed) return removal(presence, chat);
    const dropsModel = chat.model !== null && !isOffered(situation.settings, chat.model);
    const isInOrder = chat.sessionId === sessionId && chat.cwd === cwd && chat.mode === mode && chat.looksRight;
    return isInOrder && !dropsModel ? [] : [{ ...put, chatId: chat.id, dropsModel, setsMode: chat.mode !== mode }];
  });
}

/** Finds the copies in Codex's list that the session `sessionId` replaces. */
export function supersededCopies({ apps }: Situation, sessionId: string | undefined): AppChat[] {
  return splitByKind(apps).list?.chats.filter(({ id }) => id !== sessionId) ?? [];
}

/**
 * Plans the steps for all apps. A host other than `into` is written to only if its chat runs on a copy that has to
 * leave Codex's list, and only if it is among the `targets`, which are empty when no app was named. A copy on which an
 * untouched host's chat runs stays in the list.
 */
export function planAppSteps(
  situation: Situation,
  targets: Target[],
  into: Into | null | undefined,
  sessionId: string | undefined,
): AppStep[] {
  const { hosts, list } = splitByKind(situation.apps);
  const superseded = supersededCopies(situation, sessionId);
  const runsOnSupersededCopy = ({ chats, limits }: Presence): boolean =>
    !limits.unsupported && chats.some((chat) => superseded.some(({ id }) => id === chat.sessionId));
  const written = targets.filter(
    ({ app, presence }) => !app.listsSessions && (app.name === into || runsOnSupersededCopy(presence)),
  );
  const untouched = hosts.filter((host) => !written.some(({ presence }) => presence === host));
  const needed = untouched.flatMap(({ chats }) => chats.map((chat) => chat.sessionId));
  const archived = superseded.filter(({ id }) => !needed.includes(id) && canBeArchived(situation, id));
  return [
    ...written.flatMap((target) => hostSteps(target, situation, sessionId)),
    ...archived.flatMap((copy) => (list ? removal(list, copy) : [])),
  ];
}

/** Plans an undo in the apps: the steps that remove chats, and the chats that have to stay. */
export function planWithdrawal(situation: Situation): { steps: AppStep[]; kept: Kept[] } {
  const steps: AppStep[] = [];
  const kept: Kept[] = [];
  const needed: (string | null)[] = [];
  const reasonToKeep = ({ app }: Presence, { id, isUsed, isLastCopy }: AppChat): Kept["reason"] | undefined => {
    if (isUsed) return "used";
    if (isLastCopy) return "lastCopy";
    const isNeeded = appNamed(app).listsSessions && (needed.includes(id) || !canBeArchived(situation, id));
    return isNeeded ? "needed" : undefined;
  };
  for (const presence of situation.apps) {
    const pickedMode = appNamed(presence.app).listsSessions ? undefined : pickedModeIn(presence, situation);
    for (const chat of presence.chats) {
      const reason = reasonToKeep(presence, chat);
      if (!reason) {
        steps.push(...removal(presence, chat, pickedMode));
        continue;
      }
      kept.push({ app: presence.app, chatId: chat.id, reason });
      needed.push(chat.sessionId);
    }
  }
  return { steps, kept };
}
