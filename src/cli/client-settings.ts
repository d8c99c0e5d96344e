// What `setup` prints for each ACP client: the settings that make it start the bridge, and where to put them.
import { joinShellWords } from "./shell-words.ts";

/** How a client should start the bridge. */
export type BridgeInvocation = {
  command: string;
  args: string[];
  env: Record<string, string>;
  home: string;
  platform: NodeJS.Platform;
};

export type ClientSettings = {
  /** Tells the user where to put the settings, and how to reach the old conversations afterwards. */
  where: string;
  settings: (invocation: BridgeInvocation) => string;
  /** Set for a client that passes no arguments or variables to its agent, so that a script has to hold them. */
  needsScript?: true;
};

const AGENT_NAME_IN_CLIENTS = "codex-bridge";

function toIndentedJson(value: unknown): string {
  return JSON.stringify(value, null, 2);
}

/** Writes a string literal that both Lua and Emacs Lisp can read. */
function toDoubleQuoted(text: string): string {
  return `"${text.replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n")}"`;
}

function toLuaTable(entries: string[]): string {
  return entries.length === 0 ? "{}" : `{ ${entries.join(", ")} }`;
}

function toLuaEnvTable(env: Record<string, string>): string {
  return toLuaTable(Object.entries(env).map(([name, value]) => `${name} = ${toDoubleQuoted(value)}`));
}

function toEnvAssignments(env: Record<string, string>): string[] {
  return Object.entries(env).map(([name, value]) => `${name}=${value}`);
}

export const CLIENTS: Record<string, ClientSettings> = {
  zed: {
    where:
      "Add this to Zed's settings.json. Old conversations are under Import Threads, or under History in an older Zed such as 0.226.",
    settings: ({ command, args, env }) =>
      toIndentedJson({ agent_servers: { [AGENT_NAME_IN_CLIENTS]: { type: "custom", command, args, env } } }),
  },
  jetbrains: {
    where: "Add this to ~/.jetbrains/acp.json.",
    settings: ({ command, args, env }) =>
      toIndentedJson({ agent_servers: { [AGENT_NAME_IN_CLIENTS]: { command, args, env } } }),
  },
  aionui: {
    where:
      "Add a custom agent in AionUi's settings with this command, and no arguments or variables. Then send /legacy in a new conversation.",
    needsScript: true,
    settings: ({ command, args, env }) => toIndentedJson({ name: AGENT_NAME_IN_CLIENTS, command, args, env }),
  },
  codecompanion: {
    where: "Add this to your Neovim configuration. Agent commands are typed \\legacy and \\migrate there.",
    settings: ({ command, args, env }) => `require("codecompanion").setup({
  adapters = {
    acp = {
      codex = function()
        return require("codecompanion.adapters").extend("codex", {
          commands = { default = ${toLuaTable([command, ...args].map(toDoubleQuoted))} },
          env = ${toLuaEnvTable(env)},
          handlers = { auth = function() return true end },
        })
      end,
    },
  },
  interactions = { chat = { adapter = "codex" } },
})`,
  },
  avante: {
    where: "Add this to your Neovim configuration. Then send /legacy in a new chat.",
    settings: ({ command, args, env, home }) => `require("avante").setup({
  provider = ${toDoubleQuoted(AGENT_NAME_IN_CLIENTS)},
  acp_providers = {
    [${toDoubleQuoted(AGENT_NAME_IN_CLIENTS)}] = {
      command = ${toDoubleQuoted(command)},
      args = ${toLuaTable(args.map(toDoubleQuoted))},
      env = ${toLuaEnvTable({ HOME: home, ...env })},
    },
  },
})`,
  },
  "agent-shell": {
    where: "Add this to your Emacs init file.",
    settings: ({ command, args, env }) =>
      `(setq agent-shell-openai-codex-acp-command '(${[command, ...args].map(toDoubleQuoted).join(" ")}))\n` +
      `(setq agent-shell-openai-codex-environment '(${toEnvAssignments(env).map(toDoubleQuoted).join(" ")}))\n` +
      "(setq agent-shell-session-restore-verbosity 'full)",
  },
  acpx: {
    where: `Add this to ~/.acpx/config.json. Then run: acpx ${AGENT_NAME_IN_CLIENTS} sessions list`,
    settings: ({ command, args }) =>
      toIndentedJson({ agents: { [AGENT_NAME_IN_CLIENTS]: { argv: [command, ...args] } } }),
  },
  toad: {
    where: "Run this in your project. Then send /legacy.",
    settings: ({ command, args, platform }) =>
      joinShellWords(["toad", "acp", joinShellWords([command, ...args], platform)], platform),
  },
  martty: {
    where: "Run this in your project. Then send /resume, or /legacy.",
    settings: ({ command, args, platform }) =>
      joinShellWords(["martty", "--agent", command, ...args.flatMap((arg) => ["--agent-arg", arg])], platform),
  },
};
