import { partition } from "es-toolkit";
import type { IndexServices } from "../index/services.ts";
import { buildMigrationPreview, type MigrationPreview } from "../migration/preview.ts";
import type { MigrationOptions } from "../migration/situation.ts";
import { type RequestingBridge, readMachineState } from "./machine-state.ts";
import { type ConversationRow, readConversationRows } from "./rows.ts";
import { buildSituation } from "./situation.ts";
import { applySuppositions, needsMoreThanRow, toMachineStateRequest } from "./suppositions.ts";

/**
 * Plans the migrations of many conversations from one reading of the machine's state. The result is in no particular
 * order.
 */
export async function readPreviews(
  services: IndexServices,
  requester: RequestingBridge,
  optionsById: Map<string, MigrationOptions>,
): Promise<MigrationPreview[]> {
  const ids = [...optionsById.keys()];
  const optionsFor = (id: string): MigrationOptions => optionsById.get(id) ?? {};
  const machineState = await readMachineState(services, requester, {
    ids,
    ...toMachineStateRequest([...optionsById.values()]),
  });
  const previewFrom = (row: ConversationRow): MigrationPreview => {
    const options = optionsFor(row.facts.conversationId);
    return buildMigrationPreview(buildSituation(row, machineState, options), options);
  };
  const [supposed, plain] = partition(ids, (id) => needsMoreThanRow(optionsFor(id)));
  const previews = await readConversationRows(services, plain, previewFrom);
  for (const id of supposed) {
    const [row] = await readConversationRows(services, [id], (each) => each);
    if (row) previews.push(previewFrom(await applySuppositions(services, row, optionsFor(id))));
  }
  return previews;
}
