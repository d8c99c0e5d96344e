// The one catalog of what a person is told, in each language. Messages are in ICU's syntax.
import { memoize } from "es-toolkit";
import { IntlMessageFormat } from "intl-messageformat";
import type { Language } from "../shared/language.ts";
import { CHAT_MESSAGES } from "./messages/chats.ts";
import { GUIDED_MESSAGES } from "./messages/guided.ts";
import { QUESTION_MESSAGES } from "./messages/questions.ts";
import { REPAIR_MESSAGES } from "./messages/repair.ts";
import { REPORT_MESSAGES } from "./messages/report.ts";

export const MESSAGE_CATALOG = {
  ...CHAT_MESSAGES,
  ...QUESTION_MESSAGES,
  ...GUIDED_MESSAGES,
  ...REPAIR_MESSAGES,
  ...REPORT_MESSAGES,
};

type MessageKey = keyof typeof MESSAGE_CATALOG;

/** Gives a message in one language. The values are put in as they are, so braces in a chat's title are harmless. */
export type Say = (key: MessageKey, values?: Record<string, string | number>) => string;

export function createTranslator(language: Language): Say {
  const compile = memoize(
    (key: MessageKey) =>
      new IntlMessageFormat(MESSAGE_CATALOG[key][language], language, undefined, { ignoreTag: true }),
  );
  return (key, values) => String(compile(key).format(values));
}

/** For the editor and for the subcommands that are not translated, whose text around these messages is in English. */
export const inEnglish: Say = createTranslator("en");
