import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { stringify } from "smol-toml";
import { ScriptedModel } from "./scripted-model.ts";

/** A throwaway home whose Codex talks only to a scripted model on loopback. */
export class OfflineHome {
  readonly root: string = realpathSync(mkdtempSync(join(tmpdir(), "codex-bridge-")));
  readonly home: string = join(this.root, "home");
  readonly codexHome: string = join(this.home, ".codex");
  readonly bridgeHome: string = join(this.root, "state");
  readonly workspace: string = join(this.root, "workspace");
  readonly model: ScriptedModel;
  /** The whole environment for a child process, so that it inherits none of the user's keys, proxies or folders. */
  readonly env: Record<string, string>;

  private constructor(model: ScriptedModel, inherited: NodeJS.ProcessEnv) {
    this.model = model;
    this.env = {
      PATH: inherited.PATH ?? "",
      ...(inherited.SystemRoot && { SystemRoot: inherited.SystemRoot }),
      HOME: this.home,
      USERPROFILE: this.home,
      CODEX_HOME: this.codexHome,
      CODEX_BRIDGE_HOME: this.bridgeHome,
    };
    mkdirSync(this.codexHome, { recursive: true });
    mkdirSync(this.workspace);
    this.configure();
  }

  static async create(inherited: NodeJS.ProcessEnv): Promise<OfflineHome> {
    return new OfflineHome(await ScriptedModel.start(), inherited);
  }

  /** Writes Codex's `config.toml`. A key in `settings` replaces the offline setting of the same name. */
  configure(settings: Record<string, unknown> = {}, provider = "scripted"): void {
    const endpoint = { base_url: this.model.url, wire_api: "responses", request_max_retries: 0, stream_max_retries: 0 };
    const config = {
      model: "scripted-model",
      model_provider: provider,
      check_for_update_on_startup: false,
      analytics: { enabled: false },
      // With any of these on, Codex contacts outside hosts.
      features: { plugins: false, apps: false, remote_models: false },
      model_providers: { [provider]: { name: provider, ...endpoint } },
      ...settings,
    };
    writeFileSync(join(this.codexHome, "config.toml"), stringify(config));
  }

  async remove(): Promise<void> {
    await this.model.close();
    rmSync(this.root, { recursive: true, force: true, maxRetries: 3 });
  }
}
