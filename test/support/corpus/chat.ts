import { row } from "../aionui-store.ts";
import { DAY, MINUTE, SECOND } from "./durations.ts";
import { permissionRow, runtimeRow, toolRows } from "./host-rows.ts";

const TIMEOUT = 600 * SECOND;

/**
 * Plays a conversation as AionUi ran it, writing the host's rows and Codex's rollouts side by side.
 * The truth is a by-product: `links` are the sessions that really carried its turns.
 */
export class Chat {
  rows = [];
  links = [];
  /** The running runtime's session, once it has had a message. */
  live = null;
  /** Set where the files cannot tell this conversation's session from another. */
  undecidable = false;
  /** Set where another session may fairly be offered as a candidate, but never claimed. */
  hasLookAlike = false;

  /** `codex` overrides what its sessions are created with, and `stores` says where the host keeps it. */
  constructor(world, options) {
    Object.assign(this, { world, random: world.random, id: world.random.hex(8), type: "codex", extra: {} }, options);
    this.createdAt = this.time - this.random.between(6, 40) * SECOND;
  }

  wait(low, high = low) {
    this.time += this.random.between(low, high);
    return this;
  }

  store(...rows) {
    for (const each of rows) {
      const id = this.random.hex(12);
      this.rows.push({ id, msgId: id, ...each });
    }
    return this;
  }

  #openSession(idle = this.random.between(10, 60)) {
    const header = { cli_version: this.release.codex, ...this.codex?.header };
    return this.world.session({ cwd: this.cwd, time: this.time - idle, ...this.codex, header });
  }

  /** Stores a user message and delivers it, starting a runtime if there is none. */
  send({ text, files, content, failures = [], idle }) {
    const { stored, sent } = files ? this.release.attach(text, files) : { stored: text, sent: text };
    const starting = !this.live;
    const prompt = starting ? this.release.wrap(sent, this.extra.presetContext) : sent;
    if (starting) this.store(runtimeRow(this.release, this.time - this.random.between(100, 900)));
    this.store({ ...row.user(stored, this.time), content: { content: stored, ...content } });
    this.answered = false;
    this.wait(80, starting ? 1500 : 200);
    for (const [attempt, failure] of failures.entries()) this.#abandon(prompt, failure, attempt);
    if (starting) {
      this.live = this.#openSession(idle);
      this.links.push(this.live);
    }
    this.live.prompt(prompt, { time: this.time }).hostTurns++;
    return this;
  }

  /** Nothing cancels an attempt that timed out, so its events reach the host and it may even finish. */
  #abandon(prompt, failure, attempt) {
    const began = this.time;
    this.live = this.#openSession().prompt(prompt, { time: began });
    if (failure === "timeout") {
      if (this.random.chance(0.5)) this.#speak(this.voice.preamble());
      this.use("command");
      this.live.time = began + TIMEOUT + 30 * SECOND;
      if (this.random.chance(0.3)) this.live.finish(this.voice.answer());
      this.time = began + TIMEOUT;
      this.fail("Request timed out: tools/call (600000ms)");
    }
    this.wait(2 ** (attempt + 1) * SECOND).wait(50, 300);
  }

  fail(reason) {
    return this.store(row.error(`ERROR_NETWORK_UNKNOWN: ${reason}`, this.time));
  }

  #speak(text, { last = false } = {}) {
    this.live.time = this.wait(2 * SECOND, 20 * SECOND).time;
    if (last) this.live.finish(text);
    else this.live.reply(text);
    const previous = this.rows.at(-1);
    // Files hold deltas run together; SQLite keeps only a turn's first message.
    if (this.release.fileStore && previous.type === "text" && previous.position === "left") {
      previous.content.content += text;
    } else if (this.release.fileStore || this.imported || !this.answered) {
      this.store(row.assistant(text, this.time + 15));
    }
    this.answered = true;
  }

  /** A family replaces it for a provider whose ids are not random. */
  nextCallId() {
    return `call_${this.random.hex(24)}`;
  }

  use(kind) {
    const call = { kind, callId: this.nextCallId(), command: "git status --short", output: "clean\n" };
    this.live.time = this.wait(SECOND, 8 * SECOND).time;
    this.live.tool(call);
    if (kind === "command" && this.random.chance(0.2)) this.store(permissionRow(call.callId, this.time));
    return this.store(...toolRows(this.release, this.random, call, this.time));
  }

  /** One whole turn. With no `reply`, the model never finishes. */
  say({ reply, preamble, tools = [], ...message }) {
    this.send(message);
    if (preamble) this.#speak(preamble);
    for (const kind of tools) this.use(kind);
    if (reply) this.#speak(reply, { last: true });
    return this.wait(10 * SECOND, 4 * MINUTE);
  }

  /** A distinctive turn, sometimes with tools. */
  work(overrides = {}) {
    const { random, voice } = this;
    const tools = random.chance(0.3) ? [random.pick(["command", "command", "patch", "search"])] : [];
    const preamble = tools.length > 0 && random.chance(0.5) ? voice.preamble() : undefined;
    return this.say({ ...voice.task(), tools, preamble, ...overrides });
  }

  /** Further turns, distinctive or not. */
  carryOn(low = 0, high = 3) {
    for (let left = this.random.between(low, high); left > 0; left--) {
      if (this.random.chance(0.4)) this.say(this.voice.nudge());
      else this.work();
    }
    return this;
  }

  talk(low, high) {
    return this.work().carryOn(low, high);
  }

  /** A message that the host stores and no runtime receives. */
  sayUnheard(text) {
    return this.store(row.user(text, this.time)).wait(5 * SECOND, MINUTE);
  }

  restart(pause = this.random.pick([MINUTE, 20 * MINUTE, 2 * DAY])) {
    this.live = null;
    return this.wait(pause / 2, pause);
  }

  /** The host's copy of this conversation in another folder: new ids, but the same `msg_id`s and times. */
  copyTo(cwd) {
    const { release, voice, time } = this.restart();
    const copy = this.world.chat({ cwd, release, voice, time });
    copy.rows = this.rows.map((each) => ({ ...each, id: this.random.hex(12) }));
    copy.links = [...this.links];
    return copy;
  }

  get truth() {
    const chain = this.undecidable ? [] : this.links.filter((link) => !link.deleted);
    const absent = this.undecidable ? "ambiguous" : this.hasLookAlike ? "unclaimed" : "missing";
    return {
      sourceId: this.id,
      family: this.family,
      expect: chain.length > 0 ? "found" : absent,
      sessions: chain.map((link) => link.id),
      inContext: chain.length > 0 ? chain.at(-1).hostTurns + chain.at(-1).laterTurns : 0,
    };
  }
}
