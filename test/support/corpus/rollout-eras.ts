import { HOUR } from "./durations.ts";

/** The user's zone. File names and bare headers are in local time, with no sign of it. */
export const ZONE_OFFSET = 8 * HOUR;

function bare([{ payload: header }, ...records]) {
  const timestamp = new Date(Date.parse(header.timestamp) + ZONE_OFFSET).toISOString();
  const items = records.filter(({ type }) => type === "response_item");
  return [
    { id: header.id, timestamp, instructions: null },
    ...items.flatMap(({ payload }) => [{ record_type: "state" }, payload]),
  ];
}

const COMPLETED_ITEMS = {
  user_message: (text) => ({ type: "UserMessage", content: [{ type: "text", text, text_elements: [] }] }),
  agent_message: (text) => ({ type: "AgentMessage", content: [{ type: "Text", text }] }),
};

function paginated(records) {
  const header = records[0].payload;
  const first = header.history_base?.end_ordinal_exclusive ?? 0;
  let turnId = null;
  return records.map((record, index) => {
    const ordinal = first + index;
    let { payload } = record;
    turnId = payload.turn_id ?? turnId;
    if (index === 0) payload = { ...header, history_mode: "paginated" };
    if (payload.type in COMPLETED_ITEMS) {
      const item = { id: `item-${ordinal}`, ...COMPLETED_ITEMS[payload.type](payload.message) };
      payload = { type: "item_completed", thread_id: header.id, turn_id: turnId, item };
    }
    return { timestamp: record.timestamp, ordinal, type: record.type, payload };
  });
}

/** Each turns envelope records into those of one era. */
export const ERAS = { envelope: (records) => records, bare, paginated };
