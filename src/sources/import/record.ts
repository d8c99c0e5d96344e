import { uniq } from "es-toolkit";
import * as z from "zod";
import { messageOf } from "../../rpc/errors.ts";
import type { HostChat, HostTurn, TurnItem } from "../../shared/conversation.ts";
import { parseImportedTime } from "./time.ts";

/** At the end of summer time, a prompt seems earlier than the one before by an hour less the real time between them. */
const CLOCK_CHANGE_MS = { least: 1_800_000, most: 3_600_000 };

/** Exports differ in the letter case of their keys. */
function withLowerCaseKeys(value: unknown): unknown {
  if (typeof value !== "object" || value === null || Array.isArray(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, field]) => [key.trim().toLowerCase(), field]));
}

const importedTimeSchema = z
  .union([z.string(), z.number()], "expected a date or a number")
  .nullish()
  .transform((value, context) => {
    try {
      return value === undefined || value === null ? null : parseImportedTime(value);
    } catch (error) {
      context.addIssue(messageOf(error));
      return z.NEVER;
    }
  });
const importedRoleSchema = z
  .string()
  .trim()
  .toLowerCase()
  .pipe(z.enum(["user", "assistant"], 'expected "user" or "assistant"'));
const importedMessageSchema = z.preprocess(
  withLowerCaseKeys,
  z.object({ role: importedRoleSchema, text: z.string(), time: importedTimeSchema }),
);
const nonEmptyTextSchema = z.string().trim().min(1, "must not be empty");

/** The `Imported` shape, with the variations that exports really have. */
export const lenientImportedSchema = z.preprocess(
  withLowerCaseKeys,
  z.object({
    id: z.preprocess((id) => (Number.isSafeInteger(id) ? String(id) : id), nonEmptyTextSchema),
    cwd: nonEmptyTextSchema,
    title: z.string().nullish(),
    model: z.string().trim().nullish(),
    messages: z.array(importedMessageSchema),
  }),
);

type ImportRecord = z.infer<typeof lenientImportedSchema>;
type ImportedMessage = ImportRecord["messages"][number];

/** Whether the messages are listed newest first. A clock that was set back makes one time go down, but not all. */
function runsBackwards(messages: ImportedMessage[]): boolean {
  const times = messages.flatMap((entry) => entry.time ?? []);
  const neverRises = times.every((time, index) => time <= (times[index - 1] ?? time));
  return neverRises && new Set(times).size > 1;
}

/** Whether two prompts may only seem to be newest first, because the clock was set back between them. */
function mayBeClockChange(prompts: ImportedMessage[]): boolean {
  const [first, second, ...others] = uniq(prompts.flatMap((entry) => entry.time ?? []));
  const setBack = (first ?? 0) - (second ?? 0);
  return others.length === 0 && setBack >= CLOCK_CHANGE_MS.least && setBack < CLOCK_CHANGE_MS.most;
}

/** Groups each prompt with the answers after it. */
function groupIntoExchanges(messages: ImportedMessage[]): ImportedMessage[][] {
  const exchanges: ImportedMessage[][] = [];
  for (const entry of messages) {
    if (entry.role === "user" || exchanges.length === 0) exchanges.push([]);
    exchanges.at(-1)?.push(entry);
  }
  return exchanges;
}

/** Some exports list the newest message first, and others the newest exchange, with its prompt still in front. */
function orderOldestFirst(messages: ImportedMessage[]): ImportedMessage[] {
  const hasPromptsInFront = messages[0]?.role === "user" && messages.at(-1)?.role === "assistant";
  const isEveryMessageEarlier = runsBackwards(messages);
  const hasTimedAnswer = messages.some(({ role, time }) => role === "assistant" && time !== null);
  const beginsWithOwnAnswer = hasPromptsInFront && (!hasTimedAnswer || messages[0]?.time === messages[1]?.time);
  if (isEveryMessageEarlier && !beginsWithOwnAnswer) return messages.toReversed();
  const prompts = messages.filter(({ role }) => role === "user");
  const areExchangesReversed = runsBackwards(prompts) && !mayBeClockChange(prompts);
  return areExchangesReversed ? groupIntoExchanges(messages).toReversed().flat() : messages;
}

/** `savedAt` is the time of the file, which stands for the last update of a chat that has no times. */
export function importRecordToChat(record: ImportRecord, savedAt: number): HostChat {
  const messages = orderOldestFirst(record.messages);
  const opening: TurnItem[] = [];
  const turns: HostTurn[] = [];
  for (const { role, text, time } of messages) {
    if (role === "user") turns.push({ text, time, startsRuntime: false, items: [] });
    else (turns.at(-1)?.items ?? opening).push({ kind: "message", text });
  }
  const times = messages.flatMap((entry) => entry.time ?? []);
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
