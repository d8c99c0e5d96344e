/** Seconds until the year 5138, and milliseconds from 1973: no real time is both. */
const SECONDS_BELOW = 1e11;
const MILLISECONDS_BELOW = 1e14;
const YEAR_FIRST = /^(\d{4})\s*[-/.年]\s*(\d{1,2})\s*[-/.月]\s*(\d{1,2})日?(?:[T,\s]+(.*))?$/i;
const COMPACT = /^(\d{4})(\d\d)(\d\d)(?:T(\d\d)(\d\d)(\d\d)(.*))?$/;
const YEAR_LAST = /^(\d{1,2})([-/.])(\d{1,2})\2(\d{4}|\d\d)(?:[T,\s]+(.*))?$/;
const MONTH_NAME = /(?<![a-z])(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)/i;
const CLOCK = /^(\d{1,2}):(\d\d)(?::(\d\d)(?:[.,](\d+))?)?\s*([ap]m)?\s*(z|(?:utc|gmt)?(?:[+-]\d\d?(?::?\d\d)?)?)$/i;
const HOW_TO_WRITE = "Write it as ISO 8601, such as 2026-03-01T14:30:00Z, or as Unix seconds or milliseconds.";

function offsetMinutes(zone: string): number {
  const [, sign, hours = "0", minutes = "0"] = /([+-])(\d\d?):?(\d\d)?/.exec(zone) ?? [];
  return (sign === "-" ? -1 : 1) * (Number(hours) * 60 + Number(minutes));
}

/** A time with no zone is local time, as in ISO 8601. */
function fromParts(year: number, month: number, day: number, clock = "0:00"): number {
  const [, hours, minutes, seconds = "0", fraction = "0", half, zone] = CLOCK.exec(clock.trim()) ?? [];
  const hour = half ? (Number(hours) % 12) + (half.toLowerCase() === "pm" ? 12 : 0) : Number(hours);
  const parts = [year, month - 1, day, hour, Number(minutes), Number(seconds), Number(`0.${fraction}`) * 1000] as const;
  const isRealDay = new Date(Date.UTC(year, month - 1, day)).getUTCMonth() === month - 1;
  if (!isRealDay || hour > 24 || Number(minutes) > 59 || Number(seconds) > 60) return Number.NaN;
  return zone ? Date.UTC(...parts) - offsetMinutes(zone) * 60_000 : new Date(...parts).getTime();
}

function fromNumber(value: number): number {
  if (value < 0 || value >= MILLISECONDS_BELOW) return Number.NaN;
  return Math.round(value < SECONDS_BELOW ? value * 1000 : value);
}

function fromYearLast([text, first, separator, second, yearText, clock]: RegExpExecArray): number {
  const [a, b] = [Number(first), Number(second)];
  const year = Number(yearText) + (yearText?.length === 2 ? 2000 : 0);
  // Nobody writes the month first with dots.
  if (a > 12 || a === b || separator === ".") return fromParts(year, b, a, clock);
  if (b > 12) return fromParts(year, a, b, clock);
  throw new Error(`"${text}" could have the day or the month first. ${HOW_TO_WRITE}`);
}

function fromText(text: string): number {
  const compact = COMPACT.exec(text);
  if (compact) {
    const [, year, month, day, hours, minutes, seconds, rest] = compact;
    return fromParts(Number(year), Number(month), Number(day), hours && `${hours}:${minutes}:${seconds}${rest}`);
  }
  if (/^\d+(\.\d+)?(e\+?\d+)?$/i.test(text)) return fromNumber(Number(text));
  const [, year, month, day, clock] = YEAR_FIRST.exec(text) ?? [];
  if (year) return fromParts(Number(year), Number(month), Number(day), clock);
  const yearLast = YEAR_LAST.exec(text);
  if (yearLast) return fromYearLast(yearLast);
  return MONTH_NAME.test(text) ? Date.parse(text.replace(/(\d)(st|nd|rd|th)\b| at\b/gi, "$1")) : Number.NaN;
}

/** Unix milliseconds, or null for no time. Throws for a spelling that is not a time, or that could be two. */
export function parseTime(value: string | number): number | null {
  const text = String(value).normalize("NFKC").trim();
  if (text === "" || text === "0") return null;
  const time = typeof value === "number" ? fromNumber(value) : fromText(text);
  if (Number.isNaN(time)) throw new Error(`"${text.slice(0, 60)}" is not a time. ${HOW_TO_WRITE}`);
  return time;
}
