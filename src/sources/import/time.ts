import { DateTime } from "luxon";

/**
 * A smaller number is Unix seconds, and a larger one milliseconds. As seconds this is the year 5138, and as
 * milliseconds 1973, so no real time could be either.
 */
const SECONDS_BELOW = 1e11;
const [FIRST_YEAR, LAST_YEAR] = [2000, 2099];
const LONGEST_TIME_CHARS = 100;
const HOW_TO_WRITE_TIME = "Write it as ISO 8601, such as 2026-03-01T14:30:00Z, or as Unix seconds or milliseconds.";
const LUXON_OPTIONS = { locale: "en-US" };

const UNIX_TIME = /^\d+(\.\d+)?(e\+?\d+)?$/i;
const COMPACT_DATE = /^20\d{6}$/;
/** An ISO time must have a whole date. Luxon would also take a year, a week or a time of day, and fill in the rest. */
const WHOLE_ISO_DATE = /^\d{4}-?\d\d-?\d\d(T|$)/;
const CLOCK_AND_ZONE = /(?:^|[T ])(\d\d?:\d\d[\d:.,]*(?: ?[ap]m)?) ?(z|(?:utc|gmt)?(?:[+-][\d:]+)?)$/i;

/**
 * These formats apply after `normaliseDate`. A date with dots is unambiguous, as nobody writes the month first there.
 */
const UNAMBIGUOUS_DATES = ["yyyy/M/d", "yyyy.M.d", "d.M.yyyy", "d.M.yy"];
const NAMED_MONTHS = ["MMM d yyyy", "MMMM d yyyy", "d MMM yyyy", "d MMMM yyyy", "d/MMM/yyyy", "d/MMM/yy"];
const DAY_FIRST = ["d/M/yyyy", "d/M/yy"];
const MONTH_FIRST = ["M/d/yyyy", "M/d/yy"];
const CLOCK_FORMATS = ["H:mm:ss", "H:mm:ss.u", "H:mm"];
const HALF_DAY_CLOCK_FORMATS = ["h:mm:ssa", "h:mm:ss.ua", "h:mma"];

function parseWithFormats(text: string, formats: string[]): DateTime | undefined {
  for (const format of formats) {
    const parsed = DateTime.fromFormat(text, format, { ...LUXON_OPTIONS, zone: "utc" });
    if (parsed.isValid) return parsed;
  }
  return undefined;
}

/** Removes a weekday, an ordinal's ending and commas, and turns "-", "年" and "月" into "/". */
function normaliseDate(text: string): string {
  return text
    .replace(/^(mon|tue|wed|thu|fri|sat|sun)[a-z]*|(?<=\d)(st|nd|rd|th)\b|\bat\b|日|,/gi, " ")
    .replace(/\bsept\b/i, "Sep")
    .replace(/(?<=[a-z])\./gi, "")
    .replace(/ *[-/年月] */g, "/")
    .replace(/\. +/g, ".")
    .replace(/ +/g, " ")
    .trim();
}

/**
 * Parses a date, and throws if it could have the day or the month first. `whole` is the text to quote in that error.
 */
function parseDay(text: string, whole: string): DateTime | undefined {
  const day = parseWithFormats(text, /[a-z]/i.test(text) ? NAMED_MONTHS : UNAMBIGUOUS_DATES);
  if (day) return day;
  const [dayFirst, monthFirst] = [parseWithFormats(text, DAY_FIRST), parseWithFormats(text, MONTH_FIRST)];
  if (dayFirst && monthFirst && !dayFirst.equals(monthFirst)) {
    throw new Error(`"${whole}" could have the day or the month first. ${HOW_TO_WRITE_TIME}`);
  }
  return dayFirst ?? monthFirst;
}

function parseClock(text: string): DateTime | undefined {
  const cleaned = text.replace(" ", "").replace(",", ".");
  if (!/m$/i.test(cleaned)) return parseWithFormats(cleaned, CLOCK_FORMATS);
  // The hour is checked here, because Luxon takes "25:00 AM" for one o'clock.
  return Number.parseInt(cleaned, 10) <= 12 ? parseWithFormats(cleaned, HALF_DAY_CLOCK_FORMATS) : undefined;
}

/** Spells a zone as ISO 8601 does: "GMT+2" becomes "+02", and "UTC" becomes "Z". */
function toIsoZone(zone: string): string {
  const offset = zone.replace(/^(z|utc|gmt)/i, "").replace(/^([+-])(\d)(?=:|$)/, "$10$2");
  return offset === "" && zone !== "" ? "Z" : offset;
}

function rewriteAsIso(text: string): string {
  // JavaScript's own spelling ends with the zone's name in brackets.
  const cleaned = text.replace(/ \([^)]*\)$/, "");
  const [, clock = "0:00", zone = ""] = CLOCK_AND_ZONE.exec(cleaned) ?? [];
  const day = parseDay(normaliseDate(cleaned.replace(CLOCK_AND_ZONE, "")), text)?.toISODate();
  const time = parseClock(clock)?.toISOTime({ includeOffset: false });
  return day && time ? `${day}T${time}${toIsoZone(zone)}` : "";
}

/** Gives NaN if the text is not an ISO time. A time with no zone is local time, as in ISO 8601. */
function parseIsoTime(text: string): number {
  if (!WHOLE_ISO_DATE.test(text)) return Number.NaN;
  const hasRealOffset = !/T.*[+-](1[5-9]|[2-9]\d|\d\d:?[6-9]\d$)/.test(text);
  return hasRealOffset ? DateTime.fromISO(text, LUXON_OPTIONS).toMillis() : Number.NaN;
}

function parseTimeText(text: string): number {
  if (UNIX_TIME.test(text) && !COMPACT_DATE.test(text)) {
    const value = Number(text);
    return Math.round(value < SECONDS_BELOW ? value * 1000 : value);
  }
  return parseIsoTime(text) || parseIsoTime(rewriteAsIso(text));
}

/**
 * Gives Unix milliseconds, or null for no time. Throws for a spelling that is not known, or that could be two times.
 */
export function parseImportedTime(value: string | number): number | null {
  const text = String(value).normalize("NFKC").trim();
  if (text === "" || text === "0") return null;
  const time = text.length <= LONGEST_TIME_CHARS ? parseTimeText(text) : Number.NaN;
  const quoted = `"${text.slice(0, LONGEST_TIME_CHARS)}"`;
  if (Number.isNaN(time)) throw new Error(`${quoted} is not a time. ${HOW_TO_WRITE_TIME}`);
  const isInRange = time >= Date.UTC(FIRST_YEAR, 0) && time < Date.UTC(LAST_YEAR + 1, 0);
  if (!isInRange)
    throw new Error(`${quoted} is not between the years ${FIRST_YEAR} and ${LAST_YEAR}. ${HOW_TO_WRITE_TIME}`);
  return time;
}
