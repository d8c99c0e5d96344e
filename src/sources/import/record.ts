import * as z from "zod";
import { messageOf } from "../../rpc/errors.ts";
import type { HostChat, HostTurn, TurnItem } from "../../shared/conversation.ts";
import { parseTime } from "./time.ts";

/** Exports differ in the letter case of their keys. */
function withPlainKeys(value: unknown): unknown {
  if (typeof value !== "object" || value === null || Array.isArray(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, field]) => [key.trim().toLowerCase(), field]));
}

const time = z
  .union([z.string(), z.number()], "expected a date or a number")
  .nullish()
  .transform((value, context) => {
    try {
      return value === undefined || value === null ? null : parseTime(value);
    } catch (error) {
      context.addIssue(messageOf(error));
      return z.NEVER;
    }
  });
const role = z
  .string()
  .trim()
  .toLowerCase()
  .pipe(z.enum(["user", "assistant"], 'expected "user" or "assistant"'));
const message = z.preprocess(withPlainKeys, z.object({ role, text: z.string(), time }));
const name = z.string().trim().min(1, "must not be empty");

/** The `Imported` shape, with the variations that exports really have. */
export const lenientImportedSchema = z.preprocess(
  withPlainKeys,
  z.object({
    id: z.preprocess((id) => (Number.isSafeInteger(id) ? String(id) : id), name),
    cwd: name,
    title: z.string().nullish(),
    model: z.string().trim().nullish(),
    messages: z.array(message),
  }),
);

export function toChat(record: z.infer<typeof lenientImportedSchema>, savedAt: number): HostChat {
  const opening: TurnItem[] = [];
  const turns: HostTurn[] = [];
  for (const { role, text, time } of record.messages) {
    if (role === "user") turns.push({ text, time, startsRuntime: false, items: [] });
    else (turns.at(-1)?.items ?? opening).push({ kind: "message", text });
  }
  const times = record.messages.flatMap((entry) => entry.time ?? []);
  return {
    sourceId: record.id,
    title: record.title ?? "",
    cwd: record.cwd,
    model: record.model || null,
    createdAt: times[0] ?? null,
    updatedAt: times.at(-1) ?? savedAt,
    opening,
    turns,
  };
}
