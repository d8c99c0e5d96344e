import { isUtf8 } from "node:buffer";
import { omit, sumBy } from "es-toolkit";
import { toRolloutRecord } from "../../rollouts/read-record.ts";
import type { RolloutRecord } from "../../rollouts/record.ts";
import type { SplitLine } from "../../rpc/line-splitter.ts";
import { type Fields, fieldsOf } from "../../rpc/message.ts";
import { parseJson } from "../../shared/json.ts";
import type { ChainLink } from "../chain.ts";
import { Trim } from "../fit-window.ts";
import type { LayoutStep } from "../layout.ts";
import { QUOTED_LINK } from "../quoted-turns.ts";
import { appliesRemoval } from "../repair/spared.ts";
import type { SessionPlan } from "../session-plan.ts";
import type { ItemWithMetadata } from "./call-filter.ts";
import { OMISSION_MARKS, textMessage } from "./marks.ts";
import { ModelItems } from "./model-items.ts";
import { replaceEncryptedWithMark, replaceMediaWithMark } from "./refused-parts.ts";
import { ShownEvents, withoutBulk } from "./shown-events.ts";
import { TaskEvents } from "./task-events.ts";

/** The type of a line that holds what a sub-agent tells the main agent. Codex makes a message of it. */
const AGENT_MAIL = "inter_agent_communication";
/**
 * Past this size of all links, a copy's events leave out the bulk that the model has lost, or every load would be slow.
 */
const LARGE_STITCH_BYTES = 16 * 2 ** 20;

/** A line that the model is given. */
type ModelLine = ItemWithMetadata & { link: ChainLink; type: string; timestamp: string };

/**
 * Turns the lines of a layout's pieces into the lines of a stitch. The layout has no rolled-back turns. In a stitch,
 * one link's compaction would replace the other links' history too. So each compaction is followed by the other links'
 * history again, and then by the history that the compaction itself brings.
 */
export class StitchCopier {
  readonly #items: Map<ChainLink, ModelItems>;
  readonly #tasks = new TaskEvents();
  readonly #shown = new ShownEvents();
  /** The steps that open a turn for which no task event was recorded, and for which none has been written yet. */
  readonly #lackingTask: Set<LayoutStep>;
  /** The steps that another link's compaction follows, and whose items therefore have to be repeated after it. */
  readonly #repeated = new Set<LayoutStep>();
  /** The lines of the `#repeated` steps that the model has so far. */
  #history: ModelLine[] = [];
  /** Only the last compaction repeats images. The earlier ones are copied just so that the user can fork from there. */
  readonly #lastCompaction: LayoutStep | undefined;
  readonly #withoutReasoning: ChainLink[];
  readonly #isLarge: boolean;
  #timestamp: string;
  #lastSaidAt: Date;
  #lastTurnContext: Fields = {};
  #isLeavingOut = false;
  #output = "";

  constructor({ links, layout, window, withoutReasoning, cures }: SessionPlan, startedAt: Date) {
    const shared = { outputLimit: window.outputLimit, usedIds: new Set<string>() };
    const itemsOf = (link: ChainLink): ModelItems =>
      new ModelItems({
        ...shared,
        dropsReasoning: withoutReasoning.includes(link),
        dropsCalls: appliesRemoval(link, "dropCalls", cures),
      });
    this.#items = new Map([...links, QUOTED_LINK].map((link) => [link, itemsOf(link)]));
    this.#lackingTask = new Set(layout.steps.filter(({ opens }) => opens?.lacksTask));
    this.#lastCompaction = layout.steps.findLast(({ piece }) => piece.compaction);
    this.#withoutReasoning = withoutReasoning;
    this.#isLarge = sumBy(links, ({ end }) => end.bytes) > LARGE_STITCH_BYTES;
    this.#timestamp = startedAt.toISOString();
    this.#lastSaidAt = startedAt;
    const compactedLater = new Set<ChainLink>();
    for (const step of layout.steps.toReversed()) {
      const otherLinks = compactedLater.size - (compactedLater.has(step.link) ? 1 : 0);
      if (otherLinks > 0) this.#repeated.add(step);
      if (step.piece.compaction) compactedLater.add(step.link);
    }
  }

  /** The time of the last prompt or answer that has been copied. */
  get lastSaidAt(): Date {
    return this.#lastSaidAt;
  }

  get lastTurnContext(): Fields {
    return this.#lastTurnContext;
  }

  get pendingLength(): number {
    return this.#output.length;
  }

  /** The timestamp of the last copied line that had one. */
  get timestamp(): string {
    return this.#timestamp;
  }

  /** Gives the text that has gathered since the last call, and forgets it. */
  take(): string {
    const text = this.#output;
    this.#output = "";
    return text;
  }

