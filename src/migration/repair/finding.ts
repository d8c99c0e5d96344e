// The types that a diagnosis takes and gives.
import type { ContextWindow } from "../../codex/settings.ts";
import type { Defect } from "../../protocol/schemas.ts";
import type { Cures } from "../../store/migrations.ts";

/** The model that the sessions would run on, with its window. */
export type ServedModel = { model: string | null; window: ContextWindow };

export type DefectFinding = {
  defect: Defect;
  /** Undefined if every cure that the bridge has for this defect has been tried. */
  cures: Cures | undefined;
  /** The service or the user has reported the defect. Otherwise the bridge has seen it in the history. */
  isReported: boolean;
  /** The id of the session for which the defect was reported. */
  refusedIn?: string;
};
