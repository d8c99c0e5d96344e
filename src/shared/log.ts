export const LOG_LEVELS = ["error", "warn", "info", "debug"] as const;
export type LogLevel = (typeof LOG_LEVELS)[number];

/** Messages name files, ids and causes. They never hold prompts, replies or keys. */
export type Log = Record<LogLevel, (message: string) => void> & {
  /** At `debug`, where an error was thrown. Its message is left out, since that can quote a conversation. */
  stack(what: string, error: unknown): void;
};