  copy(step: LayoutStep, bytes: SplitLine): void {
    const line = Buffer.isBuffer(bytes) && isUtf8(bytes) ? fieldsOf(parseJson(bytes.toString())) : {};
    const record = toRolloutRecord(line, false);
    if (record.kind === "damaged") return;
    if (typeof line.timestamp === "string") this.#timestamp = line.timestamp;
    const saidAt = record.kind === "prompt" || record.kind === "reply" ? Date.parse(String(line.timestamp)) : 0;
    if (saidAt > 0) this.#lastSaidAt = new Date(saidAt);
    if (this.#lackingTask.delete(step)) this.#writeEvents(this.#tasks.begin(step.link.id));
    const payload = fieldsOf(line.payload);
    // Reasoning and marks that are held back must still be written within their own turn.
    if (record.kind === "turn-end") this.#writeItems(step, this.#itemsOf(step).flush());
    if (line.type === "response_item") this.#writeItem(step, { item: payload, metadata: line.metadata });
    else if (line.type === "compacted") this.#writeCompaction(step, payload);
    else if (line.type === "event_msg") this.#writeEvents(this.#translateEvent(step, record, payload));
    else if (line.type === "turn_context") this.#writeSettings(step, payload);
    else if (line.type === AGENT_MAIL && step.cut.trim < Trim.tools) this.#writeMail(step, payload);
  }

  endStep(step: LayoutStep): void {
    this.#writeItems(step, this.#itemsOf(step).flush());
    // The bridge's reader takes all items up to the next event as part of the compaction, so an empty event ends it.
    if (step.piece.compaction) this.#writeEvents([{ type: "token_count", info: null }]);
  }

  /** Ends the copy with a count of tokens, so that Codex knows how full the window is before the first answer. */
  finish(tokens: number, window: number): void {
    const none = { cached_input_tokens: 0, output_tokens: 0, reasoning_output_tokens: 0 };
    const usage = { input_tokens: tokens, ...none, total_tokens: tokens };
    const info = { total_token_usage: usage, last_token_usage: usage, model_context_window: window };
    this.#writeEvents([...this.#tasks.close(), { type: "token_count", info }]);
  }

  #translateEvent(step: LayoutStep, record: RolloutRecord, event: Fields): Fields[] {
    const linkId = step.link.id;
    if (record.kind === "task-start") return this.#tasks.begin(linkId, event);
    if (record.kind === "turn-end") return this.#tasks.end(linkId, event);
    // A paginated link's item can be one that the reader passes over, and the copy must not show that as a prompt.
    if (record.kind === "ignored" && fieldsOf(event.item).type === "UserMessage") return [];
    const renamed = this.#tasks.withNewTurnId(linkId, event);
    return this.#shown.translate(this.#isLarge ? withoutBulk(renamed, step) : renamed);
  }

  #itemsOf({ link }: LayoutStep): ModelItems {
    return this.#items.get(link) as ModelItems;
  }

  #writeItem(step: LayoutStep, original: ItemWithMetadata): void {
    const items = this.#itemsOf(step).copy(original, step.cut);
    const isLeftOut = step.cut.trim === Trim.all;
    if (isLeftOut && !this.#isLeavingOut) items.push({ item: textMessage("developer", OMISSION_MARKS.turns) });
    this.#isLeavingOut = isLeftOut;
    this.#writeItems(step, items);
  }

  #writeMail(step: LayoutStep, mail: Fields): void {
    const item = this.#withoutReasoning.includes(step.link) ? replaceEncryptedWithMark(mail) : mail;
    this.#writeItems(step, this.#itemsOf(step).flush());
    this.#writeItems(step, [{ item }], AGENT_MAIL);
  }

  #writeItems(step: LayoutStep, items: ItemWithMetadata[], type = "response_item"): void {
    for (const carried of items) {
      const line = { ...carried, link: step.link, type, timestamp: this.#timestamp };
      if (this.#repeated.has(step)) this.#history.push(line);
      this.#writeLine(step, line);
    }
  }

  #writeLine(step: LayoutStep, { type, item, metadata, timestamp }: ModelLine): void {
    const isSuperseded = step.piece.compaction !== undefined && step !== this.#lastCompaction;
    this.#write(
      type,
      isSuperseded ? replaceMediaWithMark(item, OMISSION_MARKS.repeatedMedia) : item,
      metadata,
      timestamp,
    );
  }

  /**
   * Writes a turn's context without `comp_hash`. With the old model's hash, Codex would summarise the turns before it
   * went on with another model.
   */
  #writeSettings({ link }: LayoutStep, payload: Fields): void {
    this.#lastTurnContext = payload;
    this.#write("turn_context", this.#tasks.withNewTurnId(link.id, omit(payload, ["comp_hash"])));
  }

  #writeCompaction(step: LayoutStep, payload: Fields): void {
    const { link, piece } = step;
    if (!piece.compaction) return;
    // The history follows as lines of its own, because Codex cuts long outputs there, but not in a replacement history.
    this.#write("compacted", {
      message: payload.message ?? "",
      replacement_history: [],
      compaction_model_hash: piece.compaction.compHash ?? undefined,
    });
    this.#history = this.#history.filter((kept) => kept.link !== link);
    for (const line of this.#history) this.#writeLine(step, line);
    for (const item of this.#itemsOf(step).compact(payload, piece.compaction)) this.#writeItem(step, { item });
  }

  #writeEvents(events: Fields[]): void {
    for (const event of events) this.#write("event_msg", event);
  }

  #write(type: string, payload: Fields, metadata?: unknown, timestamp = this.#timestamp): void {
    this.#output += `${JSON.stringify({ timestamp, type, payload, metadata })}\n`;
  }
}
