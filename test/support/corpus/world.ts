import { join } from "node:path";
import { Chat } from "./chat.ts";
import { DAY } from "./durations.ts";
import { Random } from "./random.ts";
import { RELEASES } from "./releases.ts";
import { Session } from "./session.ts";
import { Voice } from "./text.ts";

// Few enough that unrelated conversations keep meeting in one folder.
const SHARED_WORKSPACES = ["/home/mei/code/shop", "/home/mei/code/shop-admin", "/home/mei/文档/报表 工具", "/srv/api"];

/** One person's machine: every conversation and session on it, before any is written. */
export class World {
  chats = [];
  sessions = [];
  #usedText = new Set();

  constructor(home, seed) {
    Object.assign(this, { home, random: new Random(seed), userData: join(home, ".config", "AionUi") });
  }

  /** Takes turns by round, so that a corpus of a few rounds holds every variant. */
  variant(choices) {
    return choices[this.round % choices.length];
  }

  privateWorkspace() {
    return `/home/mei/scratch/${this.random.hex(6)}`;
  }

  tempWorkspace(time, workDir = join(this.userData, "aionui")) {
    return `${workDir}/codex-temp-${time - 7000}`;
  }

  /** A release, a moment, a folder and a language. Conversations given the same setting collide. */
  setting({ version = this.random.pick(Object.keys(RELEASES)), ...given } = {}) {
    const { random } = this;
    const release = RELEASES[version];
    const time = release.from + random.between(0, 10 * DAY);
    const cwd = random.chance(0.75) ? random.pick(SHARED_WORKSPACES) : this.privateWorkspace();
    return { release, time, cwd, voice: new Voice(random, this.#usedText), ...given };
  }

  chat(options) {
    const setting = this.setting(options);
    const stores = setting.release.fileStore ? { files: true } : { database: true, backend: this.random.chance(0.5) };
    const chat = new Chat(this, { family: this.family, stores, ...setting });
    this.chats.push(chat);
    return chat;
  }

  /** Leaves a conversation's rollouts behind with no owner. */
  forget(chat) {
    this.chats = this.chats.filter((each) => each !== chat);
  }

  session(options) {
    const id = this.random.uuid(options.era === "bare" ? undefined : options.time);
    const session = new Session({ id, ...options });
    this.sessions.push(session);
    return session;
  }
}
