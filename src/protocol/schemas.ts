import * as z from "zod";
import { APPS, MODES, STRATEGIES } from "./choices.ts";

const id = z.string().min(1);
const turnCounts = z.object({
  total: z.number().int(),
  inContext: z.number().int(),
  /** How many turns the model has only as quoted text, if any. They never count in `inContext`. */
  quoted: z.number().int().optional(),
});

/**
 * An imported conversation in its strict shape. The bridge also accepts ordinary variations, such as the role `"User"`
 * or other spellings of a date.
 */
export const importedSchema = z.object({
  id,
  cwd: z.string().min(1),
  title: z.string().optional(),
  model: z.string().optional(),
  messages: z.array(
    z.object({
      role: z.enum(["user", "assistant"]),
      text: z.string(),
      time: z.union([z.string(), z.number()]).optional(),
    }),
  ),
});

export const blockerSchema = z.enum([
  "damaged",
  "archived",
  "in_use",
  "provider_not_configured",
  "unloadable_format",
  "workspace_missing",
  "too_large",
  "provider_changed",
  "config_invalid",
]);
export const lossReasonSchema = z.enum([
  "missing_turns",
  "links_left_out",
  "rolled_back",
  "damaged",
  "incomplete_turns",
  "too_large",
  "later_turns_gone",
  "reasoning_dropped",
  "other_provider",
  "reasoning_trimmed",
  "tools_shortened",
  "turns_dropped",
  "unrecorded",
  "turns_elsewhere",
  "summarised",
  "calls_dropped",
  "images_dropped",
]);
/** What keeps a session from being continued as it is. `unexplained` is a refusal that names no part of the history. */
export const defectSchema = z.enum([
  "other_provider",
  "unloadable",
  "too_many_tokens",
  "too_many_bytes",
  "encrypted",
  "images",
  "calls",
  "ids",
  "unexplained",
]);
export const lossSchema = z.object({ reason: lossReasonSchema, message: z.string() });
export const fidelitySchema = z.enum(["lossless", "stitched", "partial"]);
export const strategySchema = z.enum(STRATEGIES);
export const intoSchema = z.enum(APPS);
export const statusSchema = z.enum(["missing", "ambiguous", "resolved", "ready_for_migration", "migrated"]);
const blockersSchema = z.array(z.object({ reason: blockerSchema, message: z.string() }));

export const migrationSchema = z.object({
  conversationId: id,
  sessionId: id,
  legacySessionId: id,
  fidelity: fidelitySchema,
  turns: turnCounts,
  /** Why the fidelity is `partial`. Empty for any other fidelity. */
  losses: z.array(lossSchema),
  conversation: z.object({
    type: z.literal("acp"),
    extra: z.object({ backend: z.literal("codex"), acpSessionId: id }),
  }),
  /**
   * What the user should know about how the conversation runs from now on, such as on another model or in a narrower
   * mode.
   */
  notes: z.array(z.string()).optional(),
  /** The id of the chat that was added to a host's own list. */
  hostConversationId: id.optional(),
  /** Set when nothing was changed. The `sessionId` of a stitch is then only an example. */
  dryRun: z.literal(true).optional(),
});

export const conversationSchema = z.object({
  conversationId: id,
  source: z.string(),
  sourceId: z.string(),
  title: z.string(),
  cwd: z.string(),
  updatedAt: z.string(),
  status: statusSchema,
  nativeSessionId: id.nullable(),
  sessions: z.array(z.object({ id, turns: z.number().int() })),
  turns: turnCounts,
  confidence: z.number().min(0).max(1),
  candidates: z.array(
    z.object({
      id,
      confidence: z.number().min(0).max(1),
      evidence: z.array(z.string()),
      startedAt: z.string().nullable(),
      firstWords: z.string(),
      /** The turns of the conversation that the candidate holds, counted from 1. */
      holdsTurns: z.array(z.number().int()),
    }),
  ),
  /** The sessions that the user has said do not belong to the conversation. */
  rejected: z.array(id),
  blockers: blockersSchema,
  /** What is known to keep the conversation's session from being continued as it is. `repair` mends these. */
  defects: z.array(defectSchema),
  expectedFidelity: fidelitySchema.nullable(),
  expectedLosses: z.array(lossSchema),
  migration: migrationSchema.nullable(),
  /**
   * The apps that the conversation was put into. It is `behind` in one if migrating it there again would change
   * something.
   */
  apps: z.array(z.object({ app: intoSchema, id, state: z.enum(["current", "behind", "removed"]) })),
  extra: z.object({
    legacyCodexRuntimeSessionId: id.nullable(),
    legacyCodexSessionResolveStatus: z.string(),
    legacyCodexSessionResolvedAt: z.number().nullable(),
    legacyCodexSessionMatchMeta: z.record(z.string(), z.unknown()),
    legacyCodexMigrationReady: z.boolean(),
  }),
});

