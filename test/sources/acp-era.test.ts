import { rmSync } from "node:fs";
import { expect, test } from "vitest";
import { lookAtAllConversations, lookAtConversation, lookUpNames } from "../../src/operations/look-at-catalog.ts";
import { AionUiDatabase, acpRow, PREAMBLE, row, standardDatabasePath } from "../support/aionui-store.ts";
import { servicesFor } from "../support/local-catalog.ts";
import { RolloutBuilder } from "../support/rollout-builder.ts";

const WARNING =
  "Model metadata for `house-7` not found. Defaulting to fallback metadata; this can degrade performance and cause issues.";
const UNUSED_ID = "019c0000-0000-7000-8000-000000000000";

/** An ACP-era chat, played into AionUi's rows and the adapter's rollouts side by side. */
class AcpChat {
  rows = [];
  sessions = [];
  time = Date.UTC(2026, 2, 12, 9, 0, 0, 321);
  services = servicesFor();

  /** A new process. It resumes the last session, as 1.8.25 stored that, or silently begins another. */
  start(how = "anew") {
    this.starting = how;
    this.time += 3_600_000;
    return this;
  }

  say(prompt, answer, { stored = answer, sent = prompt } = {}) {
    this.time += 30_000;
    const { time, starting } = this;
    this.rows.push(row.user(prompt, time));
    if (starting === "anew") this.sessions.push(new RolloutBuilder({ time, header: { source: "unknown" } }));
    const session = this.sessions.at(-1);
    if (starting === "resumed") {
      const replay = session.answers.map((each) => row.assistant(each, time));
      this.rows.push(acpRow.status("authenticated", `start-${time}`, time), ...replay);
    }
    if (starting) this.rows.push(acpRow.status("session_active", `start-${time}`, time));
    session.turn(starting ? PREAMBLE + sent : sent, answer, { time: time + 2500 });
    session.answers = [...(session.answers ?? []), answer];
    this.rows.push(row.assistant(stored, time + 4000));
    this.starting = undefined;
    return this;
  }

  save({ storedId = this.sessions.at(-1).id, extra = { acpSessionId: storedId } } = {}) {
    const { codexHome, machine } = this.services.places;
    this.paths = this.sessions.map((session) => session.write(codexHome));
    this.database = new AionUiDatabase(standardDatabasePath(machine.home));
    const chat = { id: "acb00001", type: "acp", cwd: this.sessions[0].cwd, extra: { backend: "codex", ...extra } };
    this.database.add({ ...chat, rows: this.rows }).close();
    return this;
  }

  async listed() {
    const { catalog } = this.services;
    const { conversations } = await lookAtAllConversations(catalog, { hostless: "" });
    await catalog.refresh("text", { needsTexts: true });
    const counts = [
      (await catalog.listing()).rows,
      await lookUpNames(catalog, {}),
      (await catalog.search(["e"], {})).conversations,
    ];
    expect(counts.map(({ length }) => length)).toEqual(Array(3).fill(conversations.length));
    return conversations;
  }

  chain(...turns) {
    return turns.flatMap((count, index) => (count > 0 ? [{ id: this.sessions[index].id, turns: count }] : []));
  }
}

const begun = () => new AcpChat().start().say("Design a rate limiter", "Use a token bucket.");

test.for([
  [
    "was resumed, with the replay stored again",
    () => begun().start("resumed").say("And bursts?", "They are capped.").save(),
  ],
  [
    "has a warning joined to each answer",
    () =>
      begun()
        .say("ok", "Done.", { stored: `${WARNING}Done.` })
        .save(),
  ],
  [
    "was sent its prompts with files in them",
    () => begun().say("Read @a.ts", "Read.", { sent: "Read const a = 1;" }).save(),
  ],
  ["has no stored id, and one session", () => begun().save({ extra: {} })],
  ["ran on the bridge", () => begun().save({ storedId: "c0ffee01-aionui" })],
  [
    "has a command and a failed prompt that no rollout holds",
    () => {
      const chat = begun();
      chat.rows.push(row.user("/compact", chat.time), row.assistant("Compacted.", chat.time));
      chat.rows.push(row.user("Now in Finnish", chat.time), row.error("Internal error", chat.time));
      return chat.say("try again", "Valmis.").save();
    },
  ],
  [
    "was opened, and never answered",
    () => {
      const chat = begun();
      chat.rows.pop();
      return chat.save({ storedId: UNUSED_ID });
    },
  ],
])("a chat that %s is not listed", async ([, stage]) => {
  expect(await stage().listed()).toEqual([]);
});

