import { mkdirSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { zstdCompressSync } from "node:zlib";
import { RolloutBuilder } from "../rollout-builder.ts";
import { ERAS, ZONE_OFFSET } from "./rollout-eras.ts";

/** A rollout, and what later became of its file. */
export class Session extends RolloutBuilder {
  /** How many of the host's turns this session holds. */
  hostTurns = 0;
  /** Those that another program added after the last of the host's. */
  laterTurns = 0;
  deleted = false;
  copies = [{}];
  /** Edits the file's text on its way to disk. */
  damage = (text) => text;
  /** Where each turn begins in `lines`. */
  turnStarts = [];

  constructor({ era = "envelope", model = "gpt-5-codex", ...options }) {
    super(options);
    Object.assign(this, { era, model, startedAt: options.time + ZONE_OFFSET });
    // Early rollouts have no turn events.
    this.marksTurns = era === "paginated" || options.header?.cli_version === "0.114.0";
  }

  prompt(text, { time = this.time } = {}) {
    this.time = time;
    this.opening ??= { text, time };
    this.turnStarts.push(this.lines.length);
    this.turnId = `turn-${time}`;
    if (this.marksTurns) this.event({ type: "task_started", turn_id: this.turnId });
    return super.prompt(text, { model: this.model });
  }

  finish(text) {
    this.item({ type: "reasoning", summary: [], encrypted_content: "c2VhbGVk" }).reply(text);
    this.event({ type: "token_count", info: null });
    return this.marksTurns
      ? this.event({ type: "task_complete", turn_id: this.turnId, last_agent_message: text })
      : this;
  }

  /** A whole turn that no host saw. */
  exchange({ text, reply }, time) {
    this.prompt(text, { time });
    this.time += 4000;
    return this.finish(reply);
  }

  tool({ kind, callId, command, output }) {
    if (kind === "command") return this.call(callId, command, output);
    if (kind === "search") {
      return this.item({ type: "web_search_call", status: "completed", action: { type: "search" } });
    }
    const [type, call] =
      kind === "patch"
        ? ["custom_tool_call", { name: "apply_patch", input: "*** Begin Patch\n*** End Patch" }]
        : ["function_call", { name: "mcp__docs__lookup", arguments: "{}" }];
    return this.item({ type, call_id: callId, ...call }).item({ type: `${type}_output`, call_id: callId, output });
  }

  /** The file's text, up to a line. */
  render(end = this.lines.length) {
    const records = ERAS[this.era](this.lines.slice(0, end).map((line) => JSON.parse(line)));
    return records.map((record) => `${JSON.stringify(record)}\n`).join("");
  }

  /** The `history_base` by which another paginated file inherits this one, up to a line. */
  prefix(end) {
    return { thread_id: this.id, end_ordinal_exclusive: end, end_byte_offset: Buffer.byteLength(this.render(end)) };
  }

  save(codexHome) {
    for (const { archived, compressed, end } of this.copies) {
      const plain = this.pathIn(codexHome, { archived });
      const path = this.rolloutId ? plain.replace(/\.jsonl$/, `_${this.rolloutId}.jsonl`) : plain;
      const text = this.damage(this.render(end));
      mkdirSync(dirname(path), { recursive: true });
      if (compressed) writeFileSync(`${path}.zst`, zstdCompressSync(text));
      else writeFileSync(path, text);
    }
  }
}
