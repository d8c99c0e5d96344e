import { posix, win32 } from "node:path";

/** The folders where AionUi may keep data, whether or not they exist. */
export type AionUiPlaces = { databaseFolders: string[]; configFolders: string[] };

export type SourceKind = "aionui-folder" | "aionui-store" | "neutral";
/** A path that the user imported. */
export type Source = { path: string; kind: SourceKind };

/** Where the bridge reads and writes. Plain data, because the indexer process is given a copy. */
export type Places = {
  codexHome: string;
  stateFolder: string;
  aionui: AionUiPlaces;
  /** codex-acp's `CODEX_CONFIG`, which can define providers as `config.toml` does. */
  codexConfigJson: string | null;
};

export function aionUiPlaces(platform: NodeJS.Platform, home: string, env: NodeJS.ProcessEnv): AionUiPlaces {
  const { join } = platform === "win32" ? win32 : posix;
  const appData =
    platform === "darwin"
      ? join(home, "Library", "Application Support")
      : platform === "win32"
        ? env.APPDATA || join(home, "AppData", "Roaming")
        : env.XDG_CONFIG_HOME || join(home, ".config");
  const roots = [join(appData, "AionUi"), env.DATA_DIR || join(home, ".aionui-server")];
  return {
    databaseFolders: [...roots.map((root) => join(root, "aionui")), env.AIONUI_DATA_DIR || join(home, ".aionui-web")],
    configFolders: roots.map((root) => join(root, "config")),
  };
}
