// Placeholders are marks that stand for other text: where a host has redacted, left out or expanded something.

import { firstMatches } from "./matches.ts";

/** A mark that stands for at most `longest` characters of the other text, and only for characters that it `fits`. */
export type Placeholder = { start: number; end: number; longest: number; fits: (other: string) => boolean };

type PlaceholderKind = Pick<Placeholder, "longest"> & {
  pattern: RegExp;
  fits: (other: string, mark: string) => boolean;
};

/**
 * A bare `...` stands for prose only if at least this much is missing. Otherwise the dots are more likely the user's.
 */
const SHORTEST_OMISSION = 40;
const LONGEST_SECRET = 8000;
const LONGEST_PATH = 400;

/** If one text has more marks of a kind than this, they are taken to be the text's own. */
const MOST_MARKS = 300;

const REDACTED = "redact|hidden|masked|filtered|censor|scrub|sensitive|隐藏|脱敏|屏蔽";
/** These labels count only in capitals, since `map[key]` and `login(password)` are code. */
const KINDS_OF_SECRET =
  "SECRET|TOKEN|KEY|PASS|MAIL|PHONE|PRIVATE|CREDENTIAL|PII|PERSON|NAME|USER|ADDRESS|LOCATION|ORG|PATH";
const OMITTED = "truncat|omit|removed|snip|skipped|elided|stripped|\\d+ more|more (?:char|line|byte)|省略|截断";
/** Matches what a host writes in place of a part that it does not keep, such as `[image]` or `[Pasted text #1]`. */
const LEFT_OUT = "(?<![\\w\\]])[[<](?:code|pasted|image|link|url|file|attach|cut)[^\\n[\\]<>]{0,60}[\\]>](?!\\()";

function bracketed(words: string): string {
  return `[[<({]{1,2}[^\\n[\\]<>(){}]{0,40}(?:${words})[^\\n[\\]<>(){}]{0,60}[\\]>)}]{1,2}`;
}

/** Matches what a redaction can stand for. That is never several ordinary words, or a difference could hide in it. */
const SECRET = new RegExp(
  `^(?:${[
    "[!-~]+",
    "-----BEGIN[^]+-----",
    "(?:[Bb]earer|[Bb]asic) [!-~]+",
    "[\\d ()+.-]+",
    "[\\w-]+ ?[:=] ?[!-~]+",
    "\\p{Lu}\\S*(?: \\p{Lu}\\S*){0,3}",
    "\\p{sc=Han}{2,4}",
  ].join("|")})$`,
  "u",
);

const PERSONAL_DATA = new RegExp(
  `^(?:${[
    "[\\w.+-]+@[\\w.-]+",
    "\\d{1,3}(?:\\.\\d{1,3}){3}(?::\\d+)?",
    "(?:\\+|[A-Z]{2})?\\d[\\dA-Z ()-]{7,}\\d",
    "https?://\\S+",
    "(?=.*\\d)(?=.*[a-zA-Z])[\\w+/=.-]{16,}",
  ].join("|")})$`,
);
const HOME_FOLDER = /^(?:(?:\/var)?\/home\/[^/]+|\/root|(?:[A-Z]:)?[/\\]Users[/\\][^/\\]+|\/.+\/home)$/;

function lastNameIn(path: string): string {
  return path.split(/[/\\]/).findLast(Boolean) ?? path;
}

function isPathEndingIn(path: string, mention: string): boolean {
  return !/\s/.test(path) && lastNameIn(path) === lastNameIn(mention.slice(1));
}

const REDACTION: PlaceholderKind = {
  pattern: new RegExp(`${bracketed(REDACTED)}|\\*{0,9}redacted\\*{0,9}|\\*{3,}|x{4,}|[•●]{3,}|[█▇■]+|#{4,}`, "gi"),
  longest: LONGEST_SECRET,
  fits: (other) => SECRET.test(other) || PERSONAL_DATA.test(other),
};
const SECRET_LABEL: PlaceholderKind = {
  ...REDACTION,
  pattern: new RegExp(`(?<![a-z])${bracketed(KINDS_OF_SECRET)}`, "g"),
};
/** A masked Chinese name keeps its first character, as in `王**`. */
const MASKED_NAME: PlaceholderKind = {
  pattern: /(?<=\p{sc=Han})\*{1,2}/gu,
  longest: 2,
  fits: (other) => /^\p{sc=Han}+$/u.test(other),
};
/**
 * Marks such as `<NAME>` or `user1@example.com`. The user may just as well have typed them, so they stand only for what
 * is plainly a key, an address or a number.
 */
