import { existsSync, globSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { outputOfCommand } from "../support/acts.ts";
import { choose } from "../support/agent-process.ts";
import { codexPath } from "../support/codex-versions.ts";
import { providerTest, test } from "../support/fixture.ts";
import { checksumOf } from "../support/world.ts";

const VERSIONS = ["0.46", "0.114", "0.153.4"];

async function openOn(world, version) {
  // ChatGPT offers no model to the older ones.
  if (version && version !== "0.153.4") world.useCustomProvider();
  const id = world.seedMissing();
  const bridge = await world.start({ env: { CODEX_BRIDGE_LEGACY_CODEX: version && codexPath(version) } });
  return { id, bridge, result: (await bridge.open(id)).result };
}

function optionIn({ configOptions }, id) {
  return configOptions.find((option) => option.id === id);
}

providerTest(
  "the legacy lane offers the modes and models of a new session, and runs the model and effort chosen",
  async ({ world }) => {
    const { id, bridge, result } = await openOn(world);
    const fresh = await bridge.request("session/new", { cwd: world.workspace, mcpServers: [] });
    expect(result.modes.availableModes).toEqual(fresh.modes.availableModes);
    expect(optionIn(result, "model")).toEqual(optionIn(fresh, "model"));
    const modelIds = ({ models }) => models.availableModels.map(({ modelId }) => modelId);
    expect(modelIds(result)).toEqual(modelIds(fresh));

    const modelId = modelIds(fresh).find((each) => each.endsWith("[high]"));
    await bridge.request("session/set_model", { sessionId: id, modelId });
    await bridge.prompt(id, "Hello");
    const { model, reasoning } = world.model.requests.at(-1);
    expect(`${model}[${reasoning.effort}]`).toBe(modelId);
    const unknownEffort = { sessionId: id, configId: "reasoning_effort", value: "heroic" };
    await expect(bridge.request("session/set_config_option", unknownEffort)).rejects.toThrow(
      /no reasoning effort "heroic"/,
    );
  },
);

test.for(VERSIONS)("Codex %s understands a denial, and goes on", async (version, { world }) => {
  const { id, bridge } = await openOn(world, version);
  const { text } = await bridge.prompt(id, "escalate: touch denied");
  expect(outputOfCommand(world, "touch denied")).toMatch(/rejected by user/);
  expect({ text, stderr: bridge.stderr }).toEqual({ text: "The tool has run.", stderr: "" });
});

test.for(VERSIONS)(
  "on Codex %s a command that is always allowed is not asked for again",
  async (version, { world }) => {
    const { id, bridge } = await openOn(world, version);
    // The first prompt asks about the chat's memory.
    await bridge.prompt(id, "Hello");
    bridge.answers["session/request_permission"] = choose("allow_always");
    const turns = [
      await bridge.prompt(id, "escalate: touch allowed"),
      await bridge.prompt(id, "escalate: touch allowed"),
    ];
    expect(turns.map(({ permissions }) => permissions.length)).toEqual([1, 0]);
    expect(existsSync(join(world.workspace, "allowed"))).toBe(true);
  },
);

test.for(VERSIONS)(
  "Codex %s leaves the bundled skills and the configuration as they were",
  async (version, { world }) => {
    const { id, bridge } = await openOn(world, version);
    await bridge.prompt(await bridge.newSession(), "Hello");
    const snapshot = () => {
      const paths = ["skills/**", "skills/.system/**", "skills/.system/.*"].flatMap((pattern) =>
        globSync(pattern, { cwd: world.codexHome }),
      );
      const files = paths.map((path) => join(world.codexHome, path)).filter((path) => statSync(path).isFile());
      return [
        readFileSync(join(world.codexHome, "config.toml"), "utf8"),
        ...files.sort().map((path) => `${path} ${checksumOf(path)}`),
      ];
    };
    const before = snapshot();
    expect(before.length).toBeGreaterThan(3);
    await bridge.setMode(id, "workspace-write");
    expect((await bridge.prompt(id, "run: true")).error).toBeUndefined();
    await bridge.stop();
    expect(snapshot()).toEqual(before);
  },
);
