// The command line in this process, with no build and no Codex, for what it says and what it writes to files.
import { mkdirSync, renameSync } from "node:fs";
import { basename, join } from "node:path";
import { test as base, vi } from "vitest";
import { runProgram } from "../../src/cli/program.ts";
import { StandardOutput } from "../../src/cli/standard-output.ts";
import { SettingsService } from "../../src/codex/settings-service.ts";
import { destination as codexList } from "../../src/migration/apps/codex-archive.ts";
import { SessionVerifier } from "../../src/migration/verifier.ts";
import { settings } from "./situations.ts";
import { World } from "./world.ts";

/** It has the builders of a `World`. No Codex reads what is written here, so it cannot show that context has survived. */
class InProcessWorld extends World {
  /** What Codex is taken to say of its settings, over those of a custom provider. */
  codexSettings = {};

  async cli(args, { cwd = this.workspace } = {}) {
    const printed = { stdout: "", stderr: "" };
    const collecting = (stream) => (text) => {
      printed[stream] += text;
      return true;
    };
    const spies = [
      ...this.#standInsForCodex(),
      vi.spyOn(process, "cwd").mockReturnValue(cwd),
      vi.spyOn(StandardOutput.prototype, "write").mockImplementation(collecting("stdout")),
      vi.spyOn(process.stderr, "write").mockImplementation(collecting("stderr")),
      // Each run would leave a listener on both.
      ...[process.stdout, process.stderr].map((stream) => vi.spyOn(stream, "on").mockReturnThis()),
    ];
    try {
      const exitCode = await runProgram(this.#environment, args);
      return { exitCode, stdout: printed.stdout.trimEnd(), stderr: printed.stderr.trimEnd() };
    } finally {
      for (const spy of spies) spy.mockRestore();
    }
  }

  get #environment() {
    const { home, codexHome, bridgeHome: stateFolder } = this;
    // So that a command which needs a program after all fails.
    const absent = join(this.root, "no-such-program");
    const env = { ...this.env, CODEX_PATH: absent };
    return {
      version: "0.0.0",
      home,
      places: { codexHome, stateFolder, machine: { platform: "linux", home, env } },
      programs: { acpPath: absent, legacyCodexPath: absent, env },
      logLevel: "warn",
      allowsColour: false,
    };
  }

  #standInsForCodex() {
    const { provider, oldModel: model } = this;
    const answer = settings({ provider, providers: ["openai", provider], model, ...this.codexSettings });
    return [
      vi.spyOn(SettingsService.prototype, "get").mockResolvedValue({ in: () => answer }),
      vi.spyOn(SessionVerifier.prototype, "verify").mockResolvedValue(),
      vi.spyOn(codexList, "write").mockImplementation(async (_, { remove }) => {
        for (const sessionId of remove) this.#archive(this.rolloutOf(sessionId));
        return { added: new Map(), failures: new Map() };
      }),
    ];
  }

  #archive(path) {
    const folder = join(this.codexHome, "archived_sessions");
    mkdirSync(folder, { recursive: true });
    renameSync(path, join(folder, basename(path)));
  }
}

export const test = base.extend({
  // biome-ignore lint/correctness/noEmptyPattern: Vitest reads from this pattern which fixtures are needed.
  world: async ({}, use) => {
    const world = await InProcessWorld.create();
    await use(world);
    await world.dispose();
  },
});