const PSEUDONYM: PlaceholderKind = {
  pattern: new RegExp(
    [
      "[[<{(]{1,2}[\\p{L}\\w :#-]{1,30}[\\]>})]{1,2}",
      "\\b[A-Z]{2,30}(?:_[A-Z\\d]{1,30}){0,5}\\b",
      "\\b(?:user|person|anon|redacted|email)\\w{0,20}@(?:example|invalid|localhost)[\\w.]{0,20}\\w",
      "\\b(?:192\\.0\\.2|198\\.51\\.100|203\\.0\\.113)\\.\\d+",
      "(?<![\\w.@+*-])[\\w.@+-]{0,60}(?:[.-][xX]{1,3}\\b|\\*)[\\w.@*-]{0,100}(?<!\\.)",
    ].join("|"),
    "gu",
  ),
  longest: LONGEST_PATH,
  fits: (other) => PERSONAL_DATA.test(other),
};
const OMISSION: PlaceholderKind = {
  pattern: new RegExp(
    `(?:\\.{3}\\s?)?(?:${bracketed(OMITTED)}|${LEFT_OUT}|(?<!\\w)[[(]\\.{3}[\\])])(?:\\s?\\.{3})?|\\.{3} ?\\d+ [\\w ]{1,40}\\.{3}`,
    "gi",
  ),
  longest: Number.POSITIVE_INFINITY,
  fits: () => true,
};
const DOTS: PlaceholderKind = {
  pattern: /\.{3,}/g,
  longest: Number.POSITIVE_INFINITY,
  fits: (other) => other.length >= SHORTEST_OMISSION || /^[\w+/=-]{8,}$/.test(other),
};
/** Dots at the end of a text that is long enough to have been cut can stand for any number of characters. */
const FINAL_DOTS: PlaceholderKind = { ...DOTS, pattern: /\.{3}$(?<=[\s\S]{40})/g, fits: () => true };

/**
 * Mentions of files, `~` and the names of emoji. Either side may have the short form, because a host expands either
 * what it sends or what it shows.
 */
const SHORT_FORMS: PlaceholderKind[] = [
  { pattern: /(?<!\w)@[\w./\\-]{0,400}\w/g, longest: LONGEST_PATH, fits: isPathEndingIn },
  {
    pattern: /(?<![\w~])~(?=[/\\])|\$HOME\b/g,
    longest: LONGEST_PATH,
    fits: (other) => HOME_FOLDER.test(other),
  },
  {
    pattern: /:[a-z\d_+-]{2,30}:/g,
    longest: 16,
    fits: (other) => /^\p{Extended_Pictographic}/u.test(other) && !/\w/.test(other),
  },
];
/** A chat app sends the id of a person or a channel, and shows its name. */
const MENTION_BY_ID: PlaceholderKind = {
  pattern: /<[@#!][&!]?\w{1,30}(?:\|[^>\n]*)?>/g,
  longest: LONGEST_PATH,
  fits: (other) => /^[@#][\w.-]+(?: \p{Lu}\p{L}*){0,3}$/u.test(other),
};
/** The marks that a host fills in as it sends a prompt, with a file's contents or a variable's value. */
const FILLED_IN: PlaceholderKind[] = [
  {
    pattern: /(?<!\w)[@#](?:file:)?[\w/\\-]{0,400}[./\\][\w./\\-]{0,400}\w/g,
    longest: Number.POSITIVE_INFINITY,
    fits: (other, mention) => other.includes("\n") || (other.length > 2 * mention.length && other.includes(" ")),
  },
  {
    pattern: /\{\{[^{}\n]{1,60}\}\}|\$\{\w{1,60}\}/g,
    longest: LONGEST_SECRET,
    fits: (other) => other !== "",
  },
  { pattern: /\$[A-Z_]{2,60}/g, longest: LONGEST_PATH, fits: (other) => !/\s/.test(other) && /[\d/\\]/.test(other) },
];

function findPlaceholdersOfKind(
  text: string,
  other: string,
  { pattern, longest, fits }: PlaceholderKind,
): Placeholder[] {
  const marks = firstMatches(text, pattern, MOST_MARKS + 1);
  if (marks.length > MOST_MARKS) return [];
  return marks.flatMap(({ 0: mark, index }): Placeholder[] => {
    const end = index + mark.length;
    // A mark that the other text has too was typed, and stands for nothing. Dots are too common to go by alone, so they
    // are looked for together with the characters before them.
    const context = mark.startsWith("...") ? text.slice(Math.max(0, index - 8), end) : mark;
    return other.includes(context) ? [] : [{ start: index, end, longest, fits: (replaced) => fits(replaced, mark) }];
  });
}

function findPlaceholders(text: string, other: string, kinds: PlaceholderKind[]): Placeholder[] {
  return kinds.flatMap((kind) => findPlaceholdersOfKind(text, other, kind));
}

export function findPlaceholdersInStored(stored: string, sent: string): Placeholder[] {
  return findPlaceholders(stored, sent, [
    REDACTION,
    SECRET_LABEL,
    MASKED_NAME,
    PSEUDONYM,
    OMISSION,
    DOTS,
    FINAL_DOTS,
    ...SHORT_FORMS,
    MENTION_BY_ID,
    ...FILLED_IN,
  ]);
}

export function findPlaceholdersInSent(sent: string, stored: string): Placeholder[] {
  return findPlaceholders(sent, stored, [...SHORT_FORMS, MENTION_BY_ID]);
}
