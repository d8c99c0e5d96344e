export const LANGUAGES = ["en", "zh-CN"] as const;

export type Language = (typeof LANGUAGES)[number];

/** One message in every language. */
export type Translations = Record<Language, string>;

/**
 * Picks the language from the variables that gettext reads. Windows sets none, so the system's locale is used there.
 */
export function detectLanguage({ LANGUAGE, LC_ALL, LC_MESSAGES, LANG }: NodeJS.ProcessEnv): Language {
  const locale = LC_ALL || LC_MESSAGES || LANG || Intl.DateTimeFormat().resolvedOptions().locale;
  // As in gettext, `LANGUAGE` overrides every locale except C and POSIX.
  const isUntranslated = /^(C|POSIX)$/.test(locale);
  const preferred = LANGUAGE && !isUntranslated ? LANGUAGE : locale;
  return /^zh(?![a-z])/i.test(preferred) ? "zh-CN" : "en";
}
