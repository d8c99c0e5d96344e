export const LANGUAGES = ["en", "zh-CN"] as const;

export type Language = (typeof LANGUAGES)[number];

/** One message in every language. */
export type Translations = Record<Language, string>;

/** As gettext reads the variables. Windows sets none, and has a locale of its own. */
export function languageOf({ LANGUAGE, LC_ALL, LC_MESSAGES, LANG }: NodeJS.ProcessEnv): Language {
  const locale = LC_ALL || LC_MESSAGES || LANG || Intl.DateTimeFormat().resolvedOptions().locale;
  const isUntranslated = /^(C|POSIX)$/.test(locale);
  return /^zh(?![a-z])/i.test((!isUntranslated && LANGUAGE) || locale) ? "zh-CN" : "en";
}
