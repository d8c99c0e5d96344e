// What Codex does to its own files. All but the compression, which it starts only after a week, is done by Codex itself.
import { globSync, readFileSync, rmSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { zstdCompressSync } from "node:zlib";
import { AppServer } from "./app-server.ts";

async function withCodex(world, work) {
  const server = new AppServer("current", world.env, world.home);
  try {
    await server.initialize();
    return await work(server.peer);
  } finally {
    await server.stop();
  }
}

export const HOUSEKEEPING = {
  compress(world) {
    for (const { path } of world.rollouts().filter((file) => !file.path.endsWith(".zst"))) {
      const { atime, mtime } = statSync(path);
      writeFileSync(`${path}.zst`, zstdCompressSync(readFileSync(path)));
      utimesSync(`${path}.zst`, atime, mtime);
      rmSync(path);
    }
  },

  async paginate(world) {
    // It rewrites only the files that it has indexed, and a list of every kind indexes them.
    const sourceKinds = ["cli", "vscode", "exec", "appServer", "unknown"];
    await withCodex(world, (codex) => codex.request("thread/list", { sourceKinds, modelProviders: [], limit: 100 }));
    // It fails if there is one file that it cannot rewrite, and rewrites the others.
    await world.codex("migrate-rollouts", "--apply").catch(() => {});
  },

  async reindex(world) {
    for (const name of globSync("state_*.sqlite*", { cwd: world.codexHome })) rmSync(join(world.codexHome, name));
    await withCodex(world, () => {});
  },

  archiveAndUnarchive(world) {
    return withCodex(world, async (codex) => {
      for (const { threadId } of world.rollouts().filter(({ isArchived }) => !isArchived)) {
        await codex.request("thread/archive", { threadId });
        await codex.request("thread/unarchive", { threadId });
      }
    });
  },
};
