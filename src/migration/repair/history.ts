// Measures a history by everything for which a service may refuse it.
import type { CodexSettings, ContextWindow } from "../../codex/settings.ts";
import { type ChainLink, lacksParentFile } from "../chain.ts";
import { type HistoryWeight, weighHistory } from "../layout.ts";
import type { MaterialEntry } from "../material.ts";

export type MeasuredHistory = HistoryWeight & {
  window: ContextWindow;
  /** The history holds reasoning or encrypted content, which only the provider and account that made it can read. */
  hasPrivateContent: boolean;
  isOfOtherProvider: boolean;
  isOfOtherAccount: boolean;
  isUnloadable: boolean;
};

function isOfOtherProvider({ provider, resumesOn }: ChainLink, selected: string | null): boolean {
  return selected !== null && [provider, resumesOn].some((each) => each !== null && each !== selected);
}

function isOfOtherAccount({ header }: ChainLink, account: string | null): boolean {
  return account !== null && header.account !== undefined && header.account !== account;
}

function isUnloadable(link: ChainLink): boolean {
  const { id, header, isMisfiled, hasUnnumberedLines } = link;
  return lacksParentFile(link) || isMisfiled || hasUnnumberedLines || header.hasByteOrderMark || header.id !== id;
}

export function measureHistory(
  links: ChainLink[],
  entries: MaterialEntry[],
  window: ContextWindow,
  { provider, account }: CodexSettings,
): MeasuredHistory {
  const weight = weighHistory(entries, window);
  const { plainReasoning, encryptedItems = 0 } = weight.size;
  return {
    ...weight,
    window,
    hasPrivateContent: weight.hasEncryptedSummary || plainReasoning > 0 || encryptedItems > 0,
    isOfOtherProvider: links.some((link) => isOfOtherProvider(link, provider)),
    isOfOtherAccount: links.some((link) => isOfOtherAccount(link, account)),
    isUnloadable: links.some(isUnloadable),
  };
}