export const statusParamsSchema = z.object({ conversationId: id.nullish(), source: id.nullish() });
export const importParamsSchema = z.object({ conversations: z.array(importedSchema), origin: id.nullish() });
export const confirmParamsSchema = z.object({ conversationId: id, nativeSessionId: id });
export const rejectParamsSchema = z.object({ conversationId: id, nativeSessionId: id });
export const undoParamsSchema = z.object({ conversationId: id });
export const migrateParamsSchema = z.object({
  conversationId: id,
  strategy: strategySchema.nullish(),
  cwd: z.string().min(1).nullish(),
  acceptLoss: z.boolean().nullish(),
  unarchive: z.boolean().nullish(),
  /** Stitch a copy without the encrypted reasoning, which only the account that made it can use. */
  dropReasoning: z.boolean().nullish(),
  /** Go on in a copy that has a mark in the place of each earlier image. */
  dropImages: z.boolean().nullish(),
  /** Go on in a copy that the selected provider accepts and the window holds, unless the session needs none. */
  repair: z.boolean().nullish(),
  /** Tells the bridge that the service refuses the session's history, although nothing on record shows that. */
  refused: z.boolean().nullish(),
  /** Continue a copy on the selected provider, without what only another one can read. */
  useCurrentProvider: z.boolean().nullish(),
  /** Put the stored text of the turns that have no session into the copy, as a quoted transcript. */
  recap: z.boolean().nullish(),
  /** After migrating, put the conversation in that app's own list. */
  into: intoSchema.nullish(),
  /** The user's choice of a mode for the migrated conversation. */
  mode: z.enum(MODES).nullish(),
  dryRun: z.boolean().nullish(),
});

export const statusResultSchema = z.object({
  rev: z.number().int(),
  conversations: z.array(conversationSchema),
  /** The files that could not be read, or only in part. */
  problems: z.array(z.object({ path: z.string(), message: z.string() })),
});
export const statusUpdateSchema = z.object({ rev: z.number().int(), conversation: conversationSchema });

export const refusalDataSchema = z.object({
  reason: z.enum([
    "unknown_conversation",
    "missing",
    "ambiguous",
    "busy",
    "blocked",
    "load_failed",
    "unsupported",
    "unavailable",
    "turn_failed",
    "mode_not_applied",
    "host_running",
  ]),
  blockers: blockersSchema.optional(),
  cause: z.string().optional(),
});

export type Imported = z.infer<typeof importedSchema>;
export type Blocker = z.infer<typeof blockerSchema>;
export type Defect = z.infer<typeof defectSchema>;
export type Loss = z.infer<typeof lossSchema>;
export type LossReason = z.infer<typeof lossReasonSchema>;
export type Fidelity = z.infer<typeof fidelitySchema>;
export type Strategy = z.infer<typeof strategySchema>;
export type Into = z.infer<typeof intoSchema>;
export type Status = z.infer<typeof statusSchema>;
export type Migration = z.infer<typeof migrationSchema>;
export type Conversation = z.infer<typeof conversationSchema>;
export type StatusParams = z.infer<typeof statusParamsSchema>;
export type ImportParams = z.infer<typeof importParamsSchema>;
export type ConfirmParams = z.infer<typeof confirmParamsSchema>;
export type RejectParams = z.infer<typeof rejectParamsSchema>;
export type UndoParams = z.infer<typeof undoParamsSchema>;
export type MigrateParams = z.infer<typeof migrateParamsSchema>;
export type StatusResult = z.infer<typeof statusResultSchema>;
export type StatusUpdate = z.infer<typeof statusUpdateSchema>;
export type RefusalData = z.infer<typeof refusalDataSchema>;
