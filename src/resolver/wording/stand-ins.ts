// The marks that stand for other text: where a host has redacted or left out something, and what it has expanded.

/** It stands for at most `longest` characters of the other text, and only for those that it `fits`. */
export type StandIn = { start: number; end: number; longest: number; fits: (other: string) => boolean };

type Kind = Pick<StandIn, "longest"> & { pattern: RegExp; fits: (other: string, mark: string) => boolean };

/** Shorter text that is missing behind a bare `...` is more likely the user's own dots than a cut. */
const SHORTEST_OMISSION = 40;
const LONGEST_SECRET = 8000;
const LONGEST_PATH = 400;

const SECRET_WORDS =
  "redact|secret|hidden|mask|token|key|password|e-?mail|phone|private|sensitive|filtered|censor|scrub|credential|pii|隐藏|脱敏|屏蔽";
const OMISSION_WORDS =
  "\\.{3}|truncat|omit|removed|snip|cut|more|skipped|elided|stripped|code|pasted|image|link|url|file|attach|省略|截断";

function bracketed(words: string): string {
  return `[[<({«]{1,2}[^\\n[\\]<>(){}]{0,40}(?:${words})[^\\n[\\]<>(){}]{0,60}[\\]>)}»]{1,2}`;
}

/** Never several ordinary words, so that no difference can hide beside a secret. */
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

const PERSONAL_DATA =
  /^(?:[\w.+-]+@[\w.-]+|\d{1,3}(?:\.\d{1,3}){3}(?::\d+)?|\+?\d[\d ()-]{7,}\d|https?:\/\/\S+|(?=.*\d)(?=.*[a-z])[\w+/=.-]{16,})$/i;

function lastNameIn(path: string): string {
  return path.split(/[/\\]/).findLast(Boolean) ?? path;
}

function isPathEndingIn(path: string, mention: string): boolean {
  return !/\s/.test(path) && lastNameIn(path) === lastNameIn(mention.slice(1));
}

const REDACTION: Kind = {
  pattern: new RegExp(`${bracketed(SECRET_WORDS)}|\\**redacted\\**|\\*{3,}|x{4,}|[•●]{3,}|[█▇■]+|#{4,}`, "gi"),
  longest: LONGEST_SECRET,
  fits: (other) => SECRET.test(other),
};
const LABEL: Kind = { ...REDACTION, pattern: /[[<{]{1,2}[A-Z][A-Z\d_: -]{1,40}[\]>}]{1,2}/g };
/** These may just as well be the user's own, so they stand only for what is plainly a key, an address or a number. */
const PSEUDONYM: Kind = {
  pattern: new RegExp(
    [
      "[[<{(«]{1,2}[\\w :#-]{1,30}[\\]>})»]{1,2}",
      "\\b[A-Z]{2,}(?:_[A-Z\\d]+)*\\b",
      "[\\w.+-]+@(?:\\w+\\.)?(?:example|invalid|localhost)[\\w.]*\\w",
      "\\b(?:192\\.0\\.2|198\\.51\\.100|203\\.0\\.113|0\\.0\\.0)\\.\\d+",
      "[\\w.@+-]*(?:[.-][xX]{1,3}\\b|\\*)[\\w.@*-]*(?<!\\.)",
    ].join("|"),
    "g",
  ),
  longest: LONGEST_PATH,
  fits: (other) => PERSONAL_DATA.test(other),
};
const OMISSION: Kind = {
  pattern: new RegExp(
    `(?:\\.{3}\\s?)?${bracketed(OMISSION_WORDS)}(?:\\s?\\.{3})?|\\.{3} ?\\d+ [\\w ]{1,40}\\.{3}`,
    "gi",
  ),
  longest: Number.POSITIVE_INFINITY,
  fits: () => true,
};
const DOTS: Kind = {
  pattern: /\.{3,}/g,
  longest: Number.POSITIVE_INFINITY,
  fits: (other) => other.length >= SHORTEST_OMISSION || /^[!-~]{8,}$/.test(other),
};
/** A text that is long enough to have been cut can have lost any number of characters. */
const FINAL_DOTS: Kind = { ...DOTS, pattern: /\.{3}$(?<=[\s\S]{40})/g, fits: () => true };

/** Either side may have the short form: a host expands what it sends, or what it shows. */
const SHORT_FORMS: Kind[] = [
  { pattern: /(?<!\w)@[\w./\\-]*\w/g, longest: LONGEST_PATH, fits: isPathEndingIn },
  {
    pattern: /(?<![\w~])~(?=[/\\])|\$HOME\b/g,
    longest: LONGEST_PATH,
    fits: (other) => /^(?:[A-Z]:)?[/\\][^\n]+$/.test(other),
  },
  {
    pattern: /:[a-z\d_+-]{2,30}:/g,
    longest: 16,
    fits: (other) => /^\p{Extended_Pictographic}/u.test(other) && !/\w/.test(other),
  },
];
/** A chat app sends the id of a person or a channel, and shows its name. */
const MENTION_BY_ID: Kind = {
  pattern: /<[@#!][&!]?\w{1,30}(?:\|[^>\n]*)?>/g,
  longest: LONGEST_PATH,
  fits: (other) => /^[@#][\w.-]+(?: \p{Lu}\p{L}*){0,3}$/u.test(other),
};
/** What a host fills in as it sends a prompt: a file's contents, or a variable. */
const FILLED_IN: Kind[] = [
  {
    pattern: /(?<!\w)[@#](?:file:)?[\w/\\-]*[./\\][\w./\\-]*\w/g,
    longest: Number.POSITIVE_INFINITY,
    fits: (other, mention) => other.includes("\n") || (other.length > 2 * mention.length && other.includes(" ")),
  },
  {
    pattern: /\{\{[^{}\n]{1,60}\}\}|\$\{\w{1,60}\}|\$[A-Z_]{2,60}/g,
    longest: LONGEST_SECRET,
    fits: (other) => other !== "",
  },
];

/** A mark that the other text has too was typed, and stands for nothing. */
function findStandIns(text: string, other: string, kinds: Kind[]): StandIn[] {
  return kinds.flatMap(({ pattern, longest, fits }) =>
    [...text.matchAll(pattern)].flatMap(({ 0: mark, index }): StandIn[] => {
      const context = mark.startsWith("...") ? text.slice(Math.max(0, index - 8), index + mark.length) : mark;
      if (other.includes(context)) return [];
      return [{ start: index, end: index + mark.length, longest, fits: (replaced) => fits(replaced, mark) }];
    }),
  );
}

export function standInsOfHost(stored: string, sent: string): StandIn[] {
  return findStandIns(stored, sent, [
    REDACTION,
    LABEL,
    PSEUDONYM,
    OMISSION,
    DOTS,
    FINAL_DOTS,
    ...SHORT_FORMS,
    MENTION_BY_ID,
    ...FILLED_IN,
  ]);
}

export function standInsOfCodex(sent: string, stored: string): StandIn[] {
  return findStandIns(sent, stored, [...SHORT_FORMS, MENTION_BY_ID]);
}