test("a chat that silently began anew is listed with its chain, and without the replays that were stored", async () => {
  const chat = begun()
    .start()
    .say("How big was it?", "I cannot tell.")
    .start("resumed")
    .say("It was 100", "Noted.")
    .save();
  expect(await chat.listed()).toMatchObject([
    { source: "aionui", sessions: chat.chain(1, 2), expectedFidelity: "stitched" },
  ]);
  const { host } = await lookAtConversation(chat.services.catalog, "acb00001-aionui", "current");
  expect(host.turns.map(({ items }) => items.map(({ text }) => text))).toEqual([
    ["Use a token bucket."],
    ["I cannot tell."],
    ["Noted."],
  ]);
});

test.for([
  ["with other words, begun a day before", -86_400_000, "Plan the offsite", "Book the lake house."],
  ["with other words, begun at the same time", 1000, "Plan the offsite", "Book the lake house."],
  ["with the same prompt and another answer", 1000, "Design a rate limiter", "Use a sliding window."],
  ["with the same few words, a day later", 86_400_000, "Design a rate limiter", "Use a token bucket."],
])("a chat that has stored the id of another's session, %s, is listed with its own", async ([, delay, ...turn]) => {
  const chat = begun();
  const other = new RolloutBuilder({ time: chat.time + delay, header: { source: "unknown" } }).turn(...turn);
  other.write(chat.services.places.codexHome);
  chat.save({ storedId: other.id });
  expect(await chat.listed()).toMatchObject([{ sessions: chat.chain(1) }]);
  rmSync(chat.paths[0]);
  expect(await chat.listed()).toMatchObject([{ sessions: [] }]);
});

test("warnings do not hide a link, nor does a last one whose only prompt is a nudge", async () => {
  const chat = new AcpChat().start().say("Export the payroll", "Exported.", { stored: `${WARNING}Exported.` });
  chat
    .start()
    .say("continue", "With what?", { stored: `${WARNING}With what?` })
    .save();
  expect(await chat.listed()).toMatchObject([{ sessions: chat.chain(1, 1) }]);
});

test("a stored id with no rollout leaves the earlier session to be taken over whole", async () => {
  const chat = begun().save({ storedId: UNUSED_ID });
  expect(await chat.listed()).toMatchObject([{ sessions: chat.chain(1), expectedFidelity: "lossless" }]);
});

test("a chat is listed from when its session is deleted, until that is back", async () => {
  const chat = begun().save();
  expect(await chat.listed()).toEqual([]);
  rmSync(chat.paths[0]);
  expect(await chat.listed()).toMatchObject([{ status: "missing" }]);
  chat.sessions[0].write(chat.services.places.codexHome);
  expect(await chat.listed()).toEqual([]);
});

test("with no stored id, a chat of two sessions is listed", async () => {
  const chat = begun().start().say("How big was it?", "I cannot tell.").save({ extra: {} });
  expect(await chat.listed()).toMatchObject([{ sessions: chat.chain(1, 1) }]);
});

test("AionUi 2's own table outranks the id that the upgrade left behind", async () => {
  const chat = begun().save({ extra: { acp_session_id: UNUSED_ID } });
  expect(await chat.listed()).toHaveLength(1);
  const database = new AionUiDatabase(chat.database.path);
  database.sqlite.exec("CREATE TABLE acp_session (conversation_id TEXT PRIMARY KEY, session_id TEXT)");
  database.sqlite.prepare("INSERT INTO acp_session VALUES ('acb00001', ?)").run(chat.sessions[0].id);
  database.close();
  expect(await chat.listed()).toEqual([]);
});
