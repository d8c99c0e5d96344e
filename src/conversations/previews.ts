import { partition } from "es-toolkit";
import type { Work } from "../index/work.ts";
import { type Preview, previewOf } from "../migration/preview.ts";
import type { MigrationOptions } from "../migration/situation.ts";
import { type Row, readRows } from "./rows.ts";
import { situationOf } from "./situation.ts";
import { interestIn, needsMoreThanRow, supposing } from "./supposing.ts";
import { type Reader, surroundingsOf } from "./surroundings.ts";

/**
 * Plans the migrations of many conversations from one reading of the machine's state. The result is in no particular
 * order.
 */
export async function readPreviews(
  services: Work,
  requester: Reader,
  optionsById: Map<string, MigrationOptions>,
): Promise<Preview[]> {
  const ids = [...optionsById.keys()];
  const optionsFor = (id: string): MigrationOptions => optionsById.get(id) ?? {};
  const machineState = await surroundingsOf(services, requester, { ids, ...interestIn([...optionsById.values()]) });
  const previewFrom = (row: Row): Preview => {
    const options = optionsFor(row.facts.conversationId);
    return previewOf(situationOf(row, machineState, options), options);
  };
  const [supposed, plain] = partition(ids, (id) => needsMoreThanRow(optionsFor(id)));
  const previews = await readRows(services, plain, previewFrom);
  for (const id of supposed) {
    const [row] = await readRows(services, [id], (each) => each);
    if (row) previews.push(previewFrom(await supposing(services, row, optionsFor(id))));
  }
  return previews;
}
