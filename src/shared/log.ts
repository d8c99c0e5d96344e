export const LOG_LEVELS = ["error", "warn", "info", "debug"] as const;
export type LogLevel = (typeof LOG_LEVELS)[number];

/** A log's messages name files, ids and causes. They never hold prompts, replies or keys. */
export type Log = Record<LogLevel, (message: string) => void> & {
  /** Logs where an error was thrown, at `debug`. The error's message is left out, since it can quote a conversation. */
  stack(what: string, error: unknown): void;
};
