import { DateTime } from "luxon";

/** Seconds until the year 5138, and milliseconds from 1973: no real time is both. */
const SECONDS_BELOW = 1e11;
const [FIRST_YEAR, LAST_YEAR] = [2000, 2099];
const LONGEST_CHARS = 100;
const HOW_TO_WRITE = "Write it as ISO 8601, such as 2026-03-01T14:30:00Z, or as Unix seconds or milliseconds.";
const OPTIONS = { locale: "en-US" };

const NUMBER = /^\d+(\.\d+)?(e\+?\d+)?$/i;
const COMPACT_DATE = /^20\d{6}$/;
/** Luxon would take a year, a week or a time of day alone, and fill in the rest. */
const WHOLE_ISO_DATE = /^\d{4}-?\d\d-?\d\d(T|$)/;
const CLOCK = /(?:^|[T ])(\d\d?:\d\d[\d:.,]*(?: ?[ap]m)?) ?(z|(?:utc|gmt)?(?:[+-][\d:]+)?)$/i;

/** After `plainDate`. Nobody writes the month first with dots. */
const UNAMBIGUOUS_DATES = ["yyyy/M/d", "yyyy.M.d", "d.M.yyyy", "d.M.yy"];
const NAMED_MONTHS = ["MMM d yyyy", "MMMM d yyyy", "d MMM yyyy", "d MMMM yyyy", "d/MMM/yyyy", "d/MMM/yy"];
const DAY_FIRST = ["d/M/yyyy", "d/M/yy"];
const MONTH_FIRST = ["M/d/yyyy", "M/d/yy"];
const CLOCKS = ["H:mm:ss", "H:mm:ss.u", "H:mm"];
const HALF_DAY_CLOCKS = ["h:mm:ssa", "h:mm:ss.ua", "h:mma"];

function firstMatch(text: string, formats: string[]): DateTime | undefined {
  for (const format of formats) {
    const parsed = DateTime.fromFormat(text, format, { ...OPTIONS, zone: "utc" });
    if (parsed.isValid) return parsed;
  }
  return undefined;
}

/** Without a weekday, an ordinal's ending or commas, and with one separator. */
function plainDate(text: string): string {
  return text
    .replace(/^(mon|tue|wed|thu|fri|sat|sun)[a-z]*|(?<=\d)(st|nd|rd|th)\b|\bat\b|日|,/gi, " ")
    .replace(/\bsept\b/i, "Sep")
    .replace(/(?<=[a-z])\./gi, "")
    .replace(/ *[-/年月] */g, "/")
    .replace(/\. +/g, ".")
    .replace(/ +/g, " ")
    .trim();
}

function dayIn(text: string, whole: string): DateTime | undefined {
  const day = firstMatch(text, /[a-z]/i.test(text) ? NAMED_MONTHS : UNAMBIGUOUS_DATES);
  if (day) return day;
  const [dayFirst, monthFirst] = [firstMatch(text, DAY_FIRST), firstMatch(text, MONTH_FIRST)];
  if (dayFirst && monthFirst && !dayFirst.equals(monthFirst)) {
    throw new Error(`"${whole}" could have the day or the month first. ${HOW_TO_WRITE}`);
  }
  return dayFirst ?? monthFirst;
}

function clockIn(text: string): DateTime | undefined {
  const plain = text.replace(" ", "").replace(",", ".");
  if (!/m$/i.test(plain)) return firstMatch(plain, CLOCKS);
  // Luxon takes "25:00 AM" for one o'clock.
  return Number.parseInt(plain, 10) <= 12 ? firstMatch(plain, HALF_DAY_CLOCKS) : undefined;
}

/** As ISO 8601 spells it. */
function zoneSuffix(zone: string): string {
  const offset = zone.replace(/^(z|utc|gmt)/i, "").replace(/^([+-])(\d)(?=:|$)/, "$10$2");
  return offset === "" && zone !== "" ? "Z" : offset;
}

function asIso(text: string): string {
  // JavaScript's own spelling ends with the zone's name in brackets.
  const plain = text.replace(/ \([^)]*\)$/, "");
  const [, clock = "0:00", zone = ""] = CLOCK.exec(plain) ?? [];
  const day = dayIn(plainDate(plain.replace(CLOCK, "")), text)?.toISODate();
  const time = clockIn(clock)?.toISOTime({ includeOffset: false });
  return day && time ? `${day}T${time}${zoneSuffix(zone)}` : "";
}

/** A time with no zone is local time, as in ISO 8601. */
function fromIso(text: string): number {
  if (!WHOLE_ISO_DATE.test(text)) return Number.NaN;
  const hasRealOffset = !/T.*[+-](1[5-9]|[2-9]\d|\d\d:?[6-9]\d$)/.test(text);
  return hasRealOffset ? DateTime.fromISO(text, OPTIONS).toMillis() : Number.NaN;
}

function fromText(text: string): number {
  if (NUMBER.test(text) && !COMPACT_DATE.test(text)) {
    const value = Number(text);
    return Math.round(value < SECONDS_BELOW ? value * 1000 : value);
  }
  return fromIso(text) || fromIso(asIso(text));
}

/** Unix milliseconds, or null for no time. Throws for a spelling that is not listed here, or that could be two times. */
export function parseTime(value: string | number): number | null {
  const text = String(value).normalize("NFKC").trim();
  if (text === "" || text === "0") return null;
  const time = text.length <= LONGEST_CHARS ? fromText(text) : Number.NaN;
  const quoted = `"${text.slice(0, LONGEST_CHARS)}"`;
  if (Number.isNaN(time)) throw new Error(`${quoted} is not a time. ${HOW_TO_WRITE}`);
  const isInRange = time >= Date.UTC(FIRST_YEAR, 0) && time < Date.UTC(LAST_YEAR + 1, 0);
  if (!isInRange) throw new Error(`${quoted} is not between the years ${FIRST_YEAR} and ${LAST_YEAR}. ${HOW_TO_WRITE}`);
  return time;
}
