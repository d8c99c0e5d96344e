// The checks that Codex could start, and that the service would accept a prompt.

import { memoize } from "es-toolkit";
import { findCodexDatabaseFaults } from "../../codex/database-faults.ts";
import { askLogin, isLoginAccepted } from "../../codex/login.ts";
import { describeLackOfModels, describeRefusedDefault } from "../../codex/model-advice.ts";
import { DEFAULT_PROVIDER } from "../../codex/provider.ts";
import { type CodexSettings, calculateContextWindow, UNKNOWN_SETTINGS } from "../../codex/settings.ts";
import { LegacyModels } from "../../legacy-adapter/legacy-models.ts";
import { findRefusedDefault, usualModel } from "../../shared/model-offer.ts";
import type { CommandContext } from "../command-context.ts";
import type { DoctorCheck } from "./check.ts";

const NOT_CHECKED_WITHOUT_SETTINGS = "not checked, until Codex can read its configuration";
const VALIDITY_NOT_ASKED = "; the service was not asked whether it is valid";

async function requireCodexSettings({ catalog }: CommandContext, cwd?: string): Promise<CodexSettings> {
  const { settings, problem } = await catalog.readCodexSettings(cwd);
  if (problem) throw new Error(problem.message);
  return settings;
}

/** Asks for the settings that hold outside any project, and shares the answer among the checks. */
const requireCodexSettingsOnce: (context: CommandContext) => Promise<CodexSettings> = memoize(requireCodexSettings);

async function checkConfiguration(context: CommandContext): Promise<string> {
  const settings = await requireCodexSettingsOnce(context);
  if (settings.refusal !== null) throw new Error(settings.refusal);
  const tokens = calculateContextWindow(settings, null).tokens.toLocaleString("en");
  return `the provider "${settings.provider}", with a window of ${tokens} tokens`;
}

async function checkCodexDatabases(context: CommandContext): Promise<string> {
  const { provider, sqliteHome } = await requireCodexSettingsOnce(context).catch(() => UNKNOWN_SETTINGS);
  if (provider === null) return NOT_CHECKED_WITHOUT_SETTINGS;
  const folder = sqliteHome ?? context.places.codexHome;
  const faults = await findCodexDatabaseFaults(context.programs, folder);
  if (faults.length > 0) throw new Error(faults.join(" "));
  return `nothing in ${folder} keeps Codex from starting`;
}

async function checkLogin(context: CommandContext): Promise<string> {
  const { programs, places } = context;
  const { env } = programs;
  const settings = await requireCodexSettingsOnce(context).catch(() => UNKNOWN_SETTINGS);
  const { provider, keyVariable } = settings;
  if (provider === null) return NOT_CHECKED_WITHOUT_SETTINGS;
  if (keyVariable) {
    if (env[keyVariable]) return `a key is set in ${keyVariable}${VALIDITY_NOT_ASKED}`;
    throw new Error(`The provider "${provider}" takes its key from ${keyVariable}, which is not set. Set it.`);
  }
  if (!settings.needsLogin) return `not needed for the provider "${provider}"`;
  if (settings.keepsLoginInMemory) return "kept in memory, so your client logs in each time";
  if (settings.usesChatGpt) {
    if (await isLoginAccepted(programs, places.codexHome)) return "ChatGPT has just accepted it";
    throw new Error(
      "A ChatGPT login is stored, but ChatGPT has refused it, or did not answer. Unless you are offline, log in again.",
    );
  }
  if ((await askLogin(programs)) !== "none") return `one is stored${VALIDITY_NOT_ASKED}`;
  const hasKey = provider === DEFAULT_PROVIDER && (env.CODEX_API_KEY || env.OPENAI_API_KEY);
  if (hasKey) return `an API key is set in the environment${VALIDITY_NOT_ASKED}`;
  throw new Error("Not logged in. Log in, or set CODEX_API_KEY.");
}

/**
 * Asks for the settings again, because the check of the login has just fetched Codex's list of models, and because the
 * project in the current folder may choose a model of its own.
 */
async function checkDefaultModel(context: CommandContext): Promise<string> {
  const settings = await requireCodexSettings(context, process.cwd()).catch(() => UNKNOWN_SETTINGS);
  if (settings.provider === null) return NOT_CHECKED_WITHOUT_SETTINGS;
  const model = usualModel(settings);
  if (!settings.usesChatGpt) return `${model}; the service was not asked whether it has that`;
  const refused = findRefusedDefault(settings);
  if (refused) throw new Error(describeRefusedDefault(settings, refused));
  if (model === undefined) throw new Error(describeLackOfModels(settings, context.programs.env));
  const legacySettings = await new LegacyModels(context.programs, context.places.codexHome).narrow(settings);
  const legacyModel = usualModel(legacySettings);
  if (legacyModel) return `${model}, and ${legacyModel} on the legacy runtime`;
  return `${model}, and none on the legacy runtime, so an old chat answers only once it is migrated`;
}

export const ACCOUNT_CHECKS: DoctorCheck[] = [
  {
    name: "Configuration",
    fix: "Correct Codex's config.toml as the message says. Until then Codex starts no session.",
    run: checkConfiguration,
  },
  {
    name: "Codex's databases",
    fix: "Do as the message says. Your sessions are in other files, and stay as they are. Until then Codex does not start.",
    run: checkCodexDatabases,
  },
  {
    name: "Login",
    fix: "Do as the message says. `codex-bridge login` logs you in.",
    run: checkLogin,
  },
  {
    name: "Model",
    fix: "Do as the message says, or choose another model in each new session. Old chats go on with one that is offered.",
    run: checkDefaultModel,
  },
];
