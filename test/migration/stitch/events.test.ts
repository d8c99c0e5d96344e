// The lines of a copy that are not the model's: what a client is shown, the tasks, and the saved settings.
import { describe, expect, test } from "vitest";
import { Trim } from "../../../src/migration/fit-window.ts";
import { buildSavedSettingsEvent } from "../../../src/migration/stitch/saved-settings.ts";
import { ShownEvents, withoutBulk } from "../../../src/migration/stitch/shown-events.ts";
import { TaskEvents } from "../../../src/migration/stitch/task-events.ts";

const completed = (item) => ({ type: "item_completed", turn_id: "1", item });

describe("shown events", () => {
  test.for([
    [
      {
        type: "UserMessage",
        content: [
          { type: "text", text: "Look" },
          { type: "local_image", path: "/a.png" },
        ],
      },
      { type: "user_message", message: "Look", images: [], local_images: ["/a.png"] },
    ],
    [
      { type: "AgentMessage", content: [{ text: "Se" }, { text: "en" }], phase: "final_answer" },
      { type: "agent_message", message: "Seen", phase: "final_answer" },
    ],
    [{ type: "ContextCompaction" }, { type: "context_compacted" }],
    [
      {
        type: "CommandExecution",
        id: "c",
        command: ["bash", "-lc", "ls -a"],
        aggregated_output: "no",
        status: "failed",
      },
      {
        type: "mcp_tool_call_end",
        call_id: "c",
        invocation: { server: "shell", tool: "ls -a" },
        duration: { secs: 0, nanos: 0 },
        result: { Ok: { content: [{ type: "text", text: "no" }], isError: true } },
      },
    ],
    [
      { type: "WebSearch", id: "w", query: "herons" },
      { type: "web_search_end", call_id: "w", turn_id: "1", query: "herons" },
    ],
  ])("the paginated item of case %# is put in the legacy format", ([item, expected]) => {
    expect(new ShownEvents().translate(completed(item))).toEqual([expected]);
  });

  test("a runtime's bookkeeping is left out", () => {
    const shown = new ShownEvents();
    const types = ["token_count", "agent_message", "thread_rolled_back", "patch_apply_end"];
    expect(types.flatMap((type) => shown.translate({ type }))).toEqual([
      { type: "agent_message" },
      { type: "patch_apply_end" },
    ]);
  });

  test("reasoning that is repeated with each new part is shown once", () => {
    const shown = new ShownEvents();
    const items = [
      { id: "a", summary_text: ["One"] },
      { id: "a", summary_text: ["One", "Two"] },
      { id: "b", summary_text: ["Three"] },
    ];
    const events = items.flatMap((item) => shown.translate(completed({ type: "Reasoning", ...item })));
    expect(events.map(({ text }) => text)).toEqual(["One", "Two", "Three"]);
  });

  test.for([
    [{ cut: { trim: Trim.longTools } }, ["data:"]],
    [{ cut: { trim: Trim.tools } }, []],
    [{ cut: { trim: Trim.none, media: 1 } }, []],
    [{ cut: { trim: Trim.none }, isSummarised: true }, []],
  ])("a prompt shows its images only while the model has them, with %j", ([step, images]) => {
    expect(withoutBulk({ type: "user_message", images: ["data:"] }, step)).toEqual({ type: "user_message", images });
  });
});

describe("tasks", () => {
  const started = (turn_id) => ({ type: "task_started", turn_id });

  test("one that a killed runtime left open is ended before the next", () => {
    const tasks = new TaskEvents();
    tasks.begin("link", started("0"));
    expect(tasks.begin("link", started("1"))).toEqual([
      { type: "task_complete", turn_id: "0", last_agent_message: null },
      started("1"),
    ]);
  });

  test("a number that an earlier link has used is replaced, in every event of its turn", () => {
    const tasks = new TaskEvents();
    tasks.begin("first", started("0"));
    expect(tasks.end("first", { type: "task_complete" })).toEqual([{ type: "task_complete", turn_id: "0" }]);
    const [{ turn_id }] = tasks.begin("second", started("0"));
    expect(turn_id).toMatch(/^[0-9a-f-]{36}$/);
    expect(tasks.withNewTurnId("second", { turn_id: "0", model: "m" })).toEqual({ turn_id, model: "m" });
    expect(tasks.end("second", { type: "task_complete", turn_id: "0" })).toEqual([{ type: "task_complete", turn_id }]);
    expect(tasks.close()).toEqual([]);
  });
});

describe("saved settings", () => {
  const special = (kind, access) => ({ path: { type: "special", value: { kind } }, access });

  function saved(changes, lastTurn = {}) {
    const settings = { model: "usual", isReadOnly: false, asksEveryCommand: false, ...changes };
    return buildSavedSettingsEvent(settings, { sessionId: "s", cwd: "/shop", provider: "openai", lastTurn })
      .thread_settings;
  }

  test("a read-only copy can write nowhere, has no network, and asks the user", () => {
    expect(saved({ isReadOnly: true })).toEqual({
      model: "usual",
      model_provider_id: "openai",
      approval_policy: "on-request",
      approvals_reviewer: "user",
      permission_profile: {
        type: "managed",
        file_system: { type: "restricted", entries: [special("root", "read")] },
        network: "restricted",
      },
      cwd: "/shop",
      collaboration_mode: {
        mode: "default",
        settings: { model: "usual", reasoning_effort: null, developer_instructions: null },
      },
    });
  });

  test("any other can write to its folder and the temporary ones", () => {
    expect(saved({}).permission_profile.file_system.entries).toEqual([
      special("root", "read"),
      { path: { type: "path", path: "/shop" }, access: "write" },
      special("slash_tmp", "write"),
      special("tmpdir", "write"),
    ]);
  });

  test("a profile and asking before every command are kept", () => {
    expect(saved({ asksEveryCommand: true, profile: "audit" })).toMatchObject({
      approval_policy: "untrusted",
      active_permission_profile: { id: "audit" },
    });
  });

  test.for([
    ["usual", "high"],
    ["retired", null],
  ])("after a turn on the %s model, planning goes on with the effort %s", ([model, effort]) => {
    const planning = { mode: "plan", settings: { reasoning_effort: "high", developer_instructions: "Only plan." } };
    const settings = saved({}, { model, collaboration_mode: planning });
    expect(settings.reasoning_effort).toBe(effort ?? undefined);
    expect(settings.collaboration_mode).toEqual({
      mode: "plan",
      settings: { model: "usual", reasoning_effort: effort, developer_instructions: "Only plan." },
    });
  });
});
