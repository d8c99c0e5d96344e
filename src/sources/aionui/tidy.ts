import type { TurnItem } from "../../shared/conversation.ts";
import { formatEditTitle } from "../../shared/format-text.ts";

/** AionUi stored this error whenever it ended the runtime itself, as it did on quitting. */
const SHUTDOWN_ERROR = /Codex process exited unexpectedly \(code: null, signal: SIGTERM\)/;
const RAW_PATCH_TITLE = /^apply_patch\b|^patch_apply_/;
const CHANGED_FILE = /^(?:add|create|modify|update|delete): (.+)$/gm;

function withReadableEditTitle(item: TurnItem): TurnItem {
  if (item.kind !== "tool" || !RAW_PATCH_TITLE.test(item.title)) return item;
  const paths = [...item.output.matchAll(CHANGED_FILE)].map(([, path]) => path);
  return { ...item, title: formatEditTitle(paths) };
}

export function tidyAionUiItems(items: TurnItem[]): TurnItem[] {
  const wasAnswered = items.some(({ kind }) => kind === "message");
  const isNoise = (item: TurnItem): boolean => wasAnswered && item.kind === "error" && SHUTDOWN_ERROR.test(item.text);
  return items.filter((item) => !isNoise(item)).map(withReadableEditTitle);
}
