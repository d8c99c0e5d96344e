// What a diagnosis is made for, and what it finds.
import type { ContextWindow } from "../../codex/settings.ts";
import type { Defect } from "../../protocol/schemas.ts";
import type { Cures } from "../../store/migrations.ts";

/** What the sessions would run on. */
export type Service = { model: string | null; window: ContextWindow };

export type Finding = {
  defect: Defect;
  /** Undefined if every one that the bridge has for it has been tried. */
  cures: Cures | undefined;
  isReported: boolean;
  /** The session that it was reported for. */
  refusedIn?: string;
};
