// Finds out which login Codex has stored, and whether ChatGPT still accepts it.
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { execa } from "execa";
import * as z from "zod";
import { parseJson } from "../shared/json.ts";
import { currentCodexPath, type Programs, toSpawnCommand } from "./locate.ts";
import { askModelCatalog } from "./model-catalog.ts";
import { dropModelsCache, modelsCachePath } from "./models-cache.ts";
import { API_KEY_ACCOUNT } from "./settings.ts";

const ANSWER_WAIT_MS = 20_000;

export type LoginKind = "chatGpt" | "other" | "none";

/** Runs `codex login status`. Its output is never passed on, because it quotes part of an API key. */
export async function askLogin(programs: Programs): Promise<LoginKind> {
  const { file, args } = toSpawnCommand(currentCodexPath(programs), ["login", "status"]);
  const options = { env: programs.env, extendEnv: false, reject: false, timeout: ANSWER_WAIT_MS } as const;
  const { failed, all } = await execa(file, args, { ...options, stdin: "ignore", all: true });
  if (failed) return "none";
  return /^Logged in using ChatGPT/m.test(all) ? "chatGpt" : "other";
}

const storedLoginSchema = z.object({ tokens: z.object({ account_id: z.string() }) });

/**
 * The id of the ChatGPT account, or `API_KEY_ACCOUNT` for any other login. Null if there is no login, or if Codex keeps
 * it in the system's keyring.
 */
export async function readAccount(login: LoginKind, codexHome: string): Promise<string | null> {
  if (login !== "chatGpt") return login === "other" ? API_KEY_ACCOUNT : null;
  const text = await readFile(join(codexHome, "auth.json"), "utf8").catch(() => "");
  return storedLoginSchema.safeParse(parseJson(text)).data?.tokens.account_id ?? null;
}

/**
 * Tests the login by having Codex fetch its catalog of models, which needs a valid login and costs the user nothing.
 * Codex reports no failure of that fetch, but writes its models cache only on success. So the cache is removed first,
 * and put back if Codex writes no new one.
 */
export async function isLoginAccepted(programs: Programs, codexHome: string): Promise<boolean> {
  const path = modelsCachePath(codexHome);
  const cached = existsSync(path) ? readFileSync(path) : undefined;
  await dropModelsCache(codexHome);
  try {
    await askModelCatalog(currentCodexPath(programs), programs.env);
    return existsSync(path);
  } finally {
    if (cached && !existsSync(path)) writeFileSync(path, cached);
  }
}
