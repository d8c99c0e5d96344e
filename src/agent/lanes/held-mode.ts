// A mode that allows more is "held": it applies to its own thread at once, and is stored only once a turn has run with
// it. Until then, other threads and apps do not get it.
import { isDeepStrictEqual } from "node:util";
import { omit, pick } from "es-toolkit";
import { isNoWiderThan, profileOfMode, READ_ONLY, WORKSPACE_WRITE } from "../../shared/permissions/modes.ts";
import { type Precedent, turnPermissions } from "../../shared/permissions/turn-permissions.ts";
import { type Choices, putChoices, readStoredChoices, toUserDecisions } from "../../store/threads-and-choices.ts";
import type { HeldMode, StoredMode } from "../session/state.ts";
import type { GovernedCall } from "./lane.ts";

const MODE_KEYS = ["mode", "mode_folder"] as const;

function pickStoredMode(choices: Choices): StoredMode {
  return pick(choices, MODE_KEYS);
}

export function withoutMode(choices: Choices): Choices {
  return omit(choices, MODE_KEYS);
}

/** Returns the thread's held mode, unless its route or the stored choice has changed since it was set. */
function findValidHold({ thread, route }: GovernedCall, stored: Choices): HeldMode | undefined {
  const { held } = thread.state;
  return held?.ownerId === route.ownerId && isDeepStrictEqual(held.over, pickStoredMode(stored)) ? held : undefined;
}

export function withHeldMode(routed: GovernedCall, stored: Choices): Choices {
  return { ...stored, ...findValidHold(routed, stored)?.choice };
}

/**
 * Whether storing a mode could only take permissions away. Storing even the mode that the conversation already has can
 * allow more, because a choice counts as consent and outlasts narrower turns.
 */
function onlyNarrows(mode: string, precedent: Precedent, stored: Choices): boolean {
  const granted = turnPermissions(precedent, toUserDecisions(stored), undefined);
  const isNarrowProfile = precedent.configured.narrowProfiles?.some((profile) => profile === profileOfMode(mode));
  if (mode !== granted.mode) return isNoWiderThan(isNarrowProfile ? WORKSPACE_WRITE : mode, granted.mode);
  return mode === READ_ONLY && !granted.asksEveryCommand;
}

export function mustHoldMode({ mode }: Choices, precedent: Precedent, stored: Choices): boolean {
  return mode !== undefined && !onlyNarrows(mode, precedent, stored);
}

export function holdMode({ thread, route }: GovernedCall, asked: Choices, stored: Choices): void {
  thread.apply({
    type: "modeHeld",
    held: { ownerId: route.ownerId, choice: pickStoredMode(asked), over: pickStoredMode(stored) },
  });
}

/** Stores the held mode, as a turn runs with it. If the store cannot be written now, the next turn tries again. */
export async function storeHeldMode(routed: GovernedCall): Promise<void> {
  const { services, thread } = routed;
  const { held } = thread.state;
  if (!held) return;
  const isSettled = await services.store.tryWrite((sql) => {
    if (findValidHold(routed, readStoredChoices(sql, held.ownerId)) === held)
      putChoices(sql, held.ownerId, held.choice);
    return true;
  });
  if (isSettled && thread.state.held === held) thread.apply({ type: "holdEnded" });
}
