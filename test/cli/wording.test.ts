import { describe, expect, test } from "vitest";
import { commandSharingKey, formatAdvisedCommand } from "../../src/cli/advised-command.ts";
import { chooseStatusLabel, formatAppStatesNote } from "../../src/cli/conversation-labels.ts";
import { html } from "../../src/cli/report/html.ts";
import { budgetCharsPerCall, renderToolCallGroup } from "../../src/cli/report/tool-calls.ts";
import { alignColumns } from "../../src/cli/table.ts";
import { inEnglish } from "../../src/language/translator.ts";

describe("a printed command", () => {
  const ACCEPT_LOSS = { id: "accept_loss", isRecommended: true, options: { acceptLoss: true } };
  const STAND_IN = { id: "stand_in", isRecommended: true, options: { cwd: "/state/stand-in" } };
  const RECAP = { id: "recap", isRecommended: false, options: { recap: true } };
  const advice = (conversationId, ...answers) => ({ conversationId, answers, options: { into: "aionui" } });

  test.for([
    [
      "the flags of answers that all share",
      [advice("a", ACCEPT_LOSS), advice("b", ACCEPT_LOSS)],
      "a b --into aionui --accept-loss",
    ],
    ["--yes where their answers differ", [advice("a", ACCEPT_LOSS), advice("b")], "a b --into aionui --yes"],
    [
      "--yes for a stand-in, and the flag that --yes would not give",
      [advice("a", STAND_IN, RECAP)],
      "a --into aionui --recap --yes",
    ],
  ])("has %s", ([, group, words]) => {
    expect(formatAdvisedCommand(group, {}, "linux")).toBe(`codex-bridge migrate ${words}`);
  });

  test.for([
    ["linux", "'/old=/my work'"],
    ["win32", '"/old=/my work"'],
  ])("repeats --map as the shell of %s takes it, and no --cwd that it does not need", ([platform, quoted]) => {
    const given = { cwd: "/unused", map: [{ from: "/old", to: "/my work" }] };
    expect(formatAdvisedCommand([advice("a")], given, platform)).toBe(
      `codex-bridge migrate a --into aionui --map ${quoted}`,
    );
  });

  test("is not shared with a chat that needs an answer which is not recommended", () => {
    const [plain, damaged, missing] = [advice("a"), advice("b", ACCEPT_LOSS), advice("c", RECAP)].map(
      commandSharingKey,
    );
    expect([damaged === plain, missing === plain]).toEqual([true, false]);
  });
});

describe("a status", () => {
  test.for([
    [{ source: "aionui", status: "resolved" }, "blocked"],
    [{ source: "session", status: "ready_for_migration" }, "session"],
    [{ source: "session", status: "migrated", migration: {} }, "migrated"],
    [{ source: "session", status: "migrated", migration: {}, defects: [{}] }, "needs repair"],
  ])("of %j is called %s", ([conversation, label]) => {
    expect(chooseStatusLabel({ defects: [], migration: null, sessions: [{}], ...conversation }).label).toBe(label);
  });

  test.for([
    ["current", "in AionUi, in Codex"],
    ["behind", "in AionUi (behind), in Codex"],
    ["removed", "removed in AionUi, in Codex"],
  ])("names each app, with a chat that is %s", ([state, words]) => {
    const apps = [
      { app: "aionui", state },
      { app: "codex", state: "current" },
    ];
    expect(formatAppStatesNote({ apps })).toBe(words);
  });

  test("lines its columns up by their width on screen, and cuts only the last", async () => {
    const rows = [
      ["ready", "x".repeat(30)],
      ["已迁移", "修".repeat(30)],
    ];
    expect(await alignColumns(rows, 29, 2)).toEqual([
      ["ready ", `${"x".repeat(20)}…`],
      ["已迁移", `${"修".repeat(10)}…`],
    ]);
  });
});

describe("the report", () => {
  test("escapes all but its own markup, and prints a zero", () => {
    const parts = [html`<b>${0}</b>`, false, null, "<i>&'"];
    expect(html`<p title="${'"'}">${parts}</p>`.markup).toBe('<p title="&#34;"><b>0</b>&#60;i&#62;&#38;&#39;</p>');
  });

  test.for([
    [1, 1, 2000],
    [1, 400, 1000],
    [100, 400, 200],
    [1000, 400, 80],
  ])("of %i chats gives each of a chat's %i calls %i characters", ([chats, calls, room]) => {
    expect(budgetCharsPerCall(chats, calls)).toBe(room);
  });

  test("keeps both ends of an output that has no room", () => {
    const call = { title: "ls", status: "completed", output: "first-then-much-more-last\n" };
    expect(renderToolCallGroup(inEnglish, [call], 12).markup).toBe(
      '<details class="tools"><summary>1 tool call · ls</summary><pre><b>ls</b>\nfirst […] -last</pre></details>',
    );
  });
});
